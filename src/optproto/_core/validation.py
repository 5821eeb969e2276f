"""Finding every problem in a message: the annotations first, then each class's own rules."""

from __future__ import annotations

from collections.abc import Set

from google.protobuf.message import Message

from optproto._core.errors import MAX_PROBLEMS, Doubt, Problem, join_path
from optproto._core.schema import Schema


def findings(
    schema: Schema, message: Message, incomplete: Set[str] = frozenset(), path: str = ""
) -> list[Problem]:
    """The problems and doubts in `message` and in everything that it holds.

    The rules between fields are not applied to the messages at the `incomplete` paths.
    """
    found: list[Problem] = []
    for field in schema.to_validate:
        is_missing = field.required
        for step, raw in field.values(message):
            is_missing = False
            if field.schema:
                found += findings(field.schema, raw, incomplete, join_path(path, step))
            elif field.kind.can_fault and (fault := field.kind.fault(raw)):
                found.append(Problem(join_path(path, step), fault))
            if len(found) > MAX_PROBLEMS and not isinstance(found[-1], Doubt):
                return found
        if is_missing:
            found.append(Problem(join_path(path, field.name), "required, but not set"))
    if path not in incomplete:
        for finding in schema.to_python(message)._cross_check():
            found.append(finding.under(path))
    return found
