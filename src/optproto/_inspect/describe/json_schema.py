"""A JSON Schema for a type: of its config files, or of a whole document in standard ProtoJSON.

That of config files covers both styles that optproto writes. It requires no field, since a file
may be one layer.
"""

from __future__ import annotations

from optproto._inspect.describe.summary import comment_of
from optproto._model import Field, FloatKind, IntKind, Json, ListField, MapField, Schema


def to_json_schema(schema: Schema, complete: bool) -> Json:
    root = _mapping(schema, complete)
    if not complete:
        names = [*dict.fromkeys([schema.short_name, schema.full_name, schema.type_url])]
        root["properties"] |= {"$schema": {"type": "string"}, "@type": {"enum": names}}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": schema.short_name,
        **root,
        "$defs": _definitions(schema.held_types, complete),
    }


def definitions(schema: Schema) -> dict[str, Json]:
    """The schema of `schema` and of each type in it, by the names that references use."""
    return _definitions(schema.held_types, False) | {schema.short_name: _message(schema, False)}


def _definitions(schemas: list[Schema], complete: bool) -> dict[str, Json]:
    return {each.short_name: _message(each, complete) for each in schemas if not each.is_well_known}


def _mapping(schema: Schema, complete: bool) -> Json:
    fields = schema.fields.values()
    properties = {
        key: _field(field, complete) | {"description": comment_of(schema, field)}
        for field in fields
        for key in (
            (field.json_name,) if complete else (field.name, field.json_name, *field.rules.aliases)
        )
    }
    for field in fields if not complete else ():
        for name in field.rules.formerly:
            old = {"description": f"The old name of {field.name}.", "deprecated": True}
            properties[name] = properties[field.name] | old
    required = [field.json_name for field in fields if complete and _must_be_there(field)]
    return {
        "description": comment_of(schema),
        "type": "object",
        "properties": properties,
        **({"required": required} if required else {}),
        "additionalProperties": False,
    }


def _must_be_there(field: Field) -> bool:
    is_number = isinstance(field.kind, (IntKind, FloatKind)) and not field.replaced_by
    reads_as_zero = field.is_scalar and not field.has_presence and is_number
    return field.required or (reads_as_zero and field.kind.problem_in(0) is not None)


def _message(schema: Schema, complete: bool) -> Json:
    mapping, form = _mapping(schema, complete), schema.short_form
    return {"anyOf": [mapping, *form.json_schemas()]} if form and not complete else mapping


def _field(field: Field, complete: bool) -> Json:
    value = field.kind.json_schema(complete)
    null = [] if complete else [{"type": "null"}]
    forms: list[Json] = [value]
    if isinstance(field, MapField):
        forms = [{"type": "object", "additionalProperties": {"anyOf": [value, *null]}}]
        if isinstance(field.key_kind, IntKind):
            forms[0]["propertyNames"] = {"pattern": "^-?[0-9]+$"}
    elif isinstance(field, ListField):
        least = int(field.required if complete else field.default is not None)
        forms = [{"type": "array", "items": value, "minItems": least}, *([] if complete else forms)]
    described: Json = {"anyOf": [*forms, *null]}
    if field.is_deprecated:
        described["deprecated"] = True
    if field.default is not None:
        write = field.kind.to_protojson if complete else field.kind.to_plain
        described["default"] = field.convert(field.default, write)
    return described
