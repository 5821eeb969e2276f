"""Properties whose values are costly to build, so options keep them from the first read on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from google.protobuf.message import Message

# Up to this many plain items are quicker to copy than to look up.
FEW_ITEMS = 8


def remembered(options: Any, read: Callable[[Any], object]) -> object:
    """Options that are never read so pay nothing: until then, their slot is not even set."""
    try:
        kept = options._kept
    except AttributeError:
        kept = options._kept = {}
    if read in kept:
        return kept[read]
    value = read(options)
    # An Any of unknown type gives protobuf's own, which can be changed, and may yet be opened.
    items = (
        value.values() if isinstance(value, Mapping) else value if type(value) is tuple else [value]
    )
    if Message not in {base for kind in set(map(type, items)) for base in kind.__mro__}:
        kept[read] = value
    return value
