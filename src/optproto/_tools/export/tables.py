"""What another language must know about a type, already parsed, so that it reads no spelling."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from google.protobuf import descriptor_pool

from optproto._model import Field, IntKind, Schema, TextKind, python_module_of


class Bound(NamedTuple):
    """An end of a range. A Duration's is in nanoseconds."""

    number: int | float


Value = bool | int | str | bytes | Bound | list[int]
# A field's entry in the table. The names are those of `rule` in fixed.go and `Rule` in fixed.ts.
Rule = dict[str, Value]


def with_held_types(roots: Iterable[Schema]) -> list[Schema]:
    """Also the types of their extensions."""
    found: dict[str, Schema] = {}
    pending = list(roots)
    for schema in pending:
        if schema.full_name not in found:
            found[schema.full_name] = schema
            pending += [field.schema for field in schema.known_fields() if field.schema]
    return [found[name] for name in sorted(found)]


def rules_in(schema: Schema) -> dict[Field, Rule]:
    """The rules of those fields that have any."""
    rules = {field: _rule(schema, field) for field in schema.known_fields()}
    return {field: {"number": field.number} | rule for field, rule in rules.items() if rule}


def _rule(schema: Schema, field: Field) -> Rule:
    rule: Rule = {
        **_default(schema, field),
        "ifNone": _if_no_member(field),
        "replacedBy": [step.number for step in field.replaced_by] or False,
        "required": field.required and not field.extension,
        "secret": field.is_secret,
        "moves": bool(field.replaced_by) and field.may_hold_itself,
        "zeroIsUnset": field.zero_is_unset if field.has_presence else bool(field.replaced_by),
        "closedEnum": field.is_closed_enum,
        **_bounds(field),
    }
    return {name: value for name, value in rule.items() if value is not False}


def _default(schema: Schema, field: Field) -> Rule:
    is_chosen = field.choice is not None and field.choice.default is field
    if field.extension or (field.default is None and not (field.is_always_there or is_chosen)):
        return {}
    holder = schema.message_class()
    field.set(holder, None)
    return {
        "encoded": holder.SerializePartialToString(deterministic=True),
        "builtIn": bool(schema.family),
        "ofOneof": is_chosen,
    }


def _if_no_member(field: Field) -> str | bool:
    """The first member of a oneof carries its problem."""
    choice = field.choice
    if choice and choice.problem_if_unset and field is next(iter(choice.members.values())):
        return choice.problem_if_unset.message
    return False


def _bounds(field: Field) -> Rule:
    kind, rules = field.kind.scalar, field.rules
    if ends := kind.range:
        return {
            "low": Bound(-math.inf if ends.low is None else ends.low),
            "high": Bound(math.inf if ends.high is None else ends.high),
            "lowOpen": ends.is_low_open and ends.low is not None,
            "highOpen": ends.is_high_open and ends.high is not None,
            "outside": f"must be in the range {ends.text}",
        }
    if not (isinstance(kind, IntKind) and kind.has_rules):
        return {}
    limits = {"min": f"at least {kind.low}", "max": f"at most {kind.high}"}
    stated = " and ".join(limits[end] for end in ("min", "max") if rules.HasField(end))
    outside = f"must be {stated or 'in the range ' + rules.range.strip()}"
    return {"low": Bound(kind.low), "high": Bound(kind.high), "outside": outside}


def not_carried(roots: Iterable[Schema]) -> Iterator[str]:
    """A line for each thing that holds in Python, and that the table cannot say."""
    roots = list(dict.fromkeys(roots))
    for schema in with_held_types(roots):
        if schema.cls._rules:
            yield f"{schema.full_name}: its rules written in Python"
        elif module := _module_not_imported(schema):
            yield f"{schema.full_name}: any rules written in Python, in {module}"
        for field in schema.known_fields():
            name = f"{schema.full_name}.{field.name}"
            if isinstance(field.kind, TextKind) and field.kind.form:
                yield f"{name}: the check of its text, written in Python"
            if field.extension and field.schema and field.schema.has_defaults:
                yield f"{name}: the defaults in it, until you resolve the extension's own value"
    for schema in roots:
        if schema.has_buf_rules:
            yield f"{schema.full_name}: the buf.validate rules in it; run those with protovalidate"


def _module_not_imported(schema: Schema) -> str:
    """The `python_module` of a type from a .proto file or a descriptor set, which is only data."""
    file = schema.descriptor.file
    return "" if schema.family or file.pool is descriptor_pool.Default() else python_module_of(file)
