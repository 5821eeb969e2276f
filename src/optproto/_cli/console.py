"""Standard input, output and error."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO, TextIO

from optproto._errors import OptionsError, OptionsWarning, Problem
from optproto._formats import Source, file_sources
from optproto._limits import MAX_BINARY_BYTES
from optproto._wording import cause_of

STDIN = "-"


def sources(files: Sequence[str], format: str | None) -> list[Source]:
    found = file_sources(files, format)
    if STDIN not in files:
        return found
    with _stream(sys.stdin, "read standard input") as stream:
        piped = Source("<stdin>", format, stream.read(MAX_BINARY_BYTES + 1))
    return [piped if source.name == STDIN else source for source in found]


def write_output(data: bytes, *, is_text: bool = True) -> None:
    with _stream(sys.stdout, "write the output") as stream:
        if not is_text and stream.isatty():
            raise OptionsError("will not write bytes to a terminal; use -o, a pipe, or --to hex")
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
