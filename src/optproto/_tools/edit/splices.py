"""Replacing stretches of a text: the file's new content, and the diff that shows it."""

from __future__ import annotations

import codecs
import io
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import Match, SequenceMatcher
from typing import NamedTuple

from optproto._base.errors import OptionsError
from optproto._files.atomic_write import Replacement, replace_all


class Splice(NamedTuple):
    """Puts `text` in the place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str = ""


class Revision(NamedTuple):
    name: str | None
    old: bytes
    new: bytes
    # The text that `splices` apply to, which has no byte order mark. For bytes it is a rendering.
    text: str = ""
    splices: Sequence[Splice] = ()

    @classmethod
    def of_text(cls, name: str | None, old: bytes, splices: Sequence[Splice]) -> Revision:
        text = old.decode("utf-8-sig")
        mark = codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8)
        return cls(name, old, mark + spliced(text, splices).encode(), text, splices)

    def diff(self) -> str:
        mark = "\ufeff" * self.old.startswith(codecs.BOM_UTF8)  # Or the diff would not apply.
        old, new = _lines(mark + self.text), _lines(mark + spliced(self.text, self.splices))
        output = []
        for hunk in _Comparison(self, old, new).get_grouped_opcodes():
            (_, i, _, j, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
            output.append(f"@@ -{_range(i, old_end)} +{_range(j, new_end)} @@\n")
            for tag, i, old_end, j, new_end in hunk:
                output += ((" " if tag == "equal" else "-") + line for line in old[i:old_end])
                output += ("+" + line for line in new[j:new_end] if tag != "equal")
        cut_short = "\n\\ No newline at end of file\n"
        body = "".join(line if line.endswith("\n") else line + cut_short for line in output)
        return body and f"--- {self.name or '-'}\n+++ {self.name or '-'}\n{body}"


def write_all(revisions: Iterable[Revision], allow: Collection[str] = ()) -> None:
    """Writes every file that changes, or raises OptionsError and writes none."""
    changed = [each for each in revisions if each.new != each.old]
    if any(each.name is None for each in changed):
        raise OptionsError("only a file can be edited in place")
    replace_all([Replacement(str(each.name), each.old, each.new) for each in changed], allow)


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """The splices are in order, and do not overlap."""
    parts: list[str] = []
    position = 0
    for start, end, new in splices:
        parts += text[position:start], new
        position = end
    return "".join(parts) + text[position:]


def merged(splices: Iterable[Splice]) -> list[Splice]:
    """In order, with those that touch joined. Insertions at one place keep their order."""
    result: list[Splice] = []
    for splice in sorted(splices, key=lambda splice: (splice.start, splice.end)):
        if result and splice.start <= result[-1].end:
            start, end, text = result.pop()
            splice = Splice(start, max(end, splice.end), text + splice.text)
        result.append(splice)
    return result


def respell(text: str, names: Mapping[tuple[int, int], str]) -> list[Splice]:
    """Puts each name in the place of a key or a word, by its start and end. Quotes stay."""
    splices = []
    for (start, end), name in names.items():
        is_quoted = text[start] in "\"'"
        splices.append(Splice(start + is_quoted, end - is_quoted, name))
    return merged(splices)


def _lines(text: str) -> list[str]:
    """As `patch` splits them. `splitlines` would also break at a form feed or a lone CR."""
    return io.StringIO(text, newline="\n").readlines()


def _range(first: int, end: int) -> str:
    return str(end) if end - first == 1 else f"{first + (end > first)},{end - first}"


class _Comparison(SequenceMatcher[str]):
    """Searches only the lines that splices touch. Over a whole file, difflib is quadratic."""

    def __init__(self, revision: Revision, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._text, self._splices, self._old, self._new = revision.text, revision.splices, old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks = [Match(0, 0, 0)]
        for block in self._equal_lines():
            i, j, size = blocks[-1]
            if (i + size, j + size) == block[:2]:
                blocks[-1] = Match(i, j, size + block.size)
            elif block.size:
                blocks.append(block)
        return [*blocks, Match(len(self._old), len(self._new), 0)]

    def _equal_lines(self) -> Iterator[Match]:
        old, new, i, j = self._old, self._new, 0, 0
        for first, end, growth in _touched_lines(self._text, self._splices):
            yield Match(i, j, first - i)
            i, j = first, j + first - i
            before, after = old[i:end], new[j : end + growth]
            blocks = SequenceMatcher(None, before, after).get_matching_blocks()
            yield from (Match(i + a, j + b, size) for a, b, size in blocks)
            i, j = i + len(before), j + len(after)
        yield Match(i, j, len(old) - i)


def _touched_lines(text: str, splices: Iterable[Splice]) -> list[tuple[int, int, int]]:
    """For each run of them: its first, its end, and how many lines the text has gained by there."""
    runs: list[tuple[int, int, int]] = []
    position = line = growth = 0
    for start, end, new in splices:
        first = line + text.count("\n", position, start)
        position, line = end, first + text.count("\n", start, end)
        growth += new.count("\n") - (line - first)
        runs.append((runs.pop()[0] if runs and first < runs[-1][1] else first, line + 1, growth))
    return runs
