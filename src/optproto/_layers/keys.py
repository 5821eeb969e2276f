"""Keys that reach into a field, such as `a.b` and `a[0].b`, and keys that name no field."""

from __future__ import annotations

from collections.abc import Iterator

from optproto._base.paths import Path, Step
from optproto._base.wording import closest, fold
from optproto._layers.record import Place
from optproto._model import Schema
from optproto._syntax.nodes import Pairs, Text, respelt

_VERY_CLOSE = 0.85


class Edits(Pairs):
    """The rest of some dotted keys. They change single parts, even of an atomic message."""

    __slots__ = ("key",)

    def __init__(self, first_key: str) -> None:
        self.key, self.pairs = first_key, []

    def add(self, key: str, rest: str, value: object) -> Edits:
        """`rest` is what is left of `key`, and keeps its span and its class."""
        kind = type(key) if isinstance(key, Text) else Text
        self.pairs.append((respelt(rest.removeprefix("."), key, kind), value))
        return self

    def only_reset(self) -> bool:
        return all(value is None for _, value in self.pairs)

    def note(self, place: Place, step: Step) -> None:
        if step in place.entries:
            place.enter(step, merges=False)  # If this layer replaced the value, that still holds.
        else:
            place.entries[step] = self.key, self


def meant_by(name: str, schema: Schema, top: Schema) -> tuple[Path | None, bool]:
    """The path that an unknown key in `schema` probably means, and whether it starts at `top`."""
    if name.startswith("@"):
        return _one_step(closest(name, ["@type"])), False
    if meant := closest(name, schema.fields, _VERY_CLOSE):
        return (meant,), False
    for start in dict.fromkeys((schema, top)):
        for path in _paths_in(start):
            if fold(name) in (fold(path[-1]), fold("".join(path))):
                return path, start is not schema
    return _one_step(closest(name, schema.fields)), False


def _one_step(name: str | None) -> Path | None:
    return (name,) if name else None


def _paths_in(start: Schema) -> Iterator[tuple[str, ...]]:
    """Each path that a dotted key can name, shortest first."""
    queue: list[tuple[tuple[str, ...], Schema]] = [((), start)]
    seen = {start}
    for prefix, schema in queue:
        for name, field in schema.fields.items():
            yield (*prefix, name)
            if field.takes_function and field.schema and field.schema not in seen:
                seen.add(field.schema)
                queue.append(((*prefix, name), field.schema))
