"""The command that checks files, and its reports."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from optproto._base.errors import Doubt, OptionsError, Problem
from optproto._tools.cli import flags
from optproto._tools.cli.console import print_json, print_lines, print_problems
from optproto._tools.project.project import checked

_JSON_KEYS = ("file", "line", "column", "path", "message", "severity", "code")
_GITHUB_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def declare_check(parser: ArgumentParser) -> None:
    flags.add_example(parser, "--base base.yaml overlays/*.yaml")
    flags.add_files(parser, "*", f"{flags.MATCHED}; - is stdin")
    parser.add_argument("--strict", **flags.switch("exit 1 on a warning too"))
    flags.add_input_options(parser, "--base", "--env-prefix", "--no-validate", "--report")
    # It loads them itself, so that a mistake in the project file or a schema is in the report.
    parser.set_defaults(loads_types=False)


def check(arguments: Namespace) -> int:
    found = dict.fromkeys(_problems(arguments))  # A base's problems come up again with each file.
    if arguments.report:
        print_report(found, arguments.report)
    else:
        print_problems(found)
    return int(any(arguments.strict or not isinstance(each, Doubt) for each in found))


def _problems(arguments: Namespace) -> Iterator[Problem]:
    try:
        project = flags.open_project(arguments)
        configs = flags.configs_of(arguments, files := flags.files_of(arguments))
    except OptionsError as error:
        yield from error.problems
        return
    if not arguments.files and "matches-nothing" not in project.allow:
        yield from project.idle_entries(files)
    for analysis in project.analyse(configs, arguments.env_prefix):
        yield from checked(analysis)


def print_report(problems: Iterable[Problem], style: str) -> None:
    if style == "json":
        print_json([{key: getattr(problem, key) for key in _JSON_KEYS} for problem in problems])
    else:
        print_lines(map(_github_annotation, problems))


def _github_annotation(problem: Problem) -> str:
    """A workflow command, which GitHub shows beside that line of a pull request."""
    # GitHub wants a path from the root of the checkout, whatever a step's working folder is.
    file = problem.file and os.path.relpath(problem.file, os.environ.get("GITHUB_WORKSPACE") or ".")
    place: dict[str, object] = {"file": file, "line": problem.line, "endLine": problem.end_line}
    if problem.end_line in (None, problem.line):  # It takes columns only within one line.
        place |= {"col": problem.column, "endColumn": problem.end_column}
    properties = ",".join(
        f"{key}={str(value).translate(_GITHUB_PROPERTY)}"
        for key, value in (place | {"title": problem.code}).items()
        if value is not None
    )
    # The log shows only the message, so that repeats the place.
    message = str(problem).translate(_GITHUB_MESSAGE)
    return f"::{f'{problem.severity} {properties}'.rstrip()}::{message}"
