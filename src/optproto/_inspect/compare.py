"""What differs between two messages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.paths import Path, Step, print_path
from optproto._inspect.secrets import MayBeSecret
from optproto._inspect.unknown import unknown_values
from optproto._inspect.walk import Part, effective_value, part_of
from optproto._model import (
    AnyKind,
    Field,
    Kind,
    MapField,
    OptionsEnum,
    Schema,
    bytes_of,
    sorted_keys,
    stated,
)


class _ChangeFields(NamedTuple):
    path: str
    old: Any
    new: Any


class Change(MayBeSecret, _ChangeFields):
    """One difference between two options objects. A side that has nothing there is None."""

    __module__ = "optproto"
    _value_fields = ("old", "new")
    # Or "added" or "removed", for an item of a list that is compared item by item.
    _action = "changed"


# Of two lists: the old index of each item that stays, by its new index.
Align = Callable[[Part, Part], Mapping[int, int]]


class _Comparison(NamedTuple):
    """Where two values lie, and how they are compared."""

    path: Path = ()
    # For `==`, which must not depend on what is imported: extensions count by their bytes.
    is_blind: bool = False
    # Without it, an item is compared with the one at its index, so each change can be applied.
    align: Align | None = None

    def down(self, step: Step) -> _Comparison:
        return _Comparison((*self.path, step), self.is_blind, self.align)

    def change(self, old: object, new: object, action: str = "") -> Change:
        change = Change(print_path(self.path, whole=True), old, new)._hiding(self.path)
        if action:
            change._action = action
        return change

    def messages(self, schema: Schema, old: Message, new: Message) -> Iterator[Change]:
        yield from self._choices(schema, old, schema, new)
        fields = schema.by_descriptor
        before, after = ({fields[key]: raw for key, raw in x.ListFields()} for x in (old, new))
        for field in schema.fields.values() if self.is_blind else schema.fields_in(old, new):
            if not _are_plainly_equal(field, before.get(field), after.get(field)):
                yield from self._field(field, old, new)
        is_blind = self.is_blind and schema.is_extensible
        yield from self._unknown(old, new, is_blind)

    def _versions(self, was: Schema, old: Message, now: Schema, new: Message) -> Iterator[Change]:
        """Under two versions of a schema, the effective values are compared, by field name."""
        yield from self._choices(was, old, now, new)
        earlier = {now.find(field.name) or field: field for field in was.fields_in(old)}
        for field in dict.fromkeys([*now.fields_in(new), *earlier]):
            before = earlier.get(field) or (was.field_at(field.name) if field.extension else None)
            after = None if field is before else field
            sides = (before, old), (after, new)
            is_set = any(each and each.is_set(each.holder(message)) for each, message in sides)
            # Absent messages may nest without end. A scalar's default may be protobuf's own.
            if is_set or (before and after and not (before.schema or after.schema)):
                name = before.name if before and before.is_secret else field.name
                parts = (
                    effective_value(each, message) if each else None for each, message in sides
                )
                yield from self.down(name).parts(*parts)
        yield from self._unknown(old, new)

    def _choices(self, was: Schema, old: Message, now: Schema, new: Message) -> Iterator[Change]:
        """For a reader: each oneof that went from one member to another."""
        for name, choice in now.choices.items() if self.align else ():
            before = name in was.choices and was.choices[name].chosen(old)
            after = choice.chosen(new)
            if before and after and now.find(before.name) is not after:
                yield self.down(name).change(before.key, after.key)

    def _unknown(self, old: Message, new: Message, is_blind: bool = False) -> Iterator[Change]:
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
        if old is None or new is None:
            if old is not new:
                yield self.change(old and old.shown(), new and new.shown())
        elif (inner := self._inside(old, new)) is not None:
            yield from inner
        elif old.container or new.container or self._unlike(old, new):
            yield self.change(old.shown(), new.shown())

    def _inside(self, old: Part, new: Part) -> Iterator[Change] | None:
        """None for what is compared whole: one value, or lists of different lengths."""
        if old.kind.is_atomic and not old.container:
            return None
        is_packed = isinstance(old.kind, AnyKind)
        old, new = old.inside(), new.inside()
        if type(old.container) is not type(new.container):
            return None
        if old.container is None:
            was, now = old.kind, new.kind
            if not (isinstance(was, Schema) and isinstance(now, Schema)):
                return None
            if was is now:
                return self.messages(was, old.raw, new.raw)
            if not is_packed or was.full_name == now.full_name:
                return self._versions(was, old.raw, now, new.raw)
            if not self.align:
                return None
            # A reader must see the types, since the two values may look alike.
            types = self.down("@type").change(was.short_name, now.short_name)
            return iter([types, self.change(old.shown(), new.shown())])
        if self.align and not old.is_map:
            return self._items(old.items(), new.items(), self.align(old, new))
        if not old.is_map and len(old.raw) != len(new.raw):
            return None
        before, after = old.items(), new.items()
        if len({*map(type, before | after)}) > 1:  # The keys have changed their type.
            before, after = ({old.step(key): side[key] for key in side} for side in (before, after))
        return (
            change
            for key in sorted(before | after)
            for change in self.down(old.step(key)).parts(before.get(key), after.get(key))
        )

    def _items(
        self, old: Mapping[int, Part], new: Mapping[int, Part], stays: Mapping[int, int]
    ) -> Iterator[Change]:
        """A removed item has its old index, and the others their new one."""
        for index in sorted(old.keys() - stays.values()):
            yield self.down(index).change(old[index].shown(), None, "removed")
        for index, item in new.items():
            if index in stays:
                yield from self.down(index).parts(old[stays[index]], item)
            else:
                yield self.down(index).change(None, item.shown(), "added")

    def _unlike(self, old: Part, new: Part) -> bool:
        if old.kind is new.kind:
            return self._differs(old.kind, old.raw, new.raw)
        return not is_alike(old, new)

    def _differs(self, kind: Kind, old: Any, new: Any) -> bool:
        if kind.schema is None:
            return kind.to_canonical(old) != kind.to_canonical(new)
        if not (isinstance(kind, AnyKind) and kind.name_in(old) == kind.name_in(new)):
            return any(self.messages(kind.schema, old, new))
        (held, before), (also_held, after) = kind.opened(old), kind.opened(new)
        if isinstance(held, AnyKind) and held is also_held:  # Of unknown type, or corrupt.
            return (held.name_in(before), before.value) != (held.name_in(after), after.value)
        return held is not also_held or self._differs(held, before, after)


def is_alike(old: Part, new: Part) -> bool:
    """Whether two single values read the same, though each has its own schema."""
    if old.kind.schema and new.kind.schema and old.kind.name == new.kind.name:
        return bytes_of(old.raw) == bytes_of(new.raw)
    was, now = old.shown(), new.shown()
    if any(isinstance(was, each) != isinstance(now, each) for each in (bool, OptionsEnum)):
        return False
    if isinstance(was, OptionsEnum):
        return str(was) == str(now)
    return bool(was == now or (was != was and now != now))  # NaN stays NaN.


def _are_plainly_equal(field: Field, old: Any, new: Any) -> bool:
    """Fast path: protobuf's own `==`, for values on which it cannot raise. None is unset."""
    if old is None or new is None:
        return old is new
    may_raise = isinstance(field, MapField) or (field.schema and field.schema.is_open)
    return not may_raise and bool(old == new)


def changes(schema: Schema, old: Message, new: Message) -> Iterator[Change]:
    if schema.is_struct:
        return _Comparison().parts(Part(schema.kind, old), Part(schema.kind, new))
    return _Comparison().messages(schema, old, new)


def item_changes(old: Part, new: Part, align: Align) -> Iterator[Change]:
    """For a reader, to whom one inserted item is one change. Each side may have its own schema."""
    return _Comparison(align=align).parts(old, new)


def is_same(one: Part | None, other: Part | None) -> bool:
    """Whether `diff` would find no change."""
    if one is None or other is None:
        return one is other
    # Fast path: only messages whose bytes differ are opened.
    if one.kind.schema and not one.is_map:
        ours, theirs = ([*part.raw] if part.container else [part.raw] for part in (one, other))
        return len(ours) == len(theirs) and not any(
            bytes_of(a) != bytes_of(b)
            and any(_Comparison().parts(Part(one.kind, a), Part(other.kind, b)))
            for a, b in zip(ours, theirs, strict=True)
        )
    return not any(_Comparison().parts(one, other))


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
