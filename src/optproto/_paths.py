"""The path of a value inside a message, such as `input_shapes[0].name` or `labels.'a.b'`."""

from __future__ import annotations

import re

from optproto._wording import show

_LONGEST_STEP = 100
_ESCAPE = r"\\[\\'\"nrtxuU]"
QUOTED = rf"""'(?:[^'\\]|{_ESCAPE})*'|"(?:[^"\\]|{_ESCAPE})*\""""
_STEP = rf"{QUOTED}|\[[^\]]*\]|[^.\[]+"
_MARKS = frozenset(" .[]'\"")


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


def whole_step(key: object) -> str:
    """A map key, or any key from a file, as one step of a path."""
    text = str(key) if isinstance(key, str) else show(key)
    return text if text and text.isprintable() and _MARKS.isdisjoint(text) else repr(text)


def path_step(key: object) -> str:
    """The same for a problem's path, where every path below a long key would hold a copy of it."""
    if isinstance(key, str) and len(key) > _LONGEST_STEP:
        key = f"{key[:60]}~{hash(key) % 2**64:x}"  # The hash tells keys apart.
    return whole_step(key)


def split_quoted(key: str) -> tuple[str, str] | None:
    """If `key` starts with a quoted step: its text, and the rest with its dot or bracket."""
    if not (key.startswith(("'", '"')) and (quoted := re.match(rf"(?:{QUOTED})(?=[.\[]|\Z)", key))):
        return None
    import ast  # Seldom needed.

    try:
        return ast.literal_eval(quoted[0]), key[quoted.end() :]
    except (SyntaxError, ValueError):
        return None
