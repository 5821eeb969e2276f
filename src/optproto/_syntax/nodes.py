"""What a parsed file looks like to the reader.

A document is made of ordinary mappings, lists and scalars. Parsers use the types below to keep
what those would lose: repeated keys, spans, and the text of an unquoted scalar.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, TypeVar

from optproto._base.spans import Source, Span

_N = TypeVar("_N", bound="Node")
# A key and its value, as a document has them. A list's item has no key, or that in `keys`.
Entry = tuple[object, object]


class Node:
    """Something that a parser read. One that was made in another way may lack its span."""

    __slots__ = ()
    source: Source
    start: int
    end: int


class Text(str, Node):
    """A string or a key."""

    __slots__ = ("end", "source", "start", "value_span")
    # For a key whose value cannot say where it stands: a null, a bool, an integer or an alias.
    value_span: Span


class Unquoted(Text):
    """An unquoted scalar as it was typed. The field's type says what it means."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self) if self and self.isprintable() else super().__repr__()


class Numeral(Unquoted):
    """A number of JSON or TOML, with its digits as they were typed."""

    __slots__ = ()


class Assigned(Unquoted):
    """The VALUE of PATH=VALUE. It is plain text, unless the field at PATH holds more than that."""

    __slots__ = ("resolve",)
    # Takes the kind of the field's values (None for a map), whether it is a list, and its path.
    resolve: Callable[[Any, bool, Any], object]


class Verbatim(Text):
    """The VALUE of PATH=VALUE, if it stood in quotes. It means that very text."""

    __slots__ = ()


class Variable(Text):
    """A key that is the name of an environment variable, with a dot for each `__`."""

    __slots__ = ()


class Inherited(Text):
    """A key that YAML's `<<` brought in, which yields to one that is written out."""

    __slots__ = ()


class Valueless(Text):
    """A key whose value is null, perhaps by accident, as in YAML with nothing after it."""

    __slots__ = ()


class Items(list[object], Node):
    __slots__ = ("end", "keys", "source", "start")
    # By index: the key that text format repeats before an item, or one from `note_span`.
    keys: dict[int, Text]

    def note_span(self, index: int, span: Span) -> None:
        """For an item that cannot say where it stands. An empty key says so in its place."""
        self.keys = getattr(self, "keys", {})
        self.keys[index] = key = Text()
        key.value_span = span


class Pairs(Node):
    """A mapping as it was written, in which a key may come twice."""

    __slots__ = ("end", "pairs", "source", "start", "written")
    # Only for a mapping with YAML's `<<`: its own entries, that one among them, in their order.
    written: list[tuple[str, object]]

    def __init__(self, pairs: list[tuple[str, object]]) -> None:
        self.pairs = pairs

    def __repr__(self) -> str:
        return "a mapping"


class Fields(Pairs):
    """A message's own fields, as text format gives them even for a well-known type."""

    __slots__ = ()


class Unreadable(Node):
    """Stands for a value that its format does not allow there. The reader reports it."""

    def __init__(self, cause: str) -> None:
        self.cause = cause


def pairs_of(value: object) -> Iterable[Entry] | None:
    """The keys and values of a mapping; None for anything else."""
    if isinstance(value, Pairs):
        return value.pairs
    return value.items() if isinstance(value, (dict, Mapping)) else None


def type_in(pairs: Iterable[Entry]) -> Entry | None:
    for entry in pairs:
        if entry[0] == "@type":
            return entry
    return None


def is_list(value: object) -> bool:
    """Whether `value` is an ordered run of items, and not one item that can be iterated."""
    if isinstance(value, (list, tuple)):
        return True
    one_item = (str, bytes, bytearray, memoryview, Mapping, Set)
    is_scalar_array = getattr(value, "shape", None) == ()
    return isinstance(value, Iterable) and not isinstance(value, one_item) and not is_scalar_array


def span_of(node: object) -> Span | None:
    if isinstance(node, Node) and hasattr(node, "source"):
        return Span(node.source, node.start, node.end)
    return None


def value_span(entry: Entry) -> Span | None:
    return getattr(entry[0], "value_span", None) or span_of(entry[1])


def blamed_span(entry: Entry) -> Span | None:
    """What a finding about a value marks: the value, or the key of a block or of an empty value."""
    key, value = span_of(entry[0]), value_span(entry)
    if not (key and value):
        return key or value
    is_block = isinstance(entry[1], (Pairs, list)) and value.line != key.line
    return key if is_block or value.start == value.end else value


def at(node: _N, span: Span | None) -> _N:
    if span:
        node.source, node.start, node.end = span
    return node


def respelt(text: str, node: object, kind: type[Text] = Text) -> Text:
    """Other text, in the place of `node`."""
    new = at(kind(text), span_of(node))
    if span := getattr(node, "value_span", None):
        new.value_span = span
    return new
