"""JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from optproto._syntax.json_spans import locate_parts
from optproto._tools.edit.outline import Group, New, Slot
from optproto._tools.edit.splicers.splicer import Splicer
from optproto._tools.edit.splices import Splice


class JsonSplicer(Splicer):
    def read(self, group: Group) -> Iterator[Slot]:
        """Finding every span would cost more than a load, so a group gets its own on demand."""
        if self.is_bracketed(group):
            locate_parts(group.node)
        return super().read(group)

    def scalar(self, value: Any, like: Slot | None) -> str:
        return json.dumps(value, ensure_ascii=False)

    def key(self, key: str, like: Slot | None) -> str:
        return json.dumps(key, ensure_ascii=False)

    def fill(self, group: Group, added: list[New]) -> Iterator[Splice]:
        if self.is_bracketed(group):
            yield from super().fill(group, added)
        else:  # An empty file.
            yield Splice(0, len(self.text), self.brackets(added, False, None, "") + "\n")
