"""Spans for a TOML document, from a second pass over text that has already parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date, time
from typing import Any, NamedTuple

from optproto._base.paths import Path
from optproto._base.spans import Source, Span
from optproto._syntax.nodes import Items, Node, Pairs, Text, stand_in
from optproto._syntax.source import without_escapes
from optproto._syntax.toml_text import STRINGS_AND_COMMENTS, read_key

# A time is one token, with its dot and its space. Any other value ends at the next mark.
_TOKEN = re.compile(STRINGS_AND_COMMENTS + r"|[\d-]{10} \d\d:[\w:+-]+|[\w:+-]+|\S")
_Table = dict[str, Any]


class Statement(NamedTuple):
    """A header, or a `key = value` that is not inside braces."""

    # The path in the document of what it gives, and of the header that it stands under or is.
    path: Path
    table: Path
    start: int
    end: int

    @property
    def is_header(self) -> bool:
        return self.path == self.table


class TomlDocument(Pairs):
    """The top table. The parts of a table may lie anywhere, so it keeps the file's order too."""

    __slots__ = ("statements",)
    statements: list[Statement]


def with_toml_spans(source: Source, document: _Table) -> TomlDocument:
    """The same document, as nodes that know their spans. A table has that of its first name."""
    top = TomlDocument([])
    top.statements = [*_Scanner(source, document, top).statements()]
    return top


class _Scanner:
    """Follows the tokens through the document, and makes a node for each value that it meets."""

    def __init__(self, source: Source, document: _Table, top: Pairs) -> None:
        self._source, self._document = source, document
        # The node of each table and each list of tables, by the `id` of that in the document.
        self._nodes: dict[int, Any] = {id(document): top}
        found = map(re.Match.span, _TOKEN.finditer(without_escapes(source.text)))
        text = source.text
        # The first character of each token, its start and its end. The next token is the last.
        tokens = [(mark, start, end) for start, end in found if (mark := text[start]) != "#"]
        self._tokens = [("", 0, 0), *reversed(tokens)]

    def statements(self) -> Iterator[Statement]:
        tokens, table = self._tokens, self._document
        header: Path = ()
        while tokens[-1][0]:
            start = tokens[-1][1]
            if tokens[-1][0] != "[":
                path, end = self._pair(table)
                yield Statement(header + path, header, start, end)
                continue
            brackets = 1 + (tokens[-2][0] == "[")
            del tokens[-brackets:]
            table, header, key = self._key(self._document)
            table, steps = self._enter(table, key, is_new_item=brackets == 2)
            header += steps
            yield Statement(header, header, start, tokens[-brackets][2])
            del tokens[-brackets:]

    def _key(self, table: _Table) -> tuple[_Table, Path, Text]:
        """The last name of a dotted key, the table that has it, and the path to that."""
        path: Path = ()
        while True:
            _, start, end = self._tokens.pop()
            key = Text(read_key(self._source.text[start:end]))
            key.source, key.start, key.end = self._source, start, end
            if self._tokens[-1][0] != ".":
                return table, path, key
            self._tokens.pop()
            table, steps = self._enter(table, key, is_new_item=False)
            path += steps

    def _enter(self, table: _Table, key: Text, is_new_item: bool) -> tuple[_Table, Path]:
        """The table under a name. Of a list of tables, that is the latest."""
        inner = table[key]
        if id(inner) not in self._nodes:
            node = self._node(inner, key.start, key.end)
            self._nodes[id(table)].pairs.append((key, node))
        if isinstance(inner, dict):
            return inner, (key,)
        items = self._nodes[id(inner)]
        if is_new_item:
            items.append(self._node(inner[len(items)], key.start, key.end))
        return inner[len(items) - 1], (key, len(items) - 1)

    def _node(self, value: object, start: int, end: int) -> Any:
        node: Any = Items() if type(value) is list else Pairs([])
        node.source, node.start, node.end = self._source, start, end
        self._nodes[id(value)] = node
        return node

    def _pair(self, table: _Table) -> tuple[Path, int]:
        """Its path from `table`, and its end."""
        table, path, key = self._key(table)
        self._tokens.pop()
        node, start, end = self._value(table[key])
        if not isinstance(node, Node):
            key.value_span = Span(self._source, start, end)
        self._nodes[id(table)].pairs.append((key, node))
        return (*path, key), end

    def _value(self, value: Any) -> tuple[object, int, int]:
        tokens = self._tokens
        mark, start, end = tokens.pop()
        if mark in "[{":
            node = self._node(value, start, end)
            while tokens[-1][0] not in "]}":
                if mark == "{":
                    self._pair(value)
                else:
                    self._item(node, value[len(node)])
                if tokens[-1][0] == ",":
                    tokens.pop()
            node.end = end = tokens.pop()[2]
            return node, start, end
        if tokens[-1][0] == ".":  # A fraction.
            end = tokens[-2][2]
            del tokens[-2:]
        if isinstance(value, (date, time)):  # Its field decides what it means.
            value = self._source.text[start:end]
        if isinstance(value, str):
            value = Text(value) if type(value) is str else value
            value.source, value.start, value.end = self._source, start, end
        return value, start, end

    def _item(self, items: Items, value: object) -> None:
        node, start, end = self._value(value)
        if not isinstance(node, Node):
            items.keys = getattr(items, "keys", {})
            items.keys[len(items)] = stand_in(Span(self._source, start, end))
        items.append(node)
