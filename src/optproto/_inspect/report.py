"""Options as plain data for trackers and data frames: flat, or with the effective defaults."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from google.protobuf.message import Message

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_DEFAULTS
from optproto._base.wording import SECRET
from optproto._inspect.secrets import redacted
from optproto._inspect.walk import effective_value
from optproto._model import AnyKind, Field, Kind, MessageField, Schema, listed


def to_report(
    schema: Schema, message: Message, *, defaults: bool, flat: bool, redact: bool
) -> dict[str, Any]:
    report: dict[str, Any] = {}
    values = _with_unset(schema, message) if defaults else listed(schema.by_descriptor, message)
    for field, raw in values:
        if redact and field.is_secret:
            report[field.key] = SECRET
            continue
        if not field.schema:
            report[field.key] = field.to_plain(raw)
            continue
        is_nested = isinstance(field, MessageField) and isinstance(field.kind, (Schema, AnyKind))
        is_flat = flat and is_nested
        value = field.convert(raw, partial(_plain, field.kind, defaults, is_flat, redact))
        # In a dotted key, null would be a reset and not a value.
        if is_flat and isinstance(value, dict) and value and None not in value.values():
            report |= {f"{field.name}.{key}": inner for key, inner in value.items()}
        else:
            report[field.key] = value
    return report


def _plain(kind: Kind, defaults: bool, flat: bool, redact: bool, raw: Any) -> Any:
    if isinstance(kind, AnyKind) and (held := kind.unpack(raw)) and not held[0].is_well_known:
        report = to_report(*held, defaults=defaults, flat=flat, redact=redact)
        return {"@type": raw.type_url, **report}
    if not isinstance(kind, Schema):
        plain = kind.to_plain(raw)
        return redacted(kind, plain) if redact else plain  # An Any may hold another.
    if (short := kind.to_short_form(raw)) is not None:
        return short
    return to_report(kind, raw, defaults=defaults, flat=flat, redact=redact)


def _with_unset(schema: Schema, message: Message) -> Iterator[tuple[Field, Any]]:
    for field in schema.fields_in(message):
        if field.is_set(field.holder(message)):
            yield field, getattr(field.holder(message), field.name)
            continue
        part, held = effective_value(field, message), None if field.is_container else field.schema
        if (
            not part
            or field.replaced_by
            or field.oneof
            or (field.zero_is_unset and not part.container)
        ):
            continue
        if held and held in held.held_types:
            continue
        if held and _count_in_empty(held) > MAX_DEFAULTS:
            limit = f"has more than {MAX_DEFAULTS:,} unset fields in it, too many to list"
            raise OptionsError(limit).under(field.name)
        yield field, part.raw


@cache
def _count_in_empty(schema: Schema) -> int:
    """Two fields of the next type at each level would double the count with every level."""
    inner = (
        held
        for field, held in schema.nested.items()
        if not (field.is_container or field.unset_is_none or held in held.held_types)
    )
    return len(schema.fields) + sum(map(_count_in_empty, inner))
