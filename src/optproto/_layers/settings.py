"""Each value that a layer set, with the file and line, variable or flag that won."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.paths import Path, Step, print_path
from optproto._base.spans import Placed, placed
from optproto._inspect.secrets import MayBeSecret
from optproto._inspect.walk import Part, part_of
from optproto._layers.origins import Origin, Trace
from optproto._model import ListField, Schema, stated


class _SettingFields(NamedTuple):
    path: str
    value: Any
    # A file's name, a variable's, "--set" or "overrides".
    file: str | None
    line: int | None


class Setting(MayBeSecret, Placed, _SettingFields):
    """One value that `explain` lists, and who set it last."""

    __module__ = "optproto"
    _value_fields = ("value",)


class _Spot(NamedTuple):
    """A path, what the layers said about it, and who last replaced something that holds it."""

    path: Path
    trace: Trace | None
    replaced: Origin | None

    def down(self, step: Step) -> _Spot:
        trace = self.trace.inner.get(step) if self.trace else None
        return _Spot((*self.path, step), trace, (trace and trace.replaced) or self.replaced)

    def setting(self, value: object) -> Iterator[Setting]:
        origin = self.trace.named if self.trace else self.replaced
        if origin and not (self.trace and self.trace.is_reset):
            unplaced = Setting(print_path(self.path, whole=True), value, None, None)
            yield placed(unplaced, origin.at_value)._hiding(self.path)

    def is_from_one_layer(self) -> bool:
        return self.trace is None or self.trace.replaced is self.trace.named


def settings(schema: Schema, message: Message, top: Trace) -> Iterator[Setting]:
    start = _Spot((), top, top.replaced)
    if schema.is_struct:
        return _of_container(Part(schema.kind, message).inside(), start)
    return _of_message(schema, message, start)


def _of_message(schema: Schema, message: Message, spot: _Spot) -> Iterator[Setting]:
    differing = {field for field, _ in stated(schema.by_descriptor, message)}
    for field in schema.fields_in(message):
        inner = spot.down(field.name)
        # A zero or a default counts only where a layer named it.
        is_there = field.is_set(field.holder(message)) or not field.has_presence
        is_named = inner.trace and is_there and not field.replaced_by
        if (field in differing or is_named) and (part := part_of(field, message)):
            yield from _of_container(part, inner) if part.container else _of_value(part, inner)


def _of_container(part: Part, spot: _Spot) -> Iterator[Setting]:
    is_one_value = not part.raw or (part.kind.is_atomic and spot.is_from_one_layer())
    if isinstance(part.container, ListField) and is_one_value:
        yield from spot.setting(part.shown())
    else:
        for key, item in part.items().items():
            yield from _of_value(item, spot.down(part.step(key)))


def _of_value(part: Part, spot: _Spot) -> Iterator[Setting]:
    inside = part.inside()
    found: list[Setting] = []
    if inside.container:
        found += _of_container(inside, spot)
    elif isinstance(inside.kind, Schema):
        if inside.kind is not part.kind:  # Inside an Any, the type is a setting too.
            found += spot.down("@type").setting(inside.kind.short_name)
        if not (inside.kind.is_atomic and spot.is_from_one_layer()):
            found += _of_message(inside.kind, inside.raw, spot)
    # A message with nothing to show is still a setting, since being present can mean something.
    yield from found or spot.setting(part.shown())
