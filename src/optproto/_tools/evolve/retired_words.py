"""Where a file's text has an old name, or the key of a field that has moved.

The reader warns once for each field. Its name can stand in many places, as a repeated key of text
format or in several of TOML's headers, so this goes through the syntax tree itself.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from typing import Any

from optproto._base.paths import split_step
from optproto._base.wording import fold
from optproto._files.formats.interface import Parsed
from optproto._layers.keys import APPEND, key_marks
from optproto._model import AnyKind, EnumKind, Field, Kind, ListField, MapField, Schema
from optproto._syntax.nodes import Pairs, Text
from optproto._syntax.toml_spans import TomlDocument

_TOML_KEY = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|[\w-]+""")


class RetiredWords:
    def __init__(self, parsed: Parsed, format: str, schema: Schema) -> None:
        assert parsed.tree
        self._text, self._format, tree = parsed.source.text, format, parsed.tree()
        self._repeats = _toml_keys(tree, self._text) if isinstance(tree, TomlDocument) else {}
        # The word that takes the place of each start and end.
        self.names: dict[tuple[int, int], str] = {}
        # The starts of the keys whose entries must go, since their values belong elsewhere.
        self.moved: set[int] = set()
        self._value(schema, tree)

    def _value(self, kind: Kind, node: object) -> None:
        if isinstance(kind, EnumKind) and isinstance(node, Text) and kind.is_former_name(node):
            if (number := kind.numbers.find(node)) is not None:
                self.names[node.start, node.end] = _value_name(kind, number, node)
        elif isinstance(kind, AnyKind) and isinstance(node, Pairs):
            for key, value in node.pairs:
                if key == "@type" and (held := kind.type_named(str(value).strip())):
                    self._value(held, node)
                elif "/" in str(key) and (held := kind.type_named(key[1:-1])):  # Text format.
                    self._value(held, value)
        elif isinstance(kind, Schema) and isinstance(node, Pairs):
            beside = {kind.find(str(split_step(str(key))[0])) for key, _ in node.pairs}
            for key, value in node.pairs:
                if isinstance(key, Text):
                    self._entry(kind, key, key, value, beside)

    def _entry(
        self,
        schema: Schema,
        key: Text,
        rest: str,
        value: object,
        beside: Set[Field | None] = frozenset(),
    ) -> None:
        """`rest` is the part of a dotted key that starts in `schema`."""
        step, further = split_step(rest, in_message=True)
        name = str(step).removesuffix(APPEND)
        if (field := schema.find(name)) is None:
            return
        if way := field.replaced_by:
            # Where a new key is enough, the entry keeps its place and its comments.
            if key != name or (len(way) == 1 and way[0] not in beside):
                self._rename(key, rest, name, *way)
            else:
                self.moved.add(key.start)
        elif fold(name) in field.former_names:
            self._rename(key, rest, name, field)
        kind, further = field.kind, further.removeprefix(".").removeprefix(APPEND)
        values = [value] if further else self._values(field, value)
        if further and isinstance(field, MapField):
            further = split_step(further, key_marks(kind))[1]
        elif further and isinstance(field, ListField):
            selector = re.match(r"\[([\w-]+) *=", further)
            by = kind.find(selector[1]) if selector and isinstance(kind, Schema) else None
            if selector and by and fold(selector[1]) in by.former_names:
                self._rename(key, further[1:], selector[1], by)
            further = split_step(further, in_list=True)[1]
        for each in values:
            if not further:
                self._value(kind, each)
            elif isinstance(kind, Schema):
                self._entry(kind, key, further.removeprefix("."), each)

    def _values(self, field: Field, node: object) -> Iterator[object]:
        for item in node if isinstance(node, list) else [node]:
            if isinstance(field, MapField) and isinstance(item, Pairs):
                is_entry = self._format == "text"
                yield from (value for key, value in item.pairs if key == "value" or not is_entry)
            else:
                yield item

    def _rename(self, key: Text, rest: str, name: str, *way: Field) -> None:
        """In the style of the old name. One word shows none, and then JSON gets its usual one."""
        is_camel = name != name.lower() or (self._format == "json" and name.isalnum())
        new = ".".join(x.json_name if is_camel and self._format != "text" else x.name for x in way)
        new = new.replace("_", "-") if "-" in name else new
        for start, end in self._repeats.get(key.start, [(key.start, key.end)]):
            first = end - (self._text[start] in "\"'") - len(rest)
            self.names[(start, end) if key == name else (first, first + len(name))] = new


def _value_name(kind: EnumKind, number: int, old: str) -> str:
    """In the style of the old name: with its enum's prefix or without, and in its case."""
    full, short = kind.proto_names[number], kind.names[number]
    prefix = full.removesuffix(short)
    new = full if fold(old).startswith(fold(prefix)) else short
    return new.lower() if old.islower() and kind.numbers.find(new.lower()) == number else new


def _toml_keys(document: TomlDocument, text: str) -> dict[int, list[tuple[int, int]]]:
    """Each place where a key is written, by the start of the first, which is all its node has."""
    places: dict[int, list[tuple[int, int]]] = {}
    for statement in document.statements:
        words = _TOML_KEY.finditer(text, statement.start)
        node: Any = document
        for depth, step in enumerate(statement.path):
            if isinstance(step, int):
                node = node[step]
                continue
            key, node = next(pair for pair in node.pairs if pair[0] == step)
            if statement.is_header or depth >= len(statement.table):
                places.setdefault(key.start, []).append(next(words).span())
    return places
