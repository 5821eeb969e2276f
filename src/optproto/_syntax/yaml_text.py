"""From YAML's events to a document, in which the field, not YAML, types each scalar."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NoReturn

import yaml
from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from optproto._base.errors import OptionsError, error_at
from optproto._base.limits import MAX_LEVELS, MAX_TEXT_BYTES, MAX_YAML_VALUES, TOO_DEEP
from optproto._base.spans import Source, Span
from optproto._base.wording import Bare, quoting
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
)
from optproto._syntax.source import syntax_error

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_NO_KEY = "a key must be a name or a number"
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


def _build(source: Source) -> list[object]:
    anchors: dict[str, object] = {}
    may_merge = "<<" in source.text
    # The event that opened the list or the mapping, and what that has so far.
    start: Any = None
    items: Any = Items()
    parents: list[tuple[Any, Any]] = []
    end = 0  # Of the latest value. YAML's own end of a block lies past the comments that follow.
    node: Any
    for event in events(source):
        kind = type(event)
        if kind is ScalarEvent:
            value = event.value
            if not (event.style or event.tag or event.anchor or value in _NULLS):  # Fast path.
                node = Unquoted(value)
                node.source, node.start = source, event.start_mark.index
                node.end = end = event.end_mark.index
                items.append(node)
                continue
            span = _own_span(source, event)
            node, end = _other_scalar(event, span, _key_is_next(items)), span.end
            if node is None:
                if type(items) is list and not value:
                    items[-1] = _without_value(items[-1], start)
                _note_span(items, span)
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            if event.tag:
                _check_tag(event, _event_span(source, event))
            if len(parents) >= MAX_LEVELS:
                _refuse(TOO_DEEP, _event_span(source, event))
            parents.append((start, items))
            # A mapping's keys and values take turns in a plain list.
            start, items = event, [] if kind is MappingStartEvent else Items()
            continue
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            node = items
            if kind is MappingEndEvent:
                node = Pairs([*zip(turns := iter(items), turns)])  # noqa: B905 - `strict` is slow.
                if may_merge:
                    _merge(node)
            end, event = event.end_mark.index if start.flow_style else end, start
            node.source, node.start, node.end = source, event.start_mark.index, end
            if event.anchor or event.tag:
                node.start = _past_properties(source, node.start, end)
            start, items = parents.pop()
            if _key_is_next(items):
                _refuse(_NO_KEY, span_of(node))
        elif kind is AliasEvent:
            span = _event_span(source, event)
            node, end = anchors[event.anchor], span.end
            if not _key_is_next(items):
                _note_span(items, span)
            elif isinstance(node, Text):  # A key, which must not share its anchor's span.
                node = at(type(node)(node), span)
            else:
                _refuse(_NO_KEY, span)
            items.append(node)
            continue
        else:
            continue
        items.append(node)
        if event.anchor:
            anchors[event.anchor] = node
    return items  # type: ignore[no-any-return]


def _key_is_next(items: list[object]) -> bool:
    return type(items) is list and not len(items) % 2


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


def _note_span(items: list[Any], span: Span) -> None:
    """For the next value, which is a null or an alias."""
    if isinstance(items, Items):
        items.note_span(len(items), span)
    else:
        items[-1].value_span = span


def _check_tag(event: Any, span: Span) -> None:
    if event.tag and event.tag not in _TEXT_TAGS and event.tag not in _OTHER_TAGS:
        _refuse(quoting("the tag {} is not supported", event.tag, may_be_secret=True), span)


def _other_scalar(event: Any, span: Span, is_key: bool) -> Text | None:
    _check_tag(event, span)
    if event.tag in _TEXT_TAGS or (event.style and not event.tag):
        return at(Text(event.value), span)
    return None if event.value in _NULLS and not is_key else at(Unquoted(event.value), span)


def _without_value(key: Text, mapping: Any) -> Text:
    # {GPU:0} is the one key "GPU:0", with no colon after it.
    if mapping.flow_style and not re.compile(r"\s*:").match(key.source.text, key.end):
        advice = "put a colon and a space between a key and its value"
        _refuse(quoting(f"{{}} has no value; {advice}", key, may_be_secret=True), span_of(key))
    return respelt(key, key, Valueless)


def _merge(mapping: Pairs) -> None:
    """Replaces `<<` with the keys that it brings in, after those that are written out."""
    merges = [pair for pair in mapping.pairs if pair[0] == "<<" and isinstance(pair[0], Unquoted)]
    if not merges:
        return
    if len(merges) > 1:
        _refuse("<< is given twice; give it a list of mappings", span_of(merges[1][0]))
    key, value = merges[0]
    mapping.written = mapping.pairs
    mapping.pairs = [pair for pair in mapping.written if pair[0] is not key]
    for parent in value if isinstance(value, list) else [value]:
        if not isinstance(parent, Pairs):
            _refuse("<< takes a mapping, or a list of mappings", span_of(key))
        mapping.pairs += _inherit(parent)


def _inherit(parent: Pairs) -> Iterator[tuple[str, object]]:
    """A key that the parent itself repeats stays as it is, so that the reader reports it."""
    seen = set()
    for key, value in parent.pairs:
        yield key if key in seen else respelt(key, key, Inherited), value
        seen.add(key)


def events(source: Source) -> Iterator[Any]:
    text = source.text
    try:
        yield from iter(_PARSER(text).get_event, None)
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
        if kind is ScalarEvent:
            height, length = 0, len(event.value)
            anchors[event.anchor] = (0, 1, length)
            values, characters = values + (not parents[-1].next_is_key), characters + length
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            if len(parents) > MAX_LEVELS:
                _refuse(TOO_DEEP, _event_span(source, event))
            parents.append(_Open(event.anchor, kind is MappingStartEvent, values, characters))
            anchors[event.anchor] = None
            continue
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            done = parents.pop()
            height, values = done.height, values + 1
            anchors[done.anchor] = (height, values - done.values, characters - done.characters)
        elif kind is AliasEvent:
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
