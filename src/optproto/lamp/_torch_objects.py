"""torch's own dtypes, devices, layouts and memory formats, from our values and back."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from optproto._base.errors import UnsupportedOptionError
from optproto._classes.handover import import_runtime
from optproto._model import OptionsEnum

if TYPE_CHECKING:
    import torch

# Where torch's attribute is not the member's name in lower case.
_ATTRIBUTES = {
    "MKLDNN": "_mkldnn",
    "CONTIGUOUS": "contiguous_format",
    "PRESERVE": "preserve_format",
}


class DTypeMethods(OptionsEnum):
    def to_torch(self) -> torch.dtype:
        """The `torch.dtype`. Raises UnsupportedOptionError if the installed torch lacks it."""
        dtype: torch.dtype = constant(import_runtime("torch"), self)
        return dtype


def constant(torch: Any, member: OptionsEnum) -> Any:
    """torch's object for a dtype, a layout or a memory format."""
    if not member.is_recognized:
        raise UnsupportedOptionError(f"{member} comes from a newer schema; use a newer optproto")
    attribute = _ATTRIBUTES.get(member.name, member.name.lower())
    if not hasattr(torch, attribute):
        raise _lacks(torch, attribute)
    return getattr(torch, attribute)


def device(torch: Any, ours: Any) -> Any:
    kind = ours.type.name.lower()
    if kind == "metal":
        raise UnsupportedOptionError("torch has no device called metal; Apple GPUs are mps")
    try:
        return torch.device(str(ours))
    except RuntimeError:
        raise _lacks(torch, f"device called {kind}") from None


def _lacks(torch: Any, what: str) -> UnsupportedOptionError:
    return UnsupportedOptionError(f"torch {torch.__version__} has no {what}; use a newer torch")


def name_of(class_name: str, value: Any) -> str | None:
    """The name of `value` if it is an object of that class of torch's, and otherwise None."""
    # Whoever holds such an object has imported torch already.
    torch: Any = sys.modules.get("torch")
    if type(value) is not getattr(torch, class_name, None):
        return None
    if class_name == "device" and value.type == torch._C._get_privateuse1_backend_name():
        # A plug-in renames this device type, to npu for example, but only in its own process.
        return "privateuseone" + str(value).removeprefix(value.type)
    return str(value)
