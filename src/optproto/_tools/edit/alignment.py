"""Which item of an old list is which item of a new one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from optproto._inspect.walk import Part
from optproto._tools.edit.sides import identities, item_of, unpacked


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
    stays = _matches(
        [each if each in shared else (repr(_name(old, i)),) for i, each in enumerate(before)],
        [each if each in shared else (repr(_name(new, j)),) for j, each in enumerate(after)],
    )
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


def _matches(old: Sequence[object], new: Sequence[object]) -> dict[int, int]:
    """Equal values, in order. difflib is quadratic in the differences, so it is spared the ends,
    and the values that only one side has.
    """
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    shared = {*old[head : len(old) - tail]}.intersection(new[head : len(new) - tail])
    olds, news = ([n for n in range(head, len(x) - tail) if x[n] in shared] for x in (old, new))
    blocks = SequenceMatcher(
        None, [old[i] for i in olds], [new[j] for j in news]
    ).get_matching_blocks()
    return (
        {n: n for n in range(head)}
        | {news[j + n]: olds[i + n] for i, j, size in blocks for n in range(size)}
        | {len(new) - n: len(old) - n for n in range(tail, 0, -1)}
    )
