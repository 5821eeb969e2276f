"""The messages and enums of each family's files, as `_core` compiles them, with their comments."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool
from google.protobuf.compiler import plugin_pb2

from optproto._core.enums import EnumKind, enum_kind
from optproto._core.schema import Schema, schema_of

# Field numbers in descriptor.proto, by which protoc says what a comment belongs to.
_FILE_MESSAGES, _FILE_ENUMS = 4, 5
_MESSAGE_MESSAGES, _MESSAGE_ENUMS = 3, 4
_MEMBERS = 2


class EnumDeclaration(NamedTuple):
    kind: EnumKind
    comment: str
    value_comments: dict[int, str]


class MessageDeclaration(NamedTuple):
    schema: Schema
    comment: str
    field_comments: dict[str, str]
    nested: list[EnumDeclaration | MessageDeclaration]


class File(NamedTuple):
    name: str
    family: str
    declarations: list[EnumDeclaration | MessageDeclaration]


def read_files(request: plugin_pb2.CodeGeneratorRequest) -> list[File]:
    """The files of the packages optproto.<family>.v1. Others get stubs, but no wrappers."""
    pool: Any = descriptor_pool.DescriptorPool()
    files = []
    for proto in request.proto_file:
        pool.Add(proto)
        if package := re.fullmatch(r"optproto\.(\w+)\.v1", proto.package):
            comments = {
                tuple(place.path): " ".join(place.leading_comments.split())
                for place in proto.source_code_info.location
            }
            scope = _Scope(pool, comments, proto.package, ())
            declarations = [
                *scope.enums(proto.enum_type, _FILE_ENUMS),
                *scope.messages(proto.message_type, _FILE_MESSAGES),
            ]
            files.append(File(proto.name, package[1], declarations))
    return sorted(files, key=lambda file: file.name)


class _Scope(NamedTuple):
    pool: Any
    comments: dict[tuple[int, ...], str]
    name: str
    path: tuple[int, ...]

    def enums(self, protos: Any, slot: int) -> Iterator[EnumDeclaration | MessageDeclaration]:
        for index, proto in enumerate(protos):
            path = (*self.path, slot, index)
            yield EnumDeclaration(
                enum_kind(self.pool.FindEnumTypeByName(f"{self.name}.{proto.name}")),
                self.comments[path],
                {v.number: self.comments[(*path, _MEMBERS, i)] for i, v in enumerate(proto.value)},
            )

    def messages(self, protos: Any, slot: int) -> Iterator[EnumDeclaration | MessageDeclaration]:
        for index, proto in enumerate(protos):
            if proto.options.map_entry:
                continue
            path = (*self.path, slot, index)
            inner = self._replace(name=f"{self.name}.{proto.name}", path=path)
            yield MessageDeclaration(
                schema_of(self.pool.FindMessageTypeByName(inner.name)),
                self.comments[path],
                {f.name: self.comments[(*path, _MEMBERS, i)] for i, f in enumerate(proto.field)},
                [
                    *inner.enums(proto.enum_type, _MESSAGE_ENUMS),
                    *inner.messages(proto.nested_type, _MESSAGE_MESSAGES),
                ],
            )
