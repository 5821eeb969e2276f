"""Between offsets in a text, and the lines and columns that an editor counts."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable

from optproto._base.errors import Problem
from optproto._base.spans import Source


class Positions:
    """pygls has its own, which also end at a form feed or U+2028. The protocol's do not.

    As in every span, offsets start after a byte order mark.
    """

    def __init__(self, text: str, width: Callable[[str], int]) -> None:
        """`width` measures text in the editor's units, which are usually those of UTF-16."""
        self._text, self._width = text, len if text.isascii() else width
        self._mark = int(text.startswith("\ufeff"))
        self._starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text))]
        self._source = Source(None, text[self._mark :])

    def position(self, offset: int) -> tuple[int, int]:
        offset += self._mark
        line = bisect_right(self._starts, offset) - 1
        return line, self._width(self._text[self._starts[line] : offset])

    def offset(self, line: int, column: int) -> int:
        """A position past the end of its line, or of the text, means that end."""
        if line >= len(self._starts):
            return len(self._source.text)
        start, end = [*self._starts[line : line + 2], len(self._text)][:2]
        text = self._text[start:end].rstrip("\r\n")
        count = bisect_left(range(len(text)), column, key=lambda n: self._width(text[:n]))
        return max(start + count - self._mark, 0)

    def span_of(self, problem: Problem) -> tuple[int, int]:
        """With no line it is the first, with no column all of it, and with no end one word."""
        text, starts = self._source.text, self._source._line_starts

        def offset(line: int, column: int) -> int:
            return min(starts[min(line, len(starts)) - 1] + column - 1, len(text))

        start = offset(problem.line or 1, problem.column or 1)
        if problem.end_line and problem.end_column:
            return start, offset(problem.end_line, problem.end_column)
        marked = re.compile(r"\S*" if problem.column else r"[^\r\n]*").match(text, start)
        return start, marked.end() if marked else start

    def span_of_name(self, line: int, name: str) -> tuple[int, int]:
        """A member's name on a line of a .proto file. protoc's columns count bytes and tabs."""
        start, end = self.span_of(Problem("", "", line=line))
        found = re.compile(rf"(?i)\b{name}(?=\s*[={{])").search(self._source.text, start, end)
        return found.span() if found else (start, start)
