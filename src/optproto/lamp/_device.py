from __future__ import annotations

from optproto.lamp.v1 import sten_options_opt as generated


class Device(generated.Device):
    """Where a tensor lives. A string such as "cuda:1" stands for one, and `str()` gives it."""

    __slots__ = ()

    def __str__(self) -> str:
        name = "unspecified" if self.type is None else str(self.type).lower()
        return name if self.index is None else f"{name}:{self.index}"
