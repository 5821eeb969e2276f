"""Protobuf text format.

protobuf's own parser keeps no lines for the values that it has read, lets a repeated zero pass, and
turns a float that is too large into infinity. So the text becomes a document, like any other.
"""

from __future__ import annotations

import contextlib
import re
from functools import cache
from typing import Any

from google.protobuf import text_format

from optproto._errors import Doubt, OptionsError, Problem, report
from optproto._formats.interface import Parsed
from optproto._formats.text_syntax import Quoted, parse_text
from optproto._limits import check_nesting
from optproto._model import (
    AnyKind,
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
from optproto._paths import path_step
from optproto._syntax import Fields, Items, Pairs, Text, Unquoted, text_at, to_text

_HEADER = r"(?m)^[ \t]*#[ \t]*proto-message:[ \t]*(\S+)"
_BOOLS = {"t": "true", "f": "false"}
_IS_INTEGER = re.compile(
    r"-?(?:([1-9][0-9]{0,19}|0)|0[0-7]{1,32}|0([xX])[0-9a-fA-F]{1,32})"
).fullmatch


def read(data: str | bytes, file: str | None) -> Parsed:
    text = to_text(data)
    if "\r" in text:
        text = _with_line_feeds(text, file)
    header = re.search(_HEADER, text) if "proto-message" in text else None
    type_name = text_at(header[1], text.count("\n", 0, header.start()) + 1) if header else None
    tree = parse_text(text)
    return Parsed(type_name, lambda schema: _Converter(file).message(schema, tree))


def write(options: Options) -> str:
    pool = options._schema.descriptor.file.pool
    body = text_format.MessageToString(options._pb, as_utf8=True, descriptor_pool=pool)
    check_nesting(body)
    return f"# proto-message: {options._schema.full_name}\n{body}"


def _with_line_feeds(text: str, file: str | None) -> str:
    """For protoc only LF ends a comment. A file with no LF at all was saved with CR alone."""
    text = text.replace("\r\n", "\n")
    if "\n" not in text:
        return text.replace("\r", "\n")
    for number, line in enumerate(text.split("\n"), 1):
        if "#" in line and "\r" in (outside := re.sub(r"""\\.|"[^"]*"|'[^']*'""", "", line)):
            hidden = outside.partition("#")[2].partition("\r")[2]
            if re.search(r"(?:^|\r)\s*\w+\s*[:{<]", hidden):
                doubt = "a lone CR does not end a comment, so the field after it is not read"
                report([Doubt("", doubt, file, number)])
    return text


class _Converter:
    """Turns the syntax tree into a document, in which each field comes once."""

    def __init__(self, file: str | None) -> None:
        self._file = file

    def message(self, schema: Schema, tree: Pairs) -> Pairs:
        pairs: list[tuple[Text, Any]] = []
        gathered: dict[Field, Any] = {}
        for key, node in tree.pairs:
            field = schema.find(key)
            if field is None:
                pairs += self._other(schema, key, node)
            elif not isinstance(field, (ListField, MapField)):
                pairs.append((key, self._value(field.kind, node)))
            else:
                if field not in gathered:
                    gathered[field] = _Entries() if isinstance(field, MapField) else Items()
                    pairs.append((key, gathered[field]))
                items = node if isinstance(node, Items) else [node]
                if isinstance(field, MapField):
                    self._add_entries(field, items, key, gathered[field])
                else:
                    gathered[field] += [self._value(field.kind, item) for item in items]
        return (Pairs if schema.kind is schema else Fields)(pairs, tree.line)

    def _other(self, schema: Schema, key: Text, node: Any) -> list[tuple[Text, Any]]:
        if isinstance(schema.kind, AnyKind) and "/" in key and isinstance(node, Pairs):
            held = schema.kind.type_named(key[1:-1])
            named = (text_at("@type", key.line), key[1:-1])
            if held and held.kind is not held:
                return [named, (text_at("value", key.line), self.message(held, node))]
            return [named, *(self.message(held, node).pairs if held else [])]
        if key in _reserved_names(schema):
            report([Doubt(key, "is a reserved name, so it is left out", self._file, key.line)])
            return []
        return [(key, node)]

    def _add_entries(self, field: MapField, nodes: list[Any], name: Text, entries: Any) -> None:
        for node in nodes:
            parts = dict(node.pairs) if isinstance(node, Pairs) else {}
            is_entry = isinstance(node, Pairs) and len(parts) == len(node.pairs)
            if not is_entry or not parts.keys() <= {"key", "value"}:
                message = "expected an entry such as { key: ... value: ... }"
                raise OptionsError([Problem(field.name, message, line=node.line)])
            key, value = (
                self._value(kind, parts[part] if part in parts else _zero(kind, name.line))
                for part, kind in (("key", field.key_kind), ("value", field.kind))
            )
            same = key
            with contextlib.suppress(OptionsError):  # The reader reports a bad key.
                same = field.key_kind.read(key)
            position = entries.positions.setdefault(repr(same), len(entries.pairs))
            if position < len(entries.pairs):
                path, doubt = f"{field.name}.{path_step(same)}", "given twice; the last one wins"
                report([Doubt(path, doubt, self._file, node.line)])
            entries.pairs[position : position + 1] = [(key, value)]

    def _value(self, kind: Kind, node: Any) -> object:
        """Respells a value as documents do. What does not fit its field is left for the reader."""
        if isinstance(node, Unquoted):
            return _word(kind, node)
        if isinstance(node, Pairs):
            return self.message(kind.schema, node) if kind.schema else node
        if isinstance(node, Quoted) and not isinstance(kind, BytesKind):
            try:
                return text_at(node.decode(), node.line)
            except UnicodeDecodeError:
                raise OptionsError([Problem("", "a string is not UTF-8", line=node.line)]) from None
        return node


class _Entries(Pairs):
    __slots__ = ("positions",)

    def __init__(self) -> None:
        super().__init__([])
        self.positions: dict[str, int] = {}


@cache
def _reserved_names(schema: Schema) -> list[str]:
    from google.protobuf.descriptor_pb2 import DescriptorProto

    schema.descriptor.CopyToProto(proto := DescriptorProto())
    return list(proto.reserved_name)


def _zero(kind: Kind, line: int | None) -> object:
    if kind.schema:
        return Pairs([], line)
    if isinstance(kind, EnumKind):
        return text_at(next(iter(kind.values)), line)
    return text_at("" if isinstance(kind, (TextKind, BytesKind)) else "0", line)


def _word(kind: Kind, word: Unquoted) -> object:
    if isinstance(kind, (TextKind, BytesKind)):
        raise OptionsError([Problem("", f"{word[:60]} needs quotes", line=word.line)])
    if isinstance(kind, FloatKind):
        return text_at(re.sub(r"(?<=[0-9.])[fF]$", "", word), word.line, Unquoted)
    if integer := _IS_INTEGER(word):
        # The format defines 010 as octal, and an enum's number is the schema's.
        return int(word, 10 if integer[1] else 16 if integer[2] else 8)
    return (
        text_at(_BOOLS[word], word.line) if word in _BOOLS and isinstance(kind, BoolKind) else word
    )
