"""Replacing a file so that readers see the old one or the new one, whole."""

from __future__ import annotations

import contextlib
import os
import stat

_DESCRIPTORS = ("/dev/std", "/dev/fd/", "/proc/self/fd/")


def write_atomically(path: str, data: bytes) -> None:
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    # A pipe or a device must not be replaced, nor the file that a descriptor is redirected to.
    if (mode is not None and not stat.S_ISREG(mode)) or path.startswith(_DESCRIPTORS):
        with open(path, "ab") as stream:
            stream.write(data)
        return
    target = os.path.realpath(path)  # Keeps a symbolic link.
    temporary = os.path.join(os.path.dirname(target), f".optproto-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, stat.S_IMODE(mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
