"""Protobuf text format.

protobuf's own parser keeps no lines for the values that it has read, lets a repeated zero pass, and
turns a float that is too large into infinity. So the text becomes a document, like any other.
"""

from __future__ import annotations

import re
from typing import Any

from google.protobuf import text_format

from optproto._errors import OptionsError, Problem
from optproto._formats.interface import Parsed
from optproto._formats.text_syntax import Quoted, parse_text
from optproto._limits import check_nesting
from optproto._model import (
    BoolKind,
    BytesKind,
    EnumKind,
    Field,
    FloatKind,
    Kind,
    ListField,
    MapField,
    Schema,
    TextKind,
)
from optproto._options import Options
from optproto._syntax import Items, Pairs, Text, Unquoted, text_at, to_text

_HEADER = r"(?m)^[ \t]*#[ \t]*proto-message:[ \t]*(\S+)"
_BOOLS = {"t": "true", "f": "false"}


def read(data: str | bytes, file: str | None) -> Parsed:
    text = re.sub(r"\r\n?", "\n", to_text(data))
    header = re.search(_HEADER, text)
    type_name = text_at(header[1], text.count("\n", 0, header.start()) + 1) if header else None
    tree = parse_text(text)
    return Parsed(type_name, lambda schema: _message(schema, tree))


def write(options: Options) -> str:
    body = text_format.MessageToString(options._pb, as_utf8=True)
    check_nesting(body)
    return f"# proto-message: {options._schema.full_name}\n{body}"


def _message(schema: Schema, tree: Pairs) -> Pairs:
    """Gathers the occurrences of each list or map under its first key."""
    pairs: list[tuple[Text, Any]] = []
    gathered: dict[Field, Any] = {}
    for key, node in tree.pairs:
        field = schema.find(key)
        if not isinstance(field, (ListField, MapField)):
            pairs.append((key, _value(field.kind, node) if field else node))
            continue
        if field not in gathered:
            gathered[field] = Pairs([]) if isinstance(field, MapField) else Items()
            pairs.append((key, gathered[field]))
        for item in node if isinstance(node, Items) else [node]:
            if isinstance(field, MapField):
                gathered[field].pairs.append(_entry(field, item, key))
            else:
                gathered[field].append(_value(field.kind, item))
    return Pairs(pairs, tree.line)


def _entry(field: MapField, node: Any, name: Text) -> tuple[Any, Any]:
    parts = dict(node.pairs) if isinstance(node, Pairs) else {}
    is_entry = isinstance(node, Pairs) and len(parts) == len(node.pairs)
    if not is_entry or not parts.keys() <= {"key", "value"}:
        message = "expected an entry such as { key: ... value: ... }"
        raise OptionsError([Problem(field.name, message, line=node.line)])
    key, value = (
        _value(kind, parts[part]) if part in parts else _zero(kind, name.line)
        for part, kind in (("key", field.key_kind), ("value", field.kind))
    )
    return key, value


def _zero(kind: Kind, line: int | None) -> object:
    if isinstance(kind, Schema):
        return Pairs([], line)
    return text_at("" if isinstance(kind, (TextKind, BytesKind)) else "0", line)


def _value(kind: Kind, node: Any) -> object:
    """Respells a value as documents do. What does not fit its field is left for the reader."""
    if isinstance(node, Pairs):
        return _message(kind, node) if isinstance(kind, Schema) else node
    if isinstance(node, Quoted):
        if isinstance(kind, BytesKind):
            return node
        try:
            return text_at(node.decode(), node.line)
        except UnicodeDecodeError:
            raise OptionsError([Problem("", "a string is not UTF-8", line=node.line)]) from None
    if isinstance(node, Unquoted) and isinstance(kind, (TextKind, BytesKind)):
        raise OptionsError([Problem("", f"{node[:60]} needs quotes", line=node.line)])
    if (
        isinstance(node, Unquoted)
        and isinstance(kind, EnumKind)
        and re.fullmatch(r"0|[1-9][0-9]{0,9}", node)
    ):
        return int(node)  # As in ProtoJSON, an enum's number is the schema's.
    return (
        text_at(_respell(kind, node), node.line, Unquoted) if isinstance(node, Unquoted) else node
    )


def _respell(kind: Kind, word: str) -> str:
    if isinstance(kind, BoolKind):
        return _BOOLS.get(word, word)
    if isinstance(kind, FloatKind):
        return re.sub(r"(?<=[0-9.])[fF]$", "", word)
    # The format defines 010 as octal, and TensorFlow reads it so.
    if re.fullmatch(r"-?0(?:[0-7]{1,32}|[xX][0-9a-fA-F]{1,32})", word):
        return str(int(word, 16 if "x" in word.lower() else 8))
    return word
