"""Where a value came from: a source, and a stretch of its text."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeVar

_A = TypeVar("_A", bound="Attributed")
_P = TypeVar("_P", bound="WithColumns")


class Source:
    """A file, a variable or a flag. Only the text of a file has lines that are worth naming."""

    # Whether it has the mark of a whole value, and so was written by us.
    is_marked = False
    # Whether its parser knows that a value in it may not be what was typed.
    may_mislead = False

    def __init__(self, name: str | None, text: str = "", has_lines: bool = True) -> None:
        self.name, self.text, self.has_lines = name, text, has_lines

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column, both from 1."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        from array import array  # A clean load has no use for it.

        endings = re.finditer("\n" if "\n" in self.text else "\r", self.text)
        return array("q", chain([0], map(re.Match.end, endings)))


class Span(NamedTuple):
    """A stretch of a source's text, in characters. With no start, it is the source as a whole."""

    source: Source
    start: int = -1
    end: int = -1

    @property
    def line(self) -> int | None:
        is_known = self.start >= 0 and self.source.has_lines
        return self.source.position(self.start)[0] if is_known else None


class Attributed:
    """For a named tuple that has gained attributes: they last through `_replace`."""

    def _replace(self: _A, **fields: Any) -> _A:
        copy: _A = super()._replace(**fields)  # type: ignore[misc]
        vars(copy).update(vars(self))
        return copy

    __replace__ = _replace


class WithColumns(Attributed):
    """For a named tuple with a `file` and a `line`: the rest of its position.

    They count from 1, in characters, and the end is just past the last one.
    """

    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None


def at_span(subject: _P, span: Span | None, **fields: Any) -> _P:
    """A copy of a problem or a setting, at `span`, with those other fields."""
    if span is None:
        return subject._replace(**fields)
    copy = subject._replace(file=span.source.name, line=(line := span.line), **fields)
    if line is not None:
        copy.column = span.source.position(span.start)[1]
        copy.end_line, copy.end_column = span.source.position(span.end)
    elif copy.column is not None:
        copy.column = copy.end_line = copy.end_column = None
    return copy
