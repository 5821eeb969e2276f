"""Comparing options: what differs, and the canonical form behind hashes and fingerprints."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._core.compat import container
from optproto._core.errors import join_path, path_step
from optproto._core.fields import Field, ListField, MapField, MessageField
from optproto._core.schema import Schema
from optproto._core.unknown import unknown_values


class Change(NamedTuple):
    """One difference between two options objects. A side that has nothing there is None."""

    path: str
    old: Any
    new: Any


def to_canonical(schema: Schema, message: Message) -> bytes:
    """The known fields in a form that no backend or release affects; see docs/compatibility.md."""
    parts = []
    for descriptor, raw in message.ListFields():
        field = schema.by_descriptor[descriptor]
        if field.is_default(raw):
            continue
        each = partial(to_canonical, field.schema) if field.schema else field.kind.to_canonical
        value = field.convert(raw, each)
        if isinstance(field, MapField):
            entries = (field.key_kind.to_canonical(key) + b"=" + value[key] for key in value)
            value = b"[%b]" % b",".join(entries)
        elif isinstance(field, ListField):
            value = b"[%b]" % b",".join(value)
        parts.append(b"%d=%b" % (field.number, value))
    return b"{%b}" % b";".join(parts)


def changes(schema: Schema, old: Message, new: Message, path: str = "") -> Iterator[Change]:
    for field in schema.fields.values():
        yield from _field_changes(field, old, new, join_path(path, field.name))
    before, after = unknown_values(old), unknown_values(new)
    for step in before | after:
        if before.get(step) != after.get(step):
            yield Change(join_path(path, step), before.get(step), after.get(step))


def _field_changes(field: Field, old: Message, new: Message, path: str) -> Iterator[Change]:
    if isinstance(field, (ListField, MapField)):
        before, after = container(old, field.name), container(new, field.name)
        if isinstance(field, MapField):
            for key in sorted({*before, *after}):
                sides = (entries[key] if key in entries else None for entries in (before, after))  # noqa: SIM401
                yield from _value_changes(field, join_path(path, path_step(key)), *sides)
        elif len(before) == len(after):
            for index, items in enumerate(zip(before, after, strict=True)):
                yield from _value_changes(field, f"{path}[{index}]", *items)
        else:
            yield Change(path, field.get(old), field.get(new))
        return
    before, after = (_raw(field, old), _raw(field, new))
    if isinstance(field, MessageField) and not field.unset_is_none and before is not after:
        # An absent message reads as its empty value, so its fields are what changed, if any did.
        empty = field.schema.empty._pb
        inner = list(_value_changes(field, path, before or empty, after or empty))
        if inner or (before and after):
            yield from inner
            return
    yield from _value_changes(field, path, before, after)


def _raw(field: Field, message: Message) -> Any:
    is_absent = field.has_presence and not message.HasField(field.name)
    return None if is_absent else getattr(message, field.name)


def _value_changes(field: Field, path: str, old: Any, new: Any) -> Iterator[Change]:
    kind, schema = field.kind, field.schema
    if old is None or new is None:
        differs = old is not new
    elif schema is None:
        differs = kind.to_canonical(old) != kind.to_canonical(new)
    elif schema.short_form and schema.short_form.is_atomic:
        differs = any(changes(schema, old, new))
    else:
        yield from changes(schema, old, new, path)
        return
    if differs:
        yield Change(path, *(None if raw is None else kind.to_python(raw) for raw in (old, new)))
