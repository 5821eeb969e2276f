"""Standard input, output and error."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import warnings
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache, partial
from typing import Any, BinaryIO, TextIO

from optproto._base.errors import Doubt, OptionsError, OptionsWarning, Problem
from optproto._base.limits import MAX_BINARY_BYTES
from optproto._base.wording import CONTROLS, cause_of
from optproto._files.atomic_write import blaming
from optproto._files.reading import Input
from optproto._syntax.source import read_file, to_source

STDIN = "-"
_LONGEST_LINE = 200


def escaped(line: str) -> str:
    """Control characters as JSON spells them, so that a quoted value keeps its meaning."""
    return re.sub(CONTROLS, lambda found: f"\\u{ord(found[0]):04x}", line)


def with_stdin(file: Input) -> Input:
    if file.name != STDIN:
        return file
    with _stream(sys.stdin, "read standard input") as stream:
        return Input("<stdin>", file.format, stream.read(MAX_BINARY_BYTES + 1))


def write_output(data: bytes, *, is_text: bool = True) -> None:
    """A pipe or a file gets the data as it is, and a terminal gets no control characters."""
    with _stream(sys.stdout, "write the output") as stream:
        if stream.isatty():
            if not is_text:
                raise OptionsError("will not write bytes to a terminal; use a file or a pipe")
            lines = re.split("\r?\n", data.decode(errors="surrogateescape"))
            data = "\n".join(map(escaped, lines)).encode(errors="surrogateescape")
        stream.write(data)
        stream.flush()


def write_file(file: str, data: bytes) -> None:
    with blaming(file):
        os.makedirs(os.path.dirname(file) or ".", exist_ok=True)
        with open(file, "wb") as stream:
            stream.write(data)


@contextlib.contextmanager
def _stream(standard: TextIO | None, purpose: str) -> Iterator[BinaryIO]:
    if standard is None:
        raise OptionsError(f"cannot {purpose}: it is closed")
    try:
        yield standard.buffer
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OptionsError(f"cannot {purpose}: {cause_of(error)}") from error


def print_lines(lines: Iterable[str]) -> None:
    # Always UTF-8, like the files. A file's name that is not keeps its bytes.
    write_output("".join(escaped(line) + "\n" for line in lines).encode(errors="surrogateescape"))


def print_json(data: object) -> None:
    import json  # A check that reports to a person starts sooner without it.

    print_lines(json.dumps(data, indent=2).split("\n"))


def print_problems(problems: Iterable[Problem]) -> None:
    # With standard error closed, `print` would fall back on standard output.
    if sys.stderr is not None:
        with contextlib.suppress(OSError):
            show = partial(_underlined, cache(_lines_of)) if sys.stderr.isatty() else labelled
            sys.stderr.write("".join(f"{show(problem)}\n" for problem in problems))


def _underlined(read: Callable[[str], list[str]], problem: Problem) -> str:
    lines = read(problem.file) if problem._may_show_line and problem.file else []
    line = "".join(lines[(problem.line or 1) - 1 :][:1]).rstrip()
    if not 0 < len(line) <= _LONGEST_LINE:
        return str(labelled(problem))
    end = problem.end_column if problem.end_line == problem.line else None
    start, stop = (_width(_shown(line[: x and x - 1])) for x in (problem.column, end))
    return f"{labelled(problem)}\n    {_shown(line)}\n    {' ' * start}{'^' * max(stop - start, 1)}"


def _lines_of(file: str) -> list[str]:
    try:  # A pipe cannot be read again.
        return to_source(read_file(file)).text.split("\n") if os.path.isfile(file) else []
    except OptionsError:
        return []


def _shown(text: str) -> str:
    return escaped(text).replace("\t", "    ")


def _width(text: str) -> int:
    """In a terminal's cells."""
    import unicodedata

    letters = (each for each in text if not unicodedata.combining(each))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in letters)


def labelled(problem: Problem) -> Problem:
    is_doubt = isinstance(problem, Doubt)
    return problem._replace(message=f"warning: {problem.message}") if is_doubt else problem


@contextlib.contextmanager
def warnings_printed(allowed: Callable[[], Container[str | None]]) -> Iterator[set[object]]:
    """Prints each OptionsWarning like a problem, once. Gives a set that is empty if none came."""
    printed: set[object] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        doubt = message.args[0] if isinstance(message, OptionsWarning) else None
        if not isinstance(doubt, Problem):  # A library's, or a user's own.
            print_problems([Problem("", f"warning: {message}")])
        # A hand-over validates again, and then repeats a doubt without its file.
        elif (doubt if doubt.file else doubt[:2]) not in printed and doubt.code not in allowed():
            printed.update((doubt, doubt[:2]))
            print_problems([doubt])

    with warnings.catch_warnings():
        warnings.simplefilter("always", OptionsWarning)
        warnings.showwarning = show
        yield printed
