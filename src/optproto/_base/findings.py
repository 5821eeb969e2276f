"""What reading or checking found, before it is put into words."""

from __future__ import annotations

from typing import NamedTuple

from optproto._base.errors import Doubt, Problem
from optproto._base.paths import Path, join_path, parse_path, print_path
from optproto._base.spans import Span, placed


class Finding(NamedTuple):
    # The value that was being looked at. The problem's own path goes on from there.
    under: Path
    problem: Problem
    span: Span | None = None
    # Whether it goes away when a later layer replaces the value.
    is_fixable: bool = False
    # What was typed, which decides whether the problem may quote it; and whether that is a key.
    value: object = None
    is_about_key: bool = False
    # False for what a user's own rule says, which is printed as it is.
    is_ours: bool = True
    # `under`, where that must be printed otherwise.
    printed: Path | None = None

    @property
    def path(self) -> Path:
        return (*self.under, *parse_path(self.problem.path))

    @property
    def is_error(self) -> bool:
        return not isinstance(self.problem, Doubt)

    def as_doubt(self, *, code: str) -> Finding:
        if not self.is_error:
            return self
        doubt = Doubt(*self.problem, code=code)
        vars(doubt).update(vars(self.problem), code=code)
        return self._replace(problem=doubt, is_fixable=False)

    def to_problem(self) -> Problem:
        path = join_path(print_path(self.printed or self.under), self.problem.path)
        return placed(self.problem, self.span, path=path)
