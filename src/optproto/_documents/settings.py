"""Each value that a layer set, with the file and line, variable or flag that won."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from optproto._documents.origins import Node, Origin
from optproto._model import Field, Kind, ListField, MapField, Schema, container, sorted_keys, stated
from optproto._paths import join_path, path_step, whole_step


class Setting(NamedTuple):
    path: str
    value: Any
    # A file's name, a variable's, "--set" or "overrides".
    file: str | None
    line: int | None


class _Spot(NamedTuple):
    """A path, what the layers said about it, and who last replaced something that holds it."""

    path: str
    node: Node | None
    replaced: Origin | None

    def down(self, key: Any, step: str | None = None) -> _Spot:
        node = self.node.inner.get(step or path_step(key)) if self.node else None
        replaced = (node and node.replaced) or self.replaced
        return _Spot(join_path(self.path, step or whole_step(key)), node, replaced)

    def setting(self, value: Any) -> Iterator[Setting]:
        origin = self.node.named if self.node else self.replaced
        if origin and not (self.node and self.node.is_reset):
            yield Setting(self.path, value, origin.file, origin.line)

    def is_from_one_layer(self) -> bool:
        node = self.node
        return node is None or node.replaced == node.named


def settings(schema: Schema, message: Any, top: Node) -> Iterator[Setting]:
    return _of_message(schema, message, _Spot("", top, top.replaced))


def _of_message(schema: Schema, message: Any, spot: _Spot) -> Iterator[Setting]:
    differing = {field for field, _ in stated(schema.by_descriptor, message)}
    for name, field in schema.fields.items():
        inner = spot.down(name)
        # A zero or a default counts only where a layer named it.
        if field in differing or (inner.node and (field.is_set(message) or not field.has_presence)):
            if isinstance(field, (ListField, MapField)):
                yield from _of_container(field, message, inner)
            else:
                yield from _of_value(field.kind, getattr(message, name), inner)


def _of_container(field: Field, message: Any, spot: _Spot) -> Iterator[Setting]:
    raw, kind = container(message, field.name), field.kind
    if isinstance(field, MapField):
        for key in sorted_keys(raw):
            yield from _of_value(kind, raw[key], spot.down(key))
    elif not raw or (kind.is_atomic and spot.is_from_one_layer()):
        yield from spot.setting(tuple(map(kind.to_shown, raw)))
    else:
        for index, item in enumerate(raw):
            yield from _of_value(kind, item, spot.down(index, f"[{index}]"))


def _of_value(kind: Kind, raw: Any, spot: _Spot) -> Iterator[Setting]:
    held, message = kind.opened(raw)
    parts: list[Setting] = []
    if isinstance(held, Schema) and held is not kind:  # Inside an Any, the type is a setting too.
        parts += spot.down("@type").setting(held.short_name)
    if isinstance(held, Schema) and not (held.is_atomic and spot.is_from_one_layer()):
        parts += _of_message(held, message, spot)
    elif data := kind.as_container(raw):
        parts += _of_container(*data, spot)
    # A message with nothing to show is still a setting, since being present can mean something.
    yield from parts or spot.setting(kind.to_shown(raw))
