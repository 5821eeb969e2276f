"""Reading files, and stacking them as layers."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast, overload

from optproto._documents import Layers
from optproto._errors import OptionsError, Problem, report
from optproto._formats.interface import Parsed
from optproto._formats.table import LAYER_FORMATS, format_by_suffix, format_of, module_for
from optproto._options import Options, require_mapping
from optproto._syntax import line_of, read_file
from optproto._type_names import resolve_type
from optproto._wording import show

_O = TypeVar("_O", bound=Options)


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
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
) -> _O: ...
@overload
def load(
    *paths: str | os.PathLike[str],
    type: str | None = None,
    format: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
) -> Options: ...
def load(
    *paths: str | os.PathLike[str],
    type: type[Options] | str | None = None,
    format: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
) -> Options:
    """Read options from files, each laid over those before it, and `overrides` over them all.

    The first file has any format; later ones are JSON, YAML or TOML. Only the result is validated.
    Raises OptionsError with every problem, each naming the file that set the value.
    """
    sources = file_sources([*map(os.fsdecode, paths)], format)
    layers = layers_of(parse_all(sources), type, ignore_unknown)
    if overrides is not None:
        layers.apply(require_mapping(overrides), "overrides")
    return cast(Options, layers.finish(validate=validate))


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
    type: str | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
) -> Options: ...
def loads(
    data: str | bytes,
    format: str,
    *,
    type: type[Options] | str | None = None,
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
    type: type[Options] | str | None,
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


def common_type(
    files: Sequence[tuple[str | None, Parsed]], type: type[Options] | str | None
) -> type[Options]:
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
