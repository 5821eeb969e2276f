"""Which layer set which value, so that a problem can name its file and line."""

from __future__ import annotations

import re
from collections.abc import Iterator

from optproto._core.errors import Problem


class Layer:
    """What one document, or one whole options object, wrote."""

    __slots__ = ("file", "lines", "merged")

    def __init__(self, file: str | None) -> None:
        self.file = file
        # Every path that it names. The empty path is the whole object.
        self.lines: dict[str, int | None] = {}
        # The paths among those that it only merged into.
        self.merged: set[str] = set()

    def setter_of(self, path: str) -> str | None:
        """The path at which this layer set the value at `path`, if it did."""
        if path in self.lines:
            return path
        named = [parent for parent in ancestors(path) if parent in self.lines]
        return named[0] if any(parent not in self.merged for parent in named) else None


def ancestors(path: str) -> Iterator[str]:
    """The paths that hold `path`, nearest first."""
    yield from reversed([path[: step.start()] for step in re.finditer(r"[.\[]", path)])
    yield ""


def locate(problem: Problem, layers: list[Layer]) -> Problem:
    """`problem`, at the last place that set its value, or else that named what holds it."""
    for path in (problem.path, *ancestors(problem.path)):
        for layer in reversed(layers):
            if (setter := layer.setter_of(path)) is not None:
                return problem._replace(file=layer.file, line=layer.lines[setter])
    return problem
