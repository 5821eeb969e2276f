"""Spans for a JSON document, from a second pass over text that has already parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from optproto._base.spans import Source, Span
from optproto._syntax.nodes import Items, Node, Pairs, Text, at, stand_in
from optproto._syntax.source import without_escapes

_TOKEN = r'"[^"]*"|[\[\]{}]|[^\s\[\]{},:"]+'


def with_json_spans(source: Source, document: object) -> object:
    """The same document, as nodes that know their spans."""
    plain = without_escapes(source.text)
    tokens = (Span(source, *token.span()) for token in re.finditer(_TOKEN, plain))
    return _located(document, tokens)[0]


def _located(value: object, tokens: Iterator[Span]) -> tuple[object, Span]:
    span = next(tokens)
    if isinstance(value, Pairs):
        pairs = Pairs([])
        for name, inner in value.pairs:
            key = at(Text(name), next(tokens))
            inner, key.value_span = _located(inner, tokens)
            pairs.pairs.append((key, inner))
        value = pairs
    elif isinstance(value, list):
        located = [_located(item, tokens) for item in value]
        items = Items(item for item, _ in located)
        items.keys = {index: stand_in(span) for index, (_, span) in enumerate(located)}
        value = items
    elif type(value) is str:
        value = Text(value)
    if isinstance(value, (Pairs, Items)):
        span = span._replace(end=next(tokens).end)
    return at(value, span) if isinstance(value, Node) else value, span
