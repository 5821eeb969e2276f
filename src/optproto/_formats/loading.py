"""Reading files, and stacking them as layers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast, overload

from google.protobuf.message import Message

from optproto._documents import Layers, Setting
from optproto._errors import OptionsError, Problem, report
from optproto._formats.assignments import assign, assign_environment, split_assignment
from optproto._formats.interface import Parsed
from optproto._formats.table import LAYER_FORMATS, format_by_suffix, format_of, module_for
from optproto._options import Options, require_mapping
from optproto._syntax import line_of, read_file
from optproto._type_names import resolve_type
from optproto._wording import show

_O = TypeVar("_O", bound=Options)
_Type = type[Options] | type[Message] | str | None


class Source(NamedTuple):
    """A file to read, or data and the name to blame for it."""

    name: str | None
    format: str | None = None
    data: str | bytes | None = None


@overload
def load(
    *paths: str | os.PathLike[str],
    type: type[_O],
    format: str | None = None,
    env_prefix: str | None = None,
    assignments: Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
) -> _O: ...
@overload
def load(
    *paths: str | os.PathLike[str],
    type: type[Message] | str | None = None,
    format: str | None = None,
    env_prefix: str | None = None,
    assignments: Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
) -> Options: ...
def load(
    *paths: str | os.PathLike[str],
    type: _Type = None,
    format: str | None = None,
    env_prefix: str | None = None,
    assignments: Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
) -> Options:
    """Read options from files, each laid over those before it.

    Over the files go the variables that start with `env_prefix`, then `assignments` such as
    "arch.array_size=16", then `overrides`. The first file has any format; later ones are JSON, YAML
    or TOML. Only the result is validated.

    Raises OptionsError with every problem, each naming the file or variable that set the value.
    """
    files = parse_all(file_sources([*map(os.fsdecode, paths)], format))
    layers = layers_of(files, type, ignore_unknown)
    add_settings(layers, env_prefix, assignments, overrides)
    return cast(Options, layers.finish(validate=validate))


def explain(
    *paths: str | os.PathLike[str],
    type: _Type = None,
    format: str | None = None,
    env_prefix: str | None = None,
    assignments: Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
) -> list[Setting]:
    """Load as `load` does, and list each value that a layer set, with who set it last.

    An entry has a `path`, a `value`, a `file` (or the variable or flag) and a `line`.
    """
    files = parse_all(file_sources([*map(os.fsdecode, paths)], format))
    layers = layers_of(files, type, ignore_unknown)
    add_settings(layers, env_prefix, assignments, overrides)
    layers.finish(validate=validate)
    return layers.settings()


def add_settings(
    layers: Layers,
    env_prefix: str | None,
    assignments: Iterable[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    may_read_files: bool = False,
) -> None:
    """The layers that go over the files."""
    if env_prefix is not None:
        assign_environment(layers, env_prefix)
    if isinstance(assignments, (str, Mapping)):
        raise TypeError("assignments: expected a list of PATH=VALUE")
    for assignment in assignments or ():  # argparse gives None for a flag that was not passed.
        assign(layers, *split_assignment(assignment), _read_options if may_read_files else None)
    if overrides is not None:
        layers.apply(require_mapping(overrides), "overrides")


def _read_options(file: str, type: _Type) -> object:
    return layers_of(parse_all([Source(file)]), type).finish(validate=False)


@overload
def loads(
    data: str | bytes,
    format: str,
    *,
    type: type[_O],
    validate: bool = True,
    ignore_unknown: bool = False,
) -> _O: ...
@overload
def loads(
    data: str | bytes,
    format: str,
    *,
    type: type[Message] | str | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
) -> Options: ...
def loads(
    data: str | bytes,
    format: str,
    *,
    type: _Type = None,
    validate: bool = True,
    ignore_unknown: bool = False,
) -> Options:
    """Read options from text or bytes. Raises OptionsError with every problem."""
    if data is None or not isinstance(format, str):
        raise TypeError("expected text or bytes, and the name of a format")
    layers = layers_of(parse_all([Source(None, format, data)]), type, ignore_unknown)
    return cast(Options, layers.finish(validate=validate))


def file_sources(paths: Sequence[str], format: str | None) -> list[Source]:
    """`format` is for the files whose names do not say theirs; if all do, it overrides them."""
    all_say = all(map(format_by_suffix, paths))
    return [Source(path, format if all_say else format_by_suffix(path) or format) for path in paths]


def parse_all(sources: Sequence[Source]) -> list[tuple[str | None, Parsed]]:
    files: list[tuple[str | None, Parsed]] = []
    problems: list[Problem] = []
    for position, (name, format, data) in enumerate(sources):
        try:
            if format is None and not format_by_suffix(name or "") and os.path.isdir(name or ""):
                raise OptionsError("is a folder; name the files in it")
            format = format_of(name or "") if format is None else format
            module = module_for(format)
            if position and format not in LAYER_FORMATS:
                raise OptionsError(
                    f"the {format} format holds a whole value, so it can only come first; "
                    "later layers are JSON, YAML or TOML"
                )
            files.append((name, module.read(read_file(name or "") if data is None else data, name)))
        except OptionsError as error:
            problems += error.in_file(name).problems
    report(problems)
    return files


def layers_of(
    files: Sequence[tuple[str | None, Parsed]],
    type: _Type,
    ignore_unknown: bool = False,
) -> Layers:
    layers = Layers(common_type(files, type), ignore_unknown=ignore_unknown)
    for name, parsed in files:
        try:
            content = parsed.content(layers.schema)
            if isinstance(content, Options):
                layers.start_from(content, name)
            else:
                layers.apply(content, name)
        except OptionsError as error:
            raise error.in_file(name) from None
    return layers


def common_type(files: Sequence[tuple[str | None, Parsed]], type: _Type) -> type[Options]:
    """The class that the caller and every file agree on."""
    cls = None if type is None else resolve_type(type)
    for name, (type_name, _) in files:
        try:
            if type_name is not None and not isinstance(type_name, str):
                raise OptionsError(f"expected the name of a type, got {show(type_name)}")
            if type_name is not None and not (cls and cls._schema.is_named(type_name)):
                named = resolve_type(type_name)
                if cls is not None:
                    wanted, got = cls._schema.short_name, named._schema.short_name
                    raise OptionsError(f"holds {got}, but {wanted} is expected")
                cls = named
        except OptionsError as error:
            line = line_of(type_name)
            raise OptionsError([Problem("", str(error), name, line)]) from None
    if cls is None:
        message = 'the type is not known; give one (type= or --type), or put an "@type" in the file'
        raise OptionsError(message).in_file(files[0][0] if files else None)
    return cls
