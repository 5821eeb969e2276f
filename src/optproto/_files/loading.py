"""The public functions that read options. Each takes what it needs from one analysis."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from google.protobuf.message import Message

from optproto._base.errors import Problem
from optproto._base.spans import Source
from optproto._classes.options import Options
from optproto._files.formats.table import Parsed
from optproto._files.reading import Input, Named, TypeOrName, analyse, file_inputs
from optproto._layers import Layer
from optproto._layers.origins import Setting


def load(
    *paths: str | os.PathLike[str],
    type: type[Named] | type[Message] | str | None = None,
    format: str | None = None,
    env_prefix: str | None = None,
    assignments: Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
    allow: Iterable[str] = (),
) -> Named:
    """Read options from files, each overriding those before it.

    Over the files go the variables that start with `env_prefix`, then `assignments` such as
    "arch.array_size=16", then `overrides`. The first file has any format; later ones are JSON,
    YAML, TOML or text format. Only the result is validated. A finding whose code is in `allow` is
    dropped, and the plain reading stands.

    Raises OptionsError with every problem, each naming the file or variable that set the value.
    """
    return analyse(  # type: ignore[return-value]
        file_inputs(paths, format),
        type,
        env_prefix=env_prefix,
        assignments=assignments,
        overrides=overrides,
        validate=validate,
        ignore_unknown=ignore_unknown,
        allow=allow,
    ).result()


def check(
    *paths: str | os.PathLike[str] | Options,
    type: TypeOrName = None,
    format: str | None = None,
    env_prefix: str | None = None,
    assignments: Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
    allow: Iterable[str] = (),
) -> list[Problem]:
    """Every `Problem` and `Doubt` that `load` would find, or that one options object has.

    It neither warns nor raises for bad input, so threads can each get their own findings.
    """
    files = [path for path in paths if not isinstance(path, Options)]
    inputs: list[Input | Parsed] = [*file_inputs(files, format)]
    if len(files) < len(paths):
        if len(paths) > 1 or type is not None:
            raise TypeError("expected one options object, with no files and no type")
        layer, type = Layer(paths[0]), paths[0].__class__  # type: ignore[assignment]
        inputs = [Parsed(Source(None), lambda _: layer)]
    return analyse(
        inputs,
        type,
        env_prefix=env_prefix,
        assignments=assignments,
        overrides=overrides,
        validate=validate,
        ignore_unknown=ignore_unknown,
        allow=allow,
    ).problems


def explain(
    *paths: str | os.PathLike[str],
    type: TypeOrName = None,
    format: str | None = None,
    env_prefix: str | None = None,
    assignments: Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
    allow: Iterable[str] = (),
) -> list[Setting]:
    """Load as `load` does, and list each value that a layer set, with who set it last.

    An entry has a `path`, a `value`, a `file` (or the variable or flag), a `line` and a `column`.
    """
    analysis = analyse(
        file_inputs(paths, format),
        type,
        env_prefix=env_prefix,
        assignments=assignments,
        overrides=overrides,
        validate=validate,
        ignore_unknown=ignore_unknown,
        allow=allow,
    )
    analysis.result()
    return analysis.settings()


def loads(
    data: str | bytes,
    format: str,
    *,
    type: type[Named] | type[Message] | str | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
    allow: Iterable[str] = (),
) -> Named:
    """Read options from text or bytes. Raises OptionsError with every problem."""
    if data is None or not isinstance(format, str):
        raise TypeError("expected text or bytes, and the name of a format")
    inputs = [Input(None, format, data)]
    return analyse(  # type: ignore[return-value]
        inputs, type, validate=validate, ignore_unknown=ignore_unknown, allow=allow
    ).result()
