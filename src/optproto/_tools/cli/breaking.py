"""The command that says what a change to a schema breaks."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial

from optproto._base.errors import OptionsError, Problem
from optproto._base.findings import Finding
from optproto._base.paths import print_path
from optproto._base.wording import SECRET
from optproto._inspect.secrets import hidden_finding, secret_on
from optproto._inspect.walk import Part
from optproto._model import Schema
from optproto._tools.cli import flags
from optproto._tools.cli.check import _annotation, _json_report
from optproto._tools.cli.console import _labelled, print_lines
from optproto._tools.evolve.meaning import Difference
from optproto._tools.evolve.schema_changes import schema_changes
from optproto._tools.evolve.stacks import Stack, changes_in, errors_in
from optproto._tools.evolve.versions import Versions
from optproto._tools.project.project import Project
from optproto._tools.values import _spell

AGAINST = "the old schema: a descriptor set, or a git revision of the --proto files"
_TROUBLE = 2


def declare_breaking(parser: ArgumentParser) -> None:
    flags.add_example(parser, "--against main --proto train.proto runs/*.yaml")
    flags.add_files(parser, "*", "a folder, or none, is what the project file matches")
    parser.add_argument("--against", required=True, metavar="OLD", help=AGAINST)
    flags.add_bases(parser)
    flags.add_allow(parser)
    flags.add_no_validate(parser)
    flags.add_reveal(parser)
    parser.add_argument(
        "--report", choices=["json", "github"], help="print the findings for a program"
    )
    flags.add_input_options(parser)
    # It loads them itself, so that a mistake in the project file or a schema is in the report.
    parser.set_defaults(run=breaking, loads_types=False, trouble=_TROUBLE)


def breaking(arguments: Namespace) -> int:
    try:
        found = [*dict.fromkeys(_findings(arguments))]  # A base's come up again with each file.
        found = [each for each in found if each.code not in flags.allowed_codes(arguments)]
        status = int(any(each.severity == "error" for each in found))
    except OptionsError as error:
        if not arguments.report:
            raise
        found, status = [*error.problems], _TROUBLE
    if arguments.report == "json":
        print_lines(_json_report(found))
    else:
        print_lines(_annotation(x) if arguments.report else str(_labelled(x)) for x in found)
    return status


def _findings(arguments: Namespace) -> Iterator[Problem]:
    project = flags.open_project(arguments)
    has_files = arguments.files or project.entries
    stacks = stacks_of(arguments, project) if has_files else []
    versions = Versions(arguments.against, project)
    for change in schema_changes(versions, partial(_spelt, reveal=arguments.reveal)):
        # The name says where it is. The line is for a program that marks it in a review.
        yield change if arguments.report else change._replace(line=None)
    for stack in stacks:
        yield from _effects_on(stack, versions, arguments.reveal)


def stacks_of(arguments: Namespace, project: Project) -> list[Stack]:
    configs = flags.configs_of(arguments, project.files_in(arguments.files))
    return [Stack([*x.bases, x.input], project.type_of(x), x.validate) for x in configs]


def _effects_on(stack: Stack, versions: Versions, reveal: bool) -> Iterator[Problem]:
    new = stack.read()
    old = stack.read_old(versions, new)
    if not errors_in(new):
        for difference in changes_in(versions, old, new):
            yield meaning_changed(difference, stack, reveal)
        return
    before = old.options if old and not errors_in(old) else None
    for finding in new.findings:
        if finding.is_error and before is not None:
            yield _stops_loading(finding, before._schema)
        elif finding.is_error:
            message = f"{finding.problem.message} (the old schema cannot load the file either)"
            yield _coded(finding.to_problem()._replace(message=message), "never-loaded")


def _stops_loading(finding: Finding, old: Schema) -> Problem:
    if secret := secret_on(old, finding.path):  # The new schema may have lost the mark.
        finding = hidden_finding(finding, *secret)
    problem = finding.to_problem()
    message = re.sub(r"( is (?:above|below|outside) the )", r"\1new ", problem.message)
    return _coded(problem._replace(message=message), "stops-loading")


def _coded(problem: Problem, code: str) -> Problem:
    problem.code = code
    return problem


def meaning_changed(difference: Difference, stack: Stack, reveal: bool) -> Problem:
    spot, old, new, _ = difference
    was, now = (_spelt(each, bool(spot.secret), reveal) for each in (old, new))
    path, file = print_path(spot.path) if reveal else spot.printed, stack.files[-1].name
    return Problem(path, f"was {was}, and would be {now}", file, code="changes-meaning")


def _spelt(part: Part | None, is_secret: bool, reveal: bool) -> str:
    if part is None:
        return "unset"
    return SECRET if is_secret and not reveal else _spell(part.shown(), reveal)
