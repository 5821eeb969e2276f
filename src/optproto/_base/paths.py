"""The way to a value inside a message, printed as `input_shapes[0].name` or `labels.'a.b'`."""

from __future__ import annotations

import binascii
import re
from collections.abc import Callable
from functools import lru_cache

from optproto._base.wording import SECRET, show

# An index into a list, or else a field's name or the text of a map's key.
Step = int | str
Path = tuple[Step, ...]


class Extension(str):
    """The name of an extension with its brackets, which a path prints as it is."""

    __slots__ = ()


class Secret(str):
    """The name of a secret field. So a path itself says whether it leads into a secret."""

    # Whether a later step is the name of a field, and not a key, which is part of the secret.
    is_field_name: Callable[[str], bool]


class SecretExtension(Secret, Extension):
    pass


_LONGEST_STEP = 100
_EXTENSION = r"\[[A-Za-z_][\w.]*\]"
_ESCAPE = r"\\[\\'\"nrtxuU]"
QUOTED = rf"""'(?:[^'\\]|{_ESCAPE})*'|"(?:[^"\\]|{_ESCAPE})*\""""
# What stands in brackets after a list. Only a quoted value, as in [name='a]'], can hold a bracket.
_BRACKETED = rf"\[([\w .-]+= *(?:{QUOTED}) *|[^\]]*)\](?=[.\[]|\Z)"
_MARKS = frozenset(" .[]'\"`\\")


def key_step(key: object) -> str:
    """A map's key, or any key from a file, as a step."""
    return key if isinstance(key, str) else show(key)


def print_path(path: Path, *, whole: bool = False) -> str:
    """Long keys are cut short unless `whole`, since each problem under one would hold a copy."""
    parts = []
    for step in path:
        if isinstance(step, (int, Extension)):
            parts.append(f"[{step}]" if isinstance(step, int) else f".{step}")
            continue
        text = str(step) if whole or len(step) <= _LONGEST_STEP else _shortened(step)
        is_operator = text in ("", "*") or text.endswith(("+", "-"))
        is_plain = not is_operator and text.isprintable() and _MARKS.isdisjoint(text)
        parts.append("." + (text if is_plain else repr(text)))
    return "".join(parts).removeprefix(".")


def is_in_secret(path: Path) -> bool:
    return any(isinstance(step, Secret) for step in path)


def print_hidden(path: Path) -> str:
    """Printed, without the keys inside a secret."""
    return print_path(hidden_path(path))


def hidden_path(path: Path) -> Path:
    """`path` without the keys inside a secret."""
    for depth, secret in enumerate(path, 1):
        if isinstance(secret, Secret):
            rest = (
                x if type(x) is int or secret.is_field_name(str(x)) else SECRET
                for x in path[depth:]
            )
            return (*path[:depth], *rest)
    return path


def print_key(key: object) -> str:
    return print_path((key_step(key),))


@lru_cache(maxsize=4)
def _shortened(key: str) -> str:
    """The checksum tells keys apart, and is the same in every process."""
    return f"{key[:60]}~{binascii.crc32(key.encode(errors='surrogatepass')):08x}"


def join_path(parent: str, child: str) -> str:
    """Joins two printed paths."""
    if parent and child and (not child.startswith("[") or re.match(_EXTENSION, child)):
        return f"{parent}.{child}"
    return parent + child


def split_step(
    text: str, marks: str = ".[", *, in_list: bool = False, in_message: bool = False
) -> tuple[str, str]:
    """The first step of a path as it was typed, and the rest with its dot or bracket.

    The caller knows the schema, and says what may come: an index if `in_list`, an extension if
    `in_message`, and otherwise a name that ends at one of the `marks`. A map's key may hold dots or
    brackets where nothing can follow it.
    """
    if in_message and text[:1] == "[" and (found := re.match(rf"{_EXTENSION}(?=[.\[+-]|\Z)", text)):
        return Extension(found[0]), text[found.end() :]
    if in_list and (bracketed := re.match(_BRACKETED, text)):
        return bracketed[1], text[bracketed.end() :]
    if text.startswith(("'", '"')) and (quoted := _split_quoted(text)):
        return quoted
    name = text
    for mark in marks:
        name = name.partition(mark)[0]
    return text[: len(name)], text[len(name) :]


def parse_path(text: str) -> Path:
    """The steps of a printed path. That needs no schema, since printing quotes what is unclear."""
    steps: list[Step] = []
    while text:
        step, rest = split_step(text, in_list=(in_list := text.startswith("[")), in_message=True)
        if rest == text:  # A user's own rule may give any text.
            step, rest = text, ""
        steps.append(int(step) if in_list and re.fullmatch(r"0|[1-9][0-9]{0,17}", step) else step)
        text = rest.removeprefix(".")
    return tuple(steps)


def starts_of(path: Path) -> list[Path]:
    """From the empty path to `path` itself."""
    return [path[:length] for length in range(len(path) + 1)]


def is_within(path: str, parent: str) -> bool:
    """Whether a printed path is `parent`, or lies inside it."""
    steps = parse_path(parent)
    return parse_path(path)[: len(steps)] == steps


def _split_quoted(text: str) -> tuple[str, str] | None:
    if not (quoted := re.match(rf"(?:{QUOTED})(?=[.\[]|\Z)", text)):
        return None
    import ast  # Seldom needed.

    try:
        return ast.literal_eval(quoted[0]), text[quoted.end() :]
    except (SyntaxError, ValueError):
        return None
