"""Which item of an old list is which item of a new one, and which line of a text is which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from optproto._inspect.walk import Part
from optproto._tools.edit.sides import identities, item_of, unpacked

# From this length on, difflib does not match values that are frequent.
_LONG = 200


class Alignment(NamedTuple):
    """By their new index: the old index of the items that keep their order, and of the others."""

    stays: dict[int, int]
    moved: dict[int, int]
    # Those that stay, but differ.
    changed: set[int]


def aligned(old: Part, new: Part) -> Alignment:
    """Equal items pair, and so do messages whose first field, usually a name, is equal. What is
    left between two pairs is paired in order.
    """
    before, after = identities(old), identities(new)
    shared = {*before}.intersection(after)
    runs = matches(
        [each if each in shared else (repr(_name(old, i)),) for i, each in enumerate(before)],
        [each if each in shared else (repr(_name(new, j)),) for j, each in enumerate(after)],
    )
    stays = {j + n: i + n for i, j, size in runs for n in range(size)}
    spare = {before[i]: i for i in sorted({*range(len(before))}.difference(stays.values()))}
    moved = {j: spare.pop(x) for j, x in enumerate(after) if j not in stays and x in spare}
    taken = {*moved.values()}
    for (j, i), (next_j, next_i) in pairwise([(-1, -1), *stays.items(), (len(after), len(before))]):
        if j + 1 < next_j:
            olds = (each for each in range(i + 1, next_i) if each not in taken)
            stays.update(
                zip((x for x in range(j + 1, next_j) if x not in moved), olds, strict=False)
            )
    return Alignment(stays, moved, {j for j, i in stays.items() if before[i] != after[j]})


def guessed(old: Part, new: Part, alignment: Alignment) -> set[int]:
    """The old items that may really have become other items than `alignment` says."""
    before, pairs = identities(old), alignment.stays | alignment.moved
    old_names, new_names = ([_name(x, n) for n in range(len(x.raw))] for x in (old, new))
    counts = Counter(name for name in old_names + new_names if isinstance(name, str))
    named = {
        i
        for j, i in pairs.items()
        if isinstance(name := old_names[i], str) and name == new_names[j] and counts[name] == 2
    }
    known = {i for j, i in pairs.items() if j not in alignment.changed} | named
    lost, fresh = len(old_names) - len(known), len(new_names) - len(known)
    if lost and fresh and not lost == fresh == len(pairs) - len(known) == 1:
        in_place = {i for j, i in pairs.items() if i == j and i in known}
        return {*range(len(before))} - named - in_place
    # Of items that look alike, any may be the one that went.
    gone = {before[i] for i in {*range(len(before))}.difference(alignment.stays.values())}
    twins = Counter(before)
    return {i for i, each in enumerate(before) if each in gone and twins[each] > 1}


def _name(items: Part, index: int) -> object:
    item = item_of(items, index)
    fields = unpacked(item).raw.ListFields() if item.kind.schema else ()
    return fields[0][1] if fields else item.raw


def matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    """The runs of equal values, in order."""
    runs = [Match(0, 0, 0)]
    for run in _runs(old, new, 0, 0, only_unique=True):
        i, j, size = runs[-1]
        if (i + size, j + size) == run[:2]:
            runs[-1] = Match(i, j, size + run.size)
        elif run.size:
            runs.append(run)
    return runs


def _runs(
    old: Sequence[Hashable], new: Sequence[Hashable], i: int, j: int, only_unique: bool
) -> Iterator[Match]:
    """`old` starts at `i`, and `new` at `j`. difflib is quadratic in the differences, so it is
    spared the equal ends, and first gets the values that each side has once, as in a patience diff.
    """
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    yield Match(i, j, head)
    old, new, i, j = old[head : len(old) - tail], new[head : len(new) - tail], i + head, j + head
    if old and new:
        pairs = _equal_pairs(old, new, only_unique)
        for (a, b), (next_a, next_b) in pairwise([(-1, -1), *pairs, (len(old), len(new))]):
            if a >= 0:
                yield Match(i + a, j + b, 1)
            if only_unique and a + 1 < next_a:
                yield from _runs(
                    old[a + 1 : next_a], new[b + 1 : next_b], i + a + 1, j + b + 1, False
                )
    yield Match(i + len(old), j + len(new), tail)


def _equal_pairs(
    old: Sequence[Hashable], new: Sequence[Hashable], only_unique: bool
) -> list[tuple[int, int]]:
    if not only_unique and len(old) == len(new) >= _LONG:
        return [(n, n) for n, each in enumerate(old) if each == new[n]]
    before, after = Counter(old), Counter(new)
    shared = {x for x in before if x in after and (before[x] + after[x] == 2 or not only_unique)}
    olds, news = ([n for n, x in enumerate(side) if x in shared] for side in (old, new))
    matcher = SequenceMatcher(None, [old[n] for n in olds], [new[n] for n in news])
    blocks = matcher.get_matching_blocks()
    return [(olds[i + n], news[j + n]) for i, j, size in blocks for n in range(size)]
