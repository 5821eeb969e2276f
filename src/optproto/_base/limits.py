"""The limits past which input is refused."""

from __future__ import annotations

import re
from itertools import accumulate

from optproto._base.errors import OptionsError

MAX_TEXT_BYTES = 8 * 2**20
MAX_BINARY_BYTES = 64 * 2**20
MAX_LEVELS = 64
MAX_YAML_VALUES = 200_000
MAX_DEFAULTS = 100_000  # In the empty value of one type.

TOO_DEEP = f"nested more than {MAX_LEVELS} levels deep"

_STEPS = dict.fromkeys(b"[{", 1) | dict.fromkeys(b"]}", -1)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEPS)


def too_large(limit: int) -> OptionsError:
    return OptionsError(f"larger than the limit of {limit // 2**20} MiB")


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise too_large(limit)


def check_nesting(text: str, strings_and_comments: str = r'"[^"]*"?') -> None:
    """Refuse deep brackets before a recursive parser meets them."""
    if text.count("{") + text.count("[") > MAX_LEVELS:
        check_brackets(structure_of(text, strings_and_comments))


def check_brackets(structure: bytes) -> None:
    brackets = structure.translate(None, _NOT_BRACKETS)
    if MAX_LEVELS + 1 in accumulate(map(_STEPS.__getitem__, brackets)):
        raise OptionsError(TOO_DEEP)


def structure_of(text: str, strings_and_comments: str) -> bytes:
    """`text` without the stretches that the regular expression matches.

    It need not know of escapes. To stay linear, it must match an unclosed string too.
    """
    unescaped = text.replace("\\\\", "x").replace('\\"', "x")
    return re.sub(strings_and_comments, "", unescaped).encode(errors="replace")
