"""Replacing a file so that readers see the old one or the new one, whole."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import signal
import stat
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from optproto._base.errors import OptionsError, Problem
from optproto._base.wording import cause_of
from optproto._syntax.source import read_file

_ACCESS_LIST = "system.posix_acl_access"
_STANDARD_STREAMS = (1, 2)
_STOP_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP")
_LOCK_SECONDS = 10


class Replacement(NamedTuple):
    path: str
    # What the file held when it was read.
    old: bytes
    new: bytes


def replace_all(replacements: Sequence[Replacement], allow: Collection[str] = ()) -> None:
    """Replaces every file, or raises OptionsError and none. One that changed meanwhile stops it."""
    with contextlib.ExitStack() as stack:
        if len(replacements) > 1 and threading.current_thread() is threading.main_thread():
            stack.enter_context(_stopping_later())
        staged: dict[str, tuple[Replacement, str]] = {}
        for each in replacements:
            with blaming(each.path):
                old, (target, descriptor) = os.stat(each.path), _follow(each.path)
                if descriptor is not None or not stat.S_ISREG(old.st_mode):
                    raise ValueError("it is not a regular file")
                if target not in staged:
                    _check_unchanged(each)
                    staging = _staged(each.path, target, old, each.new, allow)
                    staged[target] = each, stack.enter_context(staging)
                elif (first := staged[target][0]).new != each.new:
                    raise ValueError(
                        f"it is the same file as {first.path}, which changes otherwise"
                    )
        with contextlib.ExitStack() as undo:
            for target, (each, temporary) in staged.items():
                with blaming(each.path), _locked(target):
                    _check_unchanged(each)
                    os.replace(temporary, target)
                undo.callback(replace_all, [Replacement(each.path, each.new, each.old)], allow)
            undo.pop_all()


def _check_unchanged(file: Replacement) -> None:
    if read_file(file.path) != file.old:
        raise OptionsError("changed while it was being edited; try again").in_file(file.path)


@contextlib.contextmanager
def _stopping_later() -> Iterator[None]:
    """Holds back Ctrl-C and its like. A signal mask would only pass them to another thread."""
    numbers = [each for each in signal.Signals if each.name in _STOP_SIGNALS]
    received: list[int] = []
    try:
        with contextlib.ExitStack() as restore:
            for number in numbers:
                handler = signal.signal(number, lambda number, _: received.append(number))
                restore.callback(signal.signal, number, handler)
            yield
    finally:
        for each in received:
            signal.raise_signal(each)


@contextlib.contextmanager
def _locked(target: str) -> Iterator[None]:
    """Keeps our other writers out. The lock is on the folder, since the file is replaced."""
    with contextlib.ExitStack() as stack:
        # Windows, some network file systems and a folder that cannot be read have no such lock.
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            stack.callback(os.close, folder := os.open(os.path.dirname(target), os.O_RDONLY))
            deadline = time.monotonic() + _LOCK_SECONDS
            while time.monotonic() < deadline:
                with contextlib.suppress(BlockingIOError):
                    fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                time.sleep(0.002)
            else:
                raise ValueError("another program keeps its folder locked")
        yield


def content_to_replace(path: str) -> bytes:
    """Nothing for a file that is not there or cannot be read, nor for a stream."""
    try:
        return read_file(path) if os.path.isfile(path) and _follow(path)[1] is None else b""
    except (OSError, ValueError):
        return b""


@contextlib.contextmanager
def blaming(path: str) -> Iterator[None]:
    """Turns the system's refusal to write into an OptionsError."""
    try:
        yield
    except OptionsError:
        raise
    except (OSError, ValueError) as error:
        raise OptionsError(f"cannot be written: {cause_of(error)}").in_file(path) from error


def write_atomically(
    path: str, data: bytes, *, allow: Collection[str] = (), private: bool = False
) -> None:
    """A new file that is `private` can be read by its owner alone. An old one keeps its mode."""
    try:
        old = os.stat(path)  # This also refuses a circle of links.
    except FileNotFoundError:
        old = None
    target, descriptor = _follow(path)
    if old and not stat.S_ISREG(old.st_mode):  # A pipe or a device must not be replaced.
        with open(path, "ab") as stream:
            stream.write(data)
    elif descriptor is not None:
        _write_to_open_file(path, descriptor, data)
    else:
        with _staged(path, target, old, data, allow, private) as temporary, _locked(target):
            os.replace(temporary, target)


def _follow(path: str) -> tuple[str, int | None]:
    """The file behind any symbolic links, and its number if it is one of our descriptors."""
    while True:
        folder, name = os.path.split(path)
        if name in ("", os.curdir, os.pardir):
            raise IsADirectoryError(errno.EISDIR, "it names a folder, not a file")
        os.stat(folder or os.curdir)  # `realpath` would make `missing/..` into a real folder.
        folder = os.path.realpath(folder)
        path = os.path.join(folder, name)
        ours = rf"/dev/fd|{re.escape(os.path.realpath('/proc/self'))}(/task/\d+)?/fd"
        if name.isdecimal() and re.fullmatch(ours, folder):
            return path, int(name)
        if not os.path.islink(path):
            return path, None
        path = os.path.join(folder, os.readlink(path))


def _write_to_open_file(path: str, descriptor: int, data: bytes) -> None:
    """In place, since whoever holds the descriptor would not see a new file of the same name."""
    import fcntl  # Windows has neither this nor such paths.

    # Standard output and error hold what else was printed, and `>>` asks to keep what is there.
    if descriptor in _STANDARD_STREAMS or fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND:
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(data)
        return
    with open(path, "wb") as file:
        file.seek(0)  # macOS opens it at the descriptor's position, and does not empty it.
        file.write(data)
        file.truncate()


@contextlib.contextmanager
def _staged(
    path: str,
    target: str,
    old: os.stat_result | None,
    data: bytes,
    allow: Collection[str],
    private: bool = False,
) -> Iterator[str]:
    """A finished file beside `target`, which is removed unless it has been renamed."""
    temporary = os.path.join(os.path.dirname(target), f".optproto-{os.urandom(8).hex()}.tmp")
    mode = 0o600 if old or private else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if old:
                _copy_access(target, old, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            new = os.fstat(file.fileno())
        if old and "file-access" not in allow and (cause := _obstacle(target, old, new)):
            advice = "to replace it anyway, allow file-access"
            raise OptionsError([Problem("", f"{cause}; {advice}", path, code="file-access")])
        yield temporary
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


def _copy_access(target: str, old: os.stat_result, temporary: str) -> None:
    """Lets the same users read the new file, as far as the system has these and permits them."""
    # One at a time: any member may give a file to a group, but only root to another user.
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with contextlib.suppress(AttributeError, OSError):
            os.chown(temporary, owner, group)
    with contextlib.suppress(AttributeError, OSError):
        os.removexattr(temporary, _ACCESS_LIST)  # One that it got from its folder.
    with contextlib.suppress(AttributeError, OSError):
        os.setxattr(temporary, _ACCESS_LIST, os.getxattr(target, _ACCESS_LIST))
    mode = stat.S_IMODE(old.st_mode)
    if os.stat(temporary).st_gid != old.st_gid:  # Another group gets no more than everybody has.
        mode &= ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
    os.chmod(temporary, mode)


def _obstacle(target: str, old: os.stat_result, new: os.stat_result) -> str | None:
    # Root has access to every file, so the mode counts too.
    if not old.st_mode & stat.S_IWUSR or not os.access(target, os.W_OK):
        return "the file is read-only"
    if old.st_nlink > 1:
        return "the file has other hard links, which would keep the old content"
    before, after = (f"{each.st_uid}:{each.st_gid}" for each in (old, new))
    return f"its owner and group would change from {before} to {after}" if before != after else None
