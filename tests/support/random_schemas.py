"""Seeded random schemas with defaults in every position, and sparse values for them."""

import itertools

from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from support.schemas import class_from

from optproto._model import is_repeated
from optproto.v1 import annotations_pb2

# For each type: some values, and the two defaults that an earlier and a later schema have.
SCALARS = {
    "TYPE_INT32": ([0, 1, 2, -5], ("2", "3")),
    "TYPE_UINT64": ([0, 7, 2**63], ("7", "8")),
    "TYPE_BOOL": ([False, True], ("true", "false")),
    "TYPE_DOUBLE": ([0.0, 0.001, -2.5], ("0.001", "0.01")),
    "TYPE_STRING": (["", "a", "1.10", "no"], ("a", "b")),
    "TYPE_ENUM": ([0, 1, 2], ("ON", "OFF")),
}
_ENUM = """enum_type { name: "Mode" value { name: "MODE_AUTO" number: 0 }
    value { name: "MODE_ON" number: 1 } value { name: "MODE_OFF" number: 2 } }"""
_serial = itertools.count()


def random_schema(rng):
    """Two protobuf classes with the same fields. In the second, every default is another."""
    package = f"random{next(_serial)}"
    file = text_format.Parse(_ENUM, FileDescriptorProto(name="r.proto", package=package))
    file.syntax = "proto3"
    count = rng.randint(2, 5)
    for index in range(count):
        message = file.message_type.add(name=f"M{index}")
        message.oneof_decl.add(name="choice")
        message.field.add(name="pick", number=20, type="TYPE_INT32", oneof_index=0)
        for number in range(1, rng.randint(2, 6)):
            field = message.field.add(name=f"f{number}", number=number, label="LABEL_OPTIONAL")
            if rng.random() < 0.45:
                # Mostly a later type. An earlier one makes a cycle.
                low = index + 1 if index + 1 < count and rng.random() < 0.85 else 0
                field.type, field.type_name = field.TYPE_MESSAGE, f"M{rng.randrange(low, count)}"
                _shape_message(rng, message, field)
            else:
                _shape_scalar(rng, message, field)
        fields = sorted(message.field, key=lambda field: field.HasField("oneof_index"))
        ordered = [type(field).FromString(field.SerializeToString()) for field in fields]
        del message.field[:]
        message.field.extend(ordered)
    earlier = class_from(str(file), f"{package}.M0")
    for field in (field for message in file.message_type for field in message.field):
        if field.options.HasExtension(annotations_pb2.field):
            rules = field.options.Extensions[annotations_pb2.field]
            if rules.HasField("default"):
                rules.default = SCALARS[field.Type.Name(field.type)][1][1]
    return earlier, class_from(str(file), f"{package}.M0")


def _make_optional(message, field):
    field.proto3_optional, field.oneof_index = True, len(message.oneof_decl)
    message.oneof_decl.add(name=f"_{field.name}")


def _shape_message(rng, message, field):
    shape = rng.choice(["plain"] * 5 + ["optional", "list", "oneof", "deprecated"])
    if shape == "optional":
        _make_optional(message, field)
    elif shape == "list":
        field.label = field.LABEL_REPEATED
    elif shape == "oneof":
        field.oneof_index = 0
    field.options.deprecated = shape == "deprecated"


def _shape_scalar(rng, message, field):
    type_name = rng.choice([*SCALARS])
    field.type = field.Type.Value(type_name)
    if type_name == "TYPE_ENUM":
        field.type_name = "Mode"
    shape = rng.choice(["default"] * 4 + ["plain", "optional", "list", "bounded"])
    rules = field.options.Extensions[annotations_pb2.field]
    if shape in ("default", "list"):
        rules.default = SCALARS[type_name][1][0]
    if shape == "list":
        field.label = field.LABEL_REPEATED
    elif shape in ("default", "optional"):
        _make_optional(message, field)
    elif shape == "bounded" and type_name == "TYPE_UINT64":
        rules.min = 1  # Its message cannot be valid when empty.


def sparse_message(rng, message, depth=3):
    """Sets some fields, as a sender with no optproto would."""
    for field in message.DESCRIPTOR.fields:
        if rng.random() < 0.55 or (field.message_type and not depth):
            continue
        value = getattr(message, field.name)
        if field.message_type:
            inner = value.add() if is_repeated(field) else value
            inner.SetInParent()
            sparse_message(rng, inner, depth - 1)
            continue
        values = SCALARS[FieldDescriptorProto.Type.Name(field.type)][0]
        if is_repeated(field):
            value.extend(rng.choices(values, k=2))
        else:
            setattr(message, field.name, rng.choice(values))
    return message
