"""Which layer set which value, so that a problem can name its file and line."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from optproto._core.document import line_of
from optproto._core.errors import Problem


class Layer:
    """What one document, or one whole options object, wrote."""

    def __init__(self, file: str | None, is_whole: bool = False) -> None:
        self.file = file
        # For the start of a path, the steps that follow it, each with the key or item that it was.
        self.named: dict[str, dict[str, object]] = {}
        # The paths that it only merged into. The empty path is the whole object.
        self.merged: set[str] = set() if is_whole else {""}

    @cached_property
    def lines(self) -> dict[str, int | None]:
        """Every path that it names. Only problems need this."""
        return {"": None} | {
            start + step: line_of(node)
            for start, steps in self.named.items()
            for step, node in steps.items()
        }

    def setter_of(self, path: str) -> str | None:
        """The path at which this layer set the value at `path`, if it did."""
        if path in self.lines:
            return path
        return next(p for p in ancestors(path) if p in self.lines) if self.replaces(path) else None

    def replaces(self, path: str) -> bool:
        """Whether nothing is left of what earlier layers put at `path`."""
        return any(p in self.lines and p not in self.merged for p in (path, *ancestors(path)))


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
