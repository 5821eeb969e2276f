"""Which layer set which value, so that a problem can name its file and line."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from optproto._documents.record import Place, Record, Reset
from optproto._errors import Problem
from optproto._paths import steps_of
from optproto._syntax import line_of


class Origin(NamedTuple):
    layer: int
    file: str | None
    line: int | None


class Node:
    """One path: who named it last, and who last replaced all that is under it."""

    __slots__ = ("inner", "is_reset", "named", "replaced")

    def __init__(self, named: Origin, replaced: Origin | None) -> None:
        self.named, self.replaced, self.is_reset = named, replaced, False
        self.inner: dict[str, Node] = {}


class Origins:
    """The layers' records, laid over each other as their values were."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.top = Node(Origin(0, None, None), None)
        for layer, record in enumerate(records):
            origin = Origin(layer, record.file, None)
            self.top = _overlay(self.top, record, record.top, origin, not record.top.merges)

    def _nodes(self, steps: list[str]) -> list[Node]:
        """The nodes from the top down, as far as any layer named the steps."""
        nodes = [self.top]
        for step in steps:
            if step not in nodes[-1].inner:
                break
            nodes.append(nodes[-1].inner[step])
        return nodes

    def locate(self, problem: Problem) -> Problem:
        """`problem`, at the last place that set its value, or else that named what holds it."""
        steps = steps_of(problem.path)
        nodes = self._nodes(steps)
        origin = nodes[-1].named
        if len(nodes) <= len(steps):
            origin = next((node.replaced for node in nodes[::-1] if node.replaced), origin)
        return problem._replace(file=origin.file, line=origin.line)

    def is_replaced_after(self, layer: int, path: str) -> bool:
        nodes = self._nodes(steps_of(path))
        return any(node.replaced and node.replaced.layer > layer for node in nodes)


def _overlay(
    node: Node | None, record: Record, place: Place | None, origin: Origin, replaces: bool
) -> Node:
    if node is None or replaces:
        node = Node(origin, origin if replaces else None)
    node.named, node.is_reset = origin, isinstance(place, Reset) and not place.keys
    if place:
        for step in place.keys | place.inner:
            inner, line = place.inner.get(step), line_of(place.keys.get(step))
            at_key = Origin(origin.layer, *record.source_of(line)) if line else origin
            is_whole = replaces or inner is None or not inner.merges
            node.inner[step] = _overlay(node.inner.get(step), record, inner, at_key, is_whole)
    return node
