"""What goes wrong, and how it is worded."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

_E = TypeVar("_E", bound="OptionsError")
MAX_PROBLEMS = 1000
_LONGEST_QUOTE = 60
_LONGEST_STEP = 100
_CLOSE = 0.7  # On difflib's scale, where 1 is equal.


class Problem(NamedTuple):
    """One thing that is wrong: at which field, why, and where in which file."""

    path: str
    message: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        if self.line is None:
            place = self.file
        else:
            place = f"{self.file}:{self.line}" if self.file else f"line {self.line}"
        return ": ".join(part for part in (place, self.path, self.message) if part)

    def under(self, path: str) -> Problem:
        """The same problem, as seen from the message that holds its subject at `path`."""
        return self._replace(path=join_path(path, self.path))


class Doubt(Problem):
    """Legal, but probably not what was meant. It is reported as an `OptionsWarning`."""

    __slots__ = ()


class OptionsError(ValueError):
    """Options that cannot be used. `problems` lists every cause that was found."""

    def __init__(self, problems: str | Iterable[Problem]) -> None:
        self.problems = (Problem("", problems),) if isinstance(problems, str) else tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))

    def under(self: _E, path: str) -> _E:
        """The same error, with `path` put before the path of each problem."""
        return type(self)(problem.under(path) for problem in self.problems)

    def in_file(self: _E, file: str | None) -> _E:
        """The same error, naming `file` for each problem that names none."""
        return type(self)(problem._replace(file=problem.file or file) for problem in self.problems)


class OutOfBoundsError(OptionsError):
    """A well-formed number outside its field's bounds, which a later layer may still mend."""


class UnsupportedOptionError(OptionsError):
    """Valid options that the chosen route to a runtime cannot express."""


class OptionsWarning(UserWarning):
    """Input that is legal, but probably not what was meant."""


def report(findings: Iterable[Problem]) -> None:
    """Raise the problems among `findings`; if there are only doubts, warn of each."""
    findings = list(findings)
    problems = [finding for finding in findings if not isinstance(finding, Doubt)]
    if problems:
        raise OptionsError(capped(problems))
    for doubt in findings:
        warnings.warn(OptionsWarning(doubt), stacklevel=_first_outside_frame())


def capped(problems: list[Problem]) -> list[Problem]:
    if len(problems) <= MAX_PROBLEMS:
        return problems
    return [*problems[:MAX_PROBLEMS], Problem("", f"stopped after {MAX_PROBLEMS} problems")]


def _first_outside_frame() -> int:
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("optproto."):
        level, frame = level + 1, frame.f_back
    return level


def join_path(parent: str, child: str) -> str:
    if parent and child and not child.startswith("["):
        return f"{parent}.{child}"
    return parent + child


def is_within(path: str, parent: str) -> bool:
    """Whether `path` is `parent`, or lies inside it."""
    return path == parent or path.startswith((parent + ".", parent + "["))


def path_step(key: object) -> str:
    """A map key, or any key from a file, as one step of a path."""
    text = str(key) if isinstance(key, str) else show(key)
    if (
        len(text) > _LONGEST_STEP
    ):  # Every path below it would hold a copy. The hash tells keys apart.
        text = f"{text[:_LONGEST_QUOTE]}~{hash(text) % 2**64:x}"
    is_plain = text and text.isprintable() and not any(mark in text for mark in " .[]'\"")
    return text if is_plain else repr(text)


def show(value: object) -> str:
    """`value` for an error message: short, on one line, and in the words of a config file."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    if isinstance(value, Mapping):
        return "a mapping"
    if isinstance(value, (list, tuple)):
        return "a list"
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


def fold(name: str) -> str:
    """What snake_case, camelCase and kebab-case spellings of one name have in common."""
    return name.strip().lower().replace("_", "").replace("-", "")


def closest(name: str, known: Iterable[str], cutoff: float = _CLOSE) -> str | None:
    """The known name that `name` is most likely a slip for."""
    import difflib  # Only errors need it.

    by_folded = {fold(candidate): candidate for candidate in known}
    matches = difflib.get_close_matches(fold(name[:100]), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str], cutoff: float = _CLOSE) -> str:
    """The end of a message about an unknown name; empty when nothing is close."""
    match = closest(name, known, cutoff)
    return f"; did you mean {match}?" if match else ""
