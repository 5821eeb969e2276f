"""Finding every problem in a message: the annotations first, then each class's own rules."""

from __future__ import annotations

from google.protobuf.message import Message

from optproto._core.errors import Problem
from optproto._core.schema import Schema


def findings(schema: Schema, message: Message) -> list[Problem]:
    """The problems and doubts in `message` and in everything that it holds."""
    found: list[Problem] = []
    for field in schema.to_validate:
        is_missing = field.required
        for path, raw in field.values(message):
            is_missing = False
            if field.schema:
                for finding in findings(field.schema, raw):
                    found.append(finding.under(path))
            elif field.kind.can_fault and (fault := field.kind.fault(raw)):
                found.append(Problem(path, fault))
        if is_missing:
            found.append(Problem(field.name, "required, but not set"))
    found += schema.to_python(message)._cross_check()
    return found
