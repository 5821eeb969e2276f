"""What differs between two messages."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.paths import Path, print_path
from optproto._inspect.unknown import unknown_values
from optproto._inspect.walk import Part, part_of
from optproto._model import AnyKind, Kind, MapField, Schema, sorted_keys, stated


class Change(NamedTuple):
    """One difference between two options objects. A side that has nothing there is None."""

    path: str
    old: Any
    new: Any


def changes(schema: Schema, old: Message, new: Message, path: Path = ()) -> Iterator[Change]:
    listed = {descriptor.name for side in (old, new) for descriptor, _ in side.ListFields()}
    for name, field in schema.fields.items():
        if name not in listed:
            continue
        before, after = part_of(field, old), part_of(field, new)
        if field.schema and not field.unset_is_none and (before is None) != (after is None):
            # An absent message reads as its empty value, so its fields changed, if any did.
            empty = Part(field.kind, field.schema.empty)
            if inner := list(_part_changes(before or empty, after or empty, (*path, name))):
                yield from inner
                continue
        if before or after:
            yield from _part_changes(before, after, (*path, name))
    ours, theirs = unknown_values(old), unknown_values(new)
    for step in ours | theirs:
        if ours.get(step) != theirs.get(step):
            yield Change(print_path((*path, step), whole=True), ours.get(step), theirs.get(step))


def _part_changes(old: Part | None, new: Part | None, path: Path) -> Iterator[Change]:
    if old and new and (inner := _changes_inside(old, new, path)) is not None:
        yield from inner
    elif not (old and new) or old.container or _differs(old.kind, old.raw, new.raw):
        yield Change(print_path(path, whole=True), old and old.shown(), new and new.shown())


def _changes_inside(old: Part, new: Part, path: Path) -> Iterator[Change] | None:
    """None for what is compared whole: one value, or lists of different lengths."""
    if old.kind.is_atomic and not old.container:
        return None
    old, new = old.inside(), new.inside()
    if old.kind is not new.kind or old.container is not new.container:
        return None
    if old.container is None:
        return changes(old.kind, old.raw, new.raw, path) if isinstance(old.kind, Schema) else None
    if not isinstance(old.container, MapField) and len(old.raw) != len(new.raw):
        return None
    before, after = old.items(), new.items()
    return (
        change
        for key in sorted(before | after)
        for change in _part_changes(before.get(key), after.get(key), (*path, old.step(key)))
    )


def _differs(kind: Kind, old: Any, new: Any) -> bool:
    if kind.schema is None:
        return kind.to_canonical(old) != kind.to_canonical(new)
    if not (isinstance(kind, AnyKind) and kind.name_in(old) == kind.name_in(new)):
        return any(changes(kind.schema, old, new))
    (held, before), (also_held, after) = kind.opened(old), kind.opened(new)
    if isinstance(held, AnyKind) and held is also_held:  # Of unknown type, or corrupt.
        return (held.name_in(before), before.value) != (held.name_in(after), after.value)
    return held is not also_held or _differs(held, before, after)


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
