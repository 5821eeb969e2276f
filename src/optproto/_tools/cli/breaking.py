"""The command that says what a change to a schema breaks."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from optproto._base.errors import OptionsError, Problem
from optproto._tools.cli import flags
from optproto._tools.cli.check import print_report
from optproto._tools.cli.console import labelled, print_lines
from optproto._tools.evolve.meaning import Stack, effects_on
from optproto._tools.evolve.retired_words import RETIRED_CODES
from optproto._tools.evolve.schema_changes import schema_changes
from optproto._tools.evolve.versions import Versions

AGAINST = "the old schema: a descriptor set, or a git revision"
_TROUBLE = 2


def declare_breaking(parser: ArgumentParser) -> None:
    flags.add_example(parser, "--against main --proto train.proto runs/*.yaml")
    flags.add_files(parser, "*", flags.MATCHED)
    parser.add_argument("--against", required=True, metavar="OLD", help=AGAINST)
    flags.add_input_options(parser, "--base", "--no-validate", "--reveal", "--report")
    # It loads them itself, so that a mistake in the project file or a schema is in the report.
    parser.set_defaults(loads_types=False, trouble=_TROUBLE)


def breaking(arguments: Namespace) -> int:
    try:
        found = [*dict.fromkeys(_findings(arguments))]  # A base's come up again with each file.
        found = [each for each in found if each.code not in arguments.project.allow]
        status = int(any(each.severity == "error" for each in found))
    except OptionsError as error:
        if not arguments.report:
            raise
        found, status = [*error.problems], _TROUBLE
    if arguments.report:
        print_report(found, arguments.report)
    else:
        print_lines(str(labelled(each)) for each in found)
    return status


def _findings(arguments: Namespace) -> Iterator[Problem]:
    project = flags.open_project(arguments)
    has_files = arguments.files or project.entries
    stacks = stacks_of(arguments) if has_files else []
    versions = Versions(arguments.against, project)
    for change in schema_changes(versions, arguments.reveal):
        # The name says where it is. The line is for a program that marks it in a review.
        yield change if arguments.report else change._replace(line=None)
    for stack in stacks:
        yield from effects_on(stack, versions, arguments.reveal)


def stacks_of(arguments: Namespace) -> list[Stack]:
    project, configs = arguments.project, flags.configs_of(arguments, flags.files_of(arguments))
    allow = {*project.allow} - {*RETIRED_CODES}  # These warnings show `migrate` its work.
    return [
        Stack([*x.bases, x.input], project.type_of(x), allow, x.validate, x.ignore_unknown)
        for x in configs
    ]
