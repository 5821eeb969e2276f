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

_STEPS = dict.fromkeys(b"[{", 1) | dict.fromkeys(b"]}", -1)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEPS)
_KEY_CHARACTERS = b" \t_-" + bytes(byte for byte in range(128) if chr(byte).isalnum())


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise OptionsError(f"larger than the limit of {limit // 2**20} MiB")


def check_nesting(text: str, strings_and_comments: str = r'"[^"]*"?') -> None:
    """Refuse deep brackets and long dotted keys before a recursive or quadratic parser meets them.

    `strings_and_comments` is a regular expression for the stretches that do not count. It need
    not know of escapes, and must run to the end of one that is unclosed, to stay linear.
    """
    if text.count("{") + text.count("[") + text.count(".") <= MAX_LEVELS:
        return
    unescaped = text.replace("\\\\", "x").replace('\\"', "x")
    structure = re.sub(strings_and_comments, "", unescaped).encode(errors="replace")
    steps = map(_STEPS.__getitem__, structure.translate(None, _NOT_BRACKETS))
    dots = structure.translate(None, _KEY_CHARACTERS)
    if b"." * MAX_LEVELS in dots or MAX_LEVELS + 1 in accumulate(steps):
        raise OptionsError(TOO_DEEP)
