"""The lines around a place in a text."""

from __future__ import annotations

import re

from optproto._tools.edit.splices import Splice

SPACES = re.compile(r"[ \t]*")
# White space and comments.
TRIVIA = re.compile(r"\s*(?:#[^\n]*\s*)*")
# A comment for people, and not one that tells a program what the file is.
_IS_REMARK = re.compile(r"[ \t]*#(?![!:]|[ \t]*(?:optproto|proto-\w+|yaml-language-server):)").match
_REST_OF_LINE = re.compile(r"[ \t]*(?:#[^\n]*)?\r?\n")


class Lines:
    """A text in which every line ends with LF, the last one too. Offsets are the file's own."""

    def __init__(self, original: str) -> None:
        self._original = original
        text = original if "\n" in original else original.replace("\r", "\n")
        self.lacks_last_newline = not text.endswith("\n") and bool(text)
        self.text = text + "\n" * self.lacks_last_newline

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

    def restored(self, splices: list[Splice], *, ends_with_newline: bool = False) -> list[Splice]:
        """The same splices for the file itself: with its line endings, or its lack of a last."""
        size = len(self._original)
        if self.lacks_last_newline and splices and splices[-1].end > size:
            start, _, text = splices[-1]
            kept = min(max(start - 2, 0), size) if not text else min(start, size)
            tail = self.text[kept:start] + text
            tail = tail if ends_with_newline else re.sub(r"\r?\n\Z", "", tail)
            earlier = splices[:-1]
            if earlier and earlier[-1].end > kept:
                tail, kept = tail[earlier[-1].end - kept :], earlier[-1].end
            splices = [*earlier, Splice(kept, size, tail)]
        return [self._with_line_endings(splice) for splice in splices]

    def _with_line_endings(self, splice: Splice) -> Splice:
        text = self._original
        if "\n" not in splice.text:
            return splice
        if "\n" not in text:
            ending = "\r" if "\r" in text else "\n"
        else:
            near = text.rfind("\n", 0, splice.start)
            near = text.find("\n") if near < 0 else near
            ending = "\r\n" if text[near - 1 : near] == "\r" else "\n"
        return splice._replace(text=re.sub(r"\r?\n", ending, splice.text))
