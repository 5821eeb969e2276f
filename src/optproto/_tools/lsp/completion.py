"""What can be typed at the cursor: the keys of a message, the values of an enum, or a bool."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from optproto._files.formats.spelling import Word, enum_name, yaml_scalar
from optproto._inspect.describe import comment_of, facts_of
from optproto._model import AnyKind, BoolKind, EnumKind, MapField, Schema
from optproto._tools.edit.splices import Splice
from optproto._tools.edit.targets import KeyTarget
from optproto._tools.lsp.cursor import Cursor, cursor_in
from optproto._tools.lsp.hover import facts_of_choice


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
                yield Suggestion(
                    choice.name, ": ", facts_of_choice(choice), comment_of(owner, choice)
                )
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
