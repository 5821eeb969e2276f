"""Options as plain data for trackers and data frames: flat, or with the defaults in force."""

from __future__ import annotations

from functools import partial
from typing import Any

from google.protobuf.message import Message

from optproto._model import Field, Kind, ListField, MapField, Schema, container, stated


def to_report(schema: Schema, message: Message, *, defaults: bool, flat: bool) -> dict[str, Any]:
    raws = _in_force(schema, message) if defaults else dict(stated(schema.by_descriptor, message))
    report: dict[str, Any] = {}
    for field, raw in raws.items():
        is_nested = field.takes_function  # A single message, which a dotted key can reach into.
        value = field.convert(raw, partial(_plain, field.kind, defaults, flat and is_nested))
        # In a dotted key, null would be a reset and not a value.
        if flat and is_nested and isinstance(value, dict) and value and None not in value.values():
            report |= {f"{field.name}.{key}": inner for key, inner in value.items()}
        else:
            report[field.name] = value
    return report


def _plain(kind: Kind, defaults: bool, flat: bool, raw: Any) -> Any:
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
