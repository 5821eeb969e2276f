"""What differs between two messages."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.paths import Path, print_path
from optproto._inspect.secrets import InSecret, MayBeSecret
from optproto._inspect.unknown import unknown_values
from optproto._inspect.walk import Part, part_of
from optproto._model import AnyKind, Kind, MapField, Schema, sorted_keys, stated


class _ChangeFields(NamedTuple):
    path: str
    old: Any
    new: Any


class Change(MayBeSecret, _ChangeFields):
    """One difference between two options objects. A side that has nothing there is None."""

    _value_fields = ("old", "new")


def changes(
    schema: Schema, old: Message, new: Message, path: Path = (), secret: InSecret = None
) -> Iterator[Change]:
    listed = {descriptor.name for side in (old, new) for descriptor, _ in side.ListFields()}
    for name, field in schema.fields.items():
        if name not in listed:
            continue
        before, after, its_path = part_of(field, old), part_of(field, new), (*path, name)
        its_secret = secret or ((field, len(its_path)) if field.is_secret else None)
        if field.schema and not field.unset_is_none and before is None:
            # An absent message reads as its empty value, and setting a field in it creates it.
            empty = Part(field.kind, field.schema.empty)
            if inner := list(part_changes(empty, after, its_path, its_secret)):
                yield from inner
                continue
        yield from part_changes(before, after, its_path, its_secret)
    ours, theirs = unknown_values(old), unknown_values(new)
    for step in ours | theirs:
        if ours.get(step) != theirs.get(step):
            yield _change((*path, step), ours.get(step), theirs.get(step), secret)


def _change(path: Path, old: object, new: object, secret: InSecret) -> Change:
    return Change(print_path(path, whole=True), old, new)._hiding(path, secret)


def part_changes(
    old: Part | None, new: Part | None, path: Path, secret: InSecret = None
) -> Iterator[Change]:
    if old and new and (inner := _changes_inside(old, new, path, secret)) is not None:
        yield from inner
    elif not (old and new) or old.container or _differs(old.kind, old.raw, new.raw):
        yield _change(path, old and old.shown(), new and new.shown(), secret)


def _changes_inside(old: Part, new: Part, path: Path, secret: InSecret) -> Iterator[Change] | None:
    """None for what is compared whole: one value, or lists of different lengths."""
    if old.kind.is_atomic and not old.container:
        return None
    old, new = old.inside(), new.inside()
    if old.kind is not new.kind or old.container is not new.container:
        return None
    if old.container is None:
        kind = old.kind
        return changes(kind, old.raw, new.raw, path, secret) if isinstance(kind, Schema) else None
    if not isinstance(old.container, MapField) and len(old.raw) != len(new.raw):
        return None
    before, after = old.items(), new.items()
    return (
        change
        for key in sorted(before | after)
        for change in part_changes(before.get(key), after.get(key), (*path, old.step(key)), secret)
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
