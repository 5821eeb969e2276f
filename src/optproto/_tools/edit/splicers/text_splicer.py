"""Protobuf text format, in which a repeated field may give its key again for each item."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from optproto._files.formats.spelling import text_scalar
from optproto._syntax.text_format import unescape
from optproto._tools.edit.outline import Element, Group, New
from optproto._tools.edit.splicers.splicer import Splicer
from optproto._tools.edit.splices import Splice

# A string, or the comment that may stand between two.
_STRING = re.compile(r"""#.*|("[^"\n]*"|'[^'\n]*')""")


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
        elements = group.elements if group else []
        marks = [element.separator for element in elements[-3:-1] or elements]
        return self.text[marks[-1] or 0] if marks and None not in marks else ""

    def space_in(self, group: Group | None) -> str:
        return super().space_in(group) if group and group.is_list and group.elements[1:] else " "

    def scalar(self, value: Any, like: Element | None) -> str:
        if isinstance(value, bool) and self.written(like) in ("Tru", "Fal"):
            return str(value)
        return text_scalar(value, "'" if self.written(like).startswith("'") else '"')

    def replace(self, element: Element, value: object) -> Iterator[Splice]:
        """A string that is split over lines stays so, and keeps the pieces at its ends that fit."""
        is_text = self.shape(element.node) == self.shape(value) == "text"
        if not (is_text and self.lines.is_broken(element.value_start, element.end)):
            yield from super().replace(element, value)
            return
        start, encoding = element.value_start, "ascii" if isinstance(value, bytes) else "utf-8"
        found = _STRING.finditer(re.sub(r"\\.", "__", self.text[start : element.end]))
        spans = [(start + each.start(), start + each.end()) for each in found if each[1]]
        bodies = (unescape(self.text[first + 1 : end - 1]) for first, end in spans)
        old = [each.decode(encoding, "surrogateescape") for each in bodies]
        new = value.decode(encoding, "surrogateescape") if isinstance(value, bytes) else str(value)
        first, last, start, end = 0, len(old) - 1, 0, len(new)
        while first < last and new.startswith(old[first], start, end - 1):
            first, start = first + 1, start + len(old[first])
        while first < last and new.endswith(old[last], start + 1, end):
            last, end = last - 1, end - len(old[last])
        # A line that changes may grow. More text is cut after a newline, or else after a space.
        width = max(*map(len, old), 40) * (2 if first == last else 1)
        cuts = rf".{{0,{width}}}(?:\n|\Z)|.{{1,{width}}} |.{{1,{width}}}"
        pieces = re.findall(cuts, new[start:end])[:-1] or [""]
        line = self.text[self.lines.start(spans[-1][0]) : spans[-1][0]]
        gap = "\n" + re.sub(r"\S", " ", line)
        text = gap.join(self.scalar(piece, element) for piece in pieces)
        yield Splice(spans[first][0], spans[last][1], text)

    def key(self, key: str, like: Element | None) -> str:
        return key

    def gap(self, value: object, like: Element | None) -> str:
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
