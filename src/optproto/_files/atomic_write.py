"""Replacing a file so that readers see the old one or the new one, whole."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import stat
from collections.abc import Iterator

from optproto._base.errors import Doubt, report

_ACCESS_LIST = "system.posix_acl_access"
_STANDARD_STREAMS = (1, 2)


def write_atomically(path: str, data: bytes) -> None:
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
        _replace(path, target, old, data)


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


def _replace(path: str, target: str, old: os.stat_result | None, data: bytes) -> None:
    temporary = os.path.join(os.path.dirname(target), f".optproto-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if old:
                _copy_access(target, old, temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
            new = os.fstat(file.fileno())
        if old:  # First, so that a warning that is turned into an error stops the change.
            report(
                Doubt("", doubt, path, code="file-access") for doubt in _doubts(target, old, new)
            )
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


def _copy_access(target: str, old: os.stat_result, temporary: str) -> None:
    """Lets the same users read the new file, as far as the system has these and permits them."""
    os.chmod(temporary, stat.S_IMODE(old.st_mode))
    with contextlib.suppress(AttributeError, OSError):
        os.setxattr(temporary, _ACCESS_LIST, os.getxattr(target, _ACCESS_LIST))
    # One at a time: any member may give a file to a group, but only root to another user.
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with contextlib.suppress(AttributeError, OSError):
            os.chown(temporary, owner, group)


def _doubts(target: str, old: os.stat_result, new: os.stat_result) -> Iterator[str]:
    # Root has access to every file, so the mode counts too.
    if not old.st_mode & stat.S_IWUSR or not os.access(target, os.W_OK):
        yield "the file is read-only, but is replaced all the same"
    before, after = (f"{each.st_uid}:{each.st_gid}" for each in (old, new))
    if before != after:
        yield f"its owner and group change from {before} to {after}; keeping them is not permitted"
