"""What differs between two messages."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._model import Field, ListField, MapField, MessageField, Schema, container
from optproto._paths import join_path, path_step
from optproto._unknown import unknown_values


class Change(NamedTuple):
    """One difference between two options objects. A side that has nothing there is None."""

    path: str
    old: Any
    new: Any


def changes(schema: Schema, old: Message, new: Message, path: str = "") -> Iterator[Change]:
    for field in schema.fields.values():
        yield from _field_changes(field, old, new, join_path(path, field.name))
    before, after = unknown_values(old), unknown_values(new)
    for step in before | after:
        if before.get(step) != after.get(step):
            yield Change(join_path(path, step), before.get(step), after.get(step))


def _field_changes(field: Field, old: Message, new: Message, path: str) -> Iterator[Change]:
    if isinstance(field, (ListField, MapField)):
        before, after = container(old, field.name), container(new, field.name)
        if isinstance(field, MapField):
            for key in sorted({*before, *after}):
                sides = (entries[key] if key in entries else None for entries in (before, after))  # noqa: SIM401
                yield from _value_changes(field, join_path(path, path_step(key)), *sides)
        elif len(before) == len(after):
            for index, items in enumerate(zip(before, after, strict=True)):
                yield from _value_changes(field, f"{path}[{index}]", *items)
        else:
            yield Change(path, *(tuple(map(field.kind.to_python, raw)) for raw in (before, after)))
        return
    before, after = (_raw(field, old), _raw(field, new))
    if isinstance(field, MessageField) and not field.unset_is_none and before is not after:
        # An absent message reads as its empty value, so its fields are what changed, if any did.
        empty = field.schema.empty
        inner = list(_value_changes(field, path, before or empty, after or empty))
        if inner or (before and after):
            yield from inner
            return
    yield from _value_changes(field, path, before, after)


def _raw(field: Field, message: Message) -> Any:
    is_absent = field.has_presence and not message.HasField(field.name)
    return None if is_absent else getattr(message, field.name)


def _value_changes(field: Field, path: str, old: Any, new: Any) -> Iterator[Change]:
    kind, schema = field.kind, field.schema
    if old is None or new is None:
        differs = old is not new
    elif schema is None:
        differs = kind.to_canonical(old) != kind.to_canonical(new)
    elif schema.is_atomic:
        differs = any(changes(schema, old, new))
    else:
        yield from changes(schema, old, new, path)
        return
    if differs:
        yield Change(path, *(None if raw is None else kind.to_python(raw) for raw in (old, new)))
