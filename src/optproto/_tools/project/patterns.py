"""Finding files: by a pattern, or by the name that imports them.

As in a shell, `*` stays in one folder, and `**` is any run of folders. Neither matches a hidden
name, and `**` follows no link, so a search keeps out of .git, .venv and Bazel's output. In a list
of patterns, one that starts with `!` leaves files out.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from optproto._base.errors import OptionsError
from optproto._base.wording import cause_of


def path_in(folder: str, path: str) -> str:
    """`path`, which starts at `folder`, in the shortest way from the working folder."""
    joined = os.path.join(folder, path)
    return os.path.normpath(joined) if os.path.isabs(joined) else os.path.relpath(joined)


def matches(patterns: Sequence[str], folder: str, file: str) -> bool:
    """Whether the patterns, which start at `folder`, name the file. It need not exist."""
    is_named = any(_matches(each, folder, file) for each in patterns if not each.startswith("!"))
    return is_named and not is_excluded(patterns, folder, file)


def is_excluded(patterns: Sequence[str], folder: str, file: str) -> bool:
    return any(_matches(each[1:], folder, file) for each in patterns if each.startswith("!"))


def expand(patterns: Sequence[str], folder: str) -> list[str]:
    """The files that the patterns name, in order."""
    searches = (_search(_steps(each), folder) for each in patterns if not each.startswith("!"))
    files = {path_in(file, "") for search in searches for file in search}
    return sorted(file for file in files if not is_excluded(patterns, folder, file))


def _matches(pattern: str, folder: str, file: str) -> bool:
    steps, (start, name) = _steps(pattern), os.path.split(file)
    if not _fits(steps[-1], name):  # Fast path.
        return False
    # The two may be reached through different links, as /tmp and /private/tmp are on macOS.
    ways = (os.path.relpath(way(start), way(folder)) for way in (os.path.abspath, os.path.realpath))
    return any(_fit(steps, _names(os.path.join(way, name))) for way in ways)


def _names(path: str) -> list[str]:
    """Not with pathlib, which is slow to import."""
    first, *rest = os.path.normpath(path).split(os.sep)
    return [os.path.splitdrive(path)[0] + os.sep if os.path.isabs(path) else first, *rest]


def _steps(pattern: str) -> Sequence[str]:
    steps = _names(pattern)
    return (*steps, "*") if steps[-1] == "**" else steps


def _fit(steps: Sequence[str], names: Sequence[str]) -> bool:
    if not (steps and names):
        return not (steps or names)
    if steps[0] == "**":
        return _fit(steps[1:], names) or (_fits("*", names[0]) and _fit(steps, names[1:]))
    return _fits(steps[0], names[0]) and _fit(steps[1:], names[1:])


def _fits(step: str, name: str) -> bool:
    return fnmatchcase(name, step) and (step.startswith(".") or not name.startswith("."))


def _search(steps: Sequence[str], path: str) -> Iterator[str]:
    if not steps:
        if os.path.lexists(path) and not os.path.isdir(path):  # A broken link is worth an error.
            yield path
    elif not any(mark in steps[0] for mark in "*?["):
        yield from _search(steps[1:], os.path.join(path, steps[0]))
    elif steps[0] == "**":
        yield from _search(steps[1:], path)
        for entry in _entries(path):
            if _fits("*", entry.name) and entry.is_dir(follow_symlinks=False):
                yield from _search(steps, entry.path)
    else:
        for entry in _entries(path):
            if _fits(steps[0], entry.name):
                yield from _search(steps[1:], entry.path)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:  # Passing over it would leave its files unchecked.
        raise OptionsError(f"cannot be listed: {cause_of(error)}").in_file(folder) from error


class ImportRoot(NamedTuple):
    """One of protoc's -I: DIR, or PREFIX=DIR if imports start with a prefix, as in a Go module."""

    folder: str
    prefix: str = ""

    @classmethod
    def parse(cls, text: str, start: str) -> ImportRoot:
        prefix, is_mapped, folder = text.partition("=")
        if not is_mapped or os.path.isdir(os.path.join(start, text)):
            return cls(path_in(start, text or "."))
        return cls(path_in(start, folder or "."), prefix.rstrip("/"))

    def __str__(self) -> str:
        """protoc compares paths as text, so it gets all of them absolute."""
        return f"{self.prefix}=" * bool(self.prefix) + os.path.abspath(self.folder)


def find_import(name: str, roots: Iterable[ImportRoot]) -> str | None:
    """The file that `import "name"` reads."""
    for folder, prefix in roots:
        start = prefix and prefix + "/"
        if name.startswith(start) and os.path.isfile(file := path_in(folder, name[len(start) :])):
            return file
    return None
