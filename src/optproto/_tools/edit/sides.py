"""One value as the bases give it, as the file gives it, and as it must become."""

from __future__ import annotations

from collections.abc import Callable
from operator import eq, methodcaller
from typing import Any, NamedTuple

from optproto._base.paths import Path, Step
from optproto._inspect.walk import Part, part_of
from optproto._layers.origins import Trace
from optproto._model import AnyKind, Field, Kind, MapField, Schema, stated

_BYTES_OF = methodcaller("SerializePartialToString", deterministic=True)


class Sides(NamedTuple):
    """A side that has nothing there is None."""

    # Where the value is in the old options.
    path: Path
    under: Part | None
    old: Part | None
    wanted: Part | None
    # What a layer says about it. A function names nothing.
    named: Trace | None

    @property
    def parts(self) -> tuple[Part | None, ...]:
        return self.under, self.old, self.wanted

    @property
    def new(self) -> Part:
        """What is wanted, where something is."""
        assert self.wanted
        return self.wanted

    @property
    def kind(self) -> Kind:
        return self.new.kind

    @property
    def schema(self) -> Schema:
        assert self.kind.schema
        return self.kind.schema

    @property
    def is_reset(self) -> bool:
        return self.named is not None and self.named.is_reset

    @property
    def is_asked_for(self) -> bool:
        """Whether the change gives this value, or one in it."""
        return self.named is not None and _gives_a_value(self.named)

    @property
    def can_be_written(self) -> bool:
        """A zero that means "unset" cannot be, where it is outside the field's bounds."""
        part = self.wanted
        return bool(part and (part.container or part.kind.schema or _is_legal(part)))

    def at(self, step: Step, under: Part | None, old: Part | None, wanted: Part | None) -> Sides:
        named = self.named.inner.get(step) if self.named else None
        return Sides((*self.path, step), under, old, wanted, named)

    def inner(self, step: Step, part: Callable[[Part | None], Part | None]) -> Sides:
        return self.at(step, *map(part, self.parts))

    def item(self, index: int, was: int | None = None) -> Sides:
        """`was` is its index in the old list. No base lies under an item."""
        named = self.named.inner.get(index) if self.named else None
        old = item_of(self.old, was) if self.old and was is not None else None
        step = index if was is None else was
        return Sides((*self.path, step), None, old, item_of(self.new, index), named)

    def fields(self) -> set[Field]:
        """Those of a message that may differ: what a layer names, or else what any side sets."""
        schema, named = self.schema, self.named
        found = map(schema.field_at, named.inner if named else ())
        fields = {field for field in found if field and not field.replaced_by}
        if named and not named.replaced and self.old and not self._is_plain_data:
            return fields.union(*(field.rivals.values() for field in fields))
        messages = (part.raw for part in self.parts if part)
        return fields | {field for x in messages for field, _ in stated(schema.by_descriptor, x)}

    def field(self, field: Field) -> Sides:
        """An absent message reads as its defaults."""
        empty = self.schema.empty
        inner = self.inner(field.name, lambda part: _field_in(field, part.raw if part else empty))
        # Text format shows the fields that plain data is made of, but a path has no step for them.
        is_hidden = self._is_plain_data and field.schema
        return inner._replace(path=self.path, named=self.named) if is_hidden else inner

    @property
    def _is_plain_data(self) -> bool:
        return not (self.kind.has_fields or self.kind.is_atomic or isinstance(self.kind, AnyKind))

    def unmerged(self) -> Sides:
        """A message that is one value replaces a base's, so nothing lies under its fields."""
        is_one_value = self.kind.is_atomic and not self.new.container
        return self._replace(under=None) if is_one_value else self

    def opened(self, open: Callable[[Part], Part]) -> Sides:
        """Looks into each side. One that holds another type than is wanted counts as absent."""
        wanted = open(self.new)

        def if_alike(part: Part | None) -> Part | None:
            inner = part and open(part)
            is_alike = inner and inner.kind is wanted.kind and inner.container is wanted.container
            return inner if is_alike else None

        return Sides(self.path, if_alike(self.under), if_alike(self.old), wanted, self.named)


def _is_legal(scalar: Part) -> bool:
    return not (scalar.kind.has_rules and scalar.kind.problem_in(scalar.raw))


def _gives_a_value(trace: Trace) -> bool:
    if trace.is_reset:
        return False
    return bool(trace.replaced) or not trace.inner or any(map(_gives_a_value, trace.inner.values()))


def _field_in(field: Field, message: Any) -> Part | None:
    is_unset = field.zero_is_unset and not field.is_set(field.holder(message))
    return None if is_unset else part_of(field, message)


def unpacked(part: Part) -> Part:
    """What an `Any` holds, if that can be read."""
    held = part.kind.unpack(part.raw) if isinstance(part.kind, AnyKind) else None
    return Part(held[0].kind, held[1]) if held else part


def item_of(items: Part, index: int) -> Part:
    return Part(items.kind, items.raw[index])


def identities(items: Part) -> list[object]:
    """For each item, what equal ones share. Unlike `==`, it sees NaN and -0.0."""
    return [*map(_BYTES_OF if items.kind.schema else repr, items.raw[:])]


def is_same(one: Part | None, other: Part | None) -> bool:
    """Whether two values would be written alike."""
    if one is None or other is None:
        return one is other
    identity = _BYTES_OF if one.kind.schema else repr
    if one.container is None:
        return bool(identity(one.raw) == identity(other.raw))
    if len(one.raw) != len(other.raw):
        return False
    if isinstance(one.container, MapField):
        ours, theirs = (one.container.convert(part.raw, identity) for part in (one, other))
        return bool(ours == theirs)
    return all(map(eq, map(identity, one.raw), map(identity, other.raw)))
