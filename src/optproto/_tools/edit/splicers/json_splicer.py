"""JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from optproto._syntax.nodes import Items, Pairs, Text
from optproto._tools.edit.outline import Group, New, Slot
from optproto._tools.edit.splicers.printer import entries_of
from optproto._tools.edit.splicers.splicer import Splicer
from optproto._tools.edit.splices import Splice

_PUNCTUATION: Callable[[str, int], Any] = re.compile(r"[ \t\r\n]*(,|:|)[ \t\r\n]*").match
_SCAN = json.JSONDecoder().raw_decode


class JsonSplicer(Splicer):
    """Its tree has no spans. Finding them all would cost more than a load, so it finds those of a
    group when that is first looked into, and has the json module skip each value.
    """

    def __init__(self, text: str, tree: object) -> None:
        start, end = len(text) - len(text.lstrip()), len(text.rstrip())
        super().__init__(text, _spanning(tree, start, end))

    def read(self, group: Group) -> Iterator[Slot]:
        if not self.is_bracketed(group):
            return
        text, key = self.text, None
        gap = _PUNCTUATION(text, group.node.start + 1)
        for name, value in entries_of(group.node):
            start = value_start = gap.end()
            if not group.is_list:
                key = _spanning(name, start, _SCAN(text, start)[1])
                value_start = (gap := _PUNCTUATION(text, key.end)).end()
            end = _SCAN(text, value_start)[1]
            slot = Slot(group, key, _spanning(value, value_start, end), start, value_start, end)
            if (gap := _PUNCTUATION(text, end))[1]:
                slot.separator = gap.start(1)
            yield slot

    def scalar(self, value: Any, like: Slot | None) -> str:
        return json.dumps(value, ensure_ascii=False)

    def key(self, key: str, like: Slot | None) -> str:
        return json.dumps(key, ensure_ascii=False)

    def fill(self, group: Group, added: list[New]) -> Iterator[Splice]:
        if self.is_bracketed(group):
            yield from super().fill(group, added)
        else:  # An empty file.
            yield Splice(0, len(self.text), self.brackets(added, False, None, "") + "\n")


def _spanning(value: Any, start: int, end: int) -> Any:
    if type(value) is list or type(value) is str:
        value = Items(value) if type(value) is list else Text(value)
    if isinstance(value, (Items, Pairs, Text)):
        value.start, value.end = start, end
    return value
