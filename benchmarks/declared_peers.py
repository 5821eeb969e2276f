"""proto-plus, pydantic and msgspec have no protoc plugin, so classes are made from descriptors."""

import enum
from types import SimpleNamespace, new_class
from typing import Annotated

import msgspec
from google.protobuf.descriptor import FieldDescriptor
from pydantic import ConfigDict, Field, create_model
from spellings import is_map

import proto
from optproto.v1 import annotations_pb2

_SCALARS = {
    FieldDescriptor.TYPE_BOOL: bool,
    FieldDescriptor.TYPE_STRING: str,
    FieldDescriptor.TYPE_DOUBLE: float,
}
_INTEGER_BITS = {FieldDescriptor.TYPE_INT32: 31, FieldDescriptor.TYPE_INT64: 63}


def proto_plus_classes(files):
    enums, messages = _types_in(files)
    # proto-plus builds its file once every name in this module's manifest is declared.
    manifest = {each.name for each in enums + messages}
    globals()["__protobuf__"] = proto.module(package="peer", manifest=manifest)
    types = {
        each.name: _declare(each.name, proto.Enum, {v.name: v.number for v in each.values})
        for each in enums
    }

    def kind_of(field):
        named = field.message_type or field.enum_type
        return types[named.name] if named else proto.ProtoType(field.type)

    def declared(field):
        if is_map(field):
            return proto.MapField(*map(kind_of, field.message_type.fields), number=field.number)
        declare = proto.RepeatedField if field.is_repeated else proto.Field
        return declare(kind_of(field), number=field.number, optional=bool(field.containing_oneof))

    for message in messages:
        fields = {field.name: declared(field) for field in message.fields}
        types[message.name] = _declare(message.name, proto.Message, fields)
    return SimpleNamespace(**types)


def pydantic_classes(files, enums_by_name=False):
    """Frozen models with the bounds, defaults and required fields that the schemas declare."""
    enums, messages = _types_in(files)
    types = {
        each.name: enum.Enum(each.name, {v.name: v.name for v in each.values})
        if enums_by_name
        else enum.IntEnum(each.name, {v.name: v.number for v in each.values})
        for each in enums
    }
    config = ConfigDict(frozen=True, extra="forbid")
    for message in messages:
        fields = {field.name: _field(field, types, Field) for field in message.fields}
        types[message.name] = create_model(message.name, __config__=config, **fields)
    return SimpleNamespace(**types)


def msgspec_classes(files):
    """The same as the pydantic models, with enums by name."""
    enums, messages = _types_in(files)
    types = {
        each.name: enum.Enum(each.name, {v.name: v.name for v in each.values}) for each in enums
    }
    for message in messages:
        declared = [(each.name, *_field(each, types, msgspec.Meta)) for each in message.fields]
        fields = [each[:2] if each[2] is ... else each for each in declared]
        types[message.name] = msgspec.defstruct(
            message.name, fields, frozen=True, kw_only=True, forbid_unknown_fields=True
        )
    return SimpleNamespace(**types)


def _types_in(files):
    return (
        [each for file in files for each in file.enum_types_by_name.values()],
        [each for file in files for each in file.message_types_by_name.values()],
    )


def _declare(name, base, members):
    def fill(body):
        for key, value in {"__module__": __name__, "__qualname__": name, **members}.items():
            body[key] = value

    globals()[name] = new_class(name, (base,), exec_body=fill)
    return globals()[name]


def _rules(field):
    return field.GetOptions().Extensions[annotations_pb2.field]


def _field(field, types, bounds):
    """Its type and its default, which is `...` if it is required. `bounds` takes `ge` and `le`."""
    if is_map(field):
        key, value = (_type(each, types, bounds) for each in field.message_type.fields)
        return dict[key, value], Field(default_factory=dict) if bounds is Field else {}
    kind, rules = _type(field, types, bounds), _rules(field)
    if field.is_repeated:
        return tuple[kind, ...], ... if rules.required else ()
    if rules.required:
        return kind, ...
    if rules.HasField("default"):
        return kind, _default(field, rules.default, kind)
    if field.has_presence or field.enum_type:
        return kind | None, None
    return kind, field.default_value


def _type(field, types, bounds):
    if named := field.message_type or field.enum_type:
        return types[named.name]
    if field.type in _SCALARS:
        return _SCALARS[field.type]
    rules, limit = _rules(field), 2 ** _INTEGER_BITS[field.type]
    least = rules.min if rules.HasField("min") else -limit
    most = rules.max if rules.HasField("max") else limit - 1
    return Annotated[int, bounds(ge=least, le=most)]


def _default(field, text, kind):
    if field.enum_type:
        return next(member for member in kind if member.name.endswith(f"_{text}"))
    return text == "true" if kind is bool else int(text)
