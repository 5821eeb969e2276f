"""From a message to plain Python data: the readable style, and ProtoJSON."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from google.protobuf.message import Message

from optproto._core.fields import ListField, MapField
from optproto._core.scalars import BoolKind, TextKind
from optproto._core.schema import Schema
from optproto._core.unknown import unknown_values


def to_plain(schema: Schema, message: Message) -> dict[str, Any]:
    """snake_case keys, short enum names and short forms, with defaults left out."""
    document = {}
    for descriptor, raw in message.ListFields():
        field = schema.by_descriptor[descriptor]
        if not field.is_default(raw):
            each = partial(to_shortest, field.schema) if field.schema else field.kind.to_plain
            document[field.name] = field.convert(raw, each)
    return document


def to_shortest(schema: Schema, message: Message) -> Any:
    form = schema.short_form
    short = form.write(schema.to_python(message)) if form and form.write else None
    return to_plain(schema, message) if short is None else short


def to_protojson(schema: Schema, message: Message) -> dict[str, Any]:
    document = {}
    writers = _protojson_writers(schema)
    for descriptor, raw in message.ListFields():
        key, write = writers[descriptor]
        document[key] = write(raw) if write else raw
    return document


@cache
def _protojson_writers(schema: Schema) -> dict[Any, tuple[str, Callable[[Any], Any] | None]]:
    """Each field's key, and the function to its JSON value, unless that is its raw value."""
    writers: dict[Any, Any] = {}
    for descriptor, field in schema.by_descriptor.items():
        each = partial(to_protojson, field.schema) if field.schema else field.kind.to_protojson
        if isinstance(field, (ListField, MapField)):
            writers[descriptor] = field.json_name, partial(field.convert, each=each)
        else:
            is_raw = isinstance(field.kind, (BoolKind, TextKind))
            writers[descriptor] = field.json_name, None if is_raw else each
    return writers


def to_call(schema: Schema, message: Message) -> str:
    """The constructor call that builds `message`."""
    arguments = []
    for descriptor, raw in message.ListFields():
        field = schema.by_descriptor[descriptor]
        if not field.is_default(raw):
            arguments.append(f"{field.name}={field.convert(raw, field.kind.to_python)!r}")
    # No call can build these, so the text must not pass for one.
    arguments += [f"<unknown field {step}>" for step in unknown_values(message)]
    return f"{schema.name}({', '.join(arguments)})"
