"""Pausing the garbage collector, which would walk a large document again and again as it grows."""

from __future__ import annotations

import gc
from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")
LARGE = 2**17  # Characters or bytes. Below that there is nothing to gain.


def without_collector(function: Callable[..., _T], *arguments: Any) -> _T:
    was_on = gc.isenabled()
    gc.disable()
    try:
        return function(*arguments)
    finally:
        if was_on:
            gc.enable()
