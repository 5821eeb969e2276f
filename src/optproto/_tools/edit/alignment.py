"""Which item of an old list is which item of a new one."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from optproto._inspect.walk import Part
from optproto._tools.edit.sides import identity, unpacked

_Pair = tuple[int, int]


def aligned(old: Sequence[Part], new: Sequence[Part]) -> dict[int, int]:
    """For each new index that has one, the old index.

    Equal items pair first, even those that moved. Then do messages whose first field, usually a
    name, is equal. What is left between two pairs is paired in order.
    """
    before, after = [*map(identity, old)], [*map(identity, new)]
    in_order = [*_matches(before, after)]
    pairs = {j: i for i, j in in_order}
    taken = {*pairs.values()}
    spare = {before[i]: i for i in range(len(old)) if i not in taken}
    pairs |= {
        j: spare.pop(each) for j, each in enumerate(after) if j not in pairs and each in spare
    }
    taken = {*pairs.values()}
    for olds, news in _gaps(in_order, len(old), len(new)):
        left, right = [i for i in olds if i not in taken], [j for j in news if j not in pairs]
        names = [_first_field(old[i]) for i in left], [_first_field(new[j]) for j in right]
        named = [*_matches(*names)] if left and right else []
        rest = (zip(*gap, strict=False) for gap in _gaps(named, len(left), len(right)))
        pairs |= {right[j]: left[i] for run in (named, *rest) for i, j in run}
    return pairs


def staying(pairs: dict[int, int]) -> dict[int, int]:
    """The most pairs that are in the same order on both sides. The others moved."""
    return {j: i for i, j in _longest_rise(sorted((i, j) for j, i in pairs.items()))}


def _first_field(item: Part) -> object:
    fields = unpacked(item).raw.ListFields() if item.kind.schema else ()
    return repr(fields[0][1]) if fields else identity(item)


def _matches(old: Sequence[object], new: Sequence[object]) -> Iterator[_Pair]:
    """Values that come once on each side split the work, which difflib does in quadratic time."""
    in_old, in_new = Counter(old), Counter(new)
    places = {value: j for j, value in enumerate(new) if in_new[value] == in_old[value] == 1}
    anchors = _longest_rise([(i, places[value]) for i, value in enumerate(old) if value in places])
    found = [*anchors]
    for olds, news in _gaps(anchors, len(old), len(new)):
        if olds and news:
            found += _common(old, new, olds, news)
    return iter(sorted(found))


def _common(old: Sequence[object], new: Sequence[object], olds: range, news: range) -> list[_Pair]:
    pairs = []
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        while olds and news and old[olds[end]] == new[news[end]]:
            pairs.append((olds[end], news[end]))
            olds, news = olds[rest], news[rest]
    matcher = SequenceMatcher(None, [old[i] for i in olds], [new[j] for j in news])
    blocks = matcher.get_matching_blocks()
    return pairs + [(olds[i + n], news[j + n]) for i, j, size in blocks for n in range(size)]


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
