"""The command that changes values in files, and nothing else in them."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from optproto._base.errors import OptionsError, Problem
from optproto._tools.cli import flags
from optproto._tools.cli.console import STDIN, write_output
from optproto._tools.edit import Revision, revise, write_all
from optproto._tools.project.project import ConfigFile


def declare_edit(parser: ArgumentParser) -> None:
    flags.add_example(parser, "models/*/config.pbtxt --set max_batch_size=64 --dry-run")
    flags.add_files(
        parser, "+", "each is changed in place; a folder is what the project file matches"
    )
    flags.add_set(parser)
    flags.add_bases(parser)
    parser.add_argument(
        "--ignore-unknown",
        action="store_true",
        help="leave fields that the schema lacks as they are",
    )
    parser.add_argument("--dry-run", action="store_true", help="print the diff, and write nothing")
    flags.add_no_validate(parser)
    flags.add_input_options(parser)
    parser.set_defaults(run=edit)


def edit(arguments: Namespace) -> None:
    if not arguments.set:
        arguments.usage_error("say what to change, with --set PATH=VALUE")
    if STDIN in arguments.files:
        arguments.usage_error("standard input cannot be edited in place; use convert --set")
    revisions = _revise_all(
        flags.configs_of(arguments, arguments.project.files_in(arguments.files)), arguments
    )
    if arguments.dry_run:
        diff = "".join(revision.diff() for revision in revisions)
        write_output(diff.encode(errors="surrogateescape"))
    else:
        write_all(revisions)


def _revise_all(configs: list[ConfigFile], arguments: Namespace) -> list[Revision]:
    """Raises with the problems of every file."""
    revisions = []
    problems: dict[Problem, None] = {}  # A base's come up again with each file.
    for config in configs:
        try:
            revision = revise(
                config.input,
                arguments.set,
                arguments.project.type_of(config),
                bases=config.bases,
                validate=config.validate,
                ignore_unknown=arguments.ignore_unknown,
            )
        except OptionsError as error:
            problems |= dict.fromkeys(error.problems)
        else:
            revisions.append(revision)
    if problems:
        raise OptionsError(problems)
    return revisions
