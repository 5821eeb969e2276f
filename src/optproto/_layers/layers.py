"""Stacking documents into one message, with every problem traced to its file."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Generic, TypeVar

from google.protobuf.message import Message

from optproto._base.errors import Problem, capped, report
from optproto._base.findings import UNKNOWN_TYPE, Finding, SecretKeys
from optproto._base.paths import Path, starts_of
from optproto._base.spans import Span
from optproto._inspect.validate import findings
from optproto._layers.compiled import UnusualError
from optproto._layers.origins import Origins, Setting, settings
from optproto._layers.reader import Reader
from optproto._layers.record import IN_MEMORY, Ignored, Layer, Record
from optproto._layers.retired import retired_in
from optproto._layers.well_known import Opened
from optproto._model import Wrapper

_O = TypeVar("_O", bound=Wrapper)


class Analysis(Generic[_O]):
    def __init__(
        self,
        options: _O | None,
        findings: Sequence[Finding],
        origins: Origins,
        secret_keys: SecretKeys = UNKNOWN_TYPE,
        allow: Collection[str] = (),
    ) -> None:
        # As far as they could be read. None if reading could not start, or gave up.
        self.options = options
        self.origins, self.allow, self._every_finding = origins, allow, findings
        self.findings = findings and [
            each._replace(secret_keys=secret_keys)
            for each in findings
            if each.problem.code not in allow
        ]

    @property
    def problems(self) -> list[Problem]:
        """The errors and the doubts, in words."""
        return capped(finding.to_problem() for finding in self.findings)

    @property
    def errors(self) -> list[Problem]:
        return capped(finding.to_problem() for finding in self.findings if finding.is_error)

    @property
    def placeholders(self) -> list[Path]:
        """Each `<secret>` that no layer gives a value, even where that is allowed."""
        return [each.under for each in self._every_finding if each.problem.code == "redacted"]

    @property
    def has_error(self) -> bool:
        return any(finding.is_error for finding in self.findings)

    def result(self) -> _O:
        """The options. Raises if there is an error, and otherwise warns of each doubt."""
        if self.findings:
            report(finding.to_problem() for finding in self.findings)
        assert self.options is not None
        return self.options

    def settings(self) -> list[Setting]:
        assert self.options is not None
        return list(settings(self.options._schema, self.options._pb, self.origins.top))

    def locate(self, problems: Iterable[Problem]) -> list[Problem]:
        """Problems that were found later, each at the place that set its value."""
        found = (Finding((), problem) for problem in problems if problem.code not in self.allow)
        return [self.origins.locate(finding).to_problem() for finding in found]


class Layers(Generic[_O]):
    """Options under construction, in which each document wins over those before it."""

    def __init__(
        self, cls: type[_O], ignore_unknown: Ignored = False, allow: Collection[str] = ()
    ) -> None:
        self._cls, self.schema, self.allow = cls, cls._schema, allow
        self._ignore_unknown = ignore_unknown
        self._message = self.schema.message_class()
        self.records: list[Record] = []
        # The paths that assignments have given a value, folded.
        self.assigned: set[str] = set()
        self._opened = Opened()
        self._picked: set[Path] = set()
        self._has_given_up = False
        # How many layers there are, up to the last whose record lacks spans or entries.
        self._incomplete = 0
        # Whether files may go to the compiled readers. Only `Origins` then has their full records.
        self.may_hurry = False

    def start_from(self, layer: Layer) -> None:
        """For a layer that holds finished options."""
        self._message = layer.content.to_proto()  # type: ignore[attr-defined]
        self.records.append(record := Record(layer, merges=False))
        if layer.source is not IN_MEMORY and (self.schema.has_retired or self.schema.is_open):
            self._move_retired(record)

    def _move_retired(self, record: Record) -> None:
        """Does for a file of bytes what the reader does for a document."""
        doubts, moves = retired_in(self.schema, self._message)
        at_file = Span(record.layer.source)
        record.findings += (each._replace(span=at_file) for each in doubts)
        if moves:
            moving = Record(Layer(moves, record.layer.source))
            moving.restates = True
            Reader(self.schema, moving, False, False).read(self._message, moves)
            record.findings += moving.findings
            record.failed += moving.failed

    def apply(self, layer: Layer) -> Record:
        if self._has_given_up:
            return Record(layer)
        record = self._read_hurriedly(layer) if self.may_hurry and layer.source.has_lines else None
        self.records.append(record := record or self._read(layer, may_hurry=False))
        self._has_given_up = record.has_given_up
        if layer.with_spans or record.is_incomplete:
            self._incomplete = len(self.records)
        return record

    def _read(self, layer: Layer, may_hurry: bool) -> Record:
        record = Record(layer)
        reader = Reader(self.schema, record, self._ignore_unknown, False, self._opened)
        reader.picked = self._picked
        reader.is_update, reader.may_hurry = bool(self.records) and not reader.is_typed, may_hurry
        reader.read(self._message, layer.content)
        return record

    def _read_hurriedly(self, layer: Layer) -> Record | None:
        self._opened.pack_all()
        before = self._message.__deepcopy__()
        try:
            return self._read(layer, may_hurry=True)
        except UnusualError:
            self._message = before
            self._opened.clear()
            return None

    def so_far(self) -> _O:
        """A copy, since the next layer must not meet a oneof's default as if it were set."""
        self._opened.pack_all()
        return self._cls._wrap(self.schema.adopt(self._message))

    def try_out(self, layer: Layer) -> tuple[Record, Message]:
        """What `apply` would record, and the message that it would leave. Nothing changes."""
        self._opened.pack_all()
        record, message = Record(layer), self._message.__deepcopy__()
        record.most_problems = math.inf
        Reader(self.schema, record, False, False).read(message, layer.content)
        return record, message

    def analyse(self, *, validate: bool) -> Analysis[_O]:
        """The options, with their defaults, and the findings of every layer."""
        origins = Origins(self._records_with_spans)
        if self._has_given_up:
            records = self._records_with_spans()
            found = [each for record in records for each in record.findings]
            return Analysis(None, found, origins, self.schema.secret_keys, self.allow)
        if self._opened:
            self._opened.pack_all()
        if self.schema.has_defaults:
            self.schema.fill_defaults(self._message)
        options = self._cls._wrap(self._message)
        found = []
        failed: set[Path] = set()
        if any(map(self._has_trouble, self.records)):
            found, failed = self._left_by_reading(origins)
        if validate and (more := _validated(options, failed) if failed else findings(options)):
            found += map(origins.locate, more)
        return Analysis(
            options, found, origins, self.schema.secret_keys if found else None, self.allow
        )

    def _has_trouble(self, record: Record) -> bool:
        """What is allowed needs no position, which would take a second reading."""
        codes = [each.problem.code for each in record.findings]
        return bool(codes) and bool(record.failed or any(c not in self.allow for c in codes))

    def _records_with_spans(self) -> list[Record]:
        """Reads the files again if a record is incomplete. Only files' are, and they come first."""
        if count := self._incomplete:
            again = Layers(self._cls, self._ignore_unknown)
            for record in self.records[:count]:
                (again.apply if record.top.merges else again.start_from)(record.layer.located())
            self.records[:count], self._incomplete = again.records, 0
        return self.records

    def _left_by_reading(self, origins: Origins) -> tuple[list[Finding], set[Path]]:
        """The findings, and the paths that got no value, which no later layer put right."""
        found: list[Finding] = []
        failed: set[Path] = set()
        for layer, record in enumerate(self._records_with_spans()):
            now = partial(origins.path_now, layer)
            found += (each for each in record.findings if not origins.is_put_right(layer, each))
            failed |= {moved for path in record.failed if (moved := now(path)) is not None}
        return found, failed


def _validated(options: Wrapper, failed: set[Path]) -> list[Finding]:
    """A value that could not be read must not also count as missing, or as its default."""
    incomplete = {holder for path in failed for holder in starts_of(path)[:-1]}
    return [f for f in findings(options, incomplete) if failed.isdisjoint(starts_of(f.path))]
