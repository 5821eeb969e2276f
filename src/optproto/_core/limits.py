"""The limits past which input is refused."""

from __future__ import annotations

import re
from itertools import accumulate

from optproto._core.errors import OptionsError

MAX_TEXT_BYTES = 8 * 2**20
MAX_BINARY_BYTES = 64 * 2**20
MAX_LEVELS = 64
MAX_YAML_VALUES = 200_000
MAX_PROBLEMS = 1000

TOO_DEEP = f"nested more than {MAX_LEVELS} levels deep"

_STEPS = dict.fromkeys(b"[{<", 1) | dict.fromkeys(b"]}>", -1)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEPS)


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise OptionsError(f"larger than the limit of {limit // 2**20} MiB")


def check_brackets(text: str, strings_and_comments: str) -> None:
    """Refuse deep nesting before a recursive parser meets it.

    `strings_and_comments` is a regular expression for the stretches whose brackets do not count.
    """
    if text.count("{") + text.count("[") + text.count("<") <= MAX_LEVELS:
        return
    structure = re.sub(strings_and_comments, "", text).encode(errors="replace")
    steps = map(_STEPS.__getitem__, structure.translate(None, _NOT_BRACKETS))
    if MAX_LEVELS + 1 in accumulate(steps):
        raise OptionsError(TOO_DEEP)
