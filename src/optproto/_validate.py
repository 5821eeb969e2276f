"""Finding every problem in a message: the annotations first, then each class's own rules."""

from __future__ import annotations

from collections.abc import Callable, Set
from functools import cache
from typing import Any

from google.protobuf.message import Message

from optproto._errors import MAX_PROBLEMS, Doubt, Problem
from optproto._model import Field, Kind, Schema
from optproto._paths import join_path

# Up to this many fields are asked for one by one. Listing those that are set is quicker for more.
_FEW_FIELDS = 8


def findings(options: Any, incomplete: Set[str] = frozenset()) -> list[Problem]:
    """The problems and doubts in `options` and in everything that they hold.

    Rules between fields are not applied to the messages at the `incomplete` paths.
    """
    found: list[Problem] = []
    schema = options._schema
    _visit(schema, options._pb, "", incomplete, found)
    if "" not in incomplete:
        rules = options._rules
        if not isinstance(options, schema.cls):  # Its python_module's class has a say too.
            _apply(schema, options._pb, "", found, [r for r in schema.cls._rules if r not in rules])
        for rule in rules:
            found += rule(options)
    if schema.has_buf_rules:
        found += _buf_findings(options._pb, "", incomplete)
    return found


# A field; its kind's test, if it holds one scalar; and whether it needs a look even when unset.
_Check = tuple[Field, Callable[[Any], Problem | None] | None, bool]


@cache
def _checks(schema: Schema) -> list[_Check]:
    checks: list[_Check] = []
    for field in schema.fields.values():
        kind = field.kind
        if field.required or kind.has_rules or kind is kind.schema:
            test = kind.problem_in if field.is_scalar and kind.has_rules else None
            checks.append((field, test, field.required or bool(test and not field.has_presence)))
    return checks


def _visit(
    schema: Schema, message: Message, path: str, incomplete: Set[str], found: list[Problem]
) -> None:
    checks = _checks(schema)
    if len(checks) > _FEW_FIELDS:
        present = {schema.by_descriptor.get(descriptor) for descriptor, _ in message.ListFields()}
        checks = [check for check in checks if check[2] or check[0] in present]
    for field, test, _ in checks:
        if field.is_scalar:
            raw = getattr(message, field.name)
            if raw != field.raw_when_unset or field.is_set(message):
                problem = test and test(raw)
            elif field.required:
                problem = _MISSING
            else:  # Without presence, zero is a value like any other, and has the same bounds.
                problem = test(raw) if test and not field.has_presence and raw == 0 else None
            if problem:
                found.append(problem.under(join_path(path, field.name)))
            continue
        is_missing = field.required
        for step, raw in field.items(message):
            is_missing = False
            _visit_value(field.kind, raw, join_path(path, step), incomplete, found)
            if len(found) > MAX_PROBLEMS and not isinstance(found[-1], Doubt):
                return
        if is_missing:
            found.append(_MISSING.under(join_path(path, field.name)))


_MISSING = Problem("", "required, but not set")


def _visit_value(
    kind: Kind, raw: Any, path: str, incomplete: Set[str], found: list[Problem]
) -> None:
    held, raw = kind.opened(raw)
    if isinstance(held, Schema):
        _visit(held, raw, path, incomplete, found)
        if path not in incomplete and (rules := held.cls._rules):
            _apply(held, raw, path, found, rules)
        if held is not kind and held.has_buf_rules:  # protovalidate does not look into an Any.
            found += _buf_findings(raw, path, incomplete)
    elif held.has_rules and (problem := held.problem_in(raw)):
        found.append(problem.under(path))


def _apply(schema: Schema, message: Message, path: str, found: list[Problem], rules: Any) -> None:
    options = schema.to_python(message)
    for rule in rules:
        for finding in rule(options):
            found.append(finding.under(path))


def _buf_findings(message: Message, path: str, incomplete: Set[str]) -> list[Problem]:
    from optproto._buf_validate import violations

    found = [problem.under(path) for problem in violations(message)]
    return [p for p in found if p.path not in incomplete or isinstance(p, Doubt)]
