"""Finding every problem in a message: the annotations first, then each class's own rules."""

from __future__ import annotations

from collections.abc import Set
from functools import cache
from typing import Any

from google.protobuf.message import Message

from optproto._errors import MAX_PROBLEMS, Doubt, Problem
from optproto._model import Field, Schema
from optproto._paths import join_path


def findings(options: Any, incomplete: Set[str] = frozenset()) -> list[Problem]:
    """The problems and doubts in `options` and in everything that they hold.

    A class's own rules are not applied to the messages at the `incomplete` paths.
    """
    found: list[Problem] = []
    _visit(options._schema, options._pb, "", incomplete, found, options)
    return found


@cache
def _to_validate(schema: Schema) -> list[Field]:
    return [f for f in schema.fields.values() if f.required or f.kind.has_rules or f.schema]


def _visit(
    schema: Schema,
    message: Message,
    path: str,
    incomplete: Set[str],
    found: list[Problem],
    options: Any = None,
) -> None:
    for field in _to_validate(schema):
        is_missing = field.required
        for step, raw in field.items(message):
            is_missing = False
            if field.schema:
                _visit(field.schema, raw, join_path(path, step), incomplete, found)
            elif field.kind.has_rules and (problem := field.kind.problem_in(raw)):
                found.append(Problem(join_path(path, step), problem))
            if len(found) > MAX_PROBLEMS and not isinstance(found[-1], Doubt):
                return
        if is_missing:
            found.append(Problem(join_path(path, field.name), "required, but not set"))
    if path not in incomplete:
        for rules in (schema.cls if options is None else options)._rules:
            for finding in rules(schema.to_python(message) if options is None else options):
                found.append(finding.under(path))
