"""The command that changes values in files, and nothing else in them."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from typing import TypeVar

from optproto._base.errors import OptionsError, Problem
from optproto._base.wording import SECRET
from optproto._tools.cli import flags
from optproto._tools.cli.console import STDIN, write_output
from optproto._tools.cli.query import selected
from optproto._tools.edit import revise, write_all
from optproto._tools.edit.editing import Removals
from optproto._tools.edit.revision import Revision
from optproto._tools.project.project import ConfigFile

_F = TypeVar("_F")
_T = TypeVar("_T")


def declare_edit(parser: ArgumentParser) -> None:
    flags.add_example(parser, "models/*/config.pbtxt --set max_batch_size=64 --dry-run")
    flags.add_files(parser, "*", f"each is changed in place; {flags.MATCHED}")
    others = "--set", "--where", "--dry-run", "--reveal", "--base", "--no-validate"
    flags.add_input_options(parser, *others)


def edit(arguments: Namespace) -> None:
    if not arguments.set:
        arguments.usage_error("say what to change, with --set PATH=VALUE")
    if not (arguments.files or arguments.where):
        arguments.usage_error("name the files, or choose them with --where PATH=VALUE")
    if STDIN in arguments.files:
        arguments.usage_error("standard input cannot be edited in place; use convert --set")
    if any(each.endswith(f"={SECRET}") for each in arguments.set):
        arguments.usage_error(f"{SECRET} replaces nothing; to remove a secret, give it null")
    project = arguments.project
    # A change that also sets a value is a rename, which is only for the files that have the key.
    only_removes = all(each.endswith("=null") for each in arguments.set)
    removals: Removals = {}

    def revised(config: ConfigFile) -> Revision:
        return revise(
            config.input,
            arguments.set,
            project.type_of(config),
            bases=config.bases,
            validate=config.validate,
            ignore_unknown=config.ignore_unknown,
            allow=project.allow,
            removals=removals if only_removes else None,
        )

    configs = flags.configs_of(arguments, flags.files_of(arguments))
    if arguments.where:
        problems: list[Problem] = []
        configs = [config for config, _ in selected(arguments, configs, problems)]
        if problems:  # It may be one that was meant.
            raise OptionsError(problems)
    revisions = for_all(configs, revised)
    if unknown := [problem for problem in removals.values() if problem]:
        raise OptionsError(unknown)
    write_or_show(revisions, arguments)


def for_all(files: Iterable[_F], step: Callable[[_F], _T], *last_words: Problem) -> list[_T]:
    """Raises with the problems of every file."""
    results = []
    problems: list[Problem] = []
    for file in files:
        try:
            results.append(step(file))
        except OptionsError as error:
            problems += error.problems
    if problems:
        raise OptionsError([*problems, *last_words])
    return results


def write_or_show(revisions: list[Revision], arguments: Namespace) -> None:
    if arguments.dry_run:
        diffs = "".join(each.diff(arguments.reveal) for each in revisions)
        write_output(diffs.encode(errors="surrogateescape"))
    else:
        write_all(revisions, arguments.project.allow)
