"""Options as plain data for trackers and data frames: flat, or with the defaults in force."""

from __future__ import annotations

from functools import partial
from typing import Any

from google.protobuf.message import Message

from optproto._model import (
    AnyKind,
    Field,
    Kind,
    ListField,
    MapField,
    MessageField,
    Schema,
    container,
    stated,
)


def to_report(schema: Schema, message: Message, *, defaults: bool, flat: bool) -> dict[str, Any]:
    raws = _in_force(schema, message) if defaults else dict(stated(schema.by_descriptor, message))
    report: dict[str, Any] = {}
    for field, raw in raws.items():
        is_nested = isinstance(field, MessageField) and isinstance(field.kind, (Schema, AnyKind))
        value = field.convert(raw, partial(_plain, field.kind, defaults, flat and is_nested))
        # In a dotted key, null would be a reset and not a value.
        if flat and is_nested and isinstance(value, dict) and value and None not in value.values():
            report |= {f"{field.name}.{key}": inner for key, inner in value.items()}
        else:
            report[field.name] = value
    return report


def _plain(kind: Kind, defaults: bool, flat: bool, raw: Any) -> Any:
    if isinstance(kind, AnyKind) and (held := kind.unpack(raw)) and held[0].kind is held[0]:
        return {"@type": raw.type_url, **to_report(*held, defaults=defaults, flat=flat)}
    if not isinstance(kind, Schema):
        return kind.to_plain(raw)
    short = kind.to_short_form(raw)
    return to_report(kind, raw, defaults=defaults, flat=flat) if short is None else short


def _in_force(schema: Schema, message: Message) -> dict[Field, Any]:
    raws: dict[Field, Any] = {}
    for name, field in schema.fields.items():
        if isinstance(field, (ListField, MapField)):
            raws[field] = container(message, name)
        elif field.is_set(message):
            raws[field] = getattr(message, name)
        elif field.unset_is_none or field.zero_is_unset or field.oneof:
            continue
        elif field.is_scalar:
            raws[field] = getattr(message, name)
        elif field.schema not in field.schema.held_types:
            raws[field] = field.schema.empty
    return raws
