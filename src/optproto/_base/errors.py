"""What goes wrong: problems, the errors that carry them, and warnings."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

from optproto._base.paths import join_path
from optproto._base.spans import Span, WithColumns, at_span
from optproto._base.wording import Wording, printable

_E = TypeVar("_E", bound="OptionsError")
_P = TypeVar("_P", bound="Problem")
MAX_PROBLEMS = 1000
_MOST_WARNINGS_REMEMBERED = 200
_warned: dict[Any, Any] = {}


class _ProblemFields(NamedTuple):
    path: str
    message: str
    file: str | None = None
    line: int | None = None


class Problem(WithColumns, _ProblemFields):
    """One thing that is wrong: at which field, why, and where in which file."""

    severity = "error"
    # A short, stable name for its kind, by which `allow` drops it.
    code: str | None = None
    # The `Wording.parts` of its message, until a `Finding` has put it into its final words.
    _parts: tuple[str, tuple[str, ...], bool] | None = None
    # Whether its line is known to hold no secret. None until a `Finding` has looked.
    _may_show_line: bool | None = None

    def __new__(
        cls: type[_P],
        path: str,
        message: str,
        file: str | None = None,
        line: int | None = None,
        *,
        code: str | None = None,
    ) -> _P:
        is_apart = isinstance(message, Wording)
        problem = tuple.__new__(cls, (path, str(message) if is_apart else message, file, line))
        if isinstance(message, Wording):
            problem._parts = message.parts
        if code is not None:
            problem.code = code
        return problem

    def __str__(self) -> str:
        if self.line is None:
            place = self.file
        else:
            place = f"{self.file}:{self.line}" if self.file else f"line {self.line}"
        lines = self.message and "\n".join(map(printable, self.message.split("\n")))
        return ": ".join(filter(None, (printable(place or ""), printable(self.path or ""), lines)))

    def under(self, path: str) -> Problem:
        """The same problem, as seen from the message that holds its subject at `path`."""
        return self._replace(path=join_path(path, self.path))


class Doubt(Problem):
    """Legal, but probably not what was meant. It is reported as an `OptionsWarning`."""

    severity = "warning"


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


class _PrivateError(OptionsError):
    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle would freeze the name of a private module."""
        return OptionsError, (self.problems,)


class OutOfBoundsError(_PrivateError):
    """A well-formed number outside its field's bounds, which a later layer may still replace."""


class UnknownNameError(_PrivateError):
    """A name that its enum lacks, which `ignore_unknown` passes over."""


class UnsupportedOptionError(OptionsError):
    """Valid options that the chosen route to a runtime cannot express."""


class MissingRuntimeError(OptionsError, ImportError):
    """Callers may expect either base."""


class OptionsWarning(UserWarning):
    """Input that is legal, but probably not what was meant."""


MissingRuntimeError.__module__ = "optproto.gencode_v1"  # For pickles.


def error_at(span: Span | None, message: str, path: str = "") -> OptionsError:
    return OptionsError([at_span(Problem(path, message), span)])


def report(findings: Iterable[Problem], error: type[OptionsError] = OptionsError) -> None:
    """Raise the problems among `findings`; if there are only doubts, warn of each."""
    findings = [*findings]
    if problems := [finding for finding in findings if not isinstance(finding, Doubt)]:
        raise error(capped(problems))
    for doubt in findings:
        _warn(OptionsWarning(doubt))


def capped(findings: Iterable[Problem]) -> list[Problem]:
    """The first problems, and every doubt."""
    kept, count = [], 0
    for finding in findings:
        count += (is_problem := not isinstance(finding, Doubt))
        if not is_problem or count <= MAX_PROBLEMS:
            kept.append(finding)
    if count > MAX_PROBLEMS:
        kept.append(Problem("", f"stopped after {MAX_PROBLEMS} problems", kept[-1].file))
    return kept


def _warn(warning: OptionsWarning) -> None:
    """Blames the caller's line. `warnings.warn` would remember every text for ever."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("optproto."):
        frame = frame.f_back
    if len(_warned) > _MOST_WARNINGS_REMEMBERED:
        _warned.clear()
    file, module = frame.f_code.co_filename, frame.f_globals.get("__name__", "<string>")
    warnings.warn_explicit(warning, None, file, frame.f_lineno, module, _warned)
