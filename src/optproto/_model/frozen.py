"""The read-only mapping that properties give."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any


class FrozenMap(Mapping[Any, Any]):
    """Like `types.MappingProxyType`, but it can be pickled and copied, as a plain dict."""

    __slots__ = ("_entries",)

    def __init__(self, entries: dict[Any, Any]) -> None:
        self._entries = entries

    def __getitem__(self, key: Any) -> Any:
        return self._entries[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries)

    def __reversed__(self) -> Iterator[Any]:
        return reversed(self._entries.keys())

    def __len__(self) -> int:
        return len(self._entries)

    # The dict's own views are read-only too, and quicker than those that Mapping makes.

    def keys(self) -> Any:
        return self._entries.keys()

    def values(self) -> Any:
        return self._entries.values()

    def items(self) -> Any:
        return self._entries.items()

    def __or__(self, other: Mapping[Any, Any]) -> dict[Any, Any]:
        return {**self._entries, **other}

    def __ror__(self, other: Mapping[Any, Any]) -> dict[Any, Any]:
        return {**other, **self._entries}

    def copy(self) -> dict[Any, Any]:
        return self._entries.copy()

    def __repr__(self) -> str:
        return repr(self._entries)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._entries,)
