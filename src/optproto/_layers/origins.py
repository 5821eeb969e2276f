"""Which layer set which value: so that a problem can name its file and line, and for `explain`."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.findings import Finding
from optproto._base.paths import Path, Step, print_path
from optproto._base.spans import Placed, Source, Span, placed
from optproto._inspect.secrets import MayBeSecret
from optproto._inspect.walk import Part, part_of
from optproto._layers.record import Place, Record, Reset
from optproto._model import ListField, Schema, stated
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
    """One path: who named it last, which file did, and who last replaced all that is under it."""

    __slots__ = ("in_file", "inner", "is_reset", "named", "replaced")

    def __init__(self, named: Origin, replaced: Origin | None) -> None:
        self.named, self.replaced, self.is_reset = named, replaced, False
        self.in_file: Origin | None = None
        self.inner: dict[Step, Trace] = {}


class Origins:
    """The layers' records, merged as their values were. That is done only when it is needed."""

    def __init__(self, records: Callable[[], Sequence[Record]] = list) -> None:
        self.records = records

    @cached_property
    def top(self) -> Trace:
        top = Trace(Origin(0, Source(None)), None)
        for layer, record in enumerate(self.records()):
            origin = Origin(layer, record.layer.source)
            top = _overlay(top, record.top, origin, not record.top.merges)
        return top

    def _traces(self, path: Path) -> list[Trace]:
        """From the top down, as far as any layer named the steps."""
        traces = [self.top]
        for step in path:
            if step not in traces[-1].inner:
                break
            traces.append(traces[-1].inner[step])
        return traces

    def trace_at(self, path: Path) -> Trace | None:
        traces = self._traces(path)
        return traces[-1] if len(traces) > len(path) else None

    def span_of(self, path: Path) -> Span:
        """The last place that set the value, or else that named what holds it."""
        traces = self._traces(path)
        if len(traces) > len(path):
            return traces[-1].named.at_value
        # A flag that sets one field is not to blame for what a file leaves out beside it.
        origin = next((each.replaced for each in traces[::-1] if each.replaced), None)
        in_file = next((each.in_file for each in traces[::-1] if each.in_file), None)
        origin = origin or in_file or traces[-1].named
        return origin.at_key if origin.entry[0] else origin.at_value

    def locate(self, finding: Finding) -> Finding:
        return finding._replace(span=self.span_of(finding.path))

    def path_now(self, layer: int, path: Path) -> Path | None:
        """Where a value of that layer is in the end; None if a later one replaced or removed it."""
        for record in self.records()[layer:]:
            if (moved := record.after_removals(path)) is None:
                return None
            path = moved
        is_replaced = any(t.replaced and t.replaced.layer > layer for t in self._traces(path))
        return None if is_replaced else path

    def is_dropped_from(self, layer: int, path: Path) -> bool:
        """Whether that layer, or a later one, gives null for `path` or names its oneof."""
        return any(record.drops(path) for record in self.records()[layer:])

    def is_put_right(self, layer: int, finding: Finding) -> bool:
        """Whether that layer, or a later one, does away with a finding of that layer."""
        code, path, records = finding.problem.code, finding.under, self.records()
        if code == "oneof-dropped":
            return self.is_dropped_from(layer, path)
        if not finding.is_fixable:
            return records[layer].is_meant(finding)
        if (now := self.path_now(layer, path)) is None:
            return True
        # A later layer may also give a secret that is a map or a message, part by part.
        return code == "redacted" and bool((t := self.trace_at(now)) and t.named.layer > layer)


def _overlay(trace: Trace | None, place: Place | None, origin: Origin, replaces: bool) -> Trace:
    if trace is None or replaces:
        trace = Trace(origin, origin if replaces else None)
    trace.named, trace.is_reset = origin, isinstance(place, Reset) and not place.entries
    if origin.source.has_lines:
        trace.in_file = origin
    if place:
        for step in place.entries | place.inner:
            inner, entry = place.inner.get(step), place.entries.get(step)
            has_span = entry and (hasattr(entry[0], "source") or value_span(entry))
            its_origin = (
                Origin(origin.layer, origin.source, entry) if entry and has_span else origin
            )
            is_whole = replaces or inner is None or not inner.merges
            trace.inner[step] = _overlay(trace.inner.get(step), inner, its_origin, is_whole)
        if removed := place.removed:
            gone = set(removed)
            kept = [step for step in trace.inner if isinstance(step, int) and step not in gone]
            trace.inner = {i - bisect_left(removed, i): trace.inner[i] for i in kept}
    return trace


class _SettingFields(NamedTuple):
    path: str
    value: Any
    # A file's name, a variable's, "--set" or "overrides".
    file: str | None
    line: int | None


class Setting(MayBeSecret, Placed, _SettingFields):
    """One value that `explain` lists, and who set it last."""

    __module__ = "optproto"
    _value_fields = ("value",)


class _Spot(NamedTuple):
    """A path, what the layers said about it, and who last replaced something that holds it."""

    path: Path
    trace: Trace | None
    replaced: Origin | None

    def down(self, step: Step) -> _Spot:
        trace = self.trace.inner.get(step) if self.trace else None
        return _Spot((*self.path, step), trace, (trace and trace.replaced) or self.replaced)

    def setting(self, value: object) -> Iterator[Setting]:
        origin = self.trace.named if self.trace else self.replaced
        if origin and not (self.trace and self.trace.is_reset):
            unplaced = Setting(print_path(self.path, whole=True), value, None, None)
            yield placed(unplaced, origin.at_value)._hiding(self.path)

    def is_from_one_layer(self) -> bool:
        return self.trace is None or self.trace.replaced is self.trace.named


def settings(schema: Schema, message: Message, top: Trace) -> Iterator[Setting]:
    start = _Spot((), top, top.replaced)
    if schema.is_struct:
        return _of_container(Part(schema.kind, message).inside(), start)
    return _of_message(schema, message, start)


def _of_message(schema: Schema, message: Message, spot: _Spot) -> Iterator[Setting]:
    differing = {field for field, _ in stated(schema.by_descriptor, message)}
    for field in schema.fields_in(message):
        inner = spot.down(field.name)
        # A zero or a default counts only where a layer named it.
        is_there = field.is_set(field.holder(message)) or not field.has_presence
        is_named = inner.trace and is_there and not field.replaced_by
        if (field in differing or is_named) and (part := part_of(field, message)):
            yield from _of_container(part, inner) if part.container else _of_value(part, inner)


def _of_container(part: Part, spot: _Spot) -> Iterator[Setting]:
    is_one_value = not part.raw or (part.kind.is_atomic and spot.is_from_one_layer())
    if isinstance(part.container, ListField) and is_one_value:
        yield from spot.setting(part.shown())
    else:
        for key, item in part.items().items():
            yield from _of_value(item, spot.down(part.step(key)))


def _of_value(part: Part, spot: _Spot) -> Iterator[Setting]:
    inside = part.inside()
    found: list[Setting] = []
    if inside.container:
        found += _of_container(inside, spot)
    elif isinstance(inside.kind, Schema):
        if inside.kind is not part.kind:  # Inside an Any, the type is a setting too.
            found += spot.down("@type").setting(inside.kind.short_name)
        if not (inside.kind.is_atomic and spot.is_from_one_layer()):
            found += _of_message(inside.kind, inside.raw, spot)
    # A message with nothing to show is still a setting, since being present can mean something.
    yield from found or spot.setting(part.shown())
