"""proto-plus and pydantic have no protoc plugin, so their classes are declared from descriptors."""

import enum
from types import SimpleNamespace, new_class

from google.protobuf.descriptor import FieldDescriptor
from pydantic import ConfigDict, create_model

import proto
from optproto.lamp.v1 import sten_options_pb2
from optproto.tensil.v1 import architecture_pb2, compiler_options_pb2

_FILES = [pb2.DESCRIPTOR for pb2 in (architecture_pb2, compiler_options_pb2, sten_options_pb2)]
_ENUMS = [each for file in _FILES for each in file.enum_types_by_name.values()]
_MESSAGES = [each for file in _FILES for each in file.message_types_by_name.values()]
_SCALARS = {FieldDescriptor.TYPE_BOOL: bool, FieldDescriptor.TYPE_STRING: str}

# proto-plus builds its file once every name in the manifest is declared.
__protobuf__ = proto.module(package="peer", manifest={each.name for each in _ENUMS + _MESSAGES})


def _members(descriptor):
    return {value.name: value.number for value in descriptor.values}


def _declare(name, base, members):
    def fill(body):
        for key, value in {"__module__": __name__, "__qualname__": name, **members}.items():
            body[key] = value

    globals()[name] = new_class(name, (base,), exec_body=fill)
    return globals()[name]


def _proto_plus_classes():
    types = {}
    for each in _ENUMS:
        types[each.name] = _declare(each.name, proto.Enum, _members(each))
    for message in _MESSAGES:
        fields = {}
        for field in message.fields:
            named = field.message_type or field.enum_type
            kind = types[named.name] if named else proto.ProtoType(field.type)
            declare = proto.RepeatedField if field.is_repeated else proto.Field
            optional = field.containing_oneof is not None
            fields[field.name] = declare(kind, number=field.number, optional=optional)
        types[message.name] = _declare(message.name, proto.Message, fields)
    return SimpleNamespace(**types)


def _pydantic_classes():
    types = {each.name: enum.IntEnum(each.name, _members(each)) for each in _ENUMS}
    for message in _MESSAGES:
        fields = {}
        for field in message.fields:
            named = field.message_type or field.enum_type
            kind = types[named.name] if named else _SCALARS.get(field.type, int)
            fields[field.name] = (
                (tuple[kind, ...], ()) if field.is_repeated else (kind | None, None)
            )
        config = ConfigDict(frozen=True, extra="forbid")
        types[message.name] = create_model(message.name, __config__=config, **fields)
    return SimpleNamespace(**types)


proto_plus = _proto_plus_classes()
pydantic = _pydantic_classes()
