"""Changes to a file's words, which need no schema. The caller checks what the result means."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from optproto._files.formats.interface import Parsed
from optproto._tools.edit.outline import Group
from optproto._tools.edit.splicers import SPLICERS
from optproto._tools.edit.splices import Splice, merged


def respell(text: str, names: Mapping[tuple[int, int], str]) -> list[Splice]:
    """Puts each name in the place of a key or a word, by its start and end. Quotes stay."""
    splices = []
    for (start, end), name in names.items():
        is_quoted = text[start] in "\"'"
        splices.append(Splice(start + is_quoted, end - is_quoted, name))
    return merged(splices)


def remove_entries(parsed: Parsed, format: str, key_starts: Iterable[int]) -> list[Splice]:
    """Removes the entries whose keys start there, as a reset does."""
    assert parsed.tree
    splicer, left = SPLICERS[format](parsed.source.text, parsed.tree()), {*key_starts}
    groups: list[Group] = [splicer.root]
    while groups and left:
        for slot in groups.pop().slots:
            if slot.key is not None and slot.key.start in left:
                left.remove(slot.key.start)
                slot.remove()
            elif slot.inner:
                groups.append(slot.inner)
    return splicer.splices()
