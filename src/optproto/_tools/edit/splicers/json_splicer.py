"""JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from optproto._syntax.json_spans import parts_in
from optproto._tools.edit.outline import Group, New, Slot
from optproto._tools.edit.splicers.splicer import Splicer
from optproto._tools.edit.splices import Splice


class JsonSplicer(Splicer):
    def read(self, group: Group) -> Iterator[Slot]:
        """Finding every span would cost more than a load, so a group gets its own on demand."""
        for key, node, start, end, comma in (
            parts_in(group.node) if self.is_bracketed(group) else ()
        ):
            slot = Slot(group, key, node, start if key is None else key.start, start, end)
            slot.separator = comma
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
