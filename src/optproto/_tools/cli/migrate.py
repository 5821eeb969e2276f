"""The command that brings files up to date with their schema."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import chain

from optproto._base.errors import Problem
from optproto._tools.cli import flags
from optproto._tools.cli.breaking import AGAINST, stacks_of
from optproto._tools.cli.console import STDIN, print_lines, print_problems
from optproto._tools.cli.edit import for_all, write_or_show
from optproto._tools.evolve.migration import Migration
from optproto._tools.evolve.versions import Versions

_UNCHANGED = Problem("", "no file was changed")


def declare_migrate(parser: ArgumentParser) -> None:
    flags.add_example(parser, "--against main --proto train.proto runs/*.yaml --dry-run")
    flags.add_files(parser, "*", f"each is changed in place; {flags.MATCHED}")
    meaning = f"{AGAINST}. Its defaults are written in, where they differ"
    parser.add_argument("--against", metavar="OLD", help=meaning)
    flags.add_input_options(parser, "--base", "--dry-run", "--no-validate", "--reveal")


def migrate(arguments: Namespace) -> int:
    if STDIN in (*arguments.files, *arguments.bases):
        arguments.usage_error("standard input cannot be migrated in place")
    stacks, against = stacks_of(arguments), arguments.against
    migration = Migration(None if against is None else Versions(against, arguments.project))
    for_all(stacks, migration.add, _UNCHANGED)
    prove = partial(migration.prove, reveal=arguments.reveal)
    left = dict.fromkeys(chain(*for_all(stacks, prove, _UNCHANGED)))
    write_or_show(revisions := migration.revisions(), arguments)
    if not arguments.dry_run:
        print_lines(f"migrated {each.name}" for each in revisions)
    print_problems(left)
    return int(bool(left))
