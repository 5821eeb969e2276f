"""Finding every problem in a message: the annotations first, then each class's own rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache
from typing import Any

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from optproto._base.errors import MAX_PROBLEMS, Doubt, Problem
from optproto._base.findings import Finding
from optproto._base.paths import Path, Step, key_step, print_path
from optproto._base.wording import worded
from optproto._inspect.secrets import is_missing_secret, with_secrets_marked
from optproto._inspect.walk import Part, values_at
from optproto._model import Field, Kind, Rule, Schema, Wrapper

# Up to this many fields are asked for one by one. For more, listing those that are set is quicker.
_FEW_FIELDS = 12
_Check = tuple[Any, Field, Callable[[Any], Problem | None] | None, Problem | None]


def findings(options: Wrapper, incomplete: Set[Path] = frozenset()) -> list[Finding]:
    """The problems and doubts in `options` and in everything that they hold.

    Rules between fields are not applied to the messages at the `incomplete` paths.
    """
    found: list[Finding] = []
    schema = options._schema
    _visit(schema, options._pb, (), incomplete, found)
    if () not in incomplete:
        rules = options._rules
        if type(options) is not schema._cls and not isinstance(options, schema.cls):
            # The class in its python_module has a say too.
            others = [rule for rule in schema.cls._rules if rule not in rules]
            _apply(others, schema.to_python(options._pb), (), found)
        if rules:
            _apply(rules, options, (), found)
    if schema.has_buf_rules:
        found += _buf_findings(schema, options._pb, (), incomplete)
    return found


@cache
def _checks(schema: Schema) -> list[_Check]:
    """The fields that can be wrong. With each go its descriptor, its kind's test if it holds one
    scalar, and the problem if it is unset.
    """
    checks: list[_Check] = []
    for descriptor, field in schema.by_descriptor.items():
        kind = field.kind
        if field.required or kind.has_rules or kind.has_fields:
            test = kind.problem_in if field.is_scalar and kind.has_rules else None
            checks.append((descriptor, field, test, field.problem_if_unset))
    return checks


def _visit(
    schema: Schema, message: Message, path: Path, incomplete: Set[Path], found: list[Finding]
) -> None:
    checks = _checks(schema)
    listed = dict(message.ListFields()) if len(checks) > _FEW_FIELDS else None
    for descriptor, field, test, if_unset in checks:
        problem = if_unset
        if listed is not None and descriptor not in listed:
            pass
        elif field.is_scalar:
            raw = listed[descriptor] if listed else getattr(message, field.name)
            if (raw and not field.raw_when_unset) or field.is_set(message):  # The quick test first.
                problem = test(raw) if test else None
        else:
            for steps, raw in field.items(message):
                problem = None
                _visit_value(field.kind, raw, path + steps, incomplete, found)
                if len(found) > MAX_PROBLEMS and found[-1].is_error:
                    return
        if problem:
            is_value = problem is not if_unset
            found.append(Finding((*path, field.name), problem, is_fixable=is_value))
    if schema.choices and path not in incomplete:
        for choice in schema.choices.values():
            if choice.problem_if_unset and not choice.chosen(message):
                found.append(Finding((*path, choice.name), choice.problem_if_unset))
    if len(unknown := UnknownFieldSet(message)):
        found += _of_another_wire_type(schema, unknown, path)
    for field in schema.retired:
        if field.replaced_by and field.is_set(message):
            advice = f"is deprecated; its value belongs in {field.rules.replaced_by}"
            found.append(Finding((*path, field.name), Doubt("", worded(advice), code="deprecated")))
    if schema.is_extensible:
        for field in schema.extensions_in(message):
            found += _in_extension(field, message, path, incomplete)


def _of_another_wire_type(schema: Schema, unknown: Any, path: Path) -> Iterator[Finding]:
    """protobuf keeps such a field among the unknown ones, as it does a closed enum's number."""
    numbers = {each.field_number for each in unknown}
    for field in schema.fields.values():
        if field.number in numbers and not field.is_closed_enum:
            cause = "arrived as another type, so its value is lost; the sender has another schema"
            yield Finding((*path, field.name), Problem("", worded(cause)))


def _in_extension(
    field: Field, message: Message, path: Path, incomplete: Set[Path]
) -> Iterator[Finding]:
    """They have a code, since whether they are found depends on what is imported."""
    found: list[Finding] = []
    for steps, raw in field.items(field.holder(message)):
        if isinstance(field.kind, Schema) and field.kind.has_defaults:  # Rules expect them.
            field.kind.fill_defaults(raw := raw.__deepcopy__())
        _visit_value(field.kind, raw, path + steps, incomplete, found)
    for finding in found[:MAX_PROBLEMS]:
        yield (
            finding.coded(finding.problem.code or "in-extension", Problem)
            if finding.is_error
            else finding
        )


def _visit_value(
    kind: Kind, raw: Any, path: Path, incomplete: Set[Path], found: list[Finding]
) -> None:
    held, raw = (kind, raw) if kind.schema is kind else kind.opened(raw)
    if isinstance(held, Schema):
        _visit(held, raw, path, incomplete, found)
        if (rules := held.class_rules()) and path not in incomplete:
            _apply(rules, held.to_python(raw), path, found)
        if held is not kind and held.has_buf_rules:  # protovalidate does not look into an Any.
            found += _buf_findings(held, raw, path, incomplete)
    elif held.has_rules and (problem := held.problem_in(raw)):
        found.append(Finding(path, problem, is_fixable=True))


def _apply(rules: Iterable[Rule], options: object, path: Path, found: list[Finding]) -> None:
    for rule in rules:
        result: Any = rule(options)
        for each in [result] if result is None or isinstance(result, (Problem, str)) else result:
            if each is result or not isinstance(each, Problem):
                raise TypeError(f"{rule.__qualname__} must yield Problems and Doubts, got {each!r}")
            found.append(Finding(path, each, is_ours=rule.__module__.startswith("optproto.")))


def _buf_findings(
    schema: Schema, message: Message, path: Path, incomplete: Set[Path]
) -> list[Finding]:
    found = []
    for steps, problem in _buf_violations(message):
        finding = Finding(path + with_secrets_marked(schema, steps), problem, is_ours=False)
        if is_missing_secret(schema, message, steps):
            finding = finding.coded("missing-secret", Problem)
        parts = values_at(Part(schema, message), print_path(steps, whole=True), errors=[])
        if any(part and not part.kind.has_fields and part.raw for _, part in parts):
            finding = finding._replace(is_fixable=True)  # It is about a value, as a bound is.
        found.append(finding)
    return [each for each in found if each.under not in incomplete]


def _buf_violations(message: Message) -> Iterator[tuple[Path, Problem]]:
    """Of the rules written with buf.validate, which the protovalidate library runs."""
    try:
        import protovalidate
    except ImportError:
        advice = "install the extra optproto[validate], on Python 3.11 or later"
        cause = f"its buf.validate rules cannot be checked; {advice}, or allow unchecked"
        yield (), Problem("", cause, code="unchecked")
        return
    try:
        for each in (found.proto for found in protovalidate.collect_violations(message)):
            cause = each.message or f"breaks the rule {each.rule_id}"
            yield (
                tuple(_steps_to(each)),
                Problem("", f"the key: {cause}" if each.for_key else cause),
            )
    except (protovalidate.CompilationError, protovalidate.EvaluationError) as error:
        yield (), Problem("", f"a buf.validate rule cannot be run: {error}")


def _steps_to(violation: Any) -> Iterator[Step]:
    for element in violation.field.elements if violation.field else ():
        yield element.field_name
        if subscript := element.subscript:
            yield subscript.value if subscript.field == "index" else key_step(subscript.value)
