"""The entries of replaced fields in one file: what they give, and the comments that they carry."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from optproto._base.paths import Path, print_path
from optproto._classes.options import Options
from optproto._layers import Analysis
from optproto._layers.origins import Trace
from optproto._layers.record import Place
from optproto._syntax.comments import comments_in
from optproto._tools.edit import Splice
from optproto._tools.edit.splices import merged, spliced


class Moves:
    """For the file that is the last layer of an analysis."""

    def __init__(self, analysis: Analysis[Options]) -> None:
        records = analysis.origins.records()
        self._record, self._layer = records[-1], len(records) - 1
        self._targets: dict[Path, Trace] = {}
        for path in filter(None, map(self._record.after_removals, _targets(self._record.top))):
            if trace := analysis.origins.trace_at(path):
                self._targets[path] = trace

    def layer(self) -> dict[str, object]:
        """Each value as it was typed, under its new path."""
        given = (each for target in self._targets.items() for each in self._whole_values(*target))
        return {print_path(path, whole=True): value for path, value in given}

    def _whole_values(self, path: Path, trace: Trace) -> Iterator[tuple[Path, object]]:
        if trace.named.layer != self._layer:
            return
        if trace.replaced is trace.named or not trace.inner:
            yield path, trace.named.entry[1]
            return
        for step, inner in trace.inner.items():
            if not isinstance(step, int):  # An item that is appended has no index to go by yet.
                yield from self._whole_values((*path, step), inner)

    def _starts(self, path: Path, trace: Trace) -> Iterator[tuple[int, Path]]:
        if trace.named.layer == self._layer:
            yield trace.named.at_key.start, path
            for step, inner in trace.inner.items():
                yield from self._starts((*path, step), inner)

    def comments_put_back(
        self, removals: Sequence[Splice], format: str, after: Analysis[Options]
    ) -> list[Splice]:
        """Each comment that went with the `removals` goes to the value that it stood by."""
        old, new = self._record.layer.source.text, after.origins.records()[-1].layer.source.text
        starts = sorted(
            (each for target in self._targets.items() for each in self._starts(*target)),
            key=lambda each: each[0],
        )
        by_line: dict[int, list[str]] = {}
        for position, comment in _lost_comments(old, removals, format):
            line_start = old.rfind("\n", 0, position) + 1
            near = [path for start, path in starts if start >= line_start]
            span = after.origins.span_of(near[0] if near else starts[-1][1] if starts else ())
            start = max(span.start, 0) if span.source.text == new else 0
            by_line.setdefault(new.rfind("\n", 0, start) + 1, []).append(comment)
        return merged(_commented(new, *each) for each in by_line.items())


def _targets(place: Place) -> Iterator[Path]:
    for field in place.schema.retired if place.schema else ():
        if field.replaced_by and field.name in place.entries:
            yield (*place.path, *(each.name for each in field.replaced_by))
    for inner in place.inner.values():
        yield from _targets(inner)


def _lost_comments(text: str, removals: Sequence[Splice], format: str) -> Iterator[tuple[int, str]]:
    before, after = (comments_in(each, format) for each in (text, spliced(text, removals)))
    lost = Counter(map(str.rstrip, before)) - Counter(map(str.rstrip, after))
    for start, end, _ in removals:
        for found in re.compile(r"(?=(#.*))").finditer(text, start):
            if found.start() >= end:
                break
            if lost[comment := found[1].rstrip()]:
                lost[comment] -= 1
                yield found.start(), comment


def _commented(text: str, start: int, comments: list[str]) -> Splice:
    """A lone comment goes at the end of the line, and several go above it."""
    line = re.split("\r?\n", text[start:], maxsplit=1)[0]
    if len(comments) == 1 and "#" not in line:
        return Splice(start + len(line), start + len(line), f"  {comments[0]}")
    indent, newline = line[: len(line) - len(line.lstrip())], "\r\n" if "\r\n" in text else "\n"
    return Splice(start, start, "".join(indent + comment + newline for comment in comments))
