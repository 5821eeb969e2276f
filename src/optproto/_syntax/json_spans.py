"""Spans for a JSON document, from a second pass over text that has already parsed."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from optproto._base.spans import Source, Span
from optproto._syntax.nodes import Items, Node, Pairs, Text, stand_in

_GAP: Callable[[str, int], Any] = re.compile(r"[ \t\r\n]*(,|:|)[ \t\r\n]*").match
_SKIP = json.JSONDecoder().raw_decode


def with_json_spans(source: Source, document: object) -> object:
    """The same document, as nodes that know their spans."""
    return _located(top_node(source, document))


def top_node(source: Source, document: object) -> Any:
    """The document with its own span, and none for its parts."""
    return _node(source, document, _GAP(source.text, 0).end(), len(source.text.rstrip()))


def parts_in(node: Pairs | Items) -> Iterator[tuple[Any, Any, int, int, int | None]]:
    """For each entry or item: its key, its value, that one's start and end, and its comma."""
    source, text, key = node.source, node.source.text, None
    gap, is_mapping = _GAP(text, node.start + 1), isinstance(node, Pairs)
    value: Any
    for value in node.pairs if isinstance(node, Pairs) else node:
        start = gap.end()
        if is_mapping:
            key, value = _node(source, value[0], start, _SKIP(text, start)[1]), value[1]
            start = _GAP(text, key.end).end()
        gap = _GAP(text, end := _SKIP(text, start)[1])
        yield key, _node(source, value, start, end), start, end, gap.start(1) if gap[1] else None


def _located(node: Any) -> Any:
    if isinstance(node, Pairs):
        parts, node.pairs = [*parts_in(node)], []
        for key, value, start, end, _ in parts:
            key.value_span = Span(node.source, start, end)
            node.pairs.append((key, _located(value)))
    elif isinstance(node, Items):
        node.keys = {}
        for index, (_, value, start, end, _) in enumerate(parts_in(node)):
            node[index], node.keys[index] = _located(value), stand_in(Span(node.source, start, end))
    return node


def _node(source: Source, value: Any, start: int, end: int) -> Any:
    """A copy with a span, of any value but a null, a bool and an integer."""
    if isinstance(value, Pairs):
        value = Pairs(value.pairs)
    elif isinstance(value, list):
        value = Items(value)
    elif type(value) is str:
        value = Text(value)
    elif not isinstance(value, Node):
        return value
    value.source, value.start, value.end = source, start, end
    return value
