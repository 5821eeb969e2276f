"""A message as ProtoJSON text, by a function that is compiled for its type.

Asking for each field is quicker than listing those that are set, and joining text is quicker than
building a dict for the json module. That module still writes every value that is not plain.
"""

from __future__ import annotations

from collections.abc import Callable
from json import JSONEncoder
from json.encoder import encode_basestring
from typing import TYPE_CHECKING, Any

from optproto._model.builder import function_source, raw_source, run_source
from optproto._model.compat import container, sorted_keys
from optproto._model.fields import Field, MapField
from optproto._model.kinds.enums import EnumKind
from optproto._model.kinds.kind import Kind
from optproto._model.kinds.scalars import BoolKind, FloatKind, IntKind
from optproto._model.kinds.text import TextKind

if TYPE_CHECKING:
    from optproto._model.schema import Schema

# Only a string that is not UTF-8 reaches `default`, which refuses it.
encode = JSONEncoder(ensure_ascii=False, check_circular=False, default=TextKind().to_plain).encode


def compile_to_json(schema: Schema) -> Callable[[Any], str]:
    fields = sorted(schema.fields.values(), key=lambda field: field.number)
    body = ["parts = []"]
    for field in fields:
        key = encode_basestring(field.json_name) + ": "
        body.append(f"if {_is_set(field)}: parts.append({key!r} + {_whole_field(field)})")
    if schema.is_extensible:
        body.append("parts += (extension(each, message) for each in extensions_in(message))")
    source = function_source("write(message)", *body, 'return "{" + ", ".join(parts) + "}"')
    names = {"encode": encode, "quote": encode_basestring, "extension": _extension}
    names |= {"container": container, "sorted_keys": sorted_keys}
    return run_source(source, fields, extensions_in=schema.extensions_in, **names)["write"]


def _extension(field: Field, message: Any) -> str:
    value = field.convert(getattr(field.holder(message), field.name), field.kind.to_protojson)
    return f"{encode(field.key)}: {encode(value)}"


def _is_set(field: Field) -> str:
    """A test that also reads the field into `value`."""
    read = f"(value := {raw_source('message', field)})"
    is_present = f'message.HasField("{field.name}")'
    if not field.has_presence:
        is_float = field.is_scalar and isinstance(field.kind, FloatKind)
        return read + ' or str(value) == "-0.0"' * is_float
    if field.schema or field.raw_when_unset:
        return f"{is_present} and {read} is not None"
    return f"{read} or {is_present}"


def _whole_field(field: Field) -> str:
    kind = f"kind{field.number}"
    if isinstance(field, MapField):
        key = "quote(key)" if isinstance(field.key_kind, TextKind) else "quote(str(key).lower())"
        entry = f'{key} + ": " + {_one(field.kind, kind, "item")}'
        entries = f"[{entry} for key in sorted_keys(value) for item in [value[key]]]"
        return f'"{{" + ", ".join({entries}) + "}}"'
    if field.is_container:
        return f'"[" + ", ".join([{_one(field.kind, kind, "item")} for item in value[:]]) + "]"'
    return _one(field.kind, kind, "value")


def _one(kind: Kind, name: str, value: str) -> str:
    """`name` is the kind's in the source."""
    general = f"encode({name}.to_protojson({value}))"
    if kind.has_fields:
        return f"{name}.to_json({value})"
    if isinstance(kind, BoolKind):
        return f'("true" if {value} else "false")'
    if isinstance(kind, IntKind) and not kind.is_wide:
        return f"str({value})"
    if isinstance(kind, FloatKind) and kind.is_wide:
        return f"(repr({value}) if {value} - {value} == 0 else {general})"  # It is finite.
    if isinstance(kind, EnumKind) and not kind.takes_null:
        return f"(quote(text) if (text := {name}.proto_names.get({value})) else str({value}))"
    if isinstance(kind, TextKind):
        return f"(quote({value}) if type({value}) is str else {general})"
    return general
