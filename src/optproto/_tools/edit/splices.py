"""Replacing stretches of a text, and finding the lines around them."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable
from typing import NamedTuple

SPACES = re.compile(r"[ \t]*")
# White space and comments.
TRIVIA = re.compile(r"\s*(?:#[^\n]*\s*)*")
# A comment for people, and not one that tells a program what the file is.
_IS_REMARK = re.compile(r"[ \t]*#(?![!:]|[ \t]*(?:optproto|proto-\w+|yaml-language-server):)").match
_REST_OF_LINE = re.compile(r"[ \t]*(?:#[^\n]*)?\r?\n")


class Splice(NamedTuple):
    """Puts `text` in the place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str = ""


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """The splices are in order, and do not overlap."""
    parts: list[str] = []
    position = 0
    for start, end, new in splices:
        parts += text[position:start], new
        position = end
    return "".join(parts) + text[position:]


def encoded_like(data: bytes, text: str) -> bytes:
    """A file's text does not hold its byte order mark, which stays."""
    return codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8) + text.encode()


def merged(splices: Iterable[Splice]) -> list[Splice]:
    """In order, with those that touch joined. Insertions at one place keep their order."""
    result: list[Splice] = []
    for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
        if result and splice.start <= result[-1].end:
            start, end, text = result.pop()
            splice = Splice(start, max(end, splice.end), text + splice.text)
        result.append(splice)
    return result


class Lines:
    """A text in which every line ends with LF, the last one too. Offsets are the file's own."""

    def __init__(self, original: str) -> None:
        self._has_lone_cr = "\r" in original and "\n" not in original
        self.text = original.replace("\r", "\n") if self._has_lone_cr else original
        self.lacks_last_newline = self.text[-1:] not in "\n"
        self.text += self._ending_before(len(original)) * self.lacks_last_newline

    def skip(self, pattern: re.Pattern[str], offset: int) -> int:
        found = pattern.match(self.text, offset)
        return found.end() if found else offset

    def start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def end(self, offset: int) -> int:
        """Just past the line's ending."""
        return self.text.find("\n", offset) + 1 or len(self.text)

    def before_spaces(self, offset: int) -> int:
        while offset and self.text[offset - 1] in " \t":
            offset -= 1
        return offset

    def is_first(self, offset: int) -> bool:
        """Whether only indentation comes before it on its line."""
        offset = self.before_spaces(offset)
        return not offset or self.text[offset - 1] == "\n"

    def is_last(self, offset: int) -> bool:
        """Whether at most a comment comes after it on its line."""
        return _REST_OF_LINE.match(self.text, offset) is not None

    def is_broken(self, start: int, end: int) -> bool:
        return self.text.find("\n", start, end) >= 0

    def indent(self, offset: int) -> str:
        start = self.start(offset)
        return self.text[start : self.skip(SPACES, start)]

    def above_comments(self, offset: int, limit: int, *, from_top: bool = False) -> int:
        """The start of the comments right above a line. Headers are the file's own, and so, unless
        `from_top`, are the comments that open it.
        """
        top = start = self.start(offset)
        while (above := self.start(max(top - 1, 0))) >= limit and _IS_REMARK(self.text, above, top):
            top = above
        return top if top or from_top else start

    def above_blank(self, line_start: int) -> int:
        """The start of the line above, if that is blank."""
        above = self.start(max(line_start - 1, 0))
        return line_start if self.text[above:line_start].strip() else above

    def spliced(self, splices: list[Splice], *, ends_last_line: bool) -> str:
        """The new text, with the file's own line endings, and its lack of a last one."""
        new = []
        for start, end, text in splices:
            ending = self._ending_before(start) if "\n" in text else ""
            new.append(Splice(start, end, re.sub(r"\r?\n", ending, text)))
        text = spliced(self.text, new)
        if self.lacks_last_newline and not ends_last_line:
            text = text.removesuffix("\n").removesuffix("\r")
        return text.replace("\n", "\r") if self._has_lone_cr else text

    def _ending_before(self, offset: int) -> str:
        """For the first line, its own."""
        end = self.start(offset) or self.end(offset)
        return "\r\n" if self.text.endswith("\r\n", 0, end) else "\n"
