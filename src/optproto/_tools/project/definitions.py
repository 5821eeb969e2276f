"""Where a .proto file defines each name, and what its comment says."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.descriptor_pb2 import FileDescriptorProto

# The lists in descriptor.proto whose items have names, by the message that holds them.
_MEMBERS = {
    "FileDescriptorProto": ("message_type", "enum_type", "extension"),
    "DescriptorProto": ("field", "nested_type", "enum_type", "extension"),
    "EnumDescriptorProto": ("value",),
}
_NAME = 1  # The number of the field `name` in each of those items.


class Definition(NamedTuple):
    comment: str
    file: str
    # Of the name, from 1. protoc counts bytes, and takes a tab to the next multiple of 8.
    line: int
    column: int


def definitions_in(file: FileDescriptorProto, path: str) -> dict[str, Definition]:
    """By full name: each message, field, extension, enum and value (`pkg.Enum.VALUE`)."""
    places = {tuple(place.path): place for place in file.source_code_info.location}
    found = {}
    for full_name, steps in _members(file, file.package, ()) if places else ():
        if place := places.get(steps):  # A map's entry has none.
            comment = place.leading_comments or place.trailing_comments
            if isinstance(comment, bytes):  # As protobuf gives a string that is not UTF-8.
                comment = comment.decode(errors="replace")
            line, column = places.get((*steps, _NAME), place).span[:2] or (0, 0)
            found[full_name] = Definition(" ".join(comment.split()), path, line + 1, column + 1)
    return found


def _members(
    proto: Any, scope: str, steps: tuple[int, ...]
) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each full name, with the field numbers and indexes by which protoc refers to it."""
    for slot in _MEMBERS.get(proto.DESCRIPTOR.name, ()):
        number = proto.DESCRIPTOR.fields_by_name[slot].number
        for index, member in enumerate(getattr(proto, slot)):
            full_name = f"{scope}.{member.name}" if scope else member.name
            yield full_name, (*steps, number, index)
            yield from _members(member, full_name, (*steps, number, index))
