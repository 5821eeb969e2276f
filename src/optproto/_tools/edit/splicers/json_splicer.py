"""JSON."""

from __future__ import annotations

from collections.abc import Iterator

from optproto._syntax.json_spans import parts_in
from optproto._tools.edit.outline import Element, Group, New
from optproto._tools.edit.splicers.splicer import Splicer
from optproto._tools.edit.splices import Splice


class JsonSplicer(Splicer):
    def read(self, group: Group) -> Iterator[Element]:
        """Finding every span would cost more than a load, so a group gets its own on demand."""
        parts = parts_in(group.node) if self.is_bracketed(group) else ()
        for key, node, start, end, comma in parts:
            element = Element(group, key, node, start if key is None else key.start, start, end)
            element.separator = comma
            yield element

    def fill(self, group: Group, added: list[New]) -> Iterator[Splice]:
        if self.is_bracketed(group):
            yield from super().fill(group, added)
        else:  # An empty file.
            yield Splice(0, len(self.text), self.brackets(added, False, None, "") + "\n")
