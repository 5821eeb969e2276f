"""Standard input, output and error."""

from __future__ import annotations

import contextlib
import re
import sys
import warnings
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, BinaryIO, TextIO

from optproto._base.errors import Doubt, OptionsError, OptionsWarning, Problem
from optproto._base.limits import MAX_BINARY_BYTES
from optproto._base.wording import CONTROLS, cause_of
from optproto._files.reading import Input

STDIN = "-"


def escaped(line: str) -> str:
    """Control characters as JSON spells them, so that a quoted value keeps its meaning."""
    if line.isprintable():
        return line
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
                raise OptionsError(
                    "will not write bytes to a terminal; use -o, a pipe, or --to hex"
                )
            lines = re.split("\r?\n", data.decode(errors="surrogateescape"))
            data = "\n".join(map(escaped, lines)).encode(errors="surrogateescape")
        stream.write(data)
        stream.flush()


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


def print_problems(problems: Iterable[Problem]) -> None:
    # With standard error closed, `print` would fall back on standard output.
    if sys.stderr is not None:
        with contextlib.suppress(OSError):
            sys.stderr.write("".join(f"{labelled(problem)}\n" for problem in problems))


def labelled(problem: Problem) -> Problem:
    is_doubt = isinstance(problem, Doubt)
    return problem._replace(message=f"warning: {problem.message}") if is_doubt else problem


@contextlib.contextmanager
def warnings_printed(allowed: Callable[[], Container[str | None]]) -> Iterator[set[object]]:
    """Prints each OptionsWarning like a problem, once. Gives a set that is empty if none came."""
    printed: set[object] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        is_ours = isinstance(message, OptionsWarning) and isinstance(message.args[0], Problem)
        doubt: Any = message.args[0] if is_ours else Problem("", str(message))  # type: ignore[union-attr]
        # A hand-over validates again, and then repeats a doubt without its file.
        if (doubt if doubt.file else doubt[:2]) not in printed and doubt.code not in allowed():
            printed.update((doubt, doubt[:2]) if is_ours else ())
            print_problems([Doubt(*doubt, code=doubt.code)])

    with warnings.catch_warnings():
        warnings.simplefilter("always", OptionsWarning)
        warnings.showwarning = show
        yield printed
