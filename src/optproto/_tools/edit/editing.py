"""One file over its bases: what it must come to load as, its new content, and the check."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from google.protobuf.message import Message

from optproto._base.errors import OptionsError, Problem, report
from optproto._base.findings import allowed_codes
from optproto._base.paths import Path, Step, parse_path
from optproto._base.spans import Source, at_span
from optproto._base.wording import SECRET
from optproto._classes.options import Options
from optproto._files.assignments import FLAG, assign
from optproto._files.formats.table import Parsed, format_of
from optproto._files.reading import (
    Input,
    TypeOrName,
    add_file,
    common_type,
    file_inputs,
    named_file,
    parse,
    stack,
)
from optproto._inspect.compare import is_same
from optproto._inspect.secrets import is_missing_secret, safe_path, secret_scalars
from optproto._inspect.walk import Part
from optproto._layers import Analysis, Ignored, Layer, Layers, Origins
from optproto._syntax.json_text import top_node
from optproto._syntax.nodes import pairs_of
from optproto._syntax.source import read_file
from optproto._tools.edit.outline import RefusalError
from optproto._tools.edit.planner import Planner
from optproto._tools.edit.revision import Revision, rewritten, write_all
from optproto._tools.edit.sides import History, Sides, unknowns_in
from optproto._tools.edit.splicers import SPLICERS
from optproto._tools.edit.splicers.yaml_splicer import YamlSplicer
from optproto._tools.edit.splices import encoded_like
from optproto._tools.edit.style import Style, TextStyle

_O = TypeVar("_O", bound=Options)
_File = str | os.PathLike[str]
# Each is a mapping, or PATH=VALUE as `--set` takes it.
_Layers = Sequence[Mapping[str, Any] | str]
Change = Callable[[Any], Any] | _Layers
# By the name of an unknown key that a change removes: its problem, until some file has that key.
Removals = dict[Step, Problem | None]
_BY_HAND = "cannot be changed in this file without changing more; edit it by hand"
LOSES_PLACEHOLDER = f"is {SECRET}, which would be lost; edit it by hand"


def edit(
    path: _File,
    change: Callable[[_O], _O] | Mapping[str, Any],
    *,
    type: type[_O] | type[Message] | str | None = None,
    format: str | None = None,
    base: _File | Iterable[_File] = (),
    validate: bool = True,
    ignore_unknown: bool = False,
    allow: Iterable[str] = (),
    dry_run: bool = False,
    reveal: bool = False,
) -> str:
    """Change values in a file, and leave its comments and its layout as they are.

    `change` is a function from options to options, or a layer as `updated` takes. `base` is the
    files that this one overrides. Gives the unified diff, which is empty if nothing changed.
    It masks secrets, unless `reveal`.

    Raises OptionsError, and leaves the file as it was, if the result is not valid or cannot be
    written into it.
    """
    if not callable(change) and pairs_of(change) is None:
        got = change.__class__.__name__
        raise TypeError(f"change: expected a function or a mapping, got {got}")
    bases = [base] if isinstance(base, (str, bytes, os.PathLike)) else [*base]
    *under, file = file_inputs([*bases, path], format)
    revision = revise(
        file,
        change if callable(change) else [change],
        type,
        bases=under,
        validate=validate,
        ignore_unknown=ignore_unknown,
        allow=(codes := allowed_codes(allow)),
    )
    diff = revision.diff(reveal)
    if not dry_run:
        write_all([revision], codes)
    return diff


def revise(
    file: Input,
    change: Change,
    type: TypeOrName,
    *,
    bases: Sequence[Input | Parsed] = (),
    validate: bool = True,
    ignore_unknown: Ignored = False,
    allow: Collection[str] = (),
    warn: Callable[[list[Problem]], None] = report,
    removals: Removals | None = None,
) -> Revision:
    """Writes nothing. `warn` gets the warnings about the result. A refusal is an OptionsError.

    With `removals`, the file need not have an unknown key that the change removes.
    """
    try:
        draft = _Draft(file, type, bases, ignore_unknown, allow)
        wanted, warnings = draft.apply(change, removals)
        revision, more = draft.revised(wanted, validate)
    except OptionsError as error:
        raise error.in_file(file.name) from None
    warn([*dict.fromkeys(warnings + more)])
    return revision


class _CheckError(RefusalError):
    """The new text does not load as it must."""


class _Draft:
    def __init__(
        self,
        file: Input,
        type: TypeOrName,
        bases: Sequence[Input | Parsed],
        ignore_unknown: Ignored,
        allow: Collection[str],
    ) -> None:
        self._file, self._type, self._allow = file, type, allow
        self._bases = [
            parse(base, type, is_later=position > 0) if isinstance(base, Input) else base
            for position, base in enumerate(bases)
        ]
        data = read_file(file.name or "") if file.data is None else file.data
        self._data = data.encode() if isinstance(data, str) else data
        self._parsed = self._parse(self._data)
        self._format = file.format or format_of(file.name or "")
        # Text that is rewritten would lose what is unknown.
        self._ignore_unknown = self._format in SPLICERS and ignore_unknown
        self._cls = common_type([*self._bases, self._parsed], type)
        self._schema = self._cls._schema

    def _parse(self, data: bytes) -> Parsed:
        return parse(self._file._replace(data=data), self._type, is_later=bool(self._bases))

    def _whole(self, options: Options | None) -> Part | None:
        return None if options is None else Part(self._schema, options._pb)

    def apply(self, change: Change, removals: Removals | None) -> tuple[Options, list[Problem]]:
        """The options that the file must come to load as, and the warnings about the change."""
        given, ignored = () if callable(change) else change, self._ignore_unknown
        analysis = self._read(given, ignored)
        if self._history.names_unknown_keys and self._format in SPLICERS:  # Perhaps to remove them.
            analysis = self._read(given, ignored := True)
        found = [each for each in analysis.findings if not self._history.is_overridden(each)]
        if ignored:  # That is for the file. In the change, any other such name is a mistake.
            strict = Layers(self._cls, False, self._allow)
            strict.start_from(Layer(self._old))
            for mistake in _with_changes(strict, given).findings:
                is_removal = self._history.is_removal(mistake)
                if removals is not None and is_removal:
                    removals[mistake.under[-1]] = None
                elif removals is not None and self._history.is_null_key(mistake):
                    problem = mistake.to_problem()._replace(file=self._file.name)
                    removals.setdefault(mistake.under[-1], problem)
                elif not (mistake.problem.code or is_removal):
                    found.append(mistake)
        # Of several files, the user must learn which one the change does not fit.
        problems = [
            each._replace(file=self._file.name) if each.file == FLAG else each
            for each in dict.fromkeys(finding.to_problem() for finding in found)
        ]
        if any(each.is_error for each in found):
            report(problems)
        for path, by in () if "oneof-dropped" in self._allow else self._history.pushed_out():
            cause = f"would push out {path[-1]}, since only one of them can be set"
            advice = f"if that is meant, set {safe_path(self._schema, path)} to null too"
            raise self._refusal(by, f"{cause}; {advice}", "oneof-dropped")
        assert analysis.options is not None
        wanted, self._placeholders = analysis.options, analysis.placeholders
        if callable(change):  # It may give such a secret, or remove what holds one.
            wanted = self._called(change, wanted)
            is_missing = partial(is_missing_secret, self._schema, wanted._pb)
            self._placeholders = [*filter(is_missing, self._placeholders)]
        return wanted, [each for each in problems if each.line is None]  # The check finds the rest.

    def _read(self, given: _Layers, ignored: Ignored) -> Analysis[Options]:
        """The bases, the file and the change, of which each is kept as far as it can be read."""

        def so_far() -> Options:
            has_given_up = layers.records[-1].has_given_up
            return layers.analyse(validate=False).result() if has_given_up else layers.so_far()

        layers = stack(self._bases, self._cls, ignored, self._allow)
        self._under = so_far() if self._bases else None
        layers.may_hurry = not ignored  # Of the file's own record, only what is amiss is needed.
        self._layer = add_file(self._parsed, layers)
        self._old = so_far()
        analysis = _with_changes(layers, given)
        self._origins = analysis.origins
        self._history = History(layers.records, len(self._bases), self._allow)
        return analysis

    def _called(self, change: Callable[[Any], Any], options: Options) -> Options:
        wanted = change(options)
        if wanted is None:
            raise TypeError("change: returned None; setters give a copy, so it must return that")
        if not isinstance(wanted, Options) or wanted._schema is not options._schema:
            expected, got = options._schema.name, type(wanted).__name__
            raise TypeError(f"change: expected it to return {expected}, got {got}")
        if not self._schema.has_retired:
            return wanted
        # A file gives a replaced field's value to the new field alone.
        (layers := Layers(self._cls)).start_from(Layer(wanted, Source(self._file.name)))
        analysis = layers.analyse(validate=False)
        return wanted if analysis.has_error else analysis.options or wanted

    def revised(self, wanted: Options, validate: bool) -> tuple[Revision, list[Problem]]:
        """The new content, which has been checked, and the warnings about it."""
        revision = Revision(self._file.name, self._data, self._data, self._format, self._schema)
        try:
            if self._format in SPLICERS:
                new, warnings = self._spliced(wanted, validate, self._data)
            else:
                is_right = self._old == wanted and not self._history.failed
                for key, _ in () if is_right else self._history.unknowns:
                    raise RefusalError(key, "is not read, and would be lost; remove it by hand")
                new = self._data if is_right else rewritten(revision, wanted, self._allow)
                warnings = self._check(new, wanted, validate)
        except RefusalError as refusal:
            raise self._refusal(*refusal.args) from None
        return revision._replace(new=new), warnings

    def _spliced(
        self, wanted: Options, validate: bool, data: bytes, is_wary: bool = False
    ) -> tuple[bytes, list[Problem]]:
        """`data` is the file, perhaps with some of its aliases written out."""
        parsed = self._parsed if data is self._data else self._parse(data)
        assert parsed.tree
        text, format = parsed.source.text, self._format
        is_json = format == "json" and text.strip()
        tree = top_node(parsed.source, self._layer.content) if is_json else parsed.tree()
        splicer = SPLICERS[format](text, tree, is_wary)
        style = (TextStyle if format == "text" else Style)(
            format, self._schema, tree, names_type=parsed.type_name is not None
        )
        under, old, new = map(self._whole, (self._under, self._old, wanted))
        planner = Planner(style, self._history, parsed.is_whole)
        planner.plan(splicer.root, Sides((), under, old, new, self._history.named))
        result = encoded_like(data, splicer.spliced(splices := splicer.splices()))
        try:
            return result, self._check(result, wanted, validate, planner.path_now)
        except (_CheckError, OptionsError) as error:
            # In YAML, a change reaches each alias, and a block of text takes in what follows it.
            if format != "yaml" or is_wary:
                raise
            plain = YamlSplicer(text, tree).written_out(splices)
            if plain == text and isinstance(error, OptionsError):
                raise
            return self._spliced(wanted, validate, encoded_like(data, plain), is_wary=plain == text)

    def _check(
        self,
        new: bytes,
        wanted: Options,
        validate: bool,
        path_now: Callable[[Path], Path | None] = tuple,
    ) -> list[Problem]:
        """Loads the new content, which must give `wanted`, and gives the warnings about it.
        `path_now` says where each unknown field must be.
        """
        try:
            parsed = self._parse(new)
        except OptionsError as error:
            cause = f"the change would leave a file that is refused: {error.problems[0].message}"
            raise _CheckError(_first_difference(self._old, wanted), cause) from None
        files, may_hurry = [*self._bases, parsed], not self._history.unknowns
        layers = stack(files, self._cls, self._ignore_unknown, self._allow, may_hurry)
        analysis = layers.analyse(validate=validate)
        got = wanted if analysis.options is None else analysis.options
        differs = not is_same(self._whole(got), self._whole(wanted))
        # A value that could not be read differs too, and has a better message of its own.
        is_unread = analysis.has_error and layers.records[-1].failed
        if (differs and not is_unread) or parsed.is_whole != self._parsed.is_whole:
            raise _CheckError(_first_difference(wanted, got), _BY_HAND)
        if analysis.has_error:
            analysis.result()
        if len(analysis.placeholders) < len(self._placeholders):
            lost = (path for path in self._placeholders if path not in analysis.placeholders)
            raise RefusalError(next(lost, ()), LOSES_PLACEHOLDER)
        self._refuse_copied_secret(parsed)
        left = {*unknowns_in(layers.records[-1])}
        for path, data in self._history.unknowns:
            new_path, must_go = path_now(path), path in self._history.dropped
            if new_path is not None and ((new_path, data) in left) == must_go:
                cause = "is unknown, and would be lost or changed; edit it by hand"
                raise _CheckError(path, _BY_HAND if must_go else cause)
        return analysis.problems

    def _refuse_copied_secret(self, new: Parsed) -> None:
        """A list is written whole, and this file may have more readers than its base."""
        if self._under is None or not self._schema.secret_keys or "secret-copied" in self._allow:
            return
        if not (in_base := secret_scalars(self._schema, self._under._pb)):
            return
        alone = (stack([x], self._cls, True).analyse(validate=False) for x in (self._parsed, new))
        before, after = (
            secret_scalars(self._schema, each.options._pb) if each.options else {} for each in alone
        )
        for value, path in after.items():
            if value in in_base and value not in before and not self._history.names(path):
                advice = "change the base, or allow secret-copied"
                cause = f"is a base's secret, which would be copied into this file; {advice}"
                raise RefusalError(path, cause, code="secret-copied")

    def _refusal(self, path: Path, cause: str, code: str | None = None) -> OptionsError:
        """On the line that gives the value, if this file has one."""
        problem = Problem(safe_path(self._schema, path), cause, self._file.name, code=code)
        records = self._origins.records()
        span = Origins(lambda: records[len(self._bases) :][:1]).span_of(path)
        return OptionsError([at_span(problem, span) if span.line else problem])


def _with_changes(layers: Layers[Options], given: _Layers) -> Analysis[Options]:
    for each in given:
        if isinstance(each, str):
            assign(layers, each, named_file)
        else:
            layers.apply(Layer(each, Source(FLAG, has_lines=False)))
    return layers.analyse(validate=False)


def _first_difference(one: Options, other: Options) -> Path:
    return next((parse_path(change.path) for change in one.diff(other)), ())
