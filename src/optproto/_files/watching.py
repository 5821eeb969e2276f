"""Options that follow their files while a program runs."""

from __future__ import annotations

import codecs
import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from google.protobuf.message import Message

from optproto._base.errors import OptionsError, Problem
from optproto._base.findings import allowed_codes
from optproto._classes.options import Options
from optproto._files.assignments import secret_files
from optproto._files.formats.table import format_by_suffix
from optproto._files.reading import Input, Named, analyse, file_inputs
from optproto._syntax.source import read_file

_O = TypeVar("_O", bound=Options)
_log = logging.getLogger("optproto")
# The coarsest clock of a file system. A second write within one tick leaves the times as they are.
_TICK_SECONDS = 2.0
_CLOSING_SECONDS = 2.0
_EMPTIED = "has been emptied; if it is meant to set nothing, leave a comment or {} in it"


def file_stamp(path: str) -> tuple[int, ...]:
    """What changes when the file is written, replaced or removed."""
    try:
        stat = os.stat(path)
    except (OSError, ValueError):
        return ()
    return stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


class _File:
    def __init__(self, given: Input) -> None:
        assert given.name is not None
        self.given, self._path = given, str(Path(given.name).absolute())  # Outlives a `chdir`.
        self._is_bare_bytes = (given.format or format_by_suffix(given.name)) == "pb"
        self._stamp: tuple[int, ...] = ()
        self._content: bytes | Problem = b""
        self._stamped_at = self._read_at = 0.0

    def look(self) -> bytes | Problem:
        """Its bytes, or why they cannot be read. Reads the file only if it may have changed."""
        stamp, now = file_stamp(self._path), time.monotonic()
        if stamp != self._stamp:
            self._stamp, self._stamped_at = stamp, now
        is_settled = self._read_at > self._stamped_at + _TICK_SECONDS
        if not (is_settled and isinstance(self._content, bytes)):
            self._content, self._read_at = self._read(), now
        return self._content

    def _read(self) -> bytes | Problem:
        try:
            return read_file(self._path)
        except OptionsError as error:
            return error.problems[0]._replace(file=self.given.name)

    def is_blank(self, data: bytes) -> bool:
        return not (data if self._is_bare_bytes else data.removeprefix(codecs.BOM_UTF8).strip())


class Watcher(Generic[_O]):
    """What `watch` gives. Leaving its `with` block closes it."""

    def __init__(
        self,
        inputs: Sequence[Input],
        load: Callable[[list[Input]], _O],
        on_change: Callable[[_O, _O], object] | None,
        on_error: Callable[[OptionsError], object],
        interval: float,
        env_prefix: str | None,
    ) -> None:
        self._files = [_File(given) for given in inputs]
        self._load, self._on_change, self._on_error = load, on_change, on_error
        # Which files held something when they last loaded.
        self._filled: set[_File] = set()
        self._last_seen = self._last_tried = [file.look() for file in self._files]
        self._current = self._options_in(self._last_tried)
        # Only the options say which these are. They are seen after this load, so another follows.
        paths = secret_files(self._current, env_prefix) if env_prefix else ()
        self._secrets = [_File(Input(path)) for path in paths]
        self._closed = threading.Event()
        self._thread = threading.Thread(
            target=self._run, args=[interval], name="optproto.watch", daemon=True
        )
        self._thread.start()

    @property
    def current(self) -> _O:
        """The last good options. Read it once for each job, so that the job sees one version."""
        return self._current

    def close(self) -> None:
        """Stop watching. It waits up to two seconds for a callback that is running."""
        self._closed.set()
        if threading.current_thread() is not self._thread:
            self._thread.join(_CLOSING_SECONDS)

    def __enter__(self) -> Watcher[_O]:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, interval: float) -> None:
        while not self._closed.wait(interval):
            try:
                self._poll()
            except BaseException:  # `sys.exit` in a callback would end just this thread, unseen.
                _log.exception("an exception while reloading options; the files are still watched")

    def _poll(self) -> None:
        contents = [file.look() for file in (*self._files, *self._secrets)]
        before, self._last_seen = self._last_seen, contents
        # Two looks must find the same bytes. The times may differ, since a file can be touched.
        if contents != before or contents == self._last_tried:
            return
        self._last_tried = contents
        try:
            new = self._options_in(contents[: len(self._files)])
        except OptionsError as error:
            self._on_error(error)
            return
        if [file.look() for file in self._secrets] != contents[len(self._files) :]:
            self._last_tried = []  # The load reads these itself, and may have met half of one.
        elif new != self._current:
            old, self._current = self._current, new
            if self._on_change:
                self._on_change(old, new)

    def _options_in(self, contents: Sequence[bytes | Problem]) -> _O:
        """Loads the very bytes that were seen, since the files may have changed again."""
        inputs, problems, filled = [], [], set()
        for file, content in zip(self._files, contents, strict=True):
            if isinstance(content, Problem):
                problems.append(content)
                continue
            inputs.append(file.given._replace(data=content))
            if not file.is_blank(content):
                filled.add(file)
            elif file in self._filled:
                problems.append(Problem("", _EMPTIED, file.given.name))
        if problems:
            raise OptionsError(problems)
        options = self._load(inputs)
        self._filled = filled
        return options


def _log_error(error: OptionsError) -> None:
    _log.error("keeping the last good options:\n%s", error)


def watch(
    *paths: str | os.PathLike[str],
    type: type[Named] | type[Message] | str | None = None,
    on_change: Callable[[Named, Named], object] | None = None,
    on_error: Callable[[OptionsError], object] | None = None,
    interval: float = 1.0,
    format: str | None = None,
    env_prefix: str | None = None,
    assignments: Iterable[str] = (),
    overrides: Mapping[str, Any] | None = None,
    validate: bool = True,
    ignore_unknown: bool = False,
    allow: Iterable[str] = (),
) -> Watcher[Named]:
    """Load as `load` does, and again whenever a file changes, a secret's too. `.current` has it.

    A thread looks at the files every `interval` seconds, and calls `on_change(old, new)` when the
    options differ. If a file is bad, gone or emptied, the last good options stay, and the error
    goes once to `on_error`, or else to `logging`. Only the first load raises OptionsError.
    """
    if not 0 < interval <= threading.TIMEOUT_MAX:
        raise ValueError(f"interval: expected a positive number of seconds, got {interval!r}")
    if isinstance(assignments, Iterator):  # Every load needs them.
        assignments = list(assignments)
    codes, folder = allowed_codes(allow), os.getcwd() if env_prefix else ""  # Outlives a `chdir`.

    def load(inputs: list[Input]) -> Any:
        nonlocal type
        options: Any = analyse(
            inputs,
            type,
            env_prefix=env_prefix,
            assignments=assignments,
            overrides=overrides,
            validate=validate,
            ignore_unknown=ignore_unknown,
            allow=codes,
            folder=folder,
        ).result()
        type = options.__class__  # A later "@type" must not hand the program another class.
        return options

    inputs = file_inputs(paths, format)
    return Watcher(inputs, load, on_change, on_error or _log_error, interval, env_prefix)
