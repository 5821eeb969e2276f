"""What another language must know about a type, already parsed, so that it reads no spelling."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from optproto._classes.options import Options
from optproto._model import Field, IntKind, MessageField, Schema, TextKind


class Bound(NamedTuple):
    """An end of a range. A Duration's is in nanoseconds."""

    number: int | float


Value = bool | int | str | bytes | Bound
# A field's entry in the table. The names are those of `rule` in fixed.go and `Rule` in fixed.ts.
Rule = dict[str, Value]


def with_held_types(roots: Iterable[Schema]) -> list[Schema]:
    found = {each.full_name: each for root in roots for each in (root, *root.held_types)}
    return [found[name] for name in sorted(found)]


def rules_in(schema: Schema) -> dict[Field, Rule]:
    """The rules of those fields that have any."""
    rules = {field: _rule(schema, field) for field in schema.fields.values()}
    return {field: {"number": field.number} | rule for field, rule in rules.items() if rule}


def _rule(schema: Schema, field: Field) -> Rule:
    rule: Rule = {
        **_default(schema, field),
        "create": _is_created(field),
        "required": field.required,
        "secret": field.is_secret,
        "zeroIsUnset": field.zero_is_unset and field.has_presence,
        "closedEnum": field.is_closed_enum,
        **_bounds(field),
    }
    return {name: value for name, value in rule.items() if value is not False}


def _default(schema: Schema, field: Field) -> Rule:
    if field.default is None:
        return {}
    holder = schema.message_class()
    field.set(holder, None)
    return {
        "encoded": holder.SerializePartialToString(deterministic=True),
        "defaultCounts": not field.is_default(getattr(holder, field.name)),
    }


def _bounds(field: Field) -> Rule:
    kind = getattr(field.kind, "scalar", field.kind)
    if not (isinstance(kind, IntKind) and kind.has_rules):
        return {}
    outside = f"is outside the range [{kind.low}, {kind.high}]"
    return {"low": Bound(kind.low), "high": Bound(kind.high), "outside": outside}


def _reads_as_empty(field: Field) -> Schema | None:
    """The field's type, if Python reads the absent field as an empty message with its defaults."""
    is_message = isinstance(field, MessageField) and field.kind.has_fields
    return field.schema if is_message and not field.unset_is_none else None


def _holds_itself(schema: Schema) -> bool:
    # Not `is_recursive`, which is also true of whatever holds an Any or a Struct.
    return schema in schema.held_types


def _has_own_default(schema: Schema) -> bool:
    return any(f.default is not None or f.has_declared_default for f in schema.fields.values())


def _is_created(field: Field) -> bool:
    schema = _reads_as_empty(field)
    if schema is None or _holds_itself(schema):
        return False
    return _has_own_default(schema) or any(map(_is_created, schema.fields.values()))


def not_carried(roots: Iterable[Schema]) -> Iterator[str]:
    """A line for each thing that holds in Python, and that the table cannot say."""
    roots = list(dict.fromkeys(roots))
    for schema in with_held_types(roots):
        if schema.cls._rules or schema.cls.validate is not Options.validate:
            yield f"{schema.full_name}: its rules written in Python"
        for field in schema.fields.values():
            name, held = f"{schema.full_name}.{field.name}", _reads_as_empty(field)
            if isinstance(field.kind, TextKind) and field.kind.form:
                yield f"{name}: the check of its text, written in Python"
            if held and _holds_itself(held) and _shows_default(held):
                yield f"{name}: its defaults while it is absent, since its type is recursive"
    for schema in roots:
        if schema.has_buf_rules:
            yield f"{schema.full_name}: the buf.validate rules in it; run those with protovalidate"


def _shows_default(schema: Schema) -> bool:
    """Whether Python reads a default anywhere in an empty message of this type."""
    found = [schema]
    for each in found:
        found += {held for held in map(_reads_as_empty, each.fields.values()) if held} - {*found}
    return any(map(_has_own_default, found))
