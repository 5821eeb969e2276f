"""Standard input, output and error."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from optproto._core import OptionsError, OptionsWarning, Problem
from optproto._core.limits import MAX_BINARY_BYTES
from optproto._core.source import cause_of
from optproto._formats.loading import Source

_STDIN = "-"


def sources(files: Sequence[str], format: str | None) -> list[Source]:
    """`format` is that of standard input if that is among the files, or else of them all."""
    if _STDIN not in files:
        return [Source(file, format) for file in files]
    if format is None or files.count(_STDIN) > 1:
        raise OptionsError("standard input can be read once, and needs --from to say its format")
    data = sys.stdin.buffer.read(MAX_BINARY_BYTES + 1)
    return [Source("<stdin>", format, data) if file == _STDIN else Source(file) for file in files]


def write_output(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OptionsError(f"cannot write the output: {cause_of(error)}") from error


def print_lines(lines: Iterable[str]) -> None:
    # Always UTF-8, like the files. A file's name that is not keeps its bytes.
    write_output("".join(line + "\n" for line in lines).encode(errors="surrogateescape"))


def print_problems(problems: Iterable[Problem]) -> None:
    for problem in problems:
        print(problem, file=sys.stderr)


@contextlib.contextmanager
def warnings_printed() -> Iterator[None]:
    """Prints each OptionsWarning like a problem. One that a hand-over repeats is printed once."""
    printed = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        doubt = (
            message.args[0] if isinstance(message, OptionsWarning) else Problem("", str(message))
        )
        if doubt.file or doubt[:2] not in printed:
            printed.add(doubt[:2])
            print_problems([doubt._replace(message=f"warning: {doubt.message}")])

    with warnings.catch_warnings():
        warnings.simplefilter("always", OptionsWarning)
        warnings.showwarning = show
        yield
