"""From YAML's events to a document, in which the field, not YAML, types each scalar."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import yaml

from optproto._formats.yaml_events import check_limits, events, line_at, refuse
from optproto._syntax import Inherited, Items, Pairs, Text, Unquoted, Valueless, line_of, text_at
from optproto._wording import show

_NULLS = ("", "~", "null", "Null", "NULL")
_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", _STANDARD + "str", _STANDARD + "binary")
_OTHER_TAGS = tuple(_STANDARD + tag for tag in ("int", "float", "bool", "null", "map", "seq"))


def parse_yaml(text: str) -> object:
    """The one document in `text`; None if it is empty."""
    check_limits(text)
    anchors: dict[str | None, object] = {}
    documents = items = Items()
    start: Any = None  # The event that opened `items`.
    parents: list[tuple[Any, Items]] = []
    for event in events(text):
        tag = getattr(event, "tag", None)
        if tag and tag not in _TEXT_TAGS and tag not in _OTHER_TAGS:
            refuse(f"the tag {tag[:60]!r} is not supported", line_at(event))
        if isinstance(event, yaml.ScalarEvent):
            in_mapping = isinstance(start, yaml.MappingStartEvent)
            anchors[event.anchor] = scalar = _scalar(event, in_mapping and len(items) % 2 == 0)
            if in_mapping and scalar is None and not event.value:
                items[-1] = _without_value(items[-1], start)
            items.append(scalar)
        elif isinstance(event, yaml.CollectionStartEvent):
            parents.append((start, items))
            start, items = event, Items()
            items.line = line_at(event)
        elif isinstance(event, yaml.CollectionEndEvent):
            node = _mapping(items) if isinstance(event, yaml.MappingEndEvent) else items
            anchors[start.anchor] = node
            start, items = parents.pop()
            items.append(node)
        elif isinstance(event, yaml.AliasEvent):
            items.append(anchors[event.anchor])
    # A closing `---` starts an empty document, which loses nothing.
    first, *others = [document for document in documents if document is not None] or [None]
    if others:
        refuse("a second YAML document; put each layer in a file of its own", line_of(others[0]))
    return first


def _scalar(event: Any, is_key: bool) -> Text | None:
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
