"""From YAML's events to a document, in which the field, not YAML, types each scalar."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from yaml import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from optproto._errors import OptionsError
from optproto._formats.yaml_events import check_limits, events, line_at, refuse
from optproto._limits import MAX_LEVELS, MAX_YAML_VALUES, TOO_DEEP
from optproto._syntax import Inherited, Items, Pairs, Text, Unquoted, Valueless, line_of, text_at
from optproto._wording import show

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_TEXTS = frozenset({Text, Unquoted, Valueless})
_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", _STANDARD + "str", _STANDARD + "binary")
_OTHER_TAGS = tuple(_STANDARD + tag for tag in ("int", "float", "bool", "null", "map", "seq"))


def parse_yaml(text: str) -> object:
    """The one document in `text`; None if it is empty."""
    # Only a long text, or one with anchors, needs measuring before anything is built.
    if len(text) > MAX_YAML_VALUES // 2 or "&" in text:
        check_limits(text)
    try:
        documents = _build(text)
    except (OptionsError, KeyError):
        check_limits(text)  # A syntax error, or an alias with no anchor, is the better explanation.
        raise
    # A closing `---` starts an empty document, which loses nothing.
    first, *others = [document for document in documents if document is not None] or [None]
    if others:
        refuse("a second YAML document; put each layer in a file of its own", line_of(others[0]))
    return first


def _build(text: str) -> Items:
    anchors: dict[str, object] = {}
    documents = items = Items()
    start: Any = None  # The event that opened `items`.
    in_mapping = False
    parents: list[tuple[Any, Items, bool]] = []
    node: Any
    for event in events(text):
        kind = type(event)
        if kind is ScalarEvent:
            value = event.value
            if event.style or event.tag or value in _NULLS:
                node = _other_scalar(event, in_mapping and len(items) % 2 == 0)
                if in_mapping and node is None and not value:
                    items[-1] = _without_value(items[-1], start)
            else:
                node = Unquoted(value)
                node.line = event.start_mark.line + 1
        elif kind is MappingStartEvent or kind is SequenceStartEvent:
            if event.tag:
                _check_tag(event)
            if len(parents) >= MAX_LEVELS:
                refuse(TOO_DEEP, line_at(event))
            parents.append((start, items, in_mapping))
            start, items, in_mapping = event, Items(), kind is MappingStartEvent
            items.line = event.start_mark.line + 1
            continue
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            node, event = _mapping(items) if in_mapping else items, start
            start, items, in_mapping = parents.pop()
        elif kind is AliasEvent:
            node = anchors[event.anchor]
        else:
            continue
        items.append(node)
        if event.anchor:
            anchors[event.anchor] = node
    return documents


def _check_tag(event: Any) -> None:
    if event.tag and event.tag not in _TEXT_TAGS and event.tag not in _OTHER_TAGS:
        refuse(f"the tag {event.tag[:60]!r} is not supported", line_at(event))


def _other_scalar(event: Any, is_key: bool) -> Text | None:
    _check_tag(event)
    if event.tag in _TEXT_TAGS or (event.style and not event.tag):
        return text_at(event.value, line_at(event))
    is_null = event.value in _NULLS and not is_key
    return None if is_null else text_at(event.value, line_at(event), Unquoted)


def _without_value(key: Any, mapping: Any) -> Any:
    if mapping.flow_style:  # {GPU:0} is the one key "GPU:0".
        message = f"{show(key)} has no value; put a colon and a space between a key and its value"
        refuse(message, line_of(key))
    return text_at(key, key.line, Valueless) if isinstance(key, Text) else key


def _mapping(items: Items) -> Pairs:
    """Keys that are written out come first, and then those that `<<` brings in."""
    keys = items[::2]
    if _TEXTS.issuperset(map(type, keys)) and "<<" not in keys:
        return Pairs([*zip(keys, items[1::2], strict=True)], items.line)
    written: list[tuple[Text, Any]] = []
    inherited: list[tuple[Text, Any]] | None = None
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, Text):
            refuse("a key must be a name or a number", line_of(key) or items.line)
        if key != "<<" or not isinstance(key, Unquoted):
            written.append((key, value))
            continue
        if inherited is not None:
            refuse("<< is given twice; give it a list of mappings", key.line)
        inherited = []
        for parent in value if isinstance(value, list) else [value]:
            if not isinstance(parent, Pairs):
                refuse("<< takes a mapping, or a list of mappings", key.line)
            inherited += _inherit(parent)
    return Pairs(written + (inherited or []), items.line)


def _inherit(parent: Pairs) -> Iterator[tuple[Text, Any]]:
    """A key that the parent itself repeats stays as it is, so that the reader reports it."""
    seen = set()
    for key, value in parent.pairs:
        yield key if key in seen else text_at(key, key.line, Inherited), value
        seen.add(key)
