"""A JSON Schema for config files, for completion and checks in editors.

It covers both styles that optproto writes. It requires no field, since a file may be one layer.
"""

from __future__ import annotations

from optproto._describe.summary import comment_of
from optproto._model import Field, IntKind, Json, ListField, MapField, Schema


def to_json_schema(schema: Schema) -> Json:
    root = _mapping(schema)
    root["properties"] |= {
        "$schema": {"type": "string"},
        "@type": {"enum": [schema.short_name, schema.full_name, schema.type_url]},
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": schema.short_name,
        **root,
        "$defs": {inner.name: _message(inner) for inner in _held_by(schema)},
    }


def _held_by(schema: Schema) -> list[Schema]:
    """Every type that can occur inside `schema`."""
    found = list(dict.fromkeys(field.schema for field in schema.nested))
    for inner in found:
        found.extend({field.schema: None for field in inner.nested if field.schema not in found})
    return found


def _mapping(schema: Schema) -> Json:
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


def _message(schema: Schema) -> Json:
    form = schema.short_form
    return {"anyOf": [_mapping(schema), *form.json_schemas()]} if form else _mapping(schema)


def _field(field: Field) -> Json:
    value, null = field.kind.json_schema(), {"type": "null"}
    forms: list[Json]
    if isinstance(field, MapField):
        forms = [{"type": "object", "additionalProperties": {"anyOf": [value, null]}}]
        if isinstance(field.key_kind, IntKind):
            forms[0]["propertyNames"] = {"pattern": "^-?[0-9]+$"}
    elif isinstance(field, ListField):
        forms = [{"type": "array", "items": value, "minItems": len(field.default or ())}, value]
    else:
        forms = [value]
    described: Json = {"anyOf": [*forms, null]}
    if field.default is not None:
        described["default"] = field.convert(field.default, field.kind.to_plain)
    return described
