"""From sources to an analysis: the one way in which files, variables and flags are read."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.errors import OptionsError, Problem, error_at
from optproto._base.findings import UNKNOWN_TYPE, Finding, SecretKeys, allowed_codes, masked
from optproto._base.spans import Span
from optproto._base.wording import show
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.assignments import assign, assign_environment
from optproto._files.formats.table import Format, Parsed, format_by_suffix, format_named, format_of
from optproto._layers import OVERRIDES, Analysis, Ignored, Layer, Layers, Origins
from optproto._syntax.comments import whole_value_mark
from optproto._syntax.source import read_file

# Below these, pausing the garbage collector gains nothing.
_LARGE, _MANY_ASSIGNMENTS = 2**17, 100
TypeOrName = type[Options] | type[Message] | str | None
if TYPE_CHECKING:
    from typing_extensions import TypeVar

    # The class that a caller names. A protobuf class or a name gives plain `Options`.
    Named = TypeVar("Named", bound=Options, default=Options)
else:
    from typing import TypeVar

    Named = TypeVar("Named", bound=Options)


class Input(NamedTuple):
    """A file to read, or data and the name to blame for it."""

    name: str | None
    format: str | None = None
    data: str | bytes | None = None


def _run(is_large: bool, function: Callable[..., Any], *arguments: Any) -> Any:
    """The garbage collector would walk a large document again and again as it grows."""
    if not (is_large and gc.isenabled()):
        return function(*arguments)
    gc.disable()
    try:
        return function(*arguments)
    finally:
        gc.enable()


def file_inputs(paths: Iterable[str | os.PathLike[str]], format: str | None) -> list[Input]:
    """`format` is for the files whose names do not say theirs; if all do, it overrides them."""
    said = [(name, format_by_suffix(name)) for name in map(os.fsdecode, paths)]
    if format is not None and all(by_suffix for _, by_suffix in said):
        return [Input(name, format) for name, _ in said]
    return [Input(name, by_suffix or format) for name, by_suffix in said]


def parse(given: Input, type: TypeOrName = None, *, is_later: bool = False) -> Parsed:
    """Raises OptionsError, which names the file, if it cannot be read or its syntax is bad.

    The error quotes text only if `type` is known to hold no secret.
    """
    name, data = given.name or "", given.data
    try:
        if given.format is None and not format_by_suffix(name) and os.path.isdir(name):
            raise OptionsError("is a folder; name the files in it")
        format = format_named(format_of(name) if given.format is None else given.format)
        if is_later and not format.is_layer:
            raise OptionsError(
                f"the {format.name} format holds a whole value, so it can only come first; "
                "later layers are JSON, YAML, TOML or text format"
            )
        data = read_file(name) if data is None else data
        is_large = isinstance(data, (str, bytes)) and len(data) > _LARGE
        parsed: Parsed = _run(is_large, format.module.read, data, given.name)
        mark = _mark_of(parsed, format)
        parsed.source.is_marked = bool(mark)
        if mark and is_later:
            change = "this comment" if format.has_mark else 'the "@type", or the URL in it,'
            cause = "is marked as a whole value, so it can only come first"
            raise error_at(mark(), f"{cause}; removing {change} makes the file a layer")
        return parsed._replace(is_whole=True) if mark or not format.is_layer else parsed
    except OptionsError as error:
        raise masked(error, keys=_secret_keys(type)).in_file(given.name) from None


def _mark_of(parsed: Parsed, format: Format) -> Callable[[], Span | None] | None:
    """None if the file has no mark. Otherwise a function that says where, which may take time."""
    if format.has_mark:
        span = whole_value_mark(parsed.source)
        return span and (lambda: span)
    is_url = format.is_layer and isinstance(parsed.type_name, str) and "/" in parsed.type_name
    return parsed.type_span if is_url else None


def _secret_keys(type: TypeOrName) -> SecretKeys:
    try:
        return UNKNOWN_TYPE if type is None else resolve_type(type)._schema.secret_keys
    except OptionsError:
        return UNKNOWN_TYPE


def analyse(
    inputs: Iterable[Input | Parsed],
    type: TypeOrName,
    *,
    env_prefix: str | None = None,
    assignments: Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: Ignored = False,
    allow: Iterable[str] = (),
    may_read_files: bool = False,
    folder: str = "",
) -> Analysis[Options]:
    """Stacks the files and what goes over them. Bad input raises nothing: it is a finding.

    With `may_read_files`, the value of an assignment may be @FILE. The path of a secret's file in
    a variable starts at `folder`.
    """
    files: list[Parsed] = []
    allow = allowed_codes(allow) if allow else ()
    try:
        _parse_all(inputs, type, files)
        layers = stack(files, common_type(files, type), ignore_unknown, allow, may_hurry=True)
        if env_prefix is not None:
            assign_environment(layers, env_prefix, folder)
        if isinstance(assignments, (str, Mapping)):
            raise TypeError("assignments: expected a list of PATH=VALUE")
        assignments = [*(assignments or ())]  # argparse gives None for a flag that was not passed.
        _run(len(assignments) > _MANY_ASSIGNMENTS, _assign_all, layers, assignments, may_read_files)
        if overrides is not None:
            if not isinstance(overrides, Mapping):
                raise TypeError(f"expected a mapping, got {overrides.__class__.__name__}")
            layers.apply(Layer(overrides, OVERRIDES))
        return layers.analyse(validate=validate)
    except OptionsError as error:
        found = [doubt for file in files for doubt in file.doubts]
        found += (Finding((), problem) for problem in error.problems)
        return Analysis(None, found, Origins(), _secret_keys(type), allow)


def _parse_all(inputs: Iterable[Input | Parsed], type: TypeOrName, files: list[Parsed]) -> None:
    """Adds each sound file to `files`, and then raises with the problems of all the others."""
    problems: list[Problem] = []
    for position, given in enumerate(inputs):
        try:
            files.append(
                given if isinstance(given, Parsed) else parse(given, type, is_later=position > 0)
            )
        except OptionsError as error:
            problems += error.problems
    if problems:
        raise OptionsError(problems)


def _assign_all(layers: Layers[Options], assignments: Iterable[str], may_read_files: bool) -> None:
    for assignment in assignments:
        assign(layers, assignment, named_file if may_read_files else None)


def named_file(file: str, type: TypeOrName, allow: Collection[str]) -> Analysis[Options]:
    return analyse([Input(file)], type, validate=False, allow=allow)


def stack(
    files: Iterable[Parsed],
    cls: type[Options],
    ignore_unknown: Ignored,
    allow: Collection[str] = (),
    may_hurry: bool = False,
) -> Layers[Options]:
    layers = Layers(cls, ignore_unknown, allow)
    layers.may_hurry = may_hurry
    for file in files:
        _run(len(file.source.text) > _LARGE, add_file, file, layers)
    return layers


def add_file(file: Parsed, layers: Layers[Options]) -> Layer:
    try:
        layer = file.layer(layers.schema)
    except OptionsError as error:
        raise error.in_file(file.source.name) from None
    (layers.start_from if isinstance(layer.content, Options) else layers.apply)(layer)
    return layer


def common_type(files: Sequence[Parsed], type: TypeOrName) -> type[Options]:
    """The class that the caller and every file agree on."""
    cls = None if type is None else resolve_type(type)
    for file in files:
        if file.is_type_a_hint and type is not None:
            continue
        try:
            if (name := file.type_name) is not None and not isinstance(name, str):
                raise OptionsError(f"expected the name of a type, got {show(name)}")
            if name is not None and not (cls and cls._schema.is_named(name)):
                named = resolve_type(name)
                if cls is not None:
                    wanted, got = cls._schema.short_name, named._schema.short_name
                    raise OptionsError(f"holds {got}, but {wanted} is expected")
                cls = named
        except OptionsError as error:
            raise error_at(file.type_span() or Span(file.source), str(error)) from None
    if cls is None:
        message = 'the type is not known; give one (type= or --type), or put an "@type" in the file'
        raise OptionsError(message).in_file(files[0].source.name if files else None)
    return cls
