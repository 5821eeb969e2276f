"""From a message to plain Python data: the readable style, and ProtoJSON."""

from __future__ import annotations

from functools import partial
from typing import Any

from google.protobuf.message import Message

from optproto._core.schema import Schema
from optproto._core.unknown import unknown_values


def to_plain(schema: Schema, message: Message) -> dict[str, Any]:
    """snake_case keys, short enum names and short forms, with defaults left out."""
    document = {}
    for descriptor, raw in message.ListFields():
        field = schema.by_number[descriptor.number]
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
    by_number = schema.by_number
    for descriptor, raw in message.ListFields():
        field = by_number[descriptor.number]
        each = partial(to_protojson, field.schema) if field.schema else field.kind.to_protojson
        document[field.json_name] = field.convert(raw, each)
    return document


def to_call(schema: Schema, message: Message) -> str:
    """The constructor call that builds `message`."""
    arguments = []
    for descriptor, raw in message.ListFields():
        field = schema.by_number[descriptor.number]
        if not field.is_default(raw):
            arguments.append(f"{field.name}={field.convert(raw, field.kind.to_python)!r}")
    # No call can build these, so the text must not pass for one.
    arguments += [f"<unknown field {step}>" for step in unknown_values(message)]
    return f"{schema.name}({', '.join(arguments)})"
