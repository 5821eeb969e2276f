"""The commands that say what a change to a schema breaks, and that bring files up to date."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import partial
from itertools import chain

from optproto._base.errors import OptionsError, Problem
from optproto._tools.cli import flags
from optproto._tools.cli.check import print_report
from optproto._tools.cli.console import STDIN, labelled, print_lines, print_problems
from optproto._tools.cli.edit import for_all, write_or_show
from optproto._tools.evolve.meaning import Stack, effects_on
from optproto._tools.evolve.migration import Migration
from optproto._tools.evolve.retired_words import RETIRED_CODES
from optproto._tools.evolve.schema_changes import schema_changes
from optproto._tools.evolve.versions import Versions
from optproto._tools.project.project import ConfigFile, Project

AGAINST = "the old schema: a descriptor set, or a git revision"
_TROUBLE = 2
_UNCHANGED = Problem("", "no file was changed")
_NAME_THEM_ALL = Problem("", "no file was changed, since these share a base with the named ones")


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
    files = flags.files_of(arguments) if arguments.files or project.entries else []
    stacks, versions = stacks_of(arguments, files), _versions(arguments, files)
    for change in schema_changes(versions, arguments.reveal):
        # The name says where it is. The line is for a program that marks it in a review.
        yield change if arguments.report else change._replace(line=None)
    for stack in stacks:
        yield from effects_on(stack, versions, arguments.reveal)


def _versions(arguments: Namespace, files: list[str]) -> Versions:
    # Standard input has no revisions, and can be read only once.
    named = [] if STDIN in arguments.bases else [file for file in files if file != STDIN]
    configs_in = partial(flags.configs_of, arguments, named)
    return Versions(arguments.against, arguments.project, configs_in)


def stacks_of(arguments: Namespace, files: list[str]) -> list[Stack]:
    return _stacks(arguments.project, flags.configs_of(arguments, files))


def _stacks(project: Project, configs: list[ConfigFile]) -> list[Stack]:
    allow = {*project.allow} - {*RETIRED_CODES}  # These warnings show `migrate` its work.
    return [
        Stack([*x.bases, x.input], project.type_of(x), allow, x.validate, x.ignore_unknown)
        for x in configs
    ]


def declare_migrate(parser: ArgumentParser) -> None:
    flags.add_example(parser, "--against main --proto train.proto runs/*.yaml --dry-run")
    flags.add_files(parser, "*", f"each is changed in place; {flags.MATCHED}")
    meaning = f"{AGAINST}. Its defaults are written in, where they differ"
    parser.add_argument("--against", metavar="OLD", help=meaning)
    flags.add_input_options(parser, "--base", "--dry-run", "--no-validate", "--reveal")


def migrate(arguments: Namespace) -> int:
    if STDIN in (*arguments.files, *arguments.bases):
        arguments.usage_error("standard input cannot be migrated in place")
    project, files = arguments.project, flags.files_of(arguments)
    stacks = stacks_of(arguments, files)
    migration = Migration(None if arguments.against is None else _versions(arguments, files))
    for_all(stacks, migration.add, _UNCHANGED)
    prove = partial(migration.prove, reveal=arguments.reveal)
    left = dict.fromkeys(chain(*for_all(stacks, prove, _UNCHANGED)))
    others = project.configs(sorted({*project.matched()} - {*files}))
    for_all(_stacks(project, [x for x in others if x.bases]), migration.spare, _NAME_THEM_ALL)
    write_or_show(revisions := migration.revisions(), arguments)
    if not arguments.dry_run:
        print_lines(f"migrated {each.name}" for each in revisions)
    print_problems(left)
    return int(bool(left))
