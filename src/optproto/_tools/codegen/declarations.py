"""The messages and enums of each file, as the model compiles them, with their comments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool
from google.protobuf.compiler import plugin_pb2

from optproto._base.errors import OptionsError, Problem
from optproto._classes.binding import catalog
from optproto._model import EnumKind, Schema
from optproto._tools.project.pools import definitions_in


class EnumDeclaration(NamedTuple):
    kind: EnumKind
    comment: str
    value_comments: list[str]


class MessageDeclaration(NamedTuple):
    schema: Schema
    comment: str
    # Those of its oneofs too.
    field_comments: dict[str, str]
    nested: list[EnumDeclaration | MessageDeclaration]


class File(NamedTuple):
    descriptor: Any
    declarations: list[EnumDeclaration | MessageDeclaration]


def read_files(request: plugin_pb2.CodeGeneratorRequest) -> list[File]:
    """The files to generate, by name."""
    pool: Any = descriptor_pool.DescriptorPool()
    files = []
    for proto in request.proto_file:
        try:
            file = pool.AddSerializedFile(proto.SerializeToString())
        except TypeError as error:
            raise OptionsError(f"{proto.name}: this protobuf cannot load it: {error}") from None
        if proto.name in request.file_to_generate:
            _check_comments(proto)
            found = definitions_in(proto, proto.name)
            comments = defaultdict(str, {name: each.comment for name, each in found.items()})
            scope = _Scope(pool, comments, proto.package and proto.package + ".")
            files.append(File(file, [*scope.declared(proto.enum_type, proto.message_type)]))
    return sorted(files, key=lambda file: file.descriptor.name)


def _check_comments(proto: Any) -> None:
    for place in proto.source_code_info.location:
        if isinstance(place.leading_comments or place.trailing_comments, bytes):
            message = "its comment is not UTF-8 text; save the file as UTF-8"
            raise OptionsError([Problem("", message, proto.name, place.span[0] + 1)])


class _Scope(NamedTuple):
    pool: Any
    # By full name.
    comments: dict[str, str]
    prefix: str

    def declared(self, enums: Any, messages: Any) -> Iterator[EnumDeclaration | MessageDeclaration]:
        for proto in enums:
            name = self.prefix + proto.name
            yield EnumDeclaration(
                catalog.kind_of(self.pool.FindEnumTypeByName(name)),
                self.comments[name],
                [self.comments[f"{name}.{value.name}"] for value in proto.value],
            )
        for proto in messages:
            if proto.options.map_entry:
                continue
            name = self.prefix + proto.name
            members = (*proto.field, *proto.oneof_decl)
            yield MessageDeclaration(
                catalog.kind_of(self.pool.FindMessageTypeByName(name)),
                self.comments[name],
                {each.name: self.comments[f"{name}.{each.name}"] for each in members},
                [*self._replace(prefix=f"{name}.").declared(proto.enum_type, proto.nested_type)],
            )
