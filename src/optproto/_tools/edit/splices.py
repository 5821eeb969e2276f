"""Replacing stretches of a text."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Mapping
from typing import NamedTuple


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


def spliced_file(data: bytes, splices: Iterable[Splice]) -> bytes:
    """Offsets do not count a byte order mark, which stays."""
    mark = codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8)
    return mark + spliced(data.decode("utf-8-sig"), splices).encode()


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
