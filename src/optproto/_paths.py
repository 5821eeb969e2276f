"""The path of a value inside a message, such as `input_shapes[0].name` or `labels.'a.b'`."""

from __future__ import annotations

import re

from optproto._wording import show

_LONGEST_STEP = 100
_STEP = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\[[^\]]*\]|[^.\[]+"""


def join_path(parent: str, child: str) -> str:
    if parent and child and not child.startswith("["):
        return f"{parent}.{child}"
    return parent + child


def is_within(path: str, parent: str) -> bool:
    """Whether `path` is `parent`, or lies inside it."""
    return path == parent or path.startswith((parent + ".", parent + "["))


def steps_of(path: str) -> list[str]:
    return re.findall(_STEP, path)


def ancestors(path: str) -> list[str]:
    """The paths that hold `path`. The empty one is the whole message."""
    return [path[: step.start()].removesuffix(".") for step in re.finditer(_STEP, path)]


def path_step(key: object) -> str:
    """A map key, or any key from a file, as one step of a path."""
    text = str(key) if isinstance(key, str) else show(key)
    # A long key is shortened, since every path below it holds a copy. The hash tells keys apart.
    if len(text) > _LONGEST_STEP:
        text = f"{text[:60]}~{hash(text) % 2**64:x}"
    is_plain = text and text.isprintable() and not any(mark in text for mark in " .[]'\"")
    return text if is_plain else repr(text)
