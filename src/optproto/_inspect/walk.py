"""The one walk through a message: into its fields, lists, maps, plain data and each `Any`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.paths import Path, Step, key_step
from optproto._model import AnyKind, Field, Kind, ListField, MapField, Schema, container


class Part(NamedTuple):
    """One raw value and its kind; or a whole list or map, and the kind of its values."""

    kind: Kind
    raw: Any
    container: ListField | MapField | None = None

    @property
    def is_map(self) -> bool:
        return isinstance(self.container, MapField)

    def inside(self) -> Part:
        """The ordinary message in an `Any`, or the list or map in plain data; otherwise itself."""
        if self.container:
            return self
        if isinstance(self.kind, AnyKind):
            held = self.kind.unpack(self.raw)
            return Part(*held) if held and not held[0].is_well_known else self
        data = self.kind.as_container(self.raw)
        return (data and part_of(*data)) or self

    def items(self) -> dict[Any, Part]:
        """A list's values by index, or a map's by key, in order."""
        parts = self.convert(lambda part: part)
        return parts if isinstance(parts, dict) else dict(enumerate(parts))

    def step(self, key: Any) -> Step:
        return key if isinstance(self.container, ListField) else key_step(key)

    def convert(self, each: Callable[[Part], Any]) -> Any:
        """The value as `each` gives it; for a list or a map, a plain one of those."""
        if self.container is None:
            return each(self)
        return self.container.convert(self.raw, lambda raw: each(Part(self.kind, raw)))

    def shown(self) -> Any:
        shown = self.convert(lambda part: part.kind.to_shown(part.raw))
        return tuple(shown) if isinstance(self.container, ListField) else shown


def part_of(field: Field, message: Message) -> Part | None:
    """None for a field that has presence, and is not there."""
    message = field.holder(message) if field.extension else message
    if isinstance(field, (ListField, MapField)):
        return Part(field.kind, container(message, field.name), field)
    is_absent = field.has_presence and not message.HasField(field.name)
    return None if is_absent else Part(field.kind, getattr(message, field.name))


def in_force(field: Field, message: Message) -> Part | None:
    """What a program reads, whether or not the defaults have been written in."""
    holder, container = field.holder(message), field if field.is_container else None
    if field.is_set(holder):
        raw = getattr(holder, field.name)
        if field.extension and isinstance(field.kind, Schema):  # It has no defaults in it.
            raw = field.convert(raw, field.kind.adopt)
    elif field.default is not None:
        raw = field.default
    elif field.unset_is_none:
        return None
    elif container:
        return part_of(field, message)
    else:
        raw = field.schema.empty if field.schema else getattr(holder, field.name)
    return Part(field.kind, raw, container)  # type: ignore[arg-type]


def messages(kind: Kind, raw: Message, path: Path = ()) -> Iterator[tuple[Path, Schema, Message]]:
    """The path, schema and value of a message and of every message in it, well-known ones too."""
    assert kind.schema
    yield path, kind.schema, raw
    if isinstance(kind, AnyKind) and (held := kind.unpack(raw)):
        yield from messages(held[0].kind, held[1], path)
    for field in (*kind.schema.nested, *kind.schema.extensions_in(raw)):
        for steps, child in field.items(field.holder(raw)) if field.schema else ():
            yield from messages(field.kind, child, path + steps)
