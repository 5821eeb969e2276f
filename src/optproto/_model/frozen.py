"""The read-only values that properties give."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Any, TypeVar

from google.protobuf.message import Message

_K = TypeVar("_K")
_V_co = TypeVar("_V_co", covariant=True)
_T = TypeVar("_T")


class FrozenMap(Mapping[_K, _V_co]):
    """Like `types.MappingProxyType`, but it can be pickled and copied, as a plain dict."""

    __slots__ = ("_entries",)

    def __init__(self, entries: dict[_K, _V_co]) -> None:
        self._entries = entries

    def __getitem__(self, key: _K) -> _V_co:
        return self._entries[key]

    def __iter__(self) -> Iterator[_K]:
        return iter(self._entries)

    def __reversed__(self) -> Iterator[_K]:
        return reversed(self._entries.keys())

    def __len__(self) -> int:
        return len(self._entries)

    # The dict's own views are read-only too, and quicker than those that Mapping makes.

    def keys(self) -> KeysView[_K]:
        return self._entries.keys()

    def values(self) -> ValuesView[_V_co]:
        return self._entries.values()

    def items(self) -> ItemsView[_K, _V_co]:
        return self._entries.items()

    def __or__(self, other: Mapping[_K, _T]) -> dict[_K, _V_co | _T]:
        return {**self._entries, **other}

    def __ror__(self, other: Mapping[_K, _T]) -> dict[_K, _V_co | _T]:
        return {**other, **self._entries}

    def copy(self) -> dict[_K, _V_co]:
        return self._entries.copy()

    def __repr__(self) -> str:
        return repr(self._entries)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._entries,)


def is_frozen(value: object) -> bool:
    """Whether a property's value is no message of protobuf's own, and holds none."""
    items = value if type(value) is tuple else [value]
    return not any(
        isinstance(each, Message)
        for each in (value.values() if type(value) is FrozenMap else items)
    )
