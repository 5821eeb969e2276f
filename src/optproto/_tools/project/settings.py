"""What a project file says, and which file that is."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from optproto._base.errors import OptionsError, Problem
from optproto._syntax.source import read_file, to_source

# Gives each problem the line of the project file that its path leads to.
Locate = Callable[[Iterable[Problem]], list[Problem]]


class TypeSources(NamedTuple):
    """Where users' types come from, by a project file or by flags. Paths start at `folder`."""

    folder: str = "."
    imports: Sequence[str] = ()
    descriptors: Sequence[str] = ()
    protos: Sequence[str] = ()
    include: Sequence[str] = ()
    locate: Locate | None = None


class Entry(NamedTuple):
    """One of the `[[files]]`."""

    # Patterns. One that starts with `!` leaves files out.
    match: Sequence[str] = ()
    type: str | None = None
    format: str | None = None
    base: Sequence[str] = ()
    validate: bool = True


class Settings(NamedTuple):
    types: TypeSources = TypeSources()
    allow: Sequence[str] = ()
    entries: Sequence[Entry] = ()


@contextlib.contextmanager
def blamed(locate: Locate | None, key: str) -> Iterator[None]:
    """Reports an error at that key of the project file, if there is one."""
    try:
        yield
    except OptionsError as error:
        if locate is None:
            raise
        raise OptionsError(locate(Problem(key, str(each)) for each in error.problems)) from None


def find_project_file(start: str = ".") -> str | None:
    """The nearest one from that folder up to the repository's root; absolute if `start` is."""
    try:
        folder = os.path.abspath(start)
    except FileNotFoundError:  # The working folder has been deleted.
        return None
    while True:
        for name, counts in (
            ("optproto.toml", os.path.lexists),
            ("pyproject.toml", _has_our_table),
        ):
            if counts(path := os.path.join(folder, name)):
                return path if os.path.isabs(start) else os.path.relpath(path)
        if os.path.lexists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def _has_our_table(path: str) -> bool:
    try:
        if b"optproto" not in (data := read_file(path)):
            return False
        from optproto._syntax.toml_text import parse_toml

        tools = parse_toml(to_source(data))[0].get("tool")
    except OptionsError:  # Another tool's broken file must not stop a command that worked.
        return False
    return isinstance(tools, dict) and "optproto" in tools
