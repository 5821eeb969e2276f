"""Finding every problem in a message: the annotations first, then each class's own rules."""

from __future__ import annotations

from collections.abc import Set
from functools import cache
from typing import Any

from google.protobuf.message import Message

from optproto._errors import MAX_PROBLEMS, Doubt, Problem
from optproto._model import Field, Kind, Schema
from optproto._paths import join_path

# Up to this many fields are asked for one by one. For more, listing those that are set is quicker.
_FEW_FIELDS = 12
_MISSING = Problem("", "required, but not set")


def findings(options: Any, incomplete: Set[str] = frozenset()) -> list[Problem]:
    """The problems and doubts in `options` and in everything that they hold.

    Rules between fields are not applied to the messages at the `incomplete` paths.
    """
    found: list[Problem] = []
    schema = options._schema
    _visit(schema, options._pb, "", incomplete, found)
    if "" not in incomplete:
        rules = options._rules
        if type(options) is not schema._cls and not isinstance(options, schema.cls):
            # The class in its python_module has a say too.
            _apply(schema, options._pb, "", found, [r for r in schema.cls._rules if r not in rules])
        for rule in rules:
            found += _run(rule, options)
    if schema.has_buf_rules:
        found += _buf_findings(options._pb, "", incomplete)
    return found


@cache
def _checks(schema: Schema) -> list[tuple[Any, Field, Any, Problem | None]]:
    """The fields that can be wrong. With each go its descriptor, its kind's test if it holds one
    scalar, and the problem if it is unset.
    """
    checks = []
    for descriptor, field in schema.by_descriptor.items():
        kind = field.kind
        if field.required or kind.has_rules or kind is kind.schema:
            test = kind.problem_in if field.is_scalar and kind.has_rules else None
            # Without presence, unset is a zero like any other, and has the same bounds.
            is_zero = not field.has_presence and field.raw_when_unset == 0
            if_unset = _MISSING if field.required else test(0) if test and is_zero else None
            checks.append((descriptor, field, test, if_unset))
    return checks


def _visit(
    schema: Schema, message: Message, path: str, incomplete: Set[str], found: list[Problem]
) -> None:
    checks = _checks(schema)
    listed = dict(message.ListFields()) if len(checks) > _FEW_FIELDS else None
    for descriptor, field, test, problem in checks:
        if listed is not None and descriptor not in listed:
            pass
        elif field.is_scalar:
            raw = listed[descriptor] if listed else getattr(message, field.name)
            if (raw and not field.raw_when_unset) or field.is_set(message):  # The quick test first.
                problem = test and test(raw)
        else:
            for step, raw in field.items(message):
                problem = None
                _visit_value(field.kind, raw, f"{path}.{step}" if path else step, incomplete, found)
                if len(found) > MAX_PROBLEMS and not isinstance(found[-1], Doubt):
                    return
        if problem:
            found.append(problem.under(join_path(path, field.name)))


def _visit_value(
    kind: Kind, raw: Any, path: str, incomplete: Set[str], found: list[Problem]
) -> None:
    held, raw = (kind, raw) if kind is kind.schema else kind.opened(raw)
    if isinstance(held, Schema):
        _visit(held, raw, path, incomplete, found)
        if (rules := held.class_rules()) and path not in incomplete:
            _apply(held, raw, path, found, rules)
        if held is not kind and held.has_buf_rules:  # protovalidate does not look into an Any.
            found += _buf_findings(raw, path, incomplete)
    elif held.has_rules and (problem := held.problem_in(raw)):
        found.append(problem.under(path))


def _apply(schema: Schema, message: Message, path: str, found: list[Problem], rules: Any) -> None:
    options = schema.to_python(message)
    for rule in rules:
        for finding in _run(rule, options):
            found.append(finding.under(path))


def _run(rule: Any, options: Any) -> list[Problem]:
    result = rule(options)
    found: list[Any] = (
        [result] if result is None or isinstance(result, (Problem, str)) else [*result]
    )
    for finding in found:
        if finding is result or not isinstance(finding, Problem):
            raise TypeError(f"{rule.__qualname__} must yield Problems and Doubts, got {finding!r}")
    return found


def _buf_findings(message: Message, path: str, incomplete: Set[str]) -> list[Problem]:
    from optproto._buf_validate import violations

    found = [problem.under(path) for problem in violations(message)]
    return [p for p in found if p.path not in incomplete or isinstance(p, Doubt)]
