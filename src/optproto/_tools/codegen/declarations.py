"""The messages and enums of each file, as the model compiles them, with their comments."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool
from google.protobuf.compiler import plugin_pb2
from google.protobuf.descriptor import FileDescriptor

from optproto._base.errors import OptionsError, Problem
from optproto._classes.binding import catalog
from optproto._model import EnumKind, Schema
from optproto._tools.project.pools import definitions_in


class File(NamedTuple):
    descriptor: Any
    # By full name, as `pkg.Message.field` or `pkg.Enum.VALUE`. Any other name gives "".
    comments: defaultdict[str, str]


def declared_in(scope: Any) -> list[EnumKind | Schema]:
    """The enums and then the messages that stand directly in a file or a message."""
    is_file = isinstance(scope, FileDescriptor)
    messages = scope.message_types_by_name.values() if is_file else scope.nested_types
    own = (each for each in messages if not each.GetOptions().map_entry)
    return [*map(catalog.kind_of, (*scope.enum_types_by_name.values(), *own))]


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
            files.append(File(file, comments))
    return sorted(files, key=lambda file: file.descriptor.name)


def _check_comments(proto: Any) -> None:
    for place in proto.source_code_info.location:
        if isinstance(place.leading_comments or place.trailing_comments, bytes):
            message = "its comment is not UTF-8 text; save the file as UTF-8"
            raise OptionsError([Problem("", message, proto.name, place.span[0] + 1)])
