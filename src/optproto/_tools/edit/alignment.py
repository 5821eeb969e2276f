"""Which item of an old list is which item of a new one, and which line of a text is which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise
from typing import Any, NamedTuple

from optproto._inspect.walk import Part
from optproto._tools.edit.sides import identities, item_of, unpacked

# How many ways to pair two runs are followed at once.
_WAYS = 30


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
    runs = equal_runs(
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


def equal_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    """In order. The first starts both sides and the last ends them, so those may be empty."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if old[n] != new[n]), shorter)
    tail = next((n for n in range(shorter - head) if old[~n] != new[~n]), shorter - head)
    runs = [Match(0, 0, head)]
    for i, j in _equal_pairs(old[head : len(old) - tail], new[head : len(new) - tail]):
        a, b, size = runs[-1]
        if (a + size, b + size) == (head + i, head + j):
            runs[-1] = Match(a, b, size + 1)
        else:
            runs.append(Match(head + i, head + j, 1))
    return [*runs, Match(len(old) - tail, len(new) - tail, tail)]


def _equal_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """As in a patience diff, difflib gets the values that each side has once. With those that
    repeat it is slow, or gives up.
    """
    before, after = Counter(old), Counter(new)
    olds, news = ([n for n, x in enumerate(s) if x in before and x in after] for s in (old, new))
    old, new = [old[n] for n in olds], [new[n] for n in news]
    once = [[n for n, x in enumerate(side) if before[x] == after[x] == 1] for side in (old, new)]
    matcher = SequenceMatcher(None, [old[n] for n in once[0]], [new[n] for n in once[1]])
    blocks = matcher.get_matching_blocks()
    anchors = [(once[0][i + n], once[1][j + n]) for i, j, size in blocks for n in range(size)]
    pairs = [*anchors]
    for (i, j), (next_i, next_j) in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
        if i + 1 < next_i and j + 1 < next_j:
            found = _with_fewest_changes(old[i + 1 : next_i], new[j + 1 : next_j])
            pairs += ((i + 1 + a, j + 1 + b) for a, b in found)
    return [(olds[i], news[j]) for i, j in sorted(pairs)]


def _with_fewest_changes(old: Sequence[object], new: Sequence[object]) -> list[tuple[int, int]]:
    """Myers' algorithm. It keeps only the ways that have come furthest, so its time is linear."""
    # How far each has come on both sides, and its pairs as a linked list.
    ways: list[tuple[int, int, Any]] = [(0, 0, None)]
    while True:
        further: dict[int, tuple[int, int, Any]] = {}
        for i, j, pairs in ways:
            while i < len(old) and j < len(new) and old[i] == new[j]:
                i, j, pairs = i + 1, j + 1, (i, j, pairs)
            if (i, j) == (len(old), len(new)):
                found = []
                while pairs:
                    found.append(pairs[:2])
                    pairs = pairs[2]
                return found
            for a, b in ((i + 1, j), (i, j + 1)):
                if a <= len(old) and b <= len(new) and a > further.get(a - b, (-1,))[0]:
                    further[a - b] = a, b, pairs
        ways = sorted(further.values(), key=lambda way: way[0] + way[1])[-_WAYS:]
