"""Spans for a TOML document, from a second pass over text that has already parsed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from optproto._base.paths import Path
from optproto._base.spans import Source, Span
from optproto._syntax.nodes import Items, Node, Pairs, Text, at, stand_in
from optproto._syntax.toml_text import STRINGS_AND_COMMENTS, read_key, without_escapes

# A time is one token, with its dot and its space. Any other value ends at the next mark.
_TOKEN = re.compile(STRINGS_AND_COMMENTS + r"|[\d-]{10} \d\d:[\w:+-]+|[\w:+-]+|\S")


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


def with_toml_spans(source: Source, document: dict[str, object]) -> TomlDocument:
    """The same document, as nodes that know their spans. A table has that of its first name."""
    scanner = _Scanner(source)
    statements = [*scanner.statements()]
    top = TomlDocument(scanner.located_pairs(document, ()))
    top.statements = statements
    return top


class _Scanner:
    def __init__(self, source: Source) -> None:
        self._source = source
        found = _TOKEN.finditer(without_escapes(source.text))
        self._tokens = [Span(source, *each.span()) for each in found if each[0][0] != "#"][::-1]
        # The spans of each key and of its value, by their path in the document.
        self._spans: dict[Path, tuple[Span, Span]] = {}
        self._table_counts: Counter[Path] = Counter()

    def statements(self) -> Iterator[Statement]:
        table: Path = ()
        while self._tokens:
            start = self._tokens[-1].start
            if not self._accept("["):
                path = self._pair(table)
                yield Statement(path, table, start, self._spans[path][1].end)
                continue
            is_item = bool(self._accept("["))
            table, name = self._key(())
            if is_item:
                self._table_counts[table] += 1
                table = (*table, self._table_counts[table] - 1)
                self._spans[table] = name, name
            yield Statement(table, table, start, self._tokens[-1 - is_item].end)
            del self._tokens[-1 - is_item :]

    def _accept(self, mark: str) -> Span | None:
        is_next = self._tokens and self._source.text[self._tokens[-1].start] == mark
        return self._tokens.pop() if is_next else None

    def _key(self, path: Path) -> tuple[Path, Span]:
        while True:
            if count := self._table_counts[path]:  # A header goes on from the latest [[table]].
                path = (*path, count - 1)
            name = self._tokens.pop()
            path = (*path, read_key(self._source.text[name.start : name.end]))
            self._spans.setdefault(path, (name, name))
            if not self._accept("."):
                return path, name

    def _pair(self, table: Path) -> Path:
        path, key = self._key(table)
        self._accept("=")
        self._spans[path] = key, self._value(path)
        return path

    def _value(self, path: Path) -> Span:
        first = last = self._tokens.pop()
        if closer := {"[": "]", "{": "}"}.get(self._source.text[first.start]):
            index = 0
            while not (end := self._accept(closer)):
                if closer == "}":
                    self._pair(path)
                else:
                    item = self._value((*path, index))
                    self._spans[(*path, index)] = item, item
                self._accept(",")
                index += 1
            last = end
        elif self._accept("."):
            last = self._tokens.pop()
        return first._replace(end=last.end)

    def located_pairs(self, table: dict[str, object], path: Path) -> list[tuple[str, object]]:
        pairs: list[tuple[str, object]] = []
        for name, value in table.items():
            key_span, value_span = self._spans[(*path, name)]
            key = at(Text(name), key_span)
            key.value_span = value_span
            pairs.append((key, self._located(value, (*path, name))))
        return pairs

    def _located(self, value: object, path: Path) -> object:
        if isinstance(value, dict):
            value = Pairs(self.located_pairs(value, path))
        elif isinstance(value, list):
            items = Items(self._located(item, (*path, index)) for index, item in enumerate(value))
            items.keys = {i: stand_in(self._spans[(*path, i)][1]) for i in range(len(items))}
            value = items
        elif type(value) is str:
            value = Text(value)
        return at(value, self._spans[path][1]) if isinstance(value, Node) else value
