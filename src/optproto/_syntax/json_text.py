"""JSON text to a document. The json module parses it, and a second pass can add the spans."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_LEVELS
from optproto._base.spans import Source, Span
from optproto._syntax.nodes import Items, Node, Numeral, Pairs, Text
from optproto._syntax.source import check_nesting, syntax_error

_DECODER = json.JSONDecoder(object_pairs_hook=Pairs, parse_float=Numeral, parse_constant=Numeral)
_GAP: Callable[[str, int], Any] = re.compile(r"[ \t\r\n]*(,|:|)[ \t\r\n]*").match
_SKIP = json.JSONDecoder().raw_decode


def parse_json(source: Source) -> object:
    text = source.text
    if len(text) > 2 * MAX_LEVELS:  # Each level takes two brackets.
        check_nesting(text)
    try:
        if text.startswith("{"):  # Fast path: `decode` spends a regular expression on each end.
            document, end = _DECODER.raw_decode(text)
            if end == len(text) or not text[end:].strip(" \t\r\n"):
                return document
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        message = f"not valid JSON at column {error.colno}: {_cause(text, error)}"
        raise syntax_error(source, error.pos, message) from None
    except ValueError:
        raise OptionsError("holds a number with thousands of digits") from None


def _cause(text: str, error: json.JSONDecodeError) -> str:
    before, after = text[: error.pos].rstrip(), text[error.pos :]
    if not before and not after:
        return "it is empty"
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments; YAML and TOML do"
    if after.startswith("'"):
        return 'JSON needs double quotes (")'
    if "trailing comma" in error.msg or (before.endswith(",") and after.startswith(("]", "}"))):
        return "JSON allows no trailing comma"
    return error.msg.removesuffix(" at").lower()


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
        for index, (_, value, start, end, _) in enumerate(parts_in(node)):
            node[index] = _located(value)
            node.note_span(index, Span(node.source, start, end))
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
