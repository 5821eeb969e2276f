"""Stacking documents into one message, with every problem traced to its file."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Generic, TypeVar

from optproto._core.errors import OptionsError, Problem, report
from optproto._core.origins import Layer, ancestors, locate
from optproto._core.reader import GivenUpError, Reader
from optproto._core.validation import findings

if TYPE_CHECKING:
    from optproto._core.options import Options

_O = TypeVar("_O", bound="Options")


class Stack(Generic[_O]):
    """Options under construction, in which each document wins over those before it."""

    def __init__(self, cls: type[_O], ignore_unknown: bool = False) -> None:
        self._cls = cls
        self.schema = cls._schema
        self._ignore_unknown = ignore_unknown
        self._message = self.schema.message_class.FromString(self.schema.default_bytes)
        self._layers: list[Layer] = []
        self._readers: list[Reader] = []  # Those that found problems.

    def start_from(self, options: Options, file: str | None = None) -> None:
        self._message = options.to_proto()
        self._layers.append(Layer(file, is_whole=True))

    def apply(self, document: object, file: str | None = None) -> None:
        reader = Reader(file, self._ignore_unknown)
        try:
            reader.read(self.schema, self._message, document)
        except GivenUpError as stop:
            raise OptionsError(stop.args[0]) from None
        self._layers.append(reader)
        if reader.problems:
            self._readers.append(reader)

    def finish(self, *, validate: bool) -> _O:
        """The result, with its defaults. Raises with the problems of every layer."""
        if self.schema.is_unbounded:
            self.schema.check_depth(self._message)
        if (lacks_defaults := self.schema.lacks_defaults) and lacks_defaults(self._message):
            self.schema.fill_defaults(self._message)
        if validate or self._readers:
            report(self._problems(validate))
        return self._cls._wrap(self._message)

    def locate(self, problems: Iterable[Problem]) -> list[Problem]:
        """The problems, each at the file and line that set its value."""
        return [locate(problem, self._layers) for problem in problems]

    def _problems(self, validate: bool) -> list[Problem]:
        problems: list[Problem] = []
        failed: set[str] = set()
        for reader in self._readers:
            later = self._layers[self._layers.index(reader) + 1 :]
            replaced = {p for p in reader.failed if any(layer.replaces(p) for layer in later)}
            problems += [p for p in reader.problems if reader.mendable.get(p) not in replaced]
            failed |= reader.failed - replaced
        if validate:
            # A value that could not be read must not also count as missing, or as its default.
            incomplete = {holder for path in failed for holder in ancestors(path)}
            problems += self.locate(
                finding
                for finding in findings(self.schema, self._message, incomplete)
                if failed.isdisjoint((finding.path, *ancestors(finding.path)))
            )
        return problems
