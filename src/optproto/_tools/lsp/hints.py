"""What the editor offers: a hover about the key at the cursor, and what can be typed there."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from optproto._base.paths import Path, is_in_secret, parse_path
from optproto._base.spans import Source, Span
from optproto._files.formats.spelling import Word, enum_name, yaml_scalar
from optproto._files.reading import analyse
from optproto._inspect.describe import choices_of, comment_of, facts_of, facts_of_choice
from optproto._layers.record import Section
from optproto._model import AnyKind, BoolKind, Choice, EnumKind, Field, MapField, Schema
from optproto._syntax.nodes import Pairs, span_of, value_span
from optproto._tools.edit.splices import Splice
from optproto._tools.edit.targets import KeyTarget
from optproto._tools.lsp.cursor import Cursor, cursor_in
from optproto._tools.lsp.workspace import Report
from optproto._tools.values import spelt

_MOST_VALUES, _LONGEST_VALUE = 8, 200


class FieldUse(NamedTuple):
    """A key or a scalar of a file. For an item of a list or a map, `field` is that container."""

    path: Path
    span: Span
    owner: Schema
    field: Field | Choice
    # The value of the bases that it replaces; None if it merges, or lies in what was replaced.
    replaces: Path | None


def field_uses(report: Report) -> Iterable[FieldUse]:
    return _uses_in(report.record.top, None, True) if report.record else ()


def field_use_at(report: Report, offset: int) -> FieldUse | None:
    return use_at(field_uses(report), offset)


def use_at(uses: Iterable[FieldUse], offset: int) -> FieldUse | None:
    """A dotted key means its last step. A replaced field and a oneof mean themselves."""
    found = (use for use in uses if use.span.start <= offset <= use.span.end)

    def rank(use: FieldUse) -> tuple[bool, int]:
        return isinstance(use.field, Choice) or bool(use.field.replaced_by), len(use.path)

    return max(found, key=rank, default=None)


def _uses_in(place: Section, outer: FieldUse | None, merges: bool) -> Iterator[FieldUse]:
    for step, entry in place.entries.items():
        path, inner = (*place.path, step), place.inner.get(step)
        replaces = path if merges and not (inner and inner.merges) else None
        if place.schema and (
            field := place.schema.field_at(step) or place.schema.choices.get(str(step))
        ):
            use = FieldUse(path, Span(Source(None)), place.schema, field, replaces)
        elif outer and not place.schema:
            use = outer._replace(path=path, replaces=replaces or outer.replaces)
        else:
            continue
        is_scalar = not isinstance(entry[1], (Pairs, list))
        spans = span_of(entry[0]), value_span(entry) if is_scalar else None
        yield from (use._replace(span=span) for span in spans if span)
        if inner:
            yield from _uses_in(inner, use, merges and inner.merges)


def hover_text(report: Report, use: FieldUse) -> str:
    """Plain text, so that a comment's `*` or `<` shows as it was written."""
    overridden = [*_overridden(report, use.replaces)] if use.replaces else []
    if len(overridden) > _MOST_VALUES:
        overridden[_MOST_VALUES:] = [f"... and {len(overridden) - _MOST_VALUES} more"]
    if isinstance(field := use.field, Choice):
        facts, values = ", ".join(facts_of_choice(field)), ""
    else:
        facts, values = ", ".join(facts_of(field, is_in_secret(use.path))), choices_of(field)
    comment = f"{comment_of(use.owner, field)} {values}".strip()
    return "\n\n".join(filter(None, (f"{field.name}: {facts}", comment, "\n".join(overridden))))


def _overridden(report: Report, replaced: Path) -> Iterator[str]:
    """As `explain` prints them, which hides secrets."""
    bases = analyse(report.config.bases, report.cls, validate=False)
    for setting in bases.settings() if bases.options is not None else ():
        steps = parse_path(setting.path)
        # A list of scalars is one setting, of which an overlay may replace one item.
        is_its_list = isinstance(setting.value, tuple) and steps == replaced[:-1]
        if is_its_list or steps[: len(replaced)] == replaced:
            path, value = spelt(setting, [setting.value], reveal=False)
            value = value if len(value) <= _LONGEST_VALUE else value[:_LONGEST_VALUE] + "..."
            place = os.path.basename(setting.file or "") + f":{setting.line}" * bool(setting.line)
            yield f"Overrides {path} = {value} ({place})"


class Suggestion(NamedTuple):
    label: str
    # What follows a key. A value has nothing.
    colon: str = ""
    facts: str = ""
    comment: str = ""
    is_deprecated: bool = False
    splice: Splice = Splice(0, 0)


def suggestions(schema: Schema, text: str, offset: int, format: str) -> list[Suggestion]:
    if format not in ("yaml", "text") or not (cursor := cursor_in(text, offset, format)):
        return []
    target: KeyTarget | None = KeyTarget(format, schema)
    for scope in cursor.scopes:
        if target and scope.outer and scope.key is not None:
            target = target.under(scope.key, scope.outer.values.get("@type", ""))
    way, siblings = "", cursor.scopes[-1].values
    if format == "yaml" and cursor.takes_key:  # Of a dotted key, only the last step is completed.
        way = text[cursor.start : text.rfind(".", cursor.start, offset) + 1]
    if target and way:
        target = target.under(way[:-1], siblings.get("@type", ""))
        siblings = {key[len(way) :]: x for key, x in siblings.items() if key.startswith(way)}
    if not target:
        return []
    found = [*_keys(target, siblings)] if cursor.takes_key else []
    # In YAML a value may also stand on a line of its own, or after a dash.
    if not cursor.takes_key or (format == "yaml" and not (way or cursor.has_colon)):
        found += _values(target)
    return [each._replace(splice=_typed(each, cursor, target, way)) for each in found]


def _keys(target: KeyTarget, siblings: dict[str, str]) -> Iterator[Suggestion]:
    is_text = target.format == "text"
    if owner := target.message(siblings.get("@type", "")):
        given = {field for key in siblings if (field := owner.find(key))}
        # Text format repeats the key of a list or a map for each item.
        taken = {field for field in given if not (is_text and field.is_container)}
        chosen = {field.choice: field.name for field in given if field.choice}
        chosen |= {choice: x for key, x in siblings.items() if (choice := owner.find_choice(key))}
        for field in owner.known_fields():
            is_rival = field.choice and (chosen.get(field.choice) or field.name) != field.name
            if not (field in taken or is_rival or field.replaced_by):
                name = field.text_name if is_text else field.key
                colon = " " if is_text and (field.schema or isinstance(field, MapField)) else ": "
                facts, comment = facts_of(field, target.is_secret), comment_of(owner, field)
                yield Suggestion(name, colon, ", ".join(facts), comment, field.is_deprecated)
        for choice in () if is_text else owner.choices.values():  # Stock parsers would refuse it.
            if choice not in chosen:
                about = ", ".join(facts_of_choice(choice))
                yield Suggestion(choice.name, ": ", about, comment_of(owner, choice))
    elif target.map and is_text:
        entry = Suggestion("key", ": "), Suggestion("value", " " if target.kind.schema else ": ")
        yield from (each for each in entry if each.label not in siblings)
    elif isinstance(target.kind, AnyKind) and not (is_text or target.map or "@type" in siblings):
        yield Suggestion("@type", ": ")


def _values(target: KeyTarget) -> Iterator[Suggestion]:
    kind = target.kind.scalar if target.format == "yaml" else target.kind
    if target.choice:
        for name, member in target.choice.members.items():
            if not member.replaced_by:
                yield Suggestion(name, facts=member.kind.name, is_deprecated=member.is_deprecated)
    elif isinstance(kind, BoolKind) and not target.map:
        yield from (Suggestion(Word(word)) for word in ("true", "false"))
    elif isinstance(kind, EnumKind) and not target.map:
        for number in kind.names:
            name = enum_name(kind, number, target.format)
            yield Suggestion(name, facts=kind.name, is_deprecated=number in kind.deprecated_numbers)


def _typed(suggestion: Suggestion, cursor: Cursor, target: KeyTarget, way: str) -> Splice:
    text = suggestion.label
    if not cursor.is_quoted:
        text = yaml_scalar(text) if target.format == "yaml" and not way else text
        text += "" if cursor.has_colon else suggestion.colon
    return Splice(cursor.start + len(way), cursor.end, text)
