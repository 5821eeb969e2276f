"""Which layer set which value: so that a problem can name its file and line, and for `explain`."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.findings import Finding
from optproto._base.paths import Path, Step, print_path
from optproto._base.spans import Source, Span, WithColumns, at_span
from optproto._inspect.secrets import MayBeSecret
from optproto._inspect.walk import Part, part_of
from optproto._layers.record import Record, Reset, Section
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


class Provenance:
    """One path: who named it last, which file did, and who last replaced all that is under it."""

    __slots__ = ("in_file", "inner", "is_reset", "named", "replaced")

    def __init__(self, named: Origin, replaced: Origin | None) -> None:
        self.named, self.replaced, self.is_reset = named, replaced, False
        self.in_file: Origin | None = None
        self.inner: dict[Step, Provenance] = {}


class Origins:
    """The layers' records, merged as their values were. That is done only when it is needed."""

    def __init__(self, records: Callable[[], Sequence[Record]] = list) -> None:
        self.records = records

    @cached_property
    def top(self) -> Provenance:
        top = Provenance(Origin(0, Source(None)), None)
        for layer, record in enumerate(self.records()):
            origin = Origin(layer, record.layer.source)
            top = _overlay(top, record.top, origin, not record.top.merges)
        return top

    def _provenances(self, path: Path) -> list[Provenance]:
        """From the top down, as far as any layer named the steps."""
        provenances = [self.top]
        for step in path:
            if step not in provenances[-1].inner:
                break
            provenances.append(provenances[-1].inner[step])
        return provenances

    def provenance_at(self, path: Path) -> Provenance | None:
        provenances = self._provenances(path)
        return provenances[-1] if len(provenances) > len(path) else None

    def span_of(self, path: Path) -> Span:
        """The last place that set the value, or else that named what holds it."""
        provenances = self._provenances(path)
        if len(provenances) > len(path):
            return provenances[-1].named.at_value
        # A flag that sets one field is not to blame for what a file leaves out beside it.
        origin = next((each.replaced for each in provenances[::-1] if each.replaced), None)
        in_file = next((each.in_file for each in provenances[::-1] if each.in_file), None)
        origin = origin or in_file or provenances[-1].named
        return origin.at_key if origin.entry[0] else origin.at_value

    def locate(self, finding: Finding) -> Finding:
        return finding._replace(span=self.span_of(finding.path))

    def path_now(self, layer: int, path: Path) -> Path | None:
        """Where a value of that layer is in the end; None if a later one replaced or removed it."""
        for record in self.records()[layer:]:
            if (moved := record.after_removals(path)) is None:
                return None
            path = moved
        is_replaced = any(t.replaced and t.replaced.layer > layer for t in self._provenances(path))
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
        return code == "redacted" and bool((t := self.provenance_at(now)) and t.named.layer > layer)


def _overlay(
    provenance: Provenance | None, section: Section | None, origin: Origin, replaces: bool
) -> Provenance:
    if provenance is None or replaces:
        provenance = Provenance(origin, origin if replaces else None)
    provenance.named = origin
    provenance.is_reset = isinstance(section, Reset) and not section.entries
    if origin.source.has_lines:
        provenance.in_file = origin
    if section:
        for step in section.entries | section.inner:
            inner, entry = section.inner.get(step), section.entries.get(step)
            has_span = entry and (hasattr(entry[0], "source") or value_span(entry))
            its_origin = (
                Origin(origin.layer, origin.source, entry) if entry and has_span else origin
            )
            is_whole = replaces or inner is None or not inner.merges
            provenance.inner[step] = _overlay(
                provenance.inner.get(step), inner, its_origin, is_whole
            )
        if removed := section.removed:
            gone = set(removed)
            kept = [step for step in provenance.inner if isinstance(step, int) and step not in gone]
            provenance.inner = {i - bisect_left(removed, i): provenance.inner[i] for i in kept}
    return provenance


class _SettingFields(NamedTuple):
    path: str
    value: Any
    # A file's name, a variable's, "--set" or "overrides".
    file: str | None
    line: int | None


class Setting(MayBeSecret, WithColumns, _SettingFields):
    """One value that `explain` lists, and who set it last."""

    __module__ = "optproto"
    _value_fields = ("value",)


class _WalkedPath(NamedTuple):
    """A path, what the layers said about it, and who last replaced something that holds it."""

    path: Path
    provenance: Provenance | None
    replaced: Origin | None

    def down(self, step: Step) -> _WalkedPath:
        provenance = self.provenance.inner.get(step) if self.provenance else None
        return _WalkedPath(
            (*self.path, step), provenance, (provenance and provenance.replaced) or self.replaced
        )

    def setting(self, value: object) -> Iterator[Setting]:
        origin = self.provenance.named if self.provenance else self.replaced
        if origin and not (self.provenance and self.provenance.is_reset):
            unplaced = Setting(print_path(self.path, whole=True), value, None, None)
            yield at_span(unplaced, origin.at_value)._hiding(self.path)

    def is_from_one_layer(self) -> bool:
        return self.provenance is None or self.provenance.replaced is self.provenance.named


def settings(schema: Schema, message: Message, top: Provenance) -> Iterator[Setting]:
    start = _WalkedPath((), top, top.replaced)
    if schema.is_struct:
        return _of_container(Part(schema.kind, message).inside(), start)
    return _of_message(schema, message, start)


def _of_message(schema: Schema, message: Message, walked: _WalkedPath) -> Iterator[Setting]:
    differing = {field for field, _ in stated(schema.by_descriptor, message)}
    for field in schema.fields_in(message):
        inner = walked.down(field.name)
        # A zero or a default counts only where a layer named it.
        is_there = field.is_set(field.holder(message)) or not field.has_presence
        is_named = inner.provenance and is_there and not field.replaced_by
        if (field in differing or is_named) and (part := part_of(field, message)):
            yield from _of_container(part, inner) if part.container else _of_value(part, inner)


def _of_container(part: Part, walked: _WalkedPath) -> Iterator[Setting]:
    is_one_value = not part.raw or (part.kind.is_atomic and walked.is_from_one_layer())
    if isinstance(part.container, ListField) and is_one_value:
        yield from walked.setting(part.shown())
    else:
        for key, item in part.items().items():
            yield from _of_value(item, walked.down(part.step(key)))


def _of_value(part: Part, walked: _WalkedPath) -> Iterator[Setting]:
    inside = part.inside()
    found: list[Setting] = []
    if inside.container:
        found += _of_container(inside, walked)
    elif isinstance(inside.kind, Schema):
        if inside.kind is not part.kind:  # Inside an Any, the type is a setting too.
            found += walked.down("@type").setting(inside.kind.short_name)
        if not (inside.kind.is_atomic and walked.is_from_one_layer()):
            found += _of_message(inside.kind, inside.raw, walked)
    # A message with nothing to show is still a setting, since being present can mean something.
    yield from found or walked.setting(part.shown())
