"""A file as groups of slots, on which the planner marks what must change. It knows no format.

A *group* is a mapping or a list, and a *slot* is one of its entries or items. New values are plain
data: dicts, lists and scalars.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from optproto._syntax.nodes import Items, Pairs, Text


class RefusalError(Exception):
    """A change that cannot be written into this file. Its arguments are the path and the cause."""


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
    source: Slot | None = None


class Moved(NamedTuple):
    """A new item that is an old one, whose text can go with it."""

    slot: Slot
    value: object


class Slot:
    # Where a comma or a semicolon follows it, and where the slot before it ends.
    separator: int | None = None
    floor = 0
    # The marks. One that moves may take the comments above it along.
    new: New | None = None
    is_removed = takes_comments = False

    def __init__(
        self, group: Group, key: Text | None, node: object, start: int, value_start: int, end: int
    ) -> None:
        self.group, self.key, self.node = group, key, node
        self.start, self.value_start, self.end = start, value_start, end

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
        return self.group.child(self, self.node)

    def replace(self, value: object) -> None:
        self.new = New(self.key, value)
        self.group.mark()

    def remove(self) -> None:
        self.is_removed = True
        self.group.mark()

    def insert(self, value: object, *, key: str | None = None, before: bool = False) -> None:
        """Adds a neighbour. With no key it is another item, for which text format repeats one."""
        moved, value = value if isinstance(value, Moved) else (None, value)
        neighbours = self.group.before if before else self.group.following
        neighbours.setdefault(self, []).append(New(key or self.key, value, moved))
        self.group.mark()


class Group:
    def __init__(
        self,
        text: str,
        node: Pairs | Items,
        holder: Slot | None,
        read_slots: Callable[[Group], Iterator[Slot]],
    ) -> None:
        self.text, self.node, self.holder, self._read_slots = text, node, holder, read_slots
        self.is_list = isinstance(node, Items)
        self.depth: int = holder.group.depth + 1 if holder else 0
        # What is to be added right before a slot, right after one, and at the end.
        self.before: dict[Slot, list[New]] = {}
        self.following: dict[Slot, list[New]] = {}
        self.added: list[New] = []
        # Every group of the file that has a change marked on it.
        self.marked: dict[Group, None] = holder.group.marked if holder else {}

    def child(self, holder: Slot, node: Pairs | Items) -> Group:
        return Group(self.text, node, holder, self._read_slots)

    @cached_property
    def slots(self) -> list[Slot]:
        return [*self._read_slots(self)]

    def add(self, key: str | None, value: object) -> None:
        self.added.append(New(key, value))
        self.mark()

    def value_of(self, parts: list[New]) -> object:
        """A list or a mapping, as the group is, that holds just those."""
        return [new.value for new in parts] if self.is_list else {n.key: n.value for n in parts}

    def mark(self) -> None:
        self.marked[self] = None

    def arranged(self) -> Iterator[Slot | New]:
        """The slots that stay and what is added, in their new order."""
        for slot in self.slots:
            yield from self.before.get(slot, ())
            if not slot.is_removed:
                yield slot
            yield from self.following.get(slot, ())
        yield from self.added

    def walk(self) -> Iterator[Slot]:
        """Every slot in it, nearest first, but none in one that is removed on the way."""
        groups = [self]
        for group in groups:
            for slot in group.slots:
                yield slot
                groups += [slot.inner] if slot.inner and not slot.is_removed else []
