"""Stacking documents into one message, with every problem traced to its file."""

from __future__ import annotations

from google.protobuf.message import Message

from optproto._core.errors import OptionsError, Problem, report
from optproto._core.origins import Layer, ancestors, locate
from optproto._core.reader import GivenUpError, Reader
from optproto._core.schema import Schema
from optproto._core.validation import findings


class Stack:
    """A message under construction, in which each document wins over those before it."""

    def __init__(self, schema: Schema, *, ignore_unknown: bool = False) -> None:
        self._schema = schema
        self._ignore_unknown = ignore_unknown
        self._message = schema.message_class()
        self._layers: list[Layer] = []
        self._readers: list[Reader] = []

    def start_from(self, message: Message, file: str | None = None) -> None:
        self._message = message.__deepcopy__()
        self._layers.append(Layer(file))
        self._layers[-1].lines[""] = None

    def apply(self, document: object, file: str | None = None) -> None:
        reader = Reader(Layer(file), self._ignore_unknown)
        try:
            reader.read(self._schema, self._message, document)
        except GivenUpError as stop:
            raise OptionsError(stop.args[0]) from None
        self._layers.append(reader.layer)
        if reader.problems:
            self._readers.append(reader)

    def finish(self, *, validate: bool) -> Message:
        """The result, with its defaults. Raises with the problems of every layer."""
        self._schema.check_depth(self._message)
        self._schema.fill_defaults(self._message)
        if validate or self._readers:
            report(self._problems(validate))
        return self._message

    def _problems(self, validate: bool) -> list[Problem]:
        problems: list[Problem] = []
        failed: set[str] = set()
        for reader in self._readers:
            later = self._layers[self._layers.index(reader.layer) + 1 :]
            standing = [
                problem
                for problem in reader.problems
                if problem not in reader.mendable
                or all(layer.setter_of(problem.path) is None for layer in later)
            ]
            problems += standing
            failed |= reader.failed if standing else set()
        if validate:
            # A value that could not be read is not also reported as missing.
            problems += [
                locate(finding, self._layers)
                for finding in findings(self._schema, self._message)
                if failed.isdisjoint((finding.path, *ancestors(finding.path)))
            ]
        return problems
