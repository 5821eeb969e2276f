"""What can be typed at the cursor: the keys of a message, the values of an enum, or a bool."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from optproto._files.formats.spelling import enum_name, yaml_scalar
from optproto._inspect.describe import comment_of, facts_of
from optproto._model import AnyKind, BoolKind, EnumKind, Kind, MapField, Schema, StepError, follow
from optproto._tools.edit.splices import Splice
from optproto._tools.lsp.cursor import Cursor, Scope, cursor_in


class Choice(NamedTuple):
    label: str
    splice: Splice
    is_key: bool
    facts: str = ""
    comment: str = ""
    is_deprecated: bool = False


class _Target(NamedTuple):
    """What stands somewhere. Lists are looked through, since one item may stand for a list."""

    kind: Kind
    # The map, if its keys come before values of that kind.
    map: MapField | None = None
    is_secret: bool = False


def choices(schema: Schema, text: str, offset: int, format: str) -> list[Choice]:
    if format not in ("yaml", "text") or not (cursor := cursor_in(text, offset, format)):
        return []
    target: _Target | None = _Target(schema)
    for scope in cursor.scopes:
        if target and scope.outer and scope.key is not None:
            target = _under(target, scope.key, scope.outer, format)
    if not target:
        return []
    scope, way = cursor.scopes[-1], ""
    if format == "yaml" and cursor.takes_key:  # Of a dotted key, only the last step is completed.
        way = text[cursor.start : text.rfind(".", cursor.start, offset) + 1]
    present = [key.removeprefix(way) for key in scope.values if key.startswith(way)]
    if way:
        cursor = cursor._replace(start=cursor.start + len(way))
        target, scope = _under(target, way[:-1], scope, format), Scope(None)
    if not target:
        return []
    if cursor.takes_key and (owner := _message(target, scope, format)):
        return [*_keys(owner, present, target.is_secret, cursor, format, bool(way))]
    if cursor.takes_key and (fixed := _fixed_keys(target, format)):
        return [
            Choice(name, _key_splice(name, is_braced, cursor, format, bool(way)), is_key=True)
            for name, is_braced in fixed.items()
            if name not in present
        ]
    # In YAML a value may also stand on a line of its own, or after a dash.
    is_value = not cursor.takes_key or (format == "yaml" and not (way or cursor.has_colon))
    return [*_values(target.kind, cursor, format)] if is_value and not target.map else []


def _fixed_keys(target: _Target, format: str) -> dict[str, bool]:
    """Keys that are no fields, and whether each holds a message."""
    if target.map:
        return {"key": False, "value": bool(target.kind.schema)} if format == "text" else {}
    return {"@type": False} if isinstance(target.kind, AnyKind) and format == "yaml" else {}


def _message(target: _Target, scope: Scope, format: str) -> Schema | None:
    """The type whose fields are the keys there."""
    kind = target.kind
    if target.map:
        return None
    if isinstance(kind, AnyKind):
        return kind.type_named(scope.values.get("@type", ""))
    return kind.schema if kind.has_fields or format == "text" else None


def _under(target: _Target, key: str, scope: Scope, format: str) -> _Target | None:
    """From a mapping to what one of its keys holds."""
    if format == "text" and target.map:
        kinds = {"key": target.map.key_kind, "value": target.kind}
        return target._replace(kind=kinds[key], map=None) if key in kinds else None
    if format == "text" and isinstance(target.kind, AnyKind):
        held = target.kind.type_named(key.strip("[]"))
        return target._replace(kind=held) if held else None
    if target.map:
        return target._replace(map=None)
    try:
        steps = [*follow(owner, key)] if (owner := _message(target, scope, format)) else []
    except StepError:
        return None
    if not steps or (last := steps[-1]).rest:
        return None
    is_secret = target.is_secret or any(x.role == "field" and x.value.is_secret for x in steps)
    its_map = last.container if isinstance(last.container, MapField) else None
    return _Target(last.kind, its_map, is_secret)


def _keys(
    owner: Schema, present: list[str], is_secret: bool, cursor: Cursor, format: str, is_dotted: bool
) -> Iterator[Choice]:
    given = {field for key in present if (field := owner.find(key))}
    # Text format repeats the key of a list or a map for each item.
    taken = {field for field in given if not (format == "text" and field.is_container)}
    chosen = {field.oneof for field in given if field.oneof}
    for field in owner.known_fields():
        if not (field in taken or field.oneof in chosen or field.replaced_by):
            name = field.text_name if format == "text" else field.key
            facts = ", ".join(facts_of(field, is_secret))
            is_braced = bool(field.schema) or isinstance(field, MapField)
            splice = _key_splice(name, is_braced, cursor, format, is_dotted)
            yield Choice(name, splice, True, facts, comment_of(owner, field), field.is_deprecated)


def _key_splice(name: str, is_braced: bool, cursor: Cursor, format: str, is_dotted: bool) -> Splice:
    if format == "yaml" and not (cursor.is_quoted or is_dotted):
        name = yaml_scalar(name)
    if not (cursor.has_colon or cursor.is_quoted):
        name += " " if is_braced and format == "text" else ": "
    return Splice(cursor.start, cursor.end, name)


def _values(kind: Kind, cursor: Cursor, format: str) -> Iterator[Choice]:
    if isinstance(kind.scalar if format == "yaml" else kind, BoolKind):
        for word in ("true", "false"):
            yield Choice(word, Splice(cursor.start, cursor.end, word), False)
    elif isinstance(kind, EnumKind):
        for number in kind.names:
            name = enum_name(kind, number, format)
            text = yaml_scalar(name) if format == "yaml" and not cursor.is_quoted else name
            splice = Splice(cursor.start, cursor.end, text)
            yield Choice(name, splice, False, kind.name, "", number in kind.deprecated_numbers)
