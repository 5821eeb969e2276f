"""The places where protobuf's releases and backends differ, or all fall short."""

from __future__ import annotations

from collections.abc import Callable, Iterable, KeysView
from functools import cache
from operator import methodcaller
from typing import Any, TypeVar

from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor import FieldDescriptor, FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.internal import api_implementation
from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet

from optproto._base.errors import OptionsError
from optproto._model.extensions import Extended

_T = TypeVar("_T")
# The pure-Python backend reports bad UTF-8 and deep nesting in its own ways.
DECODE_ERRORS = (DecodeError, UnicodeDecodeError, RecursionError)
# With each map in order, so that equal messages give equal bytes.
bytes_of: Callable[[Any], bytes] = methodcaller("SerializePartialToString", deterministic=True)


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


def reachable(starts: Iterable[_T], leads_to: Callable[[_T], Iterable[_T]]) -> KeysView[_T]:
    """The starts and all that they lead to, once each and nearest first. Types form circles."""
    found = dict.fromkeys(starts)
    for each in (waiting := [*found]):
        new = {other: None for other in leads_to(each) if other not in found}
        found |= new
        waiting += new
    return found.keys()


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


def drop_unknown_value(message: Any, number: int) -> None:
    """A closed enum, as in proto2, keeps a number that it does not know as an unknown field.

    That is written last, so at a newer reader it would win over any value that was set since.
    """
    message = message.message if isinstance(message, Extended) else message
    # A packed list, and an entry of a map, have a length as bytes do.
    for type_name in ("TYPE_INT64", "TYPE_BYTES"):
        unknown: Any = UnknownFieldSet(message)
        if not any(field.field_number == number for field in unknown):
            return
        # protobuf can drop only all unknown fields. A type that knows just this one can drop it.
        rest = _type_with_only(number, type_name).FromString(message.SerializePartialToString())
        rest.ClearField("value")
        message.ParseFromString(rest.SerializeToString())


@cache
def _type_with_only(number: int, type_name: str) -> Any:
    file = FileDescriptorProto(name="only.proto")
    file.message_type.add(name="Only").field.add(
        name="value", number=number, type=type_name, label="LABEL_OPTIONAL"
    )
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Only"))
