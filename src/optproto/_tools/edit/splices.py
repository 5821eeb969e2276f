"""Replacing stretches of a text, and the unified diff that shows it."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

_CONTEXT = 3


class Splice(NamedTuple):
    """Puts `text` in the place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str = ""


class _Hunk(NamedTuple):
    """Puts `lines` in the place of the old lines from `first` up to `last`."""

    first: int
    last: int
    lines: list[str]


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


def unified_diff(name: str, text: str, splices: Sequence[Splice]) -> str:
    """Only the lines that the splices touch are compared, so a large file costs little."""
    old = _lines(text)
    sections: list[list[_Hunk]] = []
    for hunk in _hunks(text, splices):
        if not sections or hunk.first - sections[-1][-1].last > 2 * _CONTEXT:
            sections.append([])
        if sections[-1] and (earlier := sections[-1][-1]).last == hunk.first:
            earlier.lines.extend(hunk.lines)
            sections[-1][-1] = earlier._replace(last=hunk.last)
        else:
            sections[-1].append(hunk)
    output, shift = [f"--- {name}\n", f"+++ {name}\n"] if sections else [], 0
    for hunks in sections:
        position = first = max(hunks[0].first - _CONTEXT, 0)
        last = min(hunks[-1].last + _CONTEXT, len(old))
        growth = sum(len(hunk.lines) - (hunk.last - hunk.first) for hunk in hunks)
        before, after = _range(first, last - first), _range(first + shift, last - first + growth)
        output.append(f"@@ -{before} +{after} @@\n")
        for hunk in hunks:
            output += (" " + line for line in old[position : hunk.first])
            output += ("-" + line for line in old[hunk.first : hunk.last])
            output += ("+" + line for line in hunk.lines)
            position = hunk.last
        output += (" " + line for line in old[position:last])
        shift += growth
    cut_short = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + cut_short for line in output)


def _lines(text: str) -> list[str]:
    """As `patch` splits them. `splitlines` would also break at a form feed or a lone CR."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _range(first: int, count: int) -> str:
    return str(first + 1) if count == 1 else f"{first + bool(count)},{count}"


def _hunks(text: str, splices: Sequence[Splice]) -> Iterator[_Hunk]:
    position = number = 0
    for start, end, inside in _blocks(text, splices):
        number += text.count("\n", position, start)
        position = start
        before = _lines(text[start:end])
        after = _lines(spliced(text[start:end], inside))
        for tag, first, last, *new in difflib.SequenceMatcher(None, before, after).get_opcodes():
            if tag != "equal":
                yield _Hunk(number + first, number + last, after[new[0] : new[1]])


def _blocks(text: str, splices: Sequence[Splice]) -> Iterator[tuple[int, int, list[Splice]]]:
    """Runs of whole lines, each with its splices, which count from its start."""
    start = end = -1
    inside: list[Splice] = []
    for splice in splices:
        if not inside or (splice.start >= end and end < len(text)):
            if inside:
                yield start, end, inside
            start, inside = text.rfind("\n", 0, splice.start) + 1, []
        if splice.end >= end:
            end = text.find("\n", splice.end) + 1 or len(text)
        inside.append(Splice(splice.start - start, splice.end - start, splice.text))
    if inside:
        yield start, end, inside
