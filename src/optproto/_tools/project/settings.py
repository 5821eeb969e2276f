"""Finding and reading a project file. It is a config like any other, so its schema is a message."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from optproto._base.errors import OptionsError, Problem
from optproto._classes.binding import catalog
from optproto._classes.options import Options
from optproto._files.formats.table import Parsed, format_named, from_document
from optproto._files.reading import Input, analyse, parse
from optproto._layers import Ignored
from optproto._syntax.nodes import pairs_of
from optproto._syntax.source import read_file
from optproto._tools.project.patterns import ImportRoot

PROJECT_FILES = ("optproto.toml", "pyproject.toml")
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
    # What standard input held, for the descriptor set that is named `-`.
    piped: bytes | None = None


class Entry(NamedTuple):
    """One of the `[[files]]`, or what the flags say in its place."""

    # Patterns. One that starts with `!` leaves files out.
    match: Sequence[str] = ()
    type: str | None = None
    format: str | None = None
    base: Sequence[str] = ()
    validate: bool = True
    # With --ignore-unknown it is True, for every unknown key.
    ignore_keys: Ignored = ()


class Settings(NamedTuple):
    """The keys of a project file."""

    imports: Sequence[str] = ()
    descriptors: Sequence[str] = ()
    protos: Sequence[str] = ()
    include: Sequence[str] = ()
    allow: Sequence[str] = ()
    files: Sequence[Entry] = ()
    # Where `generate` writes.
    out: str = ""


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
    """The nearest one from that folder up to the repository's root; absolute if `start` is.

    Raises OptionsError if it is another user's, since it can run code.
    """
    try:
        folder = os.path.abspath(start)
    except FileNotFoundError:  # The working folder has been deleted.
        return None
    while True:
        own, shared = (os.path.join(folder, name) for name in PROJECT_FILES)
        if os.path.lexists(path := own) or has_our_table(path := shared):
            _check_owner(path, start)
            return path if os.path.isabs(start) else os.path.relpath(path)
        if os.path.lexists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def _check_owner(file: str, start: str) -> None:
    if not hasattr(os, "geteuid"):  # Windows gives no owners.
        return
    owners = {os.lstat(file).st_uid}
    trusted = {0, os.geteuid()}
    with contextlib.suppress(OSError):  # A broken link is reported when it is read.
        trusted.add(os.stat(start).st_uid)
        owners.add(os.stat(file).st_uid)
    if not owners <= trusted:
        cause = "belongs to another user, and can run code; name it with --project to use it"
        raise OptionsError(f"{cause}, or pass --no-project").in_file(file)


def has_our_table(path: str, data: bytes | None = None) -> bool:
    with contextlib.suppress(OptionsError):  # Another tool's broken file must not stop a command.
        data = read_file(path) if data is None else data
        return b"optproto" in data and bool(_our_table(path, data))
    return False


def read_settings(path: str | None, earlier: bytes | None) -> tuple[Settings, Locate | None]:
    """Raises OptionsError with every mistake, each at its line.

    `earlier` is what the file once held. The paths in that need not exist any more.
    """
    if path is None:
        return Settings(), None
    analysis = analyse([_our_table(path, earlier)], _project_class())
    keys = _keys_of(analysis.result().to_proto())
    keys["files"] = [Entry(**_keys_of(entry)) for entry in keys.get("files", ())]
    settings = Settings(**keys)
    if earlier is None and (mistakes := [*_mistakes(os.path.dirname(path), settings)]):
        raise OptionsError(analysis.locate(mistakes))
    return settings, analysis.locate


def _keys_of(table: Any) -> dict[str, Any]:
    keys = ((field.name, value) for field, value in table.ListFields())
    return {key: value if isinstance(value, (str, bool)) else (*value,) for key, value in keys}


def _our_table(path: str, data: bytes | None) -> Parsed:
    parsed = parse(Input(path, "toml", data))
    assert parsed.tree is not None
    if os.path.basename(path) != "pyproject.toml":
        return parsed
    table = parsed.tree()
    for key in ("tool", "optproto"):
        table = dict(pairs_of(table) or ()).get(key)
    if table is None:
        raise OptionsError("has no [tool.optproto] table").in_file(path)
    return from_document(parsed.source, table)


def _mistakes(folder: str, settings: Settings) -> Iterator[Problem]:
    for index, root in enumerate(settings.include):
        if not os.path.isdir(ImportRoot.parse(root, folder).folder):
            yield Problem(f"include[{index}]", f"there is no folder {root}")
    for index, entry in enumerate(settings.files):
        if not entry.match:
            yield Problem(f"files[{index}].match", "required, but not set")
        if any(os.path.isabs(pattern.removeprefix("!")) for pattern in entry.match):
            yield Problem(f"files[{index}].match", "must start at the project file's folder")
        try:
            format_named("yaml" if entry.format is None else entry.format)
        except OptionsError as error:
            yield Problem(f"files[{index}].format", str(error))
        for position, base in enumerate(entry.base):
            if not os.path.isfile(os.path.join(folder, base)):
                yield Problem(f"files[{index}].base[{position}]", f"there is no file {base}")


@cache
def _project_class() -> type[Options]:
    """Its schema follows from the default of each key. It has its own pool, as it is not public."""
    file = FileDescriptorProto(name="project_file.proto")
    for name, table in (("Project", Settings), ("Entry", Entry)):
        message = file.message_type.add(name=name)
        for number, (key, default) in enumerate(table._field_defaults.items(), 1):
            field = message.field.add(name=key, number=number)
            field.label = field.LABEL_REPEATED if default == () else field.LABEL_OPTIONAL
            field.type = field.TYPE_BOOL if default is True else field.TYPE_STRING
            if key == "files":
                field.type, field.type_name = field.TYPE_MESSAGE, ".Entry"
    pool: Any = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return catalog.kind_of(pool.FindMessageTypeByName("Project")).cls  # type: ignore[no-any-return]
