"""Finding every problem in a message: the annotations first, then each class's own rules."""

from __future__ import annotations

from collections.abc import Iterator

from google.protobuf.message import Message

from optproto._core.errors import Problem
from optproto._core.schema import Schema


def findings(schema: Schema, message: Message) -> list[Problem]:
    """The problems and doubts in `message` and in everything that it holds."""
    return [
        finding.under(path)
        for path, owner, child in schema.walk(message)
        for finding in _own_findings(owner, child)
    ]


def _own_findings(schema: Schema, message: Message) -> Iterator[Problem]:
    for field in schema.fields.values():
        if field.required and not field.is_set(message):
            yield Problem(field.name, "required, but not set")
        elif field.kind.can_fault:
            for path, raw in field.values(message):
                if fault := field.kind.fault(raw):
                    yield Problem(path, fault)
    yield from schema.to_python(message)._cross_check()
