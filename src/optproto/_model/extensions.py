"""Extensions, as fields that a message type gains whenever their modules are imported."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optproto._model.fields import Field


class FieldTable(dict[Any, "Field"]):
    """A message's own fields, by their descriptors. Looking up an extension gives its field too."""

    def __init__(self, make_extension: Callable[[Any], Field]) -> None:
        self._make_extension = make_extension
        self._extensions: dict[Any, Field] = {}

    def __missing__(self, descriptor: Any) -> Field:
        if descriptor not in self._extensions:
            self._extensions.setdefault(descriptor, self._make_extension(descriptor))
        return self._extensions[descriptor]


class Extended:
    """A message, seen as if one extension were an ordinary field, so no other code need care."""

    message: Any

    def __init__(self, message: Any, extension: Any) -> None:
        vars(self).update(message=message, _extension=extension, DESCRIPTOR=message.DESCRIPTOR)

    def __getattr__(self, name: str) -> Any:
        return self.message.Extensions[self._extension]

    def __setattr__(self, name: str, value: object) -> None:
        self.message.Extensions[self._extension] = value

    def HasField(self, name: str) -> bool:
        return bool(self.message.HasExtension(self._extension))

    def ClearField(self, name: str) -> None:
        self.message.ClearExtension(self._extension)

    def ListFields(self) -> list[tuple[object, object]]:
        named = SimpleNamespace(name=f"[{self._extension.full_name}]")
        return [(named, raw) for each, raw in self.message.ListFields() if each is self._extension]


def extension_named(message_type: Any, name: str) -> Any:
    """The descriptor, or None. An item of a MessageSet goes by the name of its type."""
    for full_name in (name, f"{name}.message_set_extension"):
        try:
            extension = message_type.file.pool.FindExtensionByName(full_name)
        except KeyError:
            continue
        return extension if extension.containing_type is message_type else None
    return None
