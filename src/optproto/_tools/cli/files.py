"""The commands that read option files: convert, explain, fingerprint, check and diff."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Mapping
from datetime import datetime, timedelta

from optproto._base.errors import Doubt, OptionsError, Problem
from optproto._classes.options import Options
from optproto._files.formats.table import format_by_suffix
from optproto._files.reading import TypeOrName, analyse, common_type, parse
from optproto._files.saving import as_file, dumps, save
from optproto._inspect.unknown import unknown_enum_numbers, unknown_fields
from optproto._layers import Analysis
from optproto._model import OptionsEnum
from optproto._tools.cli.console import inputs, print_lines, print_problems, write_output

_WIDEST_ALIGNED = 60


def stacked(arguments: Namespace, type: TypeOrName) -> Analysis[Options]:
    """The files, the environment and each --set."""
    return analyse(
        inputs(arguments.files, arguments.from_format),
        type,
        env_prefix=arguments.env_prefix,
        assignments=arguments.set,
        may_read_files=True,
    )


def options_of(analysis: Analysis[Options]) -> Options:
    """Like `Analysis.result`, but an error takes the warnings along, so that both are printed."""
    if any(finding.is_error for finding in analysis.findings):
        raise OptionsError(analysis.problems)
    return analysis.result()


def convert(arguments: Namespace) -> None:
    options = options_of(stacked(arguments, arguments.type))
    out, format = arguments.out, arguments.to_format
    if out in (None, "-"):
        data = dumps(options, format or "yaml", standard=arguments.standard)
        write_output(as_file(data), is_text=isinstance(data, str))
        return
    if out.startswith(("/dev/", "/proc/self/fd/")) and not format_by_suffix(out):
        format = format or "yaml"  # A stream has no suffix to go by.
    save(options, out, format=format, standard=arguments.standard)


def explain(arguments: Namespace) -> None:
    options_of(analysis := stacked(arguments, arguments.type))
    rows = [
        (f"{path}: {_spell(value)}", f"{file}:{line}" if line else file)
        for path, value, file, line in analysis.settings()
    ]
    width = max((len(text) for text, _ in rows if len(text) <= _WIDEST_ALIGNED), default=0)
    print_lines(f"{text:<{width}}  # {origin}" for text, origin in rows)


def fingerprint(arguments: Namespace) -> None:
    print_lines([options_of(stacked(arguments, arguments.type)).fingerprint()])


def check(arguments: Namespace) -> int:
    given = inputs([*arguments.bases, *arguments.files], arguments.from_format)
    bases, files = given[: len(arguments.bases)], given[len(arguments.bases) :]
    printed: set[Problem] = set()  # A base's problems come up again with each file.
    for file in files:
        problems = checked(analyse([*bases, file], arguments.type))
        print_problems(problem for problem in problems if problem not in printed)
        printed.update(problems)
    return int(any(arguments.strict or not isinstance(each, Doubt) for each in printed))


def checked(analysis: Analysis[Options]) -> list[Problem]:
    """The findings, and what a relay may pass on but no runtime will take."""
    problems = analysis.problems
    if (options := analysis.options) is not None:
        for find in (unknown_fields, unknown_enum_numbers):
            found = find(options._schema, options._pb)
            doubts = analysis.locate(Doubt(*each, code="newer-schema") for each in found)
            # An Any that is corrupt is a problem already.
            problems += [doubt for doubt in doubts if doubt not in problems]
    return problems


def diff(arguments: Namespace) -> int:
    files = [*map(parse, inputs(arguments.files, arguments.from_format))]
    cls = common_type(files, arguments.type)
    old, new = (options_of(analyse([file], cls, validate=False)) for file in files)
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
