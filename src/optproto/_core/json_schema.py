"""A JSON Schema for config files, for completion and checks in editors.

It covers both styles that optproto writes. It requires no field, since a file may be one layer.
"""

from __future__ import annotations

from typing import Any

from optproto._core.enums import EnumKind
from optproto._core.fields import Field, ListField, MapField
from optproto._core.scalars import BoolKind, BytesKind, FloatKind, IntKind, Kind
from optproto._core.schema import Schema
from optproto._core.summary import comment_of

_Json = dict[str, Any]


def to_json_schema(schema: Schema) -> _Json:
    root = _mapping(schema)
    root["properties"] |= {
        "$schema": {"type": "string"},
        "@type": {"enum": [schema.short_name, schema.full_name, schema.type_url]},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": schema.short_name,
        **root,
        "$defs": {inner.name: _message(inner) for inner in schema.reachable},
    }


def _mapping(schema: Schema) -> _Json:
    properties = {
        key: _field(field) | {"description": comment_of(schema, field)}
        for field in schema.fields.values()
        for key in (field.name, field.json_name, *field.rules.aliases)
    }
    return {
        "description": comment_of(schema),
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
    }


def _message(schema: Schema) -> _Json:
    forms = [_mapping(schema)]
    if (short := schema.short_form) and short.from_text:
        forms.append({"type": "string", "pattern": short.pattern})
    if short and short.from_list:
        size = {"type": ["integer", "null"], "minimum": -1}
        item = size if short.item_type is int else {"type": "string"}
        forms.append({"type": "array", "items": item})
    return {"anyOf": forms} if short else forms[0]


def _field(field: Field) -> _Json:
    value, null = _value(field.kind), {"type": "null"}
    forms: list[_Json]
    if isinstance(field, MapField):
        forms = [{"type": "object", "additionalProperties": {"anyOf": [value, null]}}]
        if isinstance(field.key_kind, IntKind):
            forms[0]["propertyNames"] = {"pattern": "^-?[0-9]+$"}
    elif isinstance(field, ListField):
        forms = [{"type": "array", "items": value, "minItems": len(field.default or ())}, value]
    else:
        forms = [value]
    described: _Json = {"anyOf": [*forms, null]}
    if field.default is not None:
        described["default"] = field.convert(field.default, field.kind.to_plain)
    return described


def _value(kind: Kind) -> _Json:
    if isinstance(kind, Schema):
        return {"$ref": f"#/$defs/{kind.name}"}
    if isinstance(kind, EnumKind):
        names = [*kind.names.values(), *map(str.lower, kind.names.values()), *kind.aliases]
        booleans = [True, False] if "true" in kind.aliases else []
        return {"enum": [*dict.fromkeys([*names, *kind.proto_names.values()]), *booleans]}
    if isinstance(kind, IntKind):
        number = {"type": "integer", "minimum": kind.low, "maximum": kind.high}
        # ProtoJSON quotes 64-bit numbers. A pattern can check their sign, but not their size.
        digits = "[1-9][0-9]*" if kind.low > 0 else "[0-9]+" if kind.low == 0 else "-?[0-9]+"
        quoted = {"type": "string", "pattern": f"^{digits}$"}
        return {"anyOf": [number, quoted]} if kind.is_wide else number
    if isinstance(kind, FloatKind):
        return {"anyOf": [{"type": "number"}, {"enum": ["Infinity", "-Infinity"]}]}
    if isinstance(kind, BytesKind):
        return {"type": "string", "contentEncoding": "base64"}
    return {"type": "boolean" if isinstance(kind, BoolKind) else "string"}
