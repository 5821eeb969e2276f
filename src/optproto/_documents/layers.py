"""Stacking documents into one message, with every problem traced to its file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from optproto._documents.origins import Origins
from optproto._documents.reader import Reader
from optproto._documents.record import Finding, Record
from optproto._documents.settings import Setting, settings
from optproto._errors import OptionsError, Problem, report
from optproto._model import Schema
from optproto._paths import ancestors
from optproto._validate import findings


def read_alone(schema: Schema, document: object, ignore_unknown: bool, is_whole: bool) -> Any:
    """The message for one document that no other layer can put right. It is not validated."""
    message, record = schema.message_class(), Record(None)
    Reader(schema, record, ignore_unknown, is_whole).read(message, document)
    if record.findings:
        report(finding.problem for finding in record.findings)
    if schema.has_defaults:
        schema.fill_defaults(message)
    return message


class Layers:
    """Options under construction, in which each document wins over those before it."""

    def __init__(self, cls: Any, ignore_unknown: bool = False) -> None:
        self._cls = cls
        self.schema: Schema = cls._schema
        self._ignore_unknown = ignore_unknown
        self._message = self.schema.message_class()
        self._records: list[Record] = []

    def start_from(self, options: Any, file: str | None = None) -> None:
        self._message = options.to_proto()
        self._records.append(Record(file, merges=False))

    def apply(
        self, document: object, file: str | None = None, line_names: Sequence[str] = ()
    ) -> Record:
        record = Record(file, True, line_names)
        Reader(self.schema, record, self._ignore_unknown, False).read(self._message, document)
        self._records.append(record)
        return record

    def try_out(self, document: object) -> Record:
        """What `apply` would record. Nothing changes."""
        record = Record(None)
        Reader(self.schema, record, False, False).read(self._message.__deepcopy__(), document)
        return record

    def add_doubts(self, doubts: Iterable[Problem]) -> None:
        """Doubts about the last layer, which are reported with the rest."""
        self._records[-1].findings += map(Finding, doubts)

    def finish(self, *, validate: bool) -> Any:
        """The options, with their defaults. Raises with the problems of every layer."""
        if self.schema.has_defaults:
            self.schema.fill_defaults(self._message)
        options = self._cls._wrap(self._message)
        if any(record.findings for record in self._records):
            report(self._findings(options, validate))
        elif validate and (found := findings(options)):
            report(self.locate(found))
        if validate:
            try:
                options._run_own_validate()
            except OptionsError as error:
                raise type(error)(self.locate(error.problems)) from None
        return options

    def settings(self) -> list[Setting]:
        return list(settings(self.schema, self._message, Origins(self._records).top))

    def locate(self, problems: Iterable[Problem]) -> list[Problem]:
        """The problems, each at the file and line that set its value."""
        return [*map(Origins(self._records).locate, problems)]

    def _findings(self, options: Any, validate: bool) -> list[Problem]:
        """What reading found and no later layer put right, and then what validation finds."""
        origins = Origins(self._records)
        found: list[Problem] = []
        failed: set[str] = set()
        for layer, record in enumerate(self._records):
            found += [
                problem
                for problem, path in record.findings
                if path is None or not origins.is_replaced_after(layer, path)
            ]
            failed |= {path for path in record.failed if not origins.is_replaced_after(layer, path)}
        if validate:
            # A value that could not be read must not also count as missing, or as its default.
            incomplete = {holder for path in failed for holder in ancestors(path)}
            found += [
                origins.locate(finding)
                for finding in findings(options, incomplete)
                if failed.isdisjoint((finding.path, *ancestors(finding.path)))
            ]
        return found
