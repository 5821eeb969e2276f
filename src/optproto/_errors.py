"""What goes wrong: problems, the errors that carry them, and warnings."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from optproto._paths import join_path

_E = TypeVar("_E", bound="OptionsError")
MAX_PROBLEMS = 1000
_MOST_WARNINGS_REMEMBERED = 200
_warned: dict[Any, Any] = {}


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
    """A well-formed number outside its field's bounds, which a later layer may still replace."""


class UnknownNameError(OptionsError):
    """A name that its enum lacks, which `ignore_unknown` passes over."""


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
        _warn(OptionsWarning(doubt))


def capped(problems: list[Problem]) -> list[Problem]:
    if len(problems) <= MAX_PROBLEMS:
        return problems
    return [*problems[:MAX_PROBLEMS], Problem("", f"stopped after {MAX_PROBLEMS} problems")]


def _warn(warning: OptionsWarning) -> None:
    """Blames the caller's line. `warnings.warn` would remember every text for ever."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("optproto."):
        frame = frame.f_back
    if len(_warned) > _MOST_WARNINGS_REMEMBERED:
        _warned.clear()
    file, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "<string>")
    warnings.warn_explicit(warning, None, file, frame.f_lineno, module, _warned)
