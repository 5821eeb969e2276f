"""YAML as a stream of PyYAML's events, and the limits that can be checked on the stream alone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NoReturn

import yaml

from optproto._base.errors import error_at
from optproto._base.limits import MAX_LEVELS, MAX_TEXT_BYTES, MAX_YAML_VALUES, TOO_DEEP
from optproto._base.spans import Source, Span
from optproto._base.wording import Bare, quoting
from optproto._syntax.causes import syntax_error

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def events(source: Source) -> Iterator[Any]:
    text = source.text
    try:
        yield from iter(_LOADER(text).get_event, None)
    except yaml.MarkedYAMLError as error:
        offset = error.problem_mark.index if error.problem_mark else 0
        cause = ", ".join(filter(None, (error.context, error.problem)))
        if "nesting depth" in cause:  # libyaml looks ahead, and has a higher limit of its own.
            refuse(TOO_DEEP, Span(source, offset, offset))
        message = f"not valid YAML: {cause}{_hint(text, offset)}"
        # PyYAML without libyaml quotes what it found, which may be more than a character.
        quoted = r"'[^' ]{4,}'"
        template, found_texts = re.sub(quoted, "{}", message), re.findall(quoted, message)
        raise syntax_error(source, offset, template, *found_texts) from None
    except (yaml.reader.ReaderError, UnicodeError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        place = found.start() if found else 0
        refuse(f"YAML cannot hold the character {text[place]!r}", Span(source, place, place + 1))
    except (ValueError, OverflowError):  # PyYAML without libyaml, on an escape such as \UFFFFFFFF.
        refuse("not valid YAML: an escape is out of range", None)


def _hint(text: str, offset: int) -> str:
    start = text[text.rfind("\n", 0, min(offset, len(text.rstrip()))) + 1 :].lstrip(" ")
    if start.startswith("@"):
        return '; put a key such as "@type" in quotes'
    return "; indent with spaces, not tabs" if start.startswith("\t") else ""


def refuse(message: str, span: Span | None) -> NoReturn:
    raise error_at(span, message) from None


def event_span(source: Source, event: Any) -> Span:
    return Span(source, event.start_mark.index, event.end_mark.index)


class _Open:
    """A list or a mapping whose end has not come yet, and the totals when it began."""

    __slots__ = ("anchor", "characters", "height", "is_mapping", "next_is_key", "values")

    def __init__(self, anchor: str | None, is_mapping: bool, values: int, characters: int) -> None:
        self.anchor, self.values, self.characters, self.height = anchor, values, characters, 1
        self.is_mapping = self.next_is_key = is_mapping


def check_limits(source: Source) -> None:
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
                refuse(TOO_DEEP, event_span(source, event))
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
            refuse(cause, event_span(source, event))
        if characters > MAX_TEXT_BYTES:
            cause = f"more than {MAX_TEXT_BYTES >> 20} MiB, with aliases expanded"
            refuse(cause, event_span(source, event))


def _target(
    source: Source, alias: Any, anchors: dict[str | None, Any], level: int
) -> tuple[int, int, int]:
    sizes: tuple[int, int, int] | None = anchors.get(alias.anchor)
    if sizes is None:
        cause = "is inside its own anchor" if alias.anchor in anchors else "has no anchor before it"
        message = quoting(f"the alias *{{}} {cause}", Bare(alias.anchor), may_be_secret=True)
        refuse(message, event_span(source, alias))
    if level + sizes[0] - 1 > MAX_LEVELS:
        refuse(TOO_DEEP, event_span(source, alias))
    return sizes
