"""The part of a program's `--help` that lists its fields, with a section for each message."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import Any

from optproto._base.wording import SECRET
from optproto._files.flag_names import FlagNames, Row, flag_of, negated, path_of, rows_of
from optproto._inspect.describe import about_choice, comment_of, implicit_default, rules_of, type_of
from optproto._model import Choice, EnumKind, Field, ListField, MapField

_LONGEST_CHOICES = 40


def add_sections(parser: argparse.ArgumentParser, names: FlagNames) -> None:
    """Fills a parser that is only for printing."""
    sections = {"": parser.add_argument_group(f"{names.schema.name} options")}
    for row in rows_of(names.schema):
        field, section = row.fields[-1], sections[path_of(row.fields[:-1])]
        if (choice := field.choice) and field is next(iter(choice.members.values())):
            _add_choice(section, row, choice, names)
        comment, notes = comment_of(row.owner, field), [*_notes(row)]
        if inner := row.opens:
            # A message that is always there, and has no short form, needs no line of its own.
            has_line = field.unset_is_none or inner.short_form
            about = [comment or comment_of(inner), *([] if has_line else notes)]
            title = f"{flag_of(row.fields).removeprefix('--')} options"
            section = parser.add_argument_group(title, literal(" ".join(about).strip()))
            sections[path_of(row.fields)] = section
            if not has_line:
                continue
            comment = "'{}' sets it, with its defaults." if field.unset_is_none else ""
        flags, value = _usage(row, names)
        takes: dict[str, Any] = {"metavar": value} if value else {"action": "store_true"}
        text = " ".join([comment, *notes]).strip().replace("%", "%%")
        section.add_argument(*flags, dest="shown", default=argparse.SUPPRESS, help=text, **takes)


def _add_choice(section: Any, row: Row, choice: Choice, names: FlagNames) -> None:
    path: list[Field | Choice] = [*row.fields[:-1], choice]
    members = ",".join(choice.members)
    flag = flag_of(path) if names.find(flag_of(path)) else f"--set {path_of(path)}="
    text = about_choice(row.owner, choice).replace("%", "%%")
    shown = {"dest": "shown", "default": argparse.SUPPRESS, "metavar": f"{{{members}}}"}
    section.add_argument(flag, help=text, **shown)


def literal(description: str) -> str | None:
    """argparse takes `%` in a description as a format only if it finds this in it."""
    return (description.replace("%", "%%") if "%(prog)" in description else description) or None


def _usage(row: Row, names: FlagNames) -> tuple[list[str], str | None]:
    """The flags of a field, and what stands for their value."""
    flag, value = flag_of(row.fields), _placeholder(row.fields[-1])
    if not (target := names.find(flag)):
        return [f"--set {path_of(row.fields)}={value}"], None
    if not target.switch:
        return [flag], value
    is_free = names.find(negated(flag)) == target._replace(switch="false")
    return [flag, negated(flag) if is_free else f"{flag}=false"], None


def _placeholder(field: Field) -> str:
    kind = field.kind.scalar
    one = "{...}" if kind.has_fields else kind.name.rpartition(".")[2].upper()
    if isinstance(kind, EnumKind) and _has_few_choices(kind):
        one = f"{{{','.join(kind.names.values())}}}"
    if isinstance(field, MapField):
        return f"{{KEY: {one}, ...}}"
    return f"[{one}, ...]" if isinstance(field, ListField) else one


def _has_few_choices(kind: EnumKind) -> bool:
    return len(",".join(kind.names.values())) <= _LONGEST_CHOICES


def _notes(row: Row) -> Iterator[str]:
    """What follows a field's comment."""
    field, kind = row.fields[-1], row.fields[-1].kind
    if isinstance(kind, EnumKind) and not _has_few_choices(kind):
        yield f"One of {', '.join(kind.names.values())}."
    if isinstance(kind, EnumKind) and kind.deprecated_numbers:
        old = [name for number, name in kind.names.items() if number in kind.deprecated_numbers]
        yield f"Deprecated: {', '.join(old)}."
    if field.schema and field.schema.short_form:
        yield f"Short form: {field.schema.short_form.example}."
    if row.listed_at is not None:
        place = f"{flag_of(row.listed_at)}.*" if row.listed_at else f"these {kind.name} options"
        yield f"Has the same fields as {place}."
    if facts := [*_facts(row)]:
        yield f"({', '.join(facts)})"


def _facts(row: Row) -> Iterator[str]:
    """The rules as `describe` has them, reworded where a flag needs it."""
    *above, field = row.fields
    if field.kind.has_fields and not field.takes_function:
        yield type_of(field)
    is_secret = any(each.is_secret for each in row.fields)
    zero = (rule for rule in implicit_default(field) if rule != 'default ""')
    for rule in [*zero, *rules_of(field)]:
        if is_secret and rule.startswith("default"):
            yield f"default {SECRET}"
        elif rule == "required" and not all(each.required for each in above):
            yield f"required if anything in {path_of(tuple(above))} is set"
        elif rule.startswith("one of ") and field.choice:
            yield f"chosen by {flag_of((*above, field.choice))} {field.name}"
        elif rule.startswith("replaced by "):
            yield f"replaced by {flag_of((*above, *field.replaced_by))}"
        elif not rule.startswith("formerly "):
            yield rule
