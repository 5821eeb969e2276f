"""From YAML's events to a document, without recursion and within the limits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NoReturn

import yaml

from optproto._core import OptionsError, Pairs, Problem
from optproto._core.document import Bare, Items, Text, text_at
from optproto._core.limits import MAX_LEVELS, MAX_TEXT_BYTES, MAX_YAML_VALUES, TOO_DEEP

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_STANDARD = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", _STANDARD + "str", _STANDARD + "binary")
_OTHER_TAGS = tuple(_STANDARD + tag for tag in ("int", "float", "bool", "null", "map", "seq"))


def parse_yaml(text: str) -> object:
    """The one document in `text`; None if it is empty."""
    builder = _Builder()
    for event in _events(text):
        builder.take(event)
    return builder.root


def _events(text: str) -> Iterator[Any]:
    try:
        yield from yaml.parse(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))
        line = min(mark.line, text.rstrip().count("\n")) if mark else 0
        if "nesting depth" in cause:  # libyaml looks ahead, and has a higher limit of its own.
            _refuse(TOO_DEEP, line + 1)
        _refuse(f"not valid YAML: {cause}{_hint(text, line)}", line + 1)
    except (yaml.reader.ReaderError, UnicodeError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        place = found.start() if found else 0
        _refuse(f"YAML cannot hold the character {text[place]!r}", text.count("\n", 0, place) + 1)
    except (ValueError, OverflowError):  # PyYAML without libyaml, on an escape such as \UFFFFFFFF.
        _refuse("not valid YAML: an escape is out of range", None)


def _hint(text: str, line: int) -> str:
    start = text.split("\n", line + 1)[line].lstrip(" ")
    if start.startswith("@"):
        return '; put a key such as "@type" in quotes'
    return "; indent with spaces, not tabs" if start.startswith("\t") else ""


def _refuse(message: str, line: int | None) -> NoReturn:
    raise OptionsError([Problem("", message, line=line)]) from None


class _Open:
    """A list or a mapping whose end has not come yet."""

    def __init__(self, event: Any, line: int, values: int, characters: int) -> None:
        self.is_mapping = isinstance(event, yaml.MappingStartEvent)
        self.anchor = event.anchor
        self.items = Items()
        self.items.line = line
        self.values_before, self.characters_before = values, characters
        self.height = 1


class _Builder:
    def __init__(self) -> None:
        self.root: object = None
        self._open: list[_Open] = []
        # The node of each anchor, then its height, values and characters with aliases expanded.
        self._anchors: dict[str, tuple[object, int, int, int]] = {}
        self._values = self._characters = 0

    def take(self, event: Any) -> None:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.ScalarEvent):
            is_key = self._open and self._open[-1].is_mapping and len(self._open[-1].items) % 2 == 0
            self._count(0 if is_key else 1, len(event.value), line)
            node = _scalar(event, line, bool(is_key))
            self._add(node, event.anchor, (0, 1, len(event.value)), line)
        elif isinstance(event, yaml.CollectionStartEvent):
            _check_tag(event, line)
            self._check_depth(1, line)
            self._anchors.pop(event.anchor or "", None)
            self._open.append(_Open(event, line, self._values, self._characters))
            self._count(1, 0, line)
        elif isinstance(event, yaml.CollectionEndEvent):
            done = self._open.pop()
            sizes = (self._values - done.values_before, self._characters - done.characters_before)
            closed = _mapping(done.items) if done.is_mapping else done.items
            self._add(closed, done.anchor, (done.height, *sizes), done.items.line)
        elif isinstance(event, yaml.AliasEvent):
            self._alias(event.anchor or "", line)

    def _alias(self, anchor: str, line: int) -> None:
        if anchor not in self._anchors:
            is_cycle = any(parent.anchor == anchor for parent in self._open)
            cause = "is inside its own anchor" if is_cycle else "has no anchor before it"
            _refuse(f"the alias *{anchor[:60]} {cause}", line)
        node, height, values, characters = self._anchors[anchor]
        self._check_depth(height, line)
        self._count(values, characters, line)
        self._add(node, None, (height, values, characters), line)

    def _check_depth(self, height: int, line: int) -> None:
        if len(self._open) + height > MAX_LEVELS:
            _refuse(TOO_DEEP, line)

    def _count(self, values: int, characters: int, line: int) -> None:
        self._values += values
        self._characters += characters
        if self._values > MAX_YAML_VALUES:
            _refuse(f"more than {MAX_YAML_VALUES:,} values, with aliases expanded", line)
        if self._characters > MAX_TEXT_BYTES:
            _refuse(f"more than {MAX_TEXT_BYTES // 2**20} MiB, with aliases expanded", line)

    def _add(
        self, node: object, anchor: str | None, sizes: tuple[int, int, int], line: int | None
    ) -> None:
        if anchor:
            self._anchors[anchor] = (node, *sizes)
        if self._open:
            parent = self._open[-1]
            parent.items.append(node)
            if sizes[0] >= parent.height:
                parent.height = sizes[0] + 1
        elif self.root is None:
            self.root = node
        elif node is not None:  # A closing `---` starts an empty document, which loses nothing.
            _refuse("a second YAML document; put each layer in a file of its own", line)


def _check_tag(event: Any, line: int) -> None:
    if event.tag and event.tag not in _TEXT_TAGS and event.tag not in _OTHER_TAGS:
        _refuse(f"the tag {event.tag[:60]!r} is not supported", line)


def _scalar(event: Any, line: int, is_key: bool) -> Text | None:
    _check_tag(event, line)
    if event.tag in _TEXT_TAGS or (event.style and not event.tag):
        return text_at(event.value, line)
    return None if event.value in _NULLS and not is_key else text_at(event.value, line, Bare)


def _mapping(items: Items) -> Pairs:
    """Keys that are written out come first, and then those that `<<` brings in."""
    written, inherited = [], []
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, str):
            _refuse("a key must be a name or a number", getattr(key, "line", items.line))
        if not (isinstance(key, Bare) and key == "<<"):
            written.append((key, value))
            continue
        for parent in value if isinstance(value, list) else [value]:
            if not isinstance(parent, Pairs):
                _refuse("<< takes a mapping, or a list of mappings", key.line)
            inherited += [(_inherited(name), item) for name, item in parent.pairs]
    return Pairs(written + inherited, items.line)


def _inherited(key: Text) -> Text:
    if not key.is_inherited:
        key = text_at(key, key.line, type(key))
        key.is_inherited = True
    return key
