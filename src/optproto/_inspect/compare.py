"""What differs between two messages."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from operator import methodcaller
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.paths import Path, Step, print_path
from optproto._inspect.secrets import MayBeSecret
from optproto._inspect.unknown import unknown_values
from optproto._inspect.walk import Part, part_of
from optproto._model import AnyKind, Field, Kind, MapField, Schema, sorted_keys, stated


class _ChangeFields(NamedTuple):
    path: str
    old: Any
    new: Any


class Change(MayBeSecret, _ChangeFields):
    """One difference between two options objects. A side that has nothing there is None."""

    __module__ = "optproto"
    _value_fields = ("old", "new")


class _Comparison(NamedTuple):
    """Where two values lie, and how they are compared."""

    path: Path = ()
    # For `==`, which must not depend on what is imported: extensions count by their bytes.
    is_blind: bool = False

    def down(self, step: Step) -> _Comparison:
        return _Comparison((*self.path, step), self.is_blind)

    def change(self, old: object, new: object) -> Change:
        return Change(print_path(self.path, whole=True), old, new)._hiding(self.path)

    def messages(self, schema: Schema, old: Message, new: Message) -> Iterator[Change]:
        fields = schema.by_descriptor
        before, after = ({fields[key]: raw for key, raw in x.ListFields()} for x in (old, new))
        for field in schema.fields.values() if self.is_blind else schema.fields_in(old, new):
            if not _are_plainly_equal(field, before.get(field), after.get(field)):
                yield from self._field(field, old, new)
        is_blind = self.is_blind and schema.is_extensible
        ours, theirs = (unknown_values(side, with_extensions=is_blind) for side in (old, new))
        for step in ours | theirs:
            if ours.get(step) != theirs.get(step):
                yield self.down(step).change(ours.get(step), theirs.get(step))

    def _field(self, field: Field, old: Message, new: Message) -> Iterable[Change]:
        before, after = part_of(field, old), part_of(field, new)
        inner = self.down(field.name)
        if before is None and field.schema and not field.unset_is_none:
            # An absent message reads as its empty value, and setting a field in it creates it.
            empty = field.schema.message_class() if field.extension else field.schema.empty
            if found := list(inner.parts(Part(field.kind, empty), after)):
                return found
        return inner.parts(before, after)

    def parts(self, old: Part | None, new: Part | None) -> Iterator[Change]:
        if old and new and (inner := self._inside(old, new)) is not None:
            yield from inner
        elif not (old and new) or old.container or self._differs(old.kind, old.raw, new.raw):
            yield self.change(old and old.shown(), new and new.shown())

    def _inside(self, old: Part, new: Part) -> Iterator[Change] | None:
        """None for what is compared whole: one value, or lists of different lengths."""
        if old.kind.is_atomic and not old.container:
            return None
        old, new = old.inside(), new.inside()
        if (kind := old.kind) is not new.kind or old.container is not new.container:
            return None
        if old.container is None:
            return self.messages(kind, old.raw, new.raw) if isinstance(kind, Schema) else None
        if not isinstance(old.container, MapField) and len(old.raw) != len(new.raw):
            return None
        before, after = old.items(), new.items()
        return (
            change
            for key in sorted(before | after)
            for change in self.down(old.step(key)).parts(before.get(key), after.get(key))
        )

    def _differs(self, kind: Kind, old: Any, new: Any) -> bool:
        if kind.schema is None:
            return kind.to_canonical(old) != kind.to_canonical(new)
        if not (isinstance(kind, AnyKind) and kind.name_in(old) == kind.name_in(new)):
            return any(self.messages(kind.schema, old, new))
        (held, before), (also_held, after) = kind.opened(old), kind.opened(new)
        if isinstance(held, AnyKind) and held is also_held:  # Of unknown type, or corrupt.
            return (held.name_in(before), before.value) != (held.name_in(after), after.value)
        return held is not also_held or self._differs(held, before, after)


def _are_plainly_equal(field: Field, old: Any, new: Any) -> bool:
    """Fast path: protobuf's own `==`, for values on which it cannot raise. None is unset."""
    if old is None or new is None:
        return old is new
    may_raise = isinstance(field, MapField) or (field.schema and field.schema.is_open)
    return not may_raise and bool(old == new)


def changes(schema: Schema, old: Message, new: Message) -> Iterator[Change]:
    if schema.is_struct:
        return part_changes(Part(schema.kind, old), Part(schema.kind, new))
    return _Comparison().messages(schema, old, new)


def part_changes(old: Part | None, new: Part | None, path: Path = ()) -> Iterator[Change]:
    return _Comparison(path).parts(old, new)


_bytes_of = methodcaller("SerializePartialToString", deterministic=True)


def is_same(one: Part | None, other: Part | None) -> bool:
    """Whether `diff` would find no change."""
    if one is None or other is None:
        return one is other
    if (
        one.kind.schema and not one.is_map
    ):  # Fast path: only messages whose bytes differ are opened.
        ours, theirs = ([*part.raw] if part.container else [part.raw] for part in (one, other))
        return len(ours) == len(theirs) and not any(
            _bytes_of(a) != _bytes_of(b)
            and any(part_changes(Part(one.kind, a), Part(other.kind, b)))
            for a, b in zip(ours, theirs, strict=True)
        )
    return not any(part_changes(one, other))


def are_equal(schema: Schema, old: Message, new: Message) -> bool:
    return not any(_Comparison(is_blind=True).messages(schema, old, new))


def hashable(kind: Kind, raw: Any) -> object:
    """What equal values share. Of an `Any` that is its type's name, which no import changes."""
    if isinstance(kind, AnyKind):
        return kind.name_in(raw)
    if not (isinstance(kind, Schema) and kind.is_open):
        return kind.to_canonical(raw)
    parts = []
    for field, value in stated(kind.by_descriptor, raw):
        if not (field.extension or field.is_default(value)):
            keys = sorted_keys(value) if isinstance(field, MapField) else ()
            values = [hashable(field.kind, each) for _, each in field.items(raw)]
            parts.append((field.number, *keys, *values))
    return tuple(parts)
