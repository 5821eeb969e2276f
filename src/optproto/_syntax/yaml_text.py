"""From YAML's events to a document, in which the field, not YAML, types each scalar."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NoReturn

import yaml

from optproto._base.errors import OptionsError, error_at
from optproto._base.limits import MAX_LEVELS, MAX_TEXT_BYTES, MAX_YAML_VALUES, TOO_DEEP
from optproto._base.spans import Source, Span
from optproto._base.wording import Bare, quoting
from optproto._syntax.causes import syntax_error
from optproto._syntax.nodes import (
    Inherited,
    Items,
    Pairs,
    Text,
    Unquoted,
    Valueless,
    at,
    respelt,
    span_of,
    stand_in,
)

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_TEXTS = frozenset({Text, Unquoted, Valueless})
_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", _STANDARD + "str", _STANDARD + "binary")
_OTHER_TAGS = tuple(_STANDARD + tag for tag in ("int", "float", "bool", "null", "map", "seq"))
# An anchor and a tag, which YAML counts as the start of their value.
_PROPERTIES = r"(?:[&!][^\s,\[\]{}]*(?:\s|#.*)*)*"


def parse_yaml(source: Source) -> object:
    """The one document in the text; None if it is empty."""
    # Only a long text, or one with aliases, needs measuring before anything is built.
    if len(source.text) > MAX_YAML_VALUES // 2 or ("&" in source.text and "*" in source.text):
        _check_limits(source)
    try:
        documents = _build(source)
    except (OptionsError, KeyError):
        _check_limits(source)  # A syntax error, or an alias with no anchor, explains it better.
        raise
    # A closing `---` starts an empty document, which loses nothing.
    first, *others = [document for document in documents if document is not None] or [None]
    if others:
        _refuse("a second YAML document; put each layer in a file of its own", span_of(others[0]))
    return first


def _build(source: Source) -> Items:
    anchors: dict[str, object] = {}
    documents = items = Items()
    start: Any = None  # The event that opened `items`.
    in_mapping = False
    parents: list[tuple[Any, Items, bool]] = []
    end = 0  # Of the latest value. YAML's own end of a block lies past the comments that follow.
    node: Any
    for event in events(source):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = event.value
            if event.style or event.tag or event.anchor or value in _NULLS:
                span = _own_span(source, event)
                node, end = _other_scalar(event, span, in_mapping and len(items) % 2 == 0), span.end
                if node is None:
                    if in_mapping and not value:
                        items[-1] = _without_value(items[-1], start)
                    _note_span(items, in_mapping, span)
            else:
                node = Unquoted(value)
                node.source, node.start = source, event.start_mark.index
                node.end = end = event.end_mark.index
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if event.tag:
                _check_tag(event, _event_span(source, event))
            if len(parents) >= MAX_LEVELS:
                _refuse(TOO_DEEP, _event_span(source, event))
            parents.append((start, items, in_mapping))
            start, items, in_mapping = event, Items(), kind is yaml.MappingStartEvent
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            node = _mapping(items) if in_mapping else items
            end, event = event.end_mark.index if start.flow_style else end, start
            node.source, node.start, node.end = source, event.start_mark.index, end
            if event.anchor or event.tag:
                node.start = _past_properties(source, node.start, end)
            start, items, in_mapping = parents.pop()
        elif kind is yaml.AliasEvent:
            node, end = anchors[event.anchor], event.end_mark.index
            if not in_mapping or len(items) % 2:
                _note_span(items, in_mapping, _event_span(source, event))
            elif isinstance(node, Text):  # A key, which must not share its anchor's span.
                node = at(type(node)(node), _event_span(source, event))
            items.append(node)
            continue
        else:
            continue
        items.append(node)
        if event.anchor:
            anchors[event.anchor] = node
    return documents


def _own_span(source: Source, scalar: Any) -> Span:
    """Without its anchor and its tag, and without the blank lines after a block of text."""
    start, end = scalar.start_mark.index, scalar.end_mark.index
    if scalar.anchor or scalar.tag:
        start = _past_properties(source, start, end)
    if scalar.style in ("|", ">"):
        end = start + len(source.text[start:end].rstrip())
    return Span(source, start, end)


def _past_properties(source: Source, start: int, end: int) -> int:
    found = re.compile(_PROPERTIES).match(source.text, start, end)
    return found.end() if found else start


def _note_span(items: Items, in_mapping: bool, span: Span) -> None:
    """For the next value, which is a null or an alias."""
    if not in_mapping:
        items.keys = getattr(items, "keys", {})
        items.keys[len(items)] = stand_in(span)
    elif isinstance(key := items[-1], Text):
        key.value_span = span


def _check_tag(event: Any, span: Span) -> None:
    if event.tag and event.tag not in _TEXT_TAGS and event.tag not in _OTHER_TAGS:
        _refuse(quoting("the tag {} is not supported", event.tag, may_be_secret=True), span)


def _other_scalar(event: Any, span: Span, is_key: bool) -> Text | None:
    _check_tag(event, span)
    if event.tag in _TEXT_TAGS or (event.style and not event.tag):
        return at(Text(event.value), span)
    return None if event.value in _NULLS and not is_key else at(Unquoted(event.value), span)


def _without_value(key: object, mapping: Any) -> object:
    span = span_of(key)
    # {GPU:0} is the one key "GPU:0", with no colon after it.
    if mapping.flow_style and not (span and re.compile(r"\s*:").match(span.source.text, span.end)):
        advice = "put a colon and a space between a key and its value"
        _refuse(quoting(f"{{}} has no value; {advice}", key, may_be_secret=True), span)
    return respelt(key, key, Valueless) if isinstance(key, Text) else key


def _mapping(items: list[Any]) -> Pairs:
    """Keys that are written out come first, and then those that `<<` brings in."""
    keys = items[::2]
    pairs = [*zip(keys, items[1::2])]  # noqa: B905 - `strict` would cost as much as the rest.
    if _TEXTS.issuperset(map(type, keys)) and "<<" not in keys:
        return Pairs(pairs)
    written: list[tuple[str, object]] = []
    inherited: list[tuple[str, object]] | None = None
    for key, value in pairs:
        if not isinstance(key, Text):
            _refuse("a key must be a name or a number", span_of(key) or span_of(value))
        if key != "<<" or not isinstance(key, Unquoted):
            written.append((key, value))
            continue
        if inherited is not None:
            _refuse("<< is given twice; give it a list of mappings", span_of(key))
        inherited = []
        for parent in value if isinstance(value, list) else [value]:
            if not isinstance(parent, Pairs):
                _refuse("<< takes a mapping, or a list of mappings", span_of(key))
            inherited += _inherit(parent)
    mapping = Pairs(written + (inherited or []))
    mapping.written = pairs
    return mapping


def _inherit(parent: Pairs) -> Iterator[tuple[str, object]]:
    """A key that the parent itself repeats stays as it is, so that the reader reports it."""
    seen = set()
    for key, value in parent.pairs:
        yield key if key in seen else respelt(key, key, Inherited), value
        seen.add(key)


def events(source: Source) -> Iterator[Any]:
    text = source.text
    try:
        yield from iter(_LOADER(text).get_event, None)
    except yaml.MarkedYAMLError as error:
        offset = error.problem_mark.index if error.problem_mark else 0
        cause = ", ".join(filter(None, (error.context, error.problem)))
        if "nesting depth" in cause:  # libyaml looks ahead, and has a higher limit of its own.
            _refuse(TOO_DEEP, Span(source, offset, offset))
        message = f"not valid YAML: {cause}{_hint(text, offset)}"
        # PyYAML without libyaml quotes what it found, which may be more than a character.
        quoted = r"'[^' ]{4,}'"
        template, found_texts = re.sub(quoted, "{}", message), re.findall(quoted, message)
        raise syntax_error(source, offset, template, *found_texts) from None
    except (yaml.reader.ReaderError, UnicodeError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        place = found.start() if found else 0
        _refuse(f"YAML cannot hold the character {text[place]!r}", Span(source, place, place + 1))
    except (ValueError, OverflowError):  # PyYAML without libyaml, on an escape such as \UFFFFFFFF.
        _refuse("not valid YAML: an escape is out of range", None)


def _hint(text: str, offset: int) -> str:
    start = text[text.rfind("\n", 0, min(offset, len(text.rstrip()))) + 1 :].lstrip(" ")
    if start.startswith("@"):
        return '; put a key such as "@type" in quotes'
    return "; indent with spaces, not tabs" if start.startswith("\t") else ""


def _refuse(message: str, span: Span | None) -> NoReturn:
    raise error_at(span, message) from None


def _event_span(source: Source, event: Any) -> Span:
    return Span(source, event.start_mark.index, event.end_mark.index)


class _Open:
    """A list or a mapping whose end has not come yet, and the totals when it began."""

    __slots__ = ("anchor", "characters", "height", "is_mapping", "next_is_key", "values")

    def __init__(self, anchor: str | None, is_mapping: bool, values: int, characters: int) -> None:
        self.anchor, self.values, self.characters, self.height = anchor, values, characters, 1
        self.is_mapping = self.next_is_key = is_mapping


def _check_limits(source: Source) -> None:
    """Measures the document as if its aliases were expanded, before anything is built."""
    values = characters = 0
    # The height, values and characters of each anchor's node; None until that node ends.
    anchors: dict[str | None, tuple[int, int, int] | None] = {}
    parents = [_Open(None, False, 0, 0)]
    for event in events(source):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            height, length = 0, len(event.value)
            anchors[event.anchor] = (0, 1, length)
            values, characters = values + (not parents[-1].next_is_key), characters + length
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(parents) > MAX_LEVELS:
                _refuse(TOO_DEEP, _event_span(source, event))
            parents.append(_Open(event.anchor, kind is yaml.MappingStartEvent, values, characters))
            anchors[event.anchor] = None
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            done = parents.pop()
            height, values = done.height, values + 1
            anchors[done.anchor] = (height, values - done.values, characters - done.characters)
        elif kind is yaml.AliasEvent:
            height, its_values, its_characters = _target(source, event, anchors, len(parents))
            values, characters = values + its_values, characters + its_characters
        else:
            continue
        parent = parents[-1]
        parent.next_is_key = parent.is_mapping and not parent.next_is_key
        if height >= parent.height:
            parent.height = height + 1
        if values > MAX_YAML_VALUES:
            cause = f"more than {MAX_YAML_VALUES:,} values, with aliases expanded"
            _refuse(cause, _event_span(source, event))
        if characters > MAX_TEXT_BYTES:
            cause = f"more than {MAX_TEXT_BYTES >> 20} MiB, with aliases expanded"
            _refuse(cause, _event_span(source, event))


def _target(
    source: Source, alias: Any, anchors: dict[str | None, Any], level: int
) -> tuple[int, int, int]:
    sizes: tuple[int, int, int] | None = anchors.get(alias.anchor)
    if sizes is None:
        cause = "is inside its own anchor" if alias.anchor in anchors else "has no anchor before it"
        message = quoting(f"the alias *{{}} {cause}", Bare(alias.anchor), may_be_secret=True)
        _refuse(message, _event_span(source, alias))
    if level + sizes[0] - 1 > MAX_LEVELS:
        _refuse(TOO_DEEP, _event_span(source, alias))
    return sizes
