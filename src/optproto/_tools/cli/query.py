"""The command that prints a value from each file, and the choice of files by their values."""

from __future__ import annotations

import contextlib
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator

from optproto._base.errors import OptionsError, Problem
from optproto._base.findings import masked
from optproto._base.paths import (
    Path,
    is_in_secret,
    print_hidden,
    split_step,
)
from optproto._base.wording import SECRET
from optproto._classes.binding import catalog
from optproto._files.assignments import split_assignment
from optproto._inspect.compare import is_same
from optproto._inspect.walk import NoValueError, Part, effective_value, values_at
from optproto._model import Choice, Field, StepError, follow
from optproto._syntax.nodes import Unquoted
from optproto._tools.cli import flags
from optproto._tools.cli.console import print_lines, write_output
from optproto._tools.project.project import ConfigFile
from optproto._tools.values import plain, spell

_MOST_CAUSES = 5


def declare_get(parser: ArgumentParser) -> None:
    flags.add_example(parser, "replicas jobs/ --where labels.team=search")
    parser.add_argument("path", metavar="PATH", help="as --set takes it; * is every item or entry")
    flags.add_files(parser, "*", f"{flags.MATCHED}; - is stdin")
    flags.add_input_options(parser, "--where", "--base", "--reveal")


def get(arguments: Namespace) -> None:
    files, reveal = flags.files_of(arguments), arguments.reveal
    is_alone = len(files) == 1 and files == arguments.files
    problems: list[Problem] = []
    misses: list[OptionsError] = []
    is_found = False
    for config, whole in selected(arguments, flags.configs_of(arguments, files), problems):
        for path, part in values_at(whole, arguments.path, errors=misses):
            if part is None:
                misses.append(OptionsError("is not set").under(print_hidden(path)))
                continue
            is_found, is_hidden = True, is_in_secret(path) and not reveal
            if is_alone:
                _print_alone(SECRET if is_hidden else part.shown(), reveal)
            else:
                text = SECRET if is_hidden else spell(part.shown(), reveal)
                print_lines([f"{config.input.name}: {text}"])
    if misses and not is_found:
        summary = "no file has a value at that path"
        problems += misses[0].in_file(files[0]).problems if is_alone else _because(summary, misses)
    if problems:
        raise OptionsError(problems)


def _print_alone(value: object, reveal: bool) -> None:
    """For a script, so text has no quotes, and bytes are as they are."""
    if isinstance(value, bytes):
        write_output(value, is_text=False)
    else:
        value = plain(value, reveal)
        write_output(f"{value if isinstance(value, str) else spell(value, reveal)}\n".encode())


def selected(
    arguments: Namespace, configs: list[ConfigFile], problems: list[Problem]
) -> Iterator[tuple[ConfigFile, Part]]:
    """The files for which each --where holds. One that does not load adds to `problems`."""
    misses: list[OptionsError] = []
    has_match = False
    analyses = arguments.project.analyse(each._replace(validate=False) for each in configs)
    for config, analysis in zip(configs, analyses, strict=True):
        if analysis.has_error:
            problems += analysis.errors
            continue
        whole = Part(analysis.options._schema, analysis.options._pb)
        if all(_holds(each, whole, misses) for each in arguments.where):
            has_match = True
            yield config, whole
    if arguments.where and not has_match:
        problems += _because("no file matches --where", misses)


def _holds(condition: str, whole: Part, misses: list[OptionsError]) -> bool:
    """`misses` gets the reasons why the path or the value does not fit this file."""
    path, text = split_assignment(condition, whole.kind.schema)
    errors: list[OptionsError] = []
    found = [*values_at(whole, path, errors=errors)]
    misses += errors
    named = None
    with contextlib.suppress(StepError):  # `misses` has it.
        *_, last = follow(whole.kind, path)
        named = None if last.rest else last.value
    if text == "null":
        is_absent = any(isinstance(error, NoValueError) for error in errors)
        return is_absent or any(_is_null(part, named) for _, part in found)
    assert whole.kind.schema
    keys = whole.kind.schema.secret_keys

    def miss(error: OptionsError, at: Path) -> None:
        misses.append(masked(error, at, keys))

    try:
        text = named.member_named(text).key if isinstance(named, Choice) else text
    except OptionsError as error:
        miss(error, (last.name,))
    return any(_has(part, steps, text, miss) for steps, part in found if part)


def _is_null(part: Part | None, field: object) -> bool:
    """Whether it is empty, or what its field reads as when no file sets it."""
    if part is None or part.shown() in (None, (), {}, "", b""):
        return True
    if not isinstance(field, Field) or field.unset_is_none:
        return False
    owner = catalog.kind_of(field.descriptor.containing_type)
    return is_same(part, effective_value(field, owner.empty))


def _has(part: Part, path: Path, text: str, miss: Callable[[OptionsError, Path], None]) -> bool:
    """A list or a map has each of the values in it."""
    if (inside := part.inside()).container:
        return any(_has(item, path, text, miss) for item in inside.items().values())
    value, _ = split_step(text, marks="")
    try:
        raw = part.kind.read(value if value != text else Unquoted(text))
    except OptionsError as error:
        miss(error, path)
        return False
    return is_same(part, Part(part.kind, raw))


def _because(summary: str, misses: list[OptionsError]) -> list[Problem]:
    """Many files miss for the same few reasons."""
    causes = [*dict.fromkeys(problem for error in misses for problem in error.problems)]
    return [Problem("", summary), *causes[:_MOST_CAUSES]]
