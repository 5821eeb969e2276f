"""The commands that read option files: convert, explain, fingerprint, check and diff."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from optproto._cli.console import print_lines, print_problems, sources, write_output
from optproto._documents import Layers
from optproto._errors import Doubt, OptionsError, Problem, report
from optproto._formats import (
    add_settings,
    as_file,
    common_type,
    dumps,
    format_by_suffix,
    layers_of,
    parse_all,
    save,
)
from optproto._model import OptionsEnum
from optproto._options import Options
from optproto._unknown import unknown_enum_numbers, unknown_fields

_WIDEST_ALIGNED = 60


def stacked(arguments: Namespace, type: Any) -> Layers:
    """The files, the environment and each --set."""
    layers = layers_of(parse_all(sources(arguments.files, arguments.from_format)), type)
    add_settings(layers, arguments.env_prefix, arguments.set, may_read_files=True)
    return layers


def convert(arguments: Namespace) -> None:
    options = stacked(arguments, arguments.type).finish(validate=True)
    out, format = arguments.out, arguments.to_format
    if out in (None, "-"):
        data = dumps(options, format or "yaml", standard=arguments.standard)
        write_output(as_file(data), is_text=isinstance(data, str))
        return
    if out.startswith(("/dev/", "/proc/self/fd/")) and not format_by_suffix(out):
        format = format or "yaml"  # A stream has no suffix to go by.
    save(options, out, format=format, standard=arguments.standard)


def explain(arguments: Namespace) -> None:
    layers = stacked(arguments, arguments.type)
    layers.finish(validate=True)
    rows = [
        (f"{path}: {_spell(value)}", f"{file}:{line}" if line else file)
        for path, value, file, line in layers.settings()
    ]
    width = max((len(text) for text, _ in rows if len(text) <= _WIDEST_ALIGNED), default=0)
    print_lines(f"{text:<{width}}  # {origin}" for text, origin in rows)


def fingerprint(arguments: Namespace) -> None:
    print_lines([stacked(arguments, arguments.type).finish(validate=True).fingerprint()])


def check(arguments: Namespace) -> int:
    given = sources([*arguments.bases, *arguments.files], arguments.from_format)
    bases, files = given[: len(arguments.bases)], given[len(arguments.bases) :]
    printed: set[Problem] = set()  # A base's problems come up again with each file.
    for source in files:
        try:
            options = layers_of(parse_all([*bases, source]), arguments.type).finish(validate=True)
        except OptionsError as error:
            print_problems(problem for problem in error.problems if problem not in printed)
            printed.update(error.problems)
            continue
        # A relay may pass these on, but no runtime will take them.
        for find in (unknown_fields, unknown_enum_numbers):
            found = find(options._schema, options._pb)
            report(Doubt(problem.path, problem.message, source.name) for problem in found)
    return 1 if printed else 0


def diff(arguments: Namespace) -> int:
    both = sources(arguments.files, arguments.from_format)
    files = [file for source in both for file in parse_all([source])]
    cls = common_type(files, arguments.type)
    old, new = (layers_of([file], cls).finish(validate=False) for file in files)
    changes = old.diff(new)
    print_lines(f"{path}: {_spell(before)} -> {_spell(after)}" for path, before, after in changes)
    return 1 if changes else 0


def _spell(value: object) -> str:
    if isinstance(value, OptionsEnum):
        return str(value)
    return json.dumps(_plain(value), ensure_ascii=False, default=repr)


def _plain(value: object) -> object:
    if isinstance(value, Options):
        try:
            return value._schema.kind.to_plain(value._pb)
        except OptionsError:  # Such as a duration that is out of range.
            return repr(value)
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, timedelta):
        return f"{value / timedelta(seconds=1):f}".rstrip("0").rstrip(".") + "s"
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return str(value) if isinstance(value, OptionsEnum) else value
