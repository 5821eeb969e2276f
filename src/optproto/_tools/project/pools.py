"""Descriptor sets: a pool of their own, and where they define each name. No name is made known."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from optproto._base.errors import OptionsError
from optproto._model import DECODE_ERRORS
from optproto._syntax.source import read_file

# The lists in descriptor.proto whose items have names, by the message that holds them.
_MEMBERS = {
    "FileDescriptorProto": ("message_type", "enum_type", "extension"),
    "DescriptorProto": ("field", "oneof_decl", "nested_type", "enum_type", "extension"),
    "EnumDescriptorProto": ("value",),
}
_NAME = 1  # The number of the field `name` in each of those items.


class Schemas(NamedTuple):
    pool: Any
    # By the name that imports them, each after its own imports. They keep their comments.
    files: dict[str, FileDescriptorProto]
    # The same as descriptors. protobuf 7 cannot find a file whose name is not ASCII.
    descriptors: dict[str, Any]

    def messages(self) -> Iterator[Any]:
        """The descriptor of every message but those of protobuf, optproto and buf.validate."""
        for name, file in self.descriptors.items():
            if not is_shared(name):
                yield from messages_in(file)


def read_descriptor_set(path: str, data: bytes | None = None) -> FileDescriptorSet:
    try:
        found = FileDescriptorSet.FromString(read_file(path) if data is None else data)
    except DECODE_ERRORS:
        found = FileDescriptorSet()
    if not found.file or not all(file.name for file in found.file):
        raise OptionsError("not a FileDescriptorSet, as `buf build` writes one").in_file(path)
    return found


def load_pool(sets: Iterable[tuple[str | None, FileDescriptorSet]]) -> Schemas:
    """Each set comes with the name to blame for it.

    All go into one pool, so that an Any in one file's type can hold another's.
    """
    schemas = Schemas(descriptor_pool.DescriptorPool(), {}, {})
    for blamed, descriptor_set in sets:
        try:
            for file in descriptor_set.file:
                _add(schemas, file)
        except OptionsError as error:
            raise error.in_file(blamed) from None
    return schemas


def _add(schemas: Schemas, file: FileDescriptorProto) -> None:
    if missing := [name for name in file.dependency if name not in schemas.files]:
        raise OptionsError(f"lacks {missing[0]}; use protoc's --include_imports")
    if earlier := schemas.files.get(file.name):
        if earlier.message_type != file.message_type and not is_shared(file.name):
            raise OptionsError(f"has another {file.name} than an earlier set")
        return
    bare = FileDescriptorProto()
    bare.CopyFrom(file)
    bare.ClearField("source_code_info")
    try:
        schemas.descriptors[file.name] = schemas.pool.AddSerializedFile(bare.SerializeToString())
    except (TypeError, KeyError) as error:
        raise OptionsError(f"{file.name} cannot be loaded: {error}") from None
    schemas.files[file.name] = file


def is_shared(file_name: str) -> bool:
    return file_name.startswith(("google/protobuf/", "optproto/", "buf/validate/"))


def messages_in(file: Any) -> Iterator[Any]:
    """The descriptors of a file's messages, the nested ones too."""
    waiting = list(file.message_types_by_name.values())
    for message in waiting:
        if not message.GetOptions().map_entry:
            yield message
            waiting += message.nested_types


class Definition(NamedTuple):
    comment: str
    file: str
    # Of the name, from 1.
    line: int


def definitions_in(file: FileDescriptorProto, path: str) -> dict[str, Definition]:
    """By full name: each message, field, oneof, extension, enum and value (`pkg.Enum.VALUE`)."""
    places = {tuple(place.path): place for place in file.source_code_info.location}
    found = {}
    for full_name, _, steps in members_of(file, file.package) if places else ():
        if place := places.get(steps):  # A map's entry has none.
            comment = place.leading_comments or place.trailing_comments
            if isinstance(comment, bytes):  # As protobuf gives a string that is not UTF-8.
                comment = comment.decode(errors="replace")
            line, *_ = places.get((*steps, _NAME), place).span or [0]
            found[full_name] = Definition(" ".join(comment.split()), path, line + 1)
    return found


def members_of(
    proto: Any, scope: str, steps: tuple[int, ...] = ()
) -> Iterator[tuple[str, Any, tuple[int, ...]]]:
    """Each full name, its proto, and the field numbers and indexes by which protoc refers to it."""
    for slot in _MEMBERS.get(proto.DESCRIPTOR.name, ()):
        number = proto.DESCRIPTOR.fields_by_name[slot].number
        for index, member in enumerate(getattr(proto, slot)):
            full_name = f"{scope}.{member.name}" if scope else member.name
            yield full_name, member, (*steps, number, index)
            yield from members_of(member, full_name, (*steps, number, index))
