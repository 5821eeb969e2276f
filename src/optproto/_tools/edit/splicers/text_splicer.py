"""Protobuf text format, in which a repeated field may give its key again for each item."""

from __future__ import annotations

import re
from typing import Any

from google.protobuf.text_encoding import CEscape

from optproto._tools.edit.outline import Group, New, Slot, Word
from optproto._tools.edit.splicers.splicer import Splicer


class TextSplicer(Splicer):
    padding = " "

    def is_bracketed(self, group: Group) -> bool:
        return group.holder is not None

    def separators(self, group: Group) -> str:
        return ",;"

    def comma_in(self, group: Group | None, is_list: bool) -> str:
        """Between fields, only a message that has them all along gets one."""
        if is_list:
            return ","
        marks = [slot.separator for slot in group.slots[-3:-1] or group.slots] if group else []
        return self.text[marks[-1] or 0] if marks and None not in marks else ""

    def space_in(self, group: Group | None) -> str:
        return super().space_in(group) if group and group.is_list and group.slots[1:] else " "

    def scalar(self, value: Any, like: Slot | None) -> str:
        if isinstance(value, bool):
            return str(value) if self.written(like) in ("Tru", "Fal") else str(value).lower()
        if isinstance(value, Word) or not isinstance(value, (str, bytes)):
            return str(value)
        quote = "'" if self.written(like).startswith("'") else '"'
        other = "'\""[quote == "'"]
        if isinstance(value, str):
            body = "".join(c if c > "\x7f" and c.isprintable() else _escaped(c) for c in value)
        else:
            body = CEscape(value, False)
        return quote + re.sub(r"\\(.)", lambda m: m[1] if m[1] == other else m[0], body) + quote

    def key(self, key: str, like: Slot | None) -> str:
        return key

    def gap(self, value: object, like: Slot | None) -> str:
        """A message needs no colon, nor does a list of them."""
        if not (isinstance(value, dict) or self.shape(value) == "mappings"):
            has_colon = like and self.shape(like.node) not in ("mapping", "mappings")
            return super().gap(value, like if has_colon else None)
        between = self.text[like.key.end : like.value_start] if like and like.key else " "
        return between if re.fullmatch(r" ?:? ?", between) else " "

    def spread(self, new: New, group: Group | None) -> list[New]:
        """A list is written in brackets if its like is, and a map only if the same one is."""
        if not isinstance(new.value, list) or not new.value:
            return [new]
        items = [New(new.key, item) for item in new.value]
        as_list, as_item = self.like(group, new), self.like(group, items[0])
        if as_item and as_item.key == new.key:
            return items
        is_map = isinstance(first := new.value[0], dict) and [*first] == ["key", "value"]
        return [new] if as_list and (as_list.key == new.key or not is_map) else items


def _escaped(character: str) -> str:
    return CEscape(character.encode(), False)
