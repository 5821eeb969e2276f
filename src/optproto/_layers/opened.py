"""Each `Any` that dotted keys are changing, left unpacked so the next key need not start over."""

from __future__ import annotations

from typing import Any

from optproto._model import Schema


class Opened(dict[int, tuple[Any, Schema, Any]]):
    """By the id of the `Any`. Pack them before anything else reads or replaces a message."""

    def held_by(self, packed: Any) -> tuple[Schema, Any] | None:
        return self[id(packed)][1:] if id(packed) in self else None

    def forget(self, packed: Any) -> None:
        self.pop(id(packed), None)

    def keep(self, packed: Any, schema: Schema, message: Any) -> None:
        """Those inside it were kept before it, and so are packed first."""
        self[id(packed)] = packed, schema, message

    def pack_all(self) -> None:
        for packed, schema, message in self.values():
            if schema.has_defaults:  # So that a plain reader sees them, as in any other message.
                schema.fill_defaults(message)
            packed.value = message.SerializePartialToString(deterministic=True)
        self.clear()
