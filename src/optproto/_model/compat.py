"""The places where protobuf's releases and backends differ."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from google.protobuf.descriptor import FieldDescriptor, FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.internal import api_implementation
from google.protobuf.message import DecodeError, Message

from optproto._base.errors import OptionsError

# The pure-Python backend reports bad UTF-8 and deep nesting in its own ways.
DECODE_ERRORS = (DecodeError, UnicodeDecodeError, RecursionError)


def is_repeated(field: Any) -> bool:
    """protobuf 7 has no `label`, and 4 and 5 have no `is_repeated`."""
    if hasattr(field, "is_repeated"):
        return bool(field.is_repeated)
    return bool(field.label == FieldDescriptor.LABEL_REPEATED)


def is_required(field: Any) -> bool:
    if hasattr(field, "is_required"):
        return bool(field.is_required)
    return bool(field.label == FieldDescriptor.LABEL_REQUIRED)


def proto_of(descriptor: Any) -> Any:
    """Of a file or a message. On the pure-Python backend, `CopyToProto` needs generated code."""
    if isinstance(descriptor, FileDescriptor):
        return FileDescriptorProto.FromString(descriptor.serialized_pb)
    outer = proto_of(descriptor.containing_type or descriptor.file)
    messages = outer.nested_type if descriptor.containing_type else outer.message_type
    return next(each for each in messages if each.name == descriptor.name)


def sorted_keys(entries: Any) -> list[Any]:
    """A map's keys. upb lets any bytes into a proto2 key, and then cannot look that key up."""
    keys = [*entries]
    if bytes in map(type, keys):
        raise OptionsError("a map has a key that is not UTF-8")
    return sorted(keys)


def _listed_container(message: Message, name: str) -> Any:
    return next((value for field, value in message.ListFields() if field.name == name), ())


# Reads a list or a map. The pure-Python backend stores an empty container on first access,
# which would break another thread's pass over the same message.
container: Callable[[Message, str], Any] = (
    _listed_container if api_implementation.Type() == "python" else getattr
)
