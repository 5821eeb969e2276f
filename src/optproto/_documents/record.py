"""What one layer did: where it wrote, and what went wrong. The reader fills this in."""

from __future__ import annotations

from functools import reduce
from typing import NamedTuple

from optproto._errors import Problem
from optproto._paths import join_path


class Place:
    """A message, map or list that a layer wrote into."""

    __slots__ = ("inner", "keys", "merges", "steps")

    def __init__(self, steps: tuple[str, ...], merges: bool) -> None:
        self.steps = steps
        # Whether what earlier layers put here stays, where this one does not name it.
        self.merges = merges
        # Each step that the layer named, with the node that has its line.
        self.keys: dict[str, object] = {}
        # The steps that it went on into. Each other one was replaced whole.
        self.inner: dict[str, Place] = {}

    def enter(self, step: str, merges: bool) -> Place:
        return self.inner.setdefault(step, Place((*self.steps, step), merges))

    def path_to(self, step: str = "") -> str:
        return reduce(join_path, (*self.steps, step))


class Finding(NamedTuple):
    """A problem or a doubt from reading."""

    problem: Problem
    # The value that it is about, if replacing that value makes the problem go away.
    fixable_by_later_layer: str | None = None


class Record:
    __slots__ = ("failed", "file", "findings", "top")

    def __init__(self, file: str | None, merges: bool = True) -> None:
        self.file = file
        self.top = Place((), merges)
        self.findings: list[Finding] = []
        # The paths that were meant to get a value, and did not.
        self.failed: list[str] = []
