"""Spans for a TOML document, from a second pass over text that has already parsed."""

from __future__ import annotations

import re
from collections import Counter

from optproto._base.paths import Path
from optproto._base.spans import Source, Span
from optproto._syntax.nodes import Items, Node, Pairs, Text, at, stand_in
from optproto._syntax.toml_text import STRINGS_AND_COMMENTS, read_key, without_escapes

# A time is one token, with its dot and its space. Any other value ends at the next mark.
_TOKEN = re.compile(STRINGS_AND_COMMENTS + r"|[\d-]{10} \d\d:[\w:+-]+|[\w:+-]+|\S")


def with_toml_spans(source: Source, document: object) -> object:
    """The same document, as nodes that know their spans. A table has that of its first name."""
    scanner = _Scanner(source)
    scanner.document()
    return scanner.located(document, ())


class _Scanner:
    def __init__(self, source: Source) -> None:
        self._source = source
        found = _TOKEN.finditer(without_escapes(source.text))
        self._tokens = [Span(source, *each.span()) for each in found if each[0][0] != "#"][::-1]
        # The spans of each key and of its value, by their path in the document.
        self._spans: dict[Path, tuple[Span, Span]] = {}
        self._table_counts: Counter[Path] = Counter()

    def document(self) -> None:
        table: Path = ()
        while self._tokens:
            if not self._accept("["):
                self._pair(table)
                continue
            is_item = bool(self._accept("["))
            table, name = self._key(())
            if is_item:
                self._table_counts[table] += 1
                table = (*table, self._table_counts[table] - 1)
                self._spans[table] = name, name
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

    def _pair(self, table: Path) -> None:
        path, key = self._key(table)
        self._accept("=")
        self._spans[path] = key, self._value(path)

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

    def located(self, value: object, path: Path) -> object:
        if isinstance(value, dict):
            pairs = Pairs([])
            for name, inner in value.items():
                key_span, value_span = self._spans[(*path, name)]
                key = at(Text(name), key_span)
                key.value_span = value_span
                pairs.pairs.append((key, self.located(inner, (*path, name))))
            value = pairs
        elif isinstance(value, list):
            items = Items(self.located(item, (*path, index)) for index, item in enumerate(value))
            items.keys = {i: stand_in(self._spans[(*path, i)][1]) for i in range(len(items))}
            value = items
        elif type(value) is str:
            value = Text(value)
        return at(value, self._spans[path][1]) if path and isinstance(value, Node) else value
