"""One file over its bases: what it must come to load as, its new content, and the check."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from optproto._base.errors import Doubt, OptionsError, Problem, report
from optproto._base.paths import Path, parse_path
from optproto._base.spans import Source, placed
from optproto._classes.options import Options
from optproto._files.assignments import FLAG, assign
from optproto._files.formats.interface import Parsed
from optproto._files.formats.table import format_named, format_of
from optproto._files.reading import (
    Input,
    TypeOrName,
    add_file,
    common_type,
    named_file,
    parse,
    stack,
)
from optproto._files.saving import as_file, dumps
from optproto._inspect.compare import is_same
from optproto._inspect.secrets import safe_path
from optproto._inspect.walk import Part
from optproto._layers import Layer, Layers, Origins
from optproto._syntax.comments import comments_in
from optproto._syntax.json_spans import top_node
from optproto._syntax.source import read_file
from optproto._tools.edit.outline import RefusalError
from optproto._tools.edit.planner import Planner
from optproto._tools.edit.sides import History, Sides, unknowns_in
from optproto._tools.edit.splicers import SPLICERS
from optproto._tools.edit.splicers.yaml_splicer import YamlSplicer
from optproto._tools.edit.splices import Revision, Splice, spliced
from optproto._tools.edit.style import Style, TextStyle

# Each is a mapping, or PATH=VALUE as `--set` takes it.
_Layers = Sequence[Mapping[str, Any] | str]
Change = Callable[[Any], Any] | _Layers
_BY_HAND = "cannot be changed in this file without changing more; edit it by hand"


class _CheckError(RefusalError):
    """The new text does not load as it must."""


class Draft:
    def __init__(
        self,
        file: Input,
        type: TypeOrName,
        bases: Sequence[Input | Parsed],
        ignore_unknown: bool,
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
        self._ignore_unknown = ignore_unknown and self._format in SPLICERS
        self._cls = common_type([*self._bases, self._parsed], type)
        self._layers = layers = stack(self._bases, self._cls, self._ignore_unknown, self._allow)
        self._under = self._so_far() if bases else None
        self._layer = add_file(self._parsed, layers)
        self._old = self._so_far()

    def _parse(self, data: bytes) -> Parsed:
        return parse(self._file._replace(data=data), self._type, is_later=bool(self._bases))

    def _so_far(self) -> Options:
        """As far as it can be read, since a later layer may fix the rest."""
        analysis = self._layers.analyse(validate=False)
        return self._cls._wrap((analysis.options or analysis.result()).to_proto())

    def _whole(self, options: Options | None) -> Part | None:
        return None if options is None else Part(self._layers.schema, options._pb)

    def apply(self, change: Change) -> tuple[Options, list[Problem]]:
        """The options that the file must come to load as, and the doubts about the change."""
        given = () if callable(change) else change
        options, doubts = self._laid_over(self._layers, given)
        if self._ignore_unknown:  # That is for the file. In the change, such a name is a mistake.
            strict = Layers(self._cls, False, self._allow)
            strict.start_from(Layer(self._old))
            self._laid_over(strict, given)
        self._history = History(self._layers.records, len(self._bases))
        for path, by in self._history.pushed_out():
            cause = f"would push out {path[-1]}, since only one of them can be set"
            advice = f"if that is meant, set {safe_path(self._layers.schema, path)} to null too"
            raise self._refusal(by, f"{cause}; {advice}")
        if self._format in SPLICERS:  # Those about its text come up again in the check.
            doubts = [doubt for doubt in doubts if doubt.line is None]
        return self._called(change, options) if callable(change) else options, doubts

    def _laid_over(self, layers: Layers[Options], given: _Layers) -> tuple[Options, list[Problem]]:
        for each in given:
            if isinstance(each, str):
                assign(layers, each, named_file)
            else:
                layers.apply(Layer(each, Source(FLAG, has_lines=False)))
        analysis = layers.analyse(validate=False)
        # Of several files, the user must learn which one the change does not fit.
        found = [
            each._replace(file=self._file.name) if each.file == FLAG else each
            for each in analysis.problems
        ]
        if analysis.has_error:
            report(found)
        assert analysis.options is not None
        return analysis.options, found

    def _called(self, change: Callable[[Any], Any], options: Options) -> Options:
        wanted = change(options)
        if wanted is None:
            raise TypeError("change: returned None; setters give a copy, so it must return that")
        if not isinstance(wanted, Options) or wanted._schema is not options._schema:
            expected, got = options._schema.name, type(wanted).__name__
            raise TypeError(f"change: expected it to return {expected}, got {got}")
        return wanted

    def revised(self, wanted: Options, validate: bool) -> tuple[Revision, list[Problem]]:
        """The new content, which has been checked, and the doubts about it."""
        try:
            if self._format in SPLICERS:
                return self._spliced(wanted, validate, self._parsed, has_blocks=True)
            revision = self._rewritten(wanted)
            doubts = self._check(revision, wanted, validate, ())
        except RefusalError as refusal:
            raise self._refusal(*refusal.args) from None
        if "comments-lost" not in self._allow and comments_in(revision.text, self._format):
            message = "has comments, which are lost, since this format is rewritten"
            doubts = [*doubts, Doubt("", message, revision.name, code="comments-lost")]
        return revision, doubts

    def _spliced(
        self, wanted: Options, validate: bool, parsed: Parsed, has_blocks: bool
    ) -> tuple[Revision, list[Problem]]:
        """`parsed` is the file, perhaps with some of its aliases written out."""
        assert parsed.tree
        text, format = parsed.source.text, self._format
        is_json = format == "json" and text.strip()
        tree = top_node(parsed.source, self._layer.content) if is_json else parsed.tree()
        splicer = SPLICERS[format](text, tree)
        splicer.has_blocks = has_blocks
        style = (TextStyle if format == "text" else Style)(
            format, self._layers.schema, tree, names_type=parsed.type_name is not None
        )
        under, old, new = map(self._whole, (self._under, self._old, wanted))
        planner = Planner(style, self._history, parsed.is_whole)
        planner.plan(splicer.root, Sides((), under, old, new, self._history.named))
        splices = both = splicer.splices()
        if parsed is not self._parsed:
            both = [Splice(0, len(self._parsed.source.text), spliced(text, splices))]
        revision = Revision.of_text(self._file.name, self._data, both)
        unknowns = [(path, planner.path_now(path), data) for path, data in self._history.unknowns]
        try:
            return revision, self._check(revision, wanted, validate, unknowns)
        except _CheckError:
            # In YAML, a change reaches each alias, and a block takes in a comment that is indented.
            if format == "yaml" and (aliases := YamlSplicer(text, tree).written_out(splices)):
                parsed = self._parse(spliced(text, aliases).encode())
                return self._spliced(wanted, validate, parsed, has_blocks)
            if format == "yaml" and has_blocks:
                return self._spliced(wanted, validate, parsed, has_blocks=False)
            raise

    def _rewritten(self, wanted: Options) -> Revision:
        """For a format that holds no layout."""
        name = self._file.name
        if self._old == wanted and not self._history.failed:
            return Revision(name, self._data, self._data)
        if name and name.lower().endswith(".tmodel"):
            raise OptionsError("only Tensil's compiler writes a .tmodel; edit the .tarch")
        new = dumps(wanted, self._format)
        if isinstance(new, str):
            text = self._data.decode("utf-8-sig")
            return Revision.of_text(name, self._data, [Splice(0, len(text), as_file(new).decode())])
        # The diff of bytes is that of their text format.
        before, after = (str(format_named("text").module.write(x)) for x in (self._old, wanted))
        return Revision(name, self._data, new, before, [Splice(0, len(before), after)])

    def _check(
        self,
        revision: Revision,
        wanted: Options,
        validate: bool,
        unknowns: Sequence[tuple[Path, Path | None, str]],
    ) -> list[Problem]:
        """Loads the new content, which must give `wanted`, and gives the doubts about it. Each of
        `unknowns` is an old path, the new one, and the data that must be there.
        """
        try:
            parsed = self._parse(revision.new)
        except OptionsError as error:
            cause = f"the change would leave a file that is refused: {error.problems[0].message}"
            raise _CheckError(_first_difference(self._old, wanted), cause) from None
        layers = stack([*self._bases, parsed], self._cls, self._ignore_unknown, self._allow)
        analysis = layers.analyse(validate=validate)
        got = wanted if analysis.options is None else analysis.options
        differs = not is_same(self._whole(got), self._whole(wanted))
        # A value that could not be read differs too, and has a better message of its own.
        is_unread = analysis.has_error and layers.records[-1].failed
        if (differs and not is_unread) or parsed.is_whole != self._parsed.is_whole:
            raise _CheckError(_first_difference(wanted, got), _BY_HAND)
        if analysis.has_error:
            analysis.result()
        left = {*unknowns_in(layers.records[-1])}
        for path, new_path, data in unknowns:
            if new_path is not None and (new_path, data) not in left:
                raise _CheckError(path, "is unknown, and would be lost or changed; edit it by hand")
        return analysis.problems

    def _refusal(self, path: Path, cause: str) -> OptionsError:
        """On the line that gives the value, if this file has one."""
        problem = Problem(safe_path(self._layers.schema, path), cause, self._file.name)
        records = self._layers.analyse(validate=False).origins.records()
        span = Origins(lambda: records[len(self._bases) :][:1]).span_of(path)
        return OptionsError([placed(problem, span) if span.line else problem])


def _first_difference(one: Options, other: Options) -> Path:
    return next((parse_path(change.path) for change in one.diff(other)), ())
