"""A file as groups of elements, on which the planner marks what must change. It knows no format.

A *group* is a mapping or a list, and an *element* is one of its entries or items. New values are
plain data: dicts, lists and scalars.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from optproto._base.paths import Path
from optproto._syntax.nodes import Items, Pairs, Text


class RefusalError(Exception):
    """A change that cannot be written into this file."""

    def __init__(self, path: Path, cause: str, code: str | None = None) -> None:
        super().__init__(path, cause, code)


class Name(str):
    """An enum's value. It is quoted only where it must be, whatever the text around it does."""

    __slots__ = ()


class Base64(str):
    """Bytes that would look like a word without quotes, as FP16 does."""

    __slots__ = ()


class New(NamedTuple):
    """An entry to add, or with no key an item."""

    key: str | None
    value: object
    # For an item that only moves, where it was.
    source: Element | None = None


class Element:
    # Where a comma or a semicolon follows it, and where the element before it ends.
    separator: int | None = None
    floor = index = 0
    # The marks. One that moves may take the comments above it along.
    new: New | None = None
    is_removed = takes_comments = False

    def __init__(
        self, group: Group, key: Text | None, node: object, start: int, value_start: int, end: int
    ) -> None:
        self.group, self.key, self.node = group, None if group.is_list else key, node
        self.start, self.value_start, self.end = start, value_start, end

    @property
    def path(self) -> Path:
        return *self.group.path, self.index if self.key is None else self.key

    @property
    def after(self) -> int:
        return self.end if self.separator is None else self.separator + 1

    @property
    def is_alias(self) -> bool:
        return self.group.text.startswith("*", self.value_start, self.end)

    @cached_property
    def inner(self) -> Group | None:
        """The mapping or the list that is written here."""
        if not isinstance(self.node, (Pairs, Items)) or self.is_alias:
            return None
        return Group(self.group.text, self.node, self, self.group.read_elements)

    def replace(self, value: object) -> None:
        self.new = New(self.key, value)
        self.group.mark()

    def remove(self) -> None:
        self.is_removed = True
        self.group.mark()

    def insert(self, new: New, *, before: bool = False) -> None:
        """Adds a neighbour. With no key it is another item, for which text format repeats one."""
        neighbours = self.group.before if before else self.group.following
        neighbours.setdefault(self, []).append(new._replace(key=new.key or self.key))
        self.group.mark()


class Group:
    def __init__(
        self,
        text: str,
        node: Pairs | Items,
        holder: Element | None,
        read_elements: Callable[[Group], Iterator[Element]],
    ) -> None:
        self.text, self.node, self.holder, self.read_elements = text, node, holder, read_elements
        self.is_list = isinstance(node, Items)
        self.path: Path = holder.path if holder else ()
        # What is to be added right before an element, right after one, and at the end.
        self.before: dict[Element, list[New]] = {}
        self.following: dict[Element, list[New]] = {}
        self.added: list[New] = []
        # Every group of the file that has a change marked on it.
        self.marked: dict[Group, None] = holder.group.marked if holder else {}

    @cached_property
    def elements(self) -> list[Element]:
        elements = [*self.read_elements(self)]
        for index, (before, element) in enumerate(pairwise(elements), 1):
            element.index, element.floor = index, before.after
        return elements

    def add(self, key: str | None, value: object) -> None:
        self.added.append(New(key, value))
        self.mark()

    def value_of(self, parts: list[New]) -> object:
        """A list or a mapping, as the group is, that holds just those."""
        return [new.value for new in parts] if self.is_list else {n.key: n.value for n in parts}

    def mark(self) -> None:
        self.marked[self] = None

    def arranged(self) -> Iterator[Element | New]:
        """The elements that stay and what is added, in their new order."""
        for element in self.elements:
            yield from self.before.get(element, ())
            if not element.is_removed:
                yield element
            yield from self.following.get(element, ())
        yield from self.added

    def walk(self) -> Iterator[Element]:
        """Every element in it, nearest first, but none in one that is removed on the way."""
        groups = [self]
        for group in groups:
            for element in group.elements:
                yield element
                groups += [element.inner] if element.inner and not element.is_removed else []
