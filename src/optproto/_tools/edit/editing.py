"""From a file and a change to the file's new content, which is loaded again to prove it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, overload

from google.protobuf.message import Message

from optproto._base.errors import OptionsError, Problem, report
from optproto._base.paths import print_path
from optproto._base.spans import Source
from optproto._classes.options import Options
from optproto._files.assignments import assign
from optproto._files.formats.interface import Parsed
from optproto._files.formats.table import format_named, format_of
from optproto._files.reading import (
    Input,
    TypeOrName,
    _named_file,
    common_type,
    file_inputs,
    parse,
    stack,
)
from optproto._files.saving import as_file, dumps
from optproto._inspect.compare import changes
from optproto._inspect.walk import Part
from optproto._layers import Analysis, Layer, Origins
from optproto._syntax.nodes import pairs_of
from optproto._syntax.source import read_file
from optproto._tools.edit.planner import History, Planner
from optproto._tools.edit.revision import Revision, write_all
from optproto._tools.edit.sides import Sides
from optproto._tools.edit.spelling import Spelling, TextSpelling
from optproto._tools.edit.splicers import SPLICERS
from optproto._tools.edit.splices import Splice

_O = TypeVar("_O", bound=Options)
_File = str | os.PathLike[str]
# A function, or layers in order: each a mapping, or PATH=VALUE as `--set` takes it.
Change = Callable[[Any], Any] | Sequence[Mapping[str, Any] | str]


@overload
def edit(
    path: _File,
    change: Callable[[_O], _O] | Mapping[str, Any],
    *,
    type: type[_O],
    format: str | None = None,
    base: _File | Iterable[_File] = (),
    validate: bool = True,
    ignore_unknown: bool = False,
    dry_run: bool = False,
) -> str: ...
@overload
def edit(
    path: _File,
    change: Callable[[Any], Options] | Mapping[str, Any],
    *,
    type: type[Message] | str | None = None,
    format: str | None = None,
    base: _File | Iterable[_File] = (),
    validate: bool = True,
    ignore_unknown: bool = False,
    dry_run: bool = False,
) -> str: ...
def edit(
    path: _File,
    change: Callable[[Any], Options] | Mapping[str, Any],
    *,
    type: TypeOrName = None,
    format: str | None = None,
    base: _File | Iterable[_File] = (),
    validate: bool = True,
    ignore_unknown: bool = False,
    dry_run: bool = False,
) -> str:
    """Change values in a file, and leave its comments and its layout as they are.

    `change` is a function from options to options, or a layer as `updated` takes. `base` is the
    files that this one lies over. Gives the unified diff, which is empty if nothing changed.

    Raises OptionsError, and leaves the file as it was, if the result is not valid or cannot be
    written into it.
    """
    if not callable(change) and pairs_of(change) is None:
        raise TypeError(
            f"change: expected a function or a mapping, got {change.__class__.__name__}"
        )
    bases = [base] if isinstance(base, (str, bytes, os.PathLike)) else [*base]
    *under, file = file_inputs([*bases, path], format)
    revision = revise(
        file,
        change if callable(change) else [change],
        type,
        bases=under,
        validate=validate,
        ignore_unknown=ignore_unknown,
    )
    if not dry_run:
        write_all([revision])
    return revision.diff()


def revise(
    file: Input,
    change: Change,
    type: TypeOrName,
    *,
    bases: Sequence[Input | Parsed] = (),
    validate: bool = True,
    ignore_unknown: bool = False,
    warn: Callable[[list[Problem]], None] = report,
) -> Revision:
    """Writes nothing. `warn` gets the doubts about the result. A refusal is an OptionsError."""
    try:
        draft = _Draft(file, type, bases, ignore_unknown)
        wanted = draft.apply(change)
        revision = draft.spliced(wanted) if draft.format in SPLICERS else draft.rewritten(wanted)
        analysis = draft.prove(revision, wanted, validate)
    except OptionsError as error:
        raise error.in_file(file.name) from None
    warn([finding.to_problem() for finding in (*draft.doubts, *analysis.findings)])
    return revision


class _Draft:
    """One file over its bases."""

    def __init__(
        self, file: Input, type: TypeOrName, bases: Sequence[Input | Parsed], ignore_unknown: bool
    ) -> None:
        self._bases = [
            parse(base, is_later=position > 0) if isinstance(base, Input) else base
            for position, base in enumerate(bases)
        ]
        data = read_file(file.name or "") if file.data is None else file.data
        self._data = data.encode() if isinstance(data, str) else data
        self._file, self._ignore_unknown = file, ignore_unknown
        self._parsed = self._parse(self._data)
        self.format = file.format or format_of(file.name or "")
        self._cls = common_type([*self._bases, self._parsed], type)
        self._layers = layers = stack(self._bases, self._cls, ignore_unknown)
        self._under = self._snapshot() if bases else None
        layer = self._parsed.layer(layers.schema)
        (layers.start_from if isinstance(layer.content, Options) else layers.apply)(layer)
        self._old = self._snapshot()
        self.doubts: list[Any] = []

    def _parse(self, data: bytes) -> Parsed:
        return parse(self._file._replace(data=data), is_later=bool(self._bases))

    def _snapshot(self) -> Part:
        message = self._layers.schema.adopt(self._layers._message)
        return Part(self._layers.schema, message)

    def apply(self, change: Change) -> Options:
        """The options that the file must come to load as."""
        layers = self._layers
        for each in () if callable(change) else change:
            if isinstance(each, str):
                assign(layers, each, _named_file)
            else:
                layers.apply(Layer(each, Source(None, has_lines=False)))
        analysis = layers.analyse(validate=False)
        try:
            _raise_errors(analysis)
        except OptionsError as error:  # Of several files, say which one the flag does not fit.
            raise OptionsError(self._in_this_file(each) for each in error.problems) from None
        assert analysis.options
        count = len(self._bases) + 1
        self._history = History(
            layers.records[: count - 1], layers.records[count - 1], layers.records[count:]
        )
        self.doubts = [
            f
            for record in self._history.changes
            for f in record.findings
            if not f.is_error and f.problem.code != "oneof-dropped"
        ]
        if not callable(change):
            report(self._pushed_out(analysis.origins, count))
            return analysis.options
        wanted = change(analysis.options)
        if not isinstance(wanted, Options) or wanted._schema is not layers.schema:
            got = (
                "None; setters give a copy, so it must return that"
                if wanted is None
                else type(wanted).__name__
            )
            raise TypeError(f"change: expected it to return {layers.schema.name}, got {got}")
        return wanted

    def _in_this_file(self, problem: Problem) -> Problem:
        return problem._replace(file=self._file.name) if problem.file == "--set" else problem

    def _pushed_out(self, origins: Origins, first: int) -> Iterator[Problem]:
        for record in self._history.changes:
            for path, by in record.pushed_out:
                if not origins.is_nulled_from(first, path):
                    yield Problem(
                        print_path(by),
                        f"would push out {path[-1]}, which cannot be set together with it; "
                        f"if that is meant, set {print_path(path)} to null too",
                    )

    def spliced(self, wanted: Options) -> Revision:
        parsed, schema = self._parsed, self._layers.schema
        assert parsed.tree
        splicer = SPLICERS[self.format](parsed.source.text, tree := parsed.tree())
        spelling = (TextSpelling if self.format == "text" else Spelling)(
            schema, tree, self.format, parsed.type_name is not None
        )
        records = self._history.changes
        named = Origins(lambda: records).top if records else None
        sides = Sides((), self._under, self._old, Part(schema, wanted._pb), named)
        Planner(self.format, spelling, self._history).plan(splicer.root, sides)
        return Revision.of_text(self._file.name, self._data, splicer.splices())

    def rewritten(self, wanted: Options) -> Revision:
        """For a format that holds no layout."""
        name, old = self._file.name, self._cls._wrap(self._old.raw)
        if old == wanted and not self._history.file.failed:
            return Revision(name, self._data, self._data)
        if name and name.lower().endswith(".tmodel"):
            raise OptionsError("only Tensil's compiler writes a .tmodel; edit the .tarch")
        new = dumps(wanted, self.format)
        if isinstance(new, str):
            text = self._data.decode("utf-8-sig")
            return Revision.of_text(name, self._data, [Splice(0, len(text), as_file(new).decode())])
        before, after = (str(format_named("text").module.write(each)) for each in (old, wanted))
        return Revision(name, self._data, new, before, [Splice(0, len(before), after)])

    def prove(self, revision: Revision, wanted: Options, validate: bool) -> Analysis[Options]:
        """Loads the new content, which must give `wanted`."""
        try:
            files = [*self._bases, self._parse(revision.new)]
        except OptionsError as error:
            raise OptionsError(
                f"cannot be changed in place, since it would be {error.problems[0].message}"
            ) from None
        analysis = stack(files, self._cls, self._ignore_unknown).analyse(validate=validate)
        if (
            analysis.options is not None
            and analysis.options != wanted
            and not analysis.origins.records()[-1].failed
        ):
            first = next(changes(wanted._schema, wanted._pb, analysis.options._pb))
            problem = Problem(first.path, _why_it_differs(self.format, revision.text))
            raise OptionsError([problem])
        _raise_errors(analysis)
        return analysis


def _raise_errors(analysis: Analysis[Options]) -> None:
    if any(finding.is_error for finding in analysis.findings):
        analysis.result()


def _why_it_differs(format: str, text: str) -> str:
    if format == "yaml" and "*" in text and "&" in text:
        return "would change too, through an alias; write its value out there, or change both alike"
    return "cannot be given its value in this file without changing more; edit it by hand"
