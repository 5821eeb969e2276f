"""The messages and enums of each file, as the model compiles them, with their comments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool
from google.protobuf.compiler import plugin_pb2

from optproto._base.errors import OptionsError
from optproto._classes.binding import catalog
from optproto._model import EnumKind, Schema

# Field numbers in descriptor.proto, by which protoc says what a comment belongs to.
_FILE_MESSAGES, _FILE_ENUMS = 4, 5
_MESSAGE_MESSAGES, _MESSAGE_ENUMS = 3, 4
_MEMBERS = 2


class EnumDeclaration(NamedTuple):
    kind: EnumKind
    comment: str
    value_comments: list[str]


class MessageDeclaration(NamedTuple):
    schema: Schema
    comment: str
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
            pool.Add(proto)
        except TypeError as error:
            raise OptionsError(f"{proto.name}: this protobuf cannot load it: {error}") from None
        if proto.name in request.file_to_generate:
            comments: dict[tuple[int, ...], str] = defaultdict(str)
            for place in proto.source_code_info.location:
                comment = place.leading_comments or place.trailing_comments
                comments[tuple(place.path)] += " ".join(comment.split())
            scope = _Scope(pool, comments, proto.package and proto.package + ".", ())
            declarations = [
                *scope.enums(proto.enum_type, _FILE_ENUMS),
                *scope.messages(proto.message_type, _FILE_MESSAGES),
            ]
            files.append(File(pool.FindFileByName(proto.name), declarations))
    return sorted(files, key=lambda file: file.descriptor.name)


class _Scope(NamedTuple):
    pool: Any
    comments: dict[tuple[int, ...], str]
    prefix: str
    path: tuple[int, ...]

    def enums(self, protos: Any, slot: int) -> Iterator[EnumDeclaration | MessageDeclaration]:
        for index, proto in enumerate(protos):
            path = (*self.path, slot, index)
            yield EnumDeclaration(
                catalog.kind_of(self.pool.FindEnumTypeByName(self.prefix + proto.name)),
                self.comments[path],
                [self.comments[(*path, _MEMBERS, i)] for i in range(len(proto.value))],
            )

    def messages(self, protos: Any, slot: int) -> Iterator[EnumDeclaration | MessageDeclaration]:
        for index, proto in enumerate(protos):
            if proto.options.map_entry:
                continue
            path = (*self.path, slot, index)
            inner = self._replace(prefix=f"{self.prefix}{proto.name}.", path=path)
            yield MessageDeclaration(
                catalog.kind_of(self.pool.FindMessageTypeByName(self.prefix + proto.name)),
                self.comments[path],
                {f.name: self.comments[(*path, _MEMBERS, i)] for i, f in enumerate(proto.field)},
                [
                    *inner.enums(proto.enum_type, _MESSAGE_ENUMS),
                    *inner.messages(proto.nested_type, _MESSAGE_MESSAGES),
                ],
            )
