"""What one layer did: where it wrote, and what went wrong. The reader fills this in."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from optproto._errors import MAX_PROBLEMS, Doubt, OptionsError, OutOfBoundsError, Problem, capped
from optproto._paths import join_path
from optproto._syntax import Inherited, line_of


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

    def note_reset(self, step: str) -> None:
        self.inner[step] = Reset((*self.steps, step), merges=False)

    def path_to(self, step: str = "") -> str:
        return reduce(join_path, (*self.steps, step))


class Reset(Place):
    """A value that the layer removed: by null, or by setting another member of its oneof."""

    __slots__ = ()


class Finding(NamedTuple):
    """A problem or a doubt from reading."""

    problem: Problem
    # The value that it is about, if replacing that value makes the problem go away.
    fixable_by_later_layer: str | None = None


class UnknownKey(NamedTuple):
    key: object
    # How many steps down it stood, and the path that it probably means, from there or the top.
    depth: int
    meant: str | None


class GivenUpError(Exception):
    """Ends the reading at once. It is no OptionsError, so that no step on the way records it."""


class Record:
    __slots__ = ("failed", "file", "findings", "line_names", "top", "unknown_keys")

    def __init__(
        self, file: str | None, merges: bool = True, line_names: Sequence[str] = ()
    ) -> None:
        self.file = file
        # For a layer that is no file, what its "lines" are called, such as variables.
        self.line_names = line_names
        self.top = Place((), merges)
        self.findings: list[Finding] = []
        # The paths that were meant to get a value, and did not.
        self.failed: list[str] = []
        self.unknown_keys: list[UnknownKey] = []

    def source_of(self, line: int | None) -> tuple[str | None, int | None]:
        return (self.line_names[line - 1], None) if self.line_names and line else (self.file, line)

    def refuse(self, error: OptionsError, place: Place, step: str, node: object) -> None:
        path = place.path_to(step)
        self.failed.append(path)
        fixable = path if isinstance(error, OutOfBoundsError) else None
        for problem in error.problems:
            if problem.file is None:  # Otherwise it is about a file that the value named.
                file, line = self.source_of(problem.line or line_of(node))
                problem = Problem(join_path(path, problem.path), problem.message, file, line)
            self.findings.append(Finding(problem, fixable))
        if len(self.findings) > MAX_PROBLEMS:
            problems = [each for each, _ in self.findings if not isinstance(each, Doubt)]
            if len(problems) > MAX_PROBLEMS:
                raise GivenUpError(capped(problems))

    def doubt(self, message: str | None, place: Place, step: str, node: object) -> None:
        if message and len(self.findings) < MAX_PROBLEMS:
            doubt = Doubt(place.path_to(step), message, *self.source_of(line_of(node)))
            self.findings.append(Finding(doubt))

    def is_repeat(self, place: Place, step: str, key: object) -> bool:
        """Records that `key` names `step`. If another key already did, that is a problem."""
        if step not in place.keys:
            place.keys[step] = key
            return False
        if not isinstance(key, Inherited):
            name, line = self.source_of(line_of(place.keys[step]))
            first = (
                f" (first on line {line})" if line else f" (also by {name})" * bool(self.line_names)
            )
            self.refuse(OptionsError("given twice" + first), place, step, key)
        return True
