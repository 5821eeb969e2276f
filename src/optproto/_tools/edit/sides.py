"""One value as the bases give it, as the file gives it, and as it must become."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from optproto._base.paths import Path, Step
from optproto._inspect.walk import Part, part_of
from optproto._layers.origins import Trace
from optproto._model import AnyKind, Field, MapField, Schema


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
    def is_reset(self) -> bool:
        return self.named is not None and self.named.is_reset

    @property
    def is_asked_for(self) -> bool:
        """Whether the change gives this value, or one in it."""
        return self.named is not None and _gives_a_value(self.named)

    def inner(self, step: Step, part: Callable[[Part | None], Part | None]) -> Sides:
        named = self.named.inner.get(step) if self.named else None
        return Sides((*self.path, step), part(self.under), part(self.old), part(self.wanted), named)

    def field(self, schema: Schema, field: Field) -> Sides:
        """An absent message reads as its defaults."""
        return self.inner(field.name, lambda s: field_in(field, s.raw if s else schema.empty))

    def opened(self, open: Callable[[Part], Part]) -> Sides:
        """Looks into each side. One that holds another type than is wanted counts as absent."""
        under, old, wanted = (side and open(side) for side in (self.under, self.old, self.wanted))
        assert wanted
        under, old = (
            side
            if side and (side.kind, side.container) == (wanted.kind, wanted.container)
            else None
            for side in (under, old)
        )
        return Sides(self.path, under, old, wanted, self.named)


def _gives_a_value(trace: Trace) -> bool:
    if trace.is_reset:
        return False
    return bool(trace.replaced) or not trace.inner or any(map(_gives_a_value, trace.inner.values()))


def field_in(field: Field, message: Any) -> Part | None:
    return None if field.zero_is_unset and not field.is_set(message) else part_of(field, message)


def unpacked(part: Part) -> Part:
    """What an `Any` holds, if that can be read."""
    held = part.kind.unpack(part.raw) if isinstance(part.kind, AnyKind) else None
    return Part(held[0].kind, held[1]) if held else part


def identity(part: Part | None) -> object:
    """The same for two values that would be written alike. Unlike `==`, it sees NaN and -0.0."""
    if part is None:
        return None
    each = _bytes_of if part.kind.schema else repr
    if part.container is None:
        return each(part.raw)
    values = part.container.convert(part.raw, each)
    return tuple(values.items() if isinstance(part.container, MapField) else values)


def _bytes_of(message: Any) -> object:
    return message.SerializePartialToString(deterministic=True)


def is_same(one: Part | None, other: Part | None) -> bool:
    return identity(one) == identity(other)
