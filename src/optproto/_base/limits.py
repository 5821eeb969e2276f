"""The limits past which input is refused, or a number is written as text."""

from __future__ import annotations

from optproto._base.errors import OptionsError

MAX_TEXT_BYTES = 8 * 2**20
MAX_BINARY_BYTES = 64 * 2**20
MAX_LEVELS = 64
MAX_YAML_VALUES = 200_000
MAX_DEFAULTS = 100_000  # In the empty value of one type.
# Past this, a reader that holds numbers as doubles would round an integer.
LARGEST_EXACT = 2**53

TOO_DEEP = f"nested more than {MAX_LEVELS} levels deep"


def too_large(limit: int) -> OptionsError:
    return OptionsError(f"larger than the limit of {limit // 2**20} MiB")


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise too_large(limit)
