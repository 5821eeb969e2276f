from __future__ import annotations

from typing import TYPE_CHECKING

from optproto._classes.handover import check_handover, import_runtime
from optproto.lamp import _torch_objects
from optproto.lamp.v1 import sten_options_opt as generated

if TYPE_CHECKING:
    import torch


class Device(generated.Device):
    """Where a tensor lives. A string such as "cuda:1" stands for one, and `str()` gives it."""

    __slots__ = ()

    def to_torch(self) -> torch.device:
        """The `torch.device`. Raises UnsupportedOptionError if the installed torch lacks it."""
        check_handover(self, {})
        device: torch.device = _torch_objects.device(import_runtime("torch"), self)
        return device

    def __str__(self) -> str:
        name = "unspecified" if self.type is None else str(self.type).lower()
        return name if self.index is None else f"{name}:{self.index}"
