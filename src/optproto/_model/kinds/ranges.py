"""The `range` annotation, such as "(0, 1]" or "[1s, 5m]"."""

from __future__ import annotations

import re
from collections.abc import Callable
from math import inf
from typing import NamedTuple

from optproto._base.errors import OptionsError, OutOfBoundsError
from optproto._base.wording import quoting, show
from optproto._syntax.nodes import Unquoted


class Range(NamedTuple):
    text: str
    # As they are stored, and a duration in nanoseconds. None is no bound.
    low: float | None
    high: float | None
    is_low_open: bool
    is_high_open: bool

    def holds(self, number: float) -> bool:
        low, high = self.low, self.high
        is_above = low is None or number > low or (number == low and not self.is_low_open)
        is_below = high is None or number < high or (number == high and not self.is_high_open)
        return is_above and is_below and number == number  # NaN is outside every range.

    @property
    def test_source(self) -> str:
        """`holds`, as a part of a kind's `fast_test`."""
        low, high = (f'float("{end}")' if end in (inf, -inf) else end for end in self[1:3])
        above = "" if low is None else f"{low} {'<' if self.is_low_open else '<='} "
        below = "" if high is None else f" {'<' if self.is_high_open else '<='} {high}"
        return f"{above}{{value}}{below}" if above or below else "{value} == {value}"

    def refusal(self, shown: object) -> OutOfBoundsError:
        return OutOfBoundsError(quoting(f"{{}} is outside the range {self.text}", shown))


def parse_range(text: str, read: Callable[[str], float]) -> Range:
    """`read` takes one end, spelt as in a file."""
    if not (found := re.fullmatch(r"([\[(])([^,]*),([^,]*)([\])])", text.strip())):
        raise OptionsError(f'expected a range such as "(0, 1]" or "[1, )", got {show(text)}')
    try:
        ends = map(str.strip, found.group(2, 3))
        low, high = (read(Unquoted(end)) if end else None for end in ends)
    except OptionsError as error:
        raise OptionsError(f"the range: {error}") from None
    parsed = Range(found[0], low, high, found[1] == "(", found[4] == ")")
    is_empty = low is not None and high is not None and not (low < high or parsed.holds(low))
    if is_empty or low != low or high != high:
        raise OptionsError(f"the range {found[0]} holds no value")
    return parsed
