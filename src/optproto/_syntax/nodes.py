"""What a parsed file looks like to the reader.

A document is made of ordinary mappings, lists and scalars. Parsers use the types below to keep
what those would lose: repeated keys, line numbers, and the text of an unquoted scalar.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any


class Text(str):
    """A string or a key, and the line that it stands on."""

    __slots__ = ("line",)
    line: int | None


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
    # Takes the kind of the field's values (None for a map), and whether it is a list.
    resolve: Callable[[Any, bool], object]


class Variable(Text):
    """A key that is the name of an environment variable, with a dot for each `__`."""

    __slots__ = ()


class Inherited(Text):
    """A key that YAML's `<<` brought in, which yields to one that is written out."""

    __slots__ = ()


class Valueless(Text):
    """A YAML key with nothing after it. Its value is null, perhaps by accident."""

    __slots__ = ()


class Items(list[Any]):
    """A list, and the line that it starts on."""

    __slots__ = ("line",)
    line: int | None


class Pairs:
    """A mapping as it was written, in which a key may come twice."""

    __slots__ = ("line", "pairs")

    def __init__(self, pairs: list[tuple[Any, Any]], line: int | None = None) -> None:
        self.pairs = pairs
        self.line = line

    def __repr__(self) -> str:
        return "a mapping"


class Fields(Pairs):
    """A message's own fields, as text format gives them even for a well-known type."""

    __slots__ = ()


def pairs_of(value: object) -> Iterable[tuple[Any, Any]] | None:
    """The keys and values of a mapping; None for anything else."""
    if isinstance(value, Pairs):
        return value.pairs
    return value.items() if isinstance(value, (dict, Mapping)) else None


def is_list(value: object) -> bool:
    """Whether `value` is an ordered run of items, and not one item that can be iterated."""
    if isinstance(value, (list, tuple)):
        return True
    one_item = (str, bytes, bytearray, memoryview, Mapping, Set)
    is_scalar_array = getattr(value, "shape", None) == ()
    return isinstance(value, Iterable) and not isinstance(value, one_item) and not is_scalar_array


def line_of(node: object) -> int | None:
    return getattr(node, "line", None)


def text_at(text: str, line: int | None, kind: type[Text] = Text) -> Text:
    located = kind(text)
    located.line = line
    return located
