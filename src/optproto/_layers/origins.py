"""Which layer set which value, so that a problem can name its file and line."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from optproto._base.findings import Finding
from optproto._base.paths import Path, Step
from optproto._base.spans import Source, Span
from optproto._layers.record import Place, Record, Reset
from optproto._syntax.nodes import Entry, blamed_span, span_of, value_span


class Origin(NamedTuple):
    layer: int
    source: Source
    entry: Entry = (None, None)

    @property
    def at_value(self) -> Span:
        return blamed_span(self.entry) or Span(self.source)

    @property
    def at_key(self) -> Span:
        return span_of(self.entry[0]) or self.at_value


class Trace:
    """One path: who named it last, and who last replaced all that is under it."""

    __slots__ = ("inner", "is_reset", "named", "replaced")

    def __init__(self, named: Origin, replaced: Origin | None) -> None:
        self.named, self.replaced, self.is_reset = named, replaced, False
        self.inner: dict[Step, Trace] = {}


class Origins:
    """The layers' records, laid over each other as their values were. That waits for a need."""

    def __init__(self, records: Callable[[], Iterable[Record]] = list) -> None:
        self.records = records

    @cached_property
    def top(self) -> Trace:
        top = Trace(Origin(0, Source(None)), None)
        for layer, record in enumerate(self.records()):
            top = _overlay(
                top, record.top, Origin(layer, record.layer.source), not record.top.merges
            )
        return top

    def _traces(self, path: Path) -> list[Trace]:
        """From the top down, as far as any layer named the steps."""
        traces = [self.top]
        for step in path:
            if step not in traces[-1].inner:
                break
            traces.append(traces[-1].inner[step])
        return traces

    def span_of(self, path: Path) -> Span:
        """The last place that set the value, or else that named what holds it."""
        traces = self._traces(path)
        if len(traces) > len(path):
            return traces[-1].named.at_value
        origin = next((each.replaced for each in traces[::-1] if each.replaced), traces[-1].named)
        return origin.at_key if origin.entry[0] else origin.at_value

    def locate(self, finding: Finding) -> Finding:
        return finding._replace(span=self.span_of(finding.path))

    def is_replaced_after(self, layer: int, path: Path) -> bool:
        return any(each.replaced and each.replaced.layer > layer for each in self._traces(path))


def _overlay(trace: Trace | None, place: Place | None, origin: Origin, replaces: bool) -> Trace:
    if trace is None or replaces:
        trace = Trace(origin, origin if replaces else None)
    trace.named, trace.is_reset = origin, isinstance(place, Reset) and not place.entries
    if place:
        for step in place.entries | place.inner:
            inner, entry = place.inner.get(step), place.entries.get(step)
            has_span = entry and (span_of(entry[0]) or value_span(entry))
            its_origin = (
                Origin(origin.layer, origin.source, entry) if entry and has_span else origin
            )
            is_whole = replaces or inner is None or not inner.merges
            trace.inner[step] = _overlay(trace.inner.get(step), inner, its_origin, is_whole)
    return trace
