"""The command that shows the values in which two files differ, or two revisions of each file."""

from __future__ import annotations

import os
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import product
from typing import cast

from optproto._base.errors import OptionsError, Problem
from optproto._classes.binding import catalog
from optproto._classes.options import Options
from optproto._files.reading import common_type, parse
from optproto._inspect.compare import Change, item_changes
from optproto._inspect.walk import Part
from optproto._tools.cli import flags
from optproto._tools.cli.console import STDIN, print_json, print_lines
from optproto._tools.cli.files import options_of, shared_type
from optproto._tools.edit.alignment import aligned
from optproto._tools.values import as_json, spelt, with_secrets_of, without_secrets_of

# A file, if there are many; what happened; and to which value, unless it was to the whole file.
_Row = tuple[str | None, str, Change | None]


def declare_diff(parser: ArgumentParser) -> None:
    flags.add_example(parser, "--against main")
    parser.usage = "%(prog)s [flags] A B\n       %(prog)s [flags] --against REV [FILE ...]"
    for name, meaning in (("A", "the old file"), ("B", "the new file")):
        parser.add_argument(
            "files", nargs="?", action="append", default=SUPPRESS, metavar=name, help=meaning
        )
    meaning = "compare each file, by default each matched one, with itself at this git revision"
    parser.add_argument("--against", metavar="REV", help=meaning)
    parser.add_argument("--report", choices=["json"], help="print the changes for a program")
    flags.add_input_options(parser, "--base", "--reveal")
    parser.set_defaults(trouble=2, takes_more_files=True, validate=False)


def diff(arguments: Namespace) -> int:
    problems: list[Problem] = []
    if arguments.against is None:
        if len(arguments.files) != 2:
            arguments.usage_error("name two files, or a git revision with --against")
        rows = [*_between_files(arguments)]
    elif STDIN in (*arguments.files, *arguments.bases):
        arguments.usage_error("standard input has no revisions")
    else:
        rows = [*_since_revision(arguments, problems)]
    if arguments.report:
        print_json([_as_json(*row, arguments.reveal) for row in rows])
    else:
        print_lines(_as_line(*row, arguments.reveal) for row in rows)
    if problems:
        raise OptionsError(problems)
    return int(bool(rows))


def _between_files(arguments: Namespace) -> Iterator[_Row]:
    configs = flags.configs_of(arguments, arguments.files)
    type = shared_type(arguments, configs)
    cls = common_type([parse(file, type) for x in configs for file in (*x.bases, x.input)], type)
    analyses = arguments.project.analyse(each._replace(type=cls) for each in configs)
    old, new = map(options_of, analyses)
    return _rows(None, old, new)


def _since_revision(arguments: Namespace, problems: list[Problem]) -> Iterator[_Row]:
    """A file that does not load adds to `problems`, and the others are still compared."""
    from optproto._tools.project.checkout import checked_out

    project, named = arguments.project, {*arguments.files}
    with checked_out(arguments.against, project, may_be_file=False) as checkout:
        files = flags.files_of(arguments, checkout.matched())
        then = [file for file in files if file in named or checkout.project.entry_for(file)]
        old = checkout.analyse(flags.configs_of(arguments, then, checkout.project))
    now = [file for file in files if file in named or project.entry_for(file)]
    now = [file for file in now if os.path.lexists(file) or file not in old]
    new = dict(zip(now, project.analyse(flags.configs_of(arguments, now)), strict=True))
    for file in files:
        sides = [side[file] for side in (old, new) if file in side]
        schemas = [side.options._schema for side in sides if side.options is not None]
        earlier = [catalog.find(checkout.schemas.pool, each.full_name) for each in schemas]
        for schema, side in product({*schemas, *earlier}, sides):
            with_secrets_of(schema, side)
        if file not in new:
            yield file, "removed", None
        elif errors := [error for side in sides for error in side.errors]:
            problems += errors
        elif file not in old:
            yield file, "added", None
        else:
            was, now_is = (cast(Options, side.options) for side in sides)
            masking = () if arguments.reveal or was._schema is now_is._schema else schemas
            for _, action, change in _rows(file, was, now_is):
                yield file, action, change and without_secrets_of(masking, change)


def _rows(file: str | None, old: Options, new: Options) -> Iterator[_Row]:
    was, now = (Part(each._schema, each._pb) for each in (old, new))
    changes: Iterable[Change] = item_changes(was, now, lambda *lists: aligned(*lists).stays)
    if old._schema.full_name != new._schema.full_name:
        changes = [Change("@type", old._schema.short_name, new._schema.short_name), *changes]
    return ((file, change._action, change) for change in changes)


def _as_line(file: str | None, action: str, change: Change | None, reveal: bool) -> str:
    if change is None:
        return f"{file}: {action}"
    path, old, new = spelt(change, [change.old, change.new], reveal=reveal)
    said = {"added": f"added {new}", "removed": f"removed {old}"}.get(action, f"{old} -> {new}")
    return ": ".join(filter(None, (file, path, said)))


def _as_json(file: str | None, action: str, change: Change | None, reveal: bool) -> object:
    path, old, new = as_json(change, reveal) if change else (None, None, None)
    return {"file": file, "path": path, "change": action, "old": old, "new": new}
