"""A closed enum, as in proto2, keeps a number that it does not know as an unknown field.

That is written last, so at a newer reader it would win over any value that was set since.
"""

from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.unknown_fields import UnknownFieldSet

from optproto._model.extensions import Extended


def drop_unknown_value(message: Any, number: int) -> None:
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
    file = descriptor_pb2.FileDescriptorProto(name="only.proto")
    file.message_type.add(name="Only").field.add(
        name="value", number=number, type=type_name, label="LABEL_OPTIONAL"
    )
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Only"))
