"""What differs between two messages."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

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
    sorted_keys,
    stated,
)
from optproto._paths import join_path, whole_step
from optproto._unknown import unknown_values


class Change(NamedTuple):
    """One difference between two options objects. A side that has nothing there is None."""

    path: str
    old: Any
    new: Any


def changes(schema: Schema, old: Message, new: Message, path: str = "") -> Iterator[Change]:
    for field in schema.fields.values():
        yield from _field_changes(field, old, new, join_path(path, field.name))
    before, after = unknown_values(old), unknown_values(new)
    for step in before | after:
        if before.get(step) != after.get(step):
            yield Change(join_path(path, step), before.get(step), after.get(step))


def _field_changes(field: Field, old: Message, new: Message, path: str) -> Iterator[Change]:
    kind = field.kind
    if isinstance(field, (ListField, MapField)):
        before, after = container(old, field.name), container(new, field.name)
        if isinstance(field, MapField):
            for key in sorted({*sorted_keys(before), *sorted_keys(after)}):
                sides = (entries[key] if key in entries else None for entries in (before, after))  # noqa: SIM401
                yield from _value_changes(kind, join_path(path, whole_step(key)), *sides)
        elif len(before) == len(after):
            for index, items in enumerate(zip(before, after, strict=True)):
                yield from _value_changes(kind, f"{path}[{index}]", *items)
        else:
            yield Change(path, *(tuple(map(kind.to_shown, raw)) for raw in (before, after)))
        return
    before, after = (_raw(field, old), _raw(field, new))
    if isinstance(field, MessageField) and not field.unset_is_none and before is not after:
        # An absent message reads as its empty value, so its fields are what changed, if any did.
        sides = (field.schema.empty if raw is None else raw for raw in (before, after))
        inner = list(_value_changes(kind, path, *sides))
        if inner or (before is not None and after is not None):
            yield from inner
            return
    yield from _value_changes(kind, path, before, after)


def _raw(field: Field, message: Message) -> Any:
    is_absent = field.has_presence and not message.HasField(field.name)
    return None if is_absent else getattr(message, field.name)


def _value_changes(kind: Kind, path: str, old: Any, new: Any) -> Iterator[Change]:
    if old is None or new is None:
        differs = old is not new
    elif kind.schema is None:
        differs = kind.to_canonical(old) != kind.to_canonical(new)
    elif (inner := _changes_inside(kind, path, old, new)) is not None:
        yield from inner
        return
    elif isinstance(kind, AnyKind) and kind.name_in(old) == kind.name_in(new):
        (held, before), (also_held, after) = kind.opened(old), kind.opened(new)
        if isinstance(held, AnyKind) and held is also_held:  # Of unknown type, or corrupt.
            differs = (held.name_in(before), before.value) != (held.name_in(after), after.value)
        else:
            differs = held is not also_held or any(changes(held.schema, before, after))
    else:
        differs = any(changes(kind.schema, old, new))
    if differs:
        yield Change(path, *(None if raw is None else kind.to_shown(raw) for raw in (old, new)))


def _changes_inside(kind: Kind, path: str, old: Any, new: Any) -> Iterator[Change] | None:
    """None for a value that is compared whole."""
    if kind.is_atomic:
        return None
    if isinstance(kind, Schema):
        return changes(kind, old, new, path)
    if isinstance(kind, AnyKind):
        before, after = kind.unpack(old), kind.unpack(new)
        if before and after and before[0] is after[0] is after[0].kind:
            return changes(before[0], before[1], after[1], path)
        return None
    ours, theirs = kind.as_container(old), kind.as_container(new)
    if ours and theirs and ours[0] is theirs[0]:
        return _field_changes(ours[0], ours[1], theirs[1], path)
    return None


def hashable(kind: Kind, raw: Any) -> object:
    """What equal values share. Of an `Any` that is its type's name, which no import changes."""
    if isinstance(kind, AnyKind):
        return kind.name_in(raw)
    if not (isinstance(kind, Schema) and kind.is_open):
        return kind.to_canonical(raw)
    parts = []
    for field, value in stated(kind.by_descriptor, raw):
        if not field.is_default(value):
            keys = sorted_keys(value) if isinstance(field, MapField) else ()
            values = [hashable(field.kind, each) for _, each in field.items(raw)]
            parts.append((field.number, *keys, *values))
    return tuple(parts)
