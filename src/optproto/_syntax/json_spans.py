"""Spans for a JSON document, from a second pass over text that has already parsed."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from optproto._base.spans import Source, Span
from optproto._syntax.nodes import Items, Node, Pairs, Text, stand_in

_PUNCTUATION: Callable[[str, int], Any] = re.compile(r"[ \t\r\n,:]*").match
_SKIP = json.JSONDecoder().raw_decode


def with_json_spans(source: Source, document: object, *, deep: bool = True) -> object:
    """The same document, as nodes that know their spans. Unless `deep`, only the top one does."""
    return _located(source, document, _PUNCTUATION(source.text, 0).end(), deep)[0]


def locate_parts(node: Pairs | Items, *, deep: bool = False) -> None:
    """Gives spans to the parts of a node that has one, and sets its end."""
    source, text, end = node.source, node.source.text, node.start + 1
    if isinstance(node, Pairs):
        pairs, node.pairs = node.pairs, []
        for name, value in pairs:
            key, _, end = _located(source, name, _PUNCTUATION(text, end).end(), deep)
            value, start, end = _located(source, value, _PUNCTUATION(text, end).end(), deep)
            if not isinstance(value, Node):
                key.value_span = Span(source, start, end)
            node.pairs.append((key, value))
    else:
        node.keys = {}
        for index, value in enumerate(node):
            node[index], start, end = _located(source, value, _PUNCTUATION(text, end).end(), deep)
            if not isinstance(node[index], Node):
                node.keys[index] = stand_in(Span(source, start, end))
    node.end = _PUNCTUATION(text, end).end() + 1


def _located(source: Source, value: Any, start: int, deep: bool) -> tuple[Any, int, int]:
    """A node for the value at `start`, if its type has one, and its start and end."""
    if isinstance(value, (Pairs, list)):
        value = Pairs(value.pairs) if isinstance(value, Pairs) else Items(value)
        if deep:
            value.source, value.start = source, start
            locate_parts(value, deep=True)
            return value, start, value.end
    elif type(value) is str:
        value = Text(value)
    end = _SKIP(source.text, start)[1]
    if isinstance(value, (Text, Pairs, Items)):
        value.source, value.start, value.end = source, start, end
    return value, start, end
