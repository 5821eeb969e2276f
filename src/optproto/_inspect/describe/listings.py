"""A type's fields for people: as a listing, and as a YAML file to start from."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterator

from optproto._base.wording import printable
from optproto._inspect.describe.summary import (
    choices_of,
    comment_of,
    rules_of,
    rules_of_choice,
    type_of,
)
from optproto._model import EnumKind, Field, IntKind, ListField, MapField, Schema

_WIDTH = 96


def describe_fields(described: Schema) -> Iterator[str]:
    yield described.short_name
    yield from _wrap(comment_of(described), "    ")
    for choice in described.choices.values():
        yield f"\n{choice.name}: {'; '.join([choice.listed(), *rules_of_choice(choice)])}"
        yield from _wrap(comment_of(described, choice), "    ")
    for field in described.fields.values():
        yield f"\n{field.name}: {printable(', '.join([type_of(field), *rules_of(field)]))}"
        yield from _wrap(_explanation(described, field), "    ")


def template(described: Schema) -> Iterator[str]:
    yield from _wrap(comment_of(described), "## ")
    yield "## Fill in the required fields. Each other one is commented out, at its default."
    yield f'"@type": {described.short_name}'
    yield from _settings(described, "", True, {described})


def _settings(owner: Schema, indent: str, is_live: bool, shown: set[Schema]) -> Iterator[str]:
    """`shown` has the types whose fields are listed already, so that a recursive one ends."""
    for choice in owner.choices.values():
        if not indent:
            yield ""
        rules = "; ".join([choice.listed(), *rules_of_choice(choice)])
        yield from _wrap(f"{comment_of(owner, choice)} ({rules})".lstrip(), f"{indent}## ")
        mark = "" if is_live and choice.required else "# "
        value = "" if choice.required else choice.default.name if choice.default else "null"
        yield f"{indent}{mark}{choice.name}: {value}".rstrip()
    for field in owner.fields.values():
        if field.replaced_by:  # A new file has no use for it.
            continue
        if not indent:
            yield ""
        rules = ", ".join([type_of(field), *rules_of(field)])
        if field.oneof:
            rules += "; this line chooses it"
        yield from _wrap(f"{_explanation(owner, field)} ({rules})".lstrip(), f"{indent}## ")
        mark = "" if is_live and field.required else "# "
        key = f"{indent}{mark}{field.name}:"
        if field.schema and field.takes_function and not field.unset_is_none:
            if field.schema in shown:
                yield f"{key} null  ## Its fields are listed above."
            else:
                shown.add(field.schema)
                yield key if field.schema.fields else key + " {}"
                yield from _settings(field.schema, indent + "  ", not mark, shown)
        else:
            yield f"{key} {_default(owner, field)}".rstrip()


def _default(owner: Schema, field: Field) -> str:
    if field.required:
        return ""
    if field.default is not None:
        return json.dumps(field.convert(field.default, field.kind.to_plain))
    if field.oneof:
        return _choosing(field)
    if isinstance(field, (ListField, MapField)):
        return "{}" if isinstance(field, MapField) else "[]"
    if field.unset_is_none or field.zero_is_unset:
        return "null"
    return json.dumps(field.kind.to_plain(getattr(owner.empty, field.name)))


def _choosing(member: Field) -> str:
    """The plainest value that makes it the member of its oneof. Null would choose nothing."""
    kind, raw = member.kind, member.raw_when_unset
    if member.rules.HasField("default") and member.choice:
        return json.dumps(kind.to_plain(member.choice.raw_default_of(member)))
    if kind.schema:
        is_mapping = kind.has_fields or not kind.is_atomic
        return "{}" if is_mapping else json.dumps(kind.to_plain(kind.schema.empty))
    if isinstance(kind, IntKind):
        raw = min(max(0, kind.low), kind.high)
    elif isinstance(kind, EnumKind) and kind.zero_is_unset:
        raw = next(iter(kind.names))
    return json.dumps(kind.to_plain(raw))


def _explanation(owner: Schema, field: Field) -> str:
    return f"{comment_of(owner, field)} {choices_of(field)}".strip()


def _wrap(text: str, prefix: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, initial_indent=prefix, subsequent_indent=prefix)
