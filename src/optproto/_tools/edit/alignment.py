"""Which item of an old list is which item of a new one."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from optproto._inspect.walk import Part
from optproto._tools.edit.sides import identities, item_of, unpacked

_Pair = tuple[int, int]


class Alignment(NamedTuple):
    """By their new index: the old index of the items that keep their order, and of the others."""

    stays: dict[int, int]
    moved: dict[int, int]
    # Those that stay, but differ.
    changed: set[int]


def aligned(old: Part, new: Part) -> Alignment:
    """Equal items pair first. Then do messages whose first field, usually a name, is equal. What is
    left between two pairs is paired in order.
    """
    before, after = identities(old), identities(new)
    equal = _matches(before, after)
    stays, gaps = {j: i for i, j in equal}, [*_gaps(equal, len(before), len(after))]
    spare = {before[i]: i for olds, _ in gaps for i in olds}
    moved = {j: spare.pop(after[j]) for _, news in gaps for j in news if after[j] in spare}
    taken = {*moved.values()}
    changed: dict[int, int] = {}
    for olds, news in gaps:
        left, right = [i for i in olds if i not in taken], [j for j in news if j not in moved]
        if left and right:
            names = [_name(old, i) for i in left], [_name(new, j) for j in right]
            named = _matches(*names)
            rest = (zip(*gap, strict=False) for gap in _gaps(named, len(left), len(right)))
            changed |= {right[j]: left[i] for run in (named, *rest) for i, j in run}
    return Alignment(stays | changed, moved, {*changed})


def _name(items: Part, index: int) -> str:
    item = item_of(items, index)
    fields = unpacked(item).raw.ListFields() if item.kind.schema else ()
    return repr(fields[0][1] if fields else item.raw)


def _matches(old: Sequence[object], new: Sequence[object]) -> list[_Pair]:
    """Equal values, in order. Those that come once on each side split the work, which difflib does
    in quadratic time.
    """
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    left, right = old[head : len(old) - tail], new[head : len(new) - tail]
    in_left, in_right = Counter(left), Counter(right)
    places = {each: j for j, each in enumerate(right) if in_left[each] == in_right[each] == 1}
    found = _longest_rise([(i, places[each]) for i, each in enumerate(left) if each in places])
    for olds, news in [*_gaps(found, len(left), len(right))]:
        if olds and news:
            matcher = SequenceMatcher(None, [left[i] for i in olds], [right[j] for j in news])
            blocks = matcher.get_matching_blocks()
            found += [(olds[i + n], news[j + n]) for i, j, size in blocks for n in range(size)]
    return [
        *((n, n) for n in range(head)),
        *((head + i, head + j) for i, j in sorted(found)),
        *((len(old) - n, len(new) - n) for n in range(tail, 0, -1)),
    ]


def _gaps(pairs: list[_Pair], old_count: int, new_count: int) -> Iterator[tuple[range, range]]:
    i = j = 0
    for next_i, next_j in (*pairs, (old_count, new_count)):
        if i < next_i or j < next_j:
            yield range(i, next_i), range(j, next_j)
        i, j = next_i + 1, next_j + 1


def _longest_rise(pairs: list[_Pair]) -> list[_Pair]:
    """Of pairs whose first numbers rise, the longest run in which the second ones do too."""
    tops: list[int] = []
    lengths = []
    for _, j in pairs:
        lengths.append(length := bisect_left(tops, j))
        tops[length : length + 1] = [j]
    run: list[_Pair] = []
    for pair, length in zip(pairs[::-1], lengths[::-1], strict=True):
        if length == len(tops) - 1 - len(run):
            run.append(pair)
    return run[::-1]
