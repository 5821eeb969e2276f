"""Converting a tensor, one option at a time, so that a failure names its option."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from optproto._base.errors import UnsupportedOptionError
from optproto.lamp._torch import is_pinned, memory_format_of

Refusals = dict[str, str]

# On the CPU, for pinned memory and on some devices, torch raises a plain RuntimeError for this.
_OUT_OF_MEMORY = r"(?i)DefaultCPUAllocator|out of memory|bad_alloc"


def convert(torch: Any, tensor: Any, values: dict[str, Any]) -> tuple[Any, Refusals]:
    """The tensor with each value that it can take, and the reason for each that it cannot."""
    steps = _STEPS
    if values.get("layout") == torch.strided or tensor.is_mkldnn:
        # The other layouts exist for few dtypes and devices, so they are left first, entered last.
        steps = {"layout": _layout} | _STEPS
    refusals: Refusals = {}
    for name, step in steps.items():
        if name in values:
            with refusing(torch, name, refusals):
                tensor = step(torch, tensor, values[name])
    return tensor, refusals


@contextlib.contextmanager
def refusing(torch: Any, name: str, refusals: Refusals) -> Iterator[None]:
    """Notes a failure as the reason to refuse the option `name`."""
    try:
        yield
    except UnsupportedOptionError as error:
        refusals[name] = str(error)
    except (torch.cuda.OutOfMemoryError, MemoryError, Warning):
        raise  # No fault of the option's, and callers catch these by their class.
    # torch refuses with many classes: AssertionError without CUDA, ImportError without a plug-in.
    except Exception as error:
        if re.search(_OUT_OF_MEMORY, str(error)):
            raise
        first_sentence = str(error).strip().partition("\n")[0].partition(". ")[0]
        refusals[name] = f"torch cannot apply it: {first_sentence}"


def _dtype(torch: Any, tensor: Any, dtype: Any) -> Any:
    if tensor.is_complex() and not dtype.is_complex:
        raise UnsupportedOptionError(f"{dtype} would lose the imaginary part of {tensor.dtype}")
    converted = tensor.to(dtype)
    _require(converted.dtype == dtype, converted.dtype)
    return converted


def _device(torch: Any, tensor: Any, device: Any) -> Any:
    # A tensor on the CPU reports no index, so torch would copy it each time.
    moved = tensor.to("cpu" if str(device) == "cpu:0" else device)
    has_index = device.index in (None, moved.device.index or 0)
    _require(moved.device.type == device.type and has_index, moved.device)
    return moved


def _layout(torch: Any, tensor: Any, layout: Any) -> Any:
    if tensor.layout == layout:
        return tensor
    if tensor.is_nested or layout == getattr(torch, "jagged", None):
        raise UnsupportedOptionError("only torch.nested makes or pads a nested tensor")
    if layout in (torch.sparse_bsr, torch.sparse_bsc):
        raise UnsupportedOptionError("it needs a block size; use Tensor.to_sparse with a blocksize")
    if layout == torch.strided:
        return tensor.to_dense()
    if layout == torch._mkldnn:
        return tensor.to_dense().to_mkldnn()
    return (tensor.to_dense() if tensor.is_mkldnn else tensor).to_sparse(layout=layout)


def _memory_format(torch: Any, tensor: Any, memory_format: Any) -> Any:
    if memory_format in (torch.preserve_format, memory_format_of(torch, tensor)):
        return tensor
    if tensor.layout != torch.strided:
        raise UnsupportedOptionError(f"a tensor of layout {tensor.layout} has none")
    # `to` and `contiguous` each leave some tensors' strides as they were.
    return tensor.clone(memory_format=memory_format)


def _pinned_memory(torch: Any, tensor: Any, pinned: bool) -> Any:
    if is_pinned(tensor) == pinned:
        return tensor
    if not tensor.is_cpu:
        raise UnsupportedOptionError("only a tensor on the CPU can be pinned")
    return tensor.pin_memory() if pinned else tensor.clone()


def _requires_grad(torch: Any, tensor: Any, requires_grad: bool) -> Any:
    if tensor.requires_grad == requires_grad:
        return tensor
    return tensor.detach().requires_grad_(requires_grad)  # The caller's tensor stays as it is.


def _require(is_in_force: bool, found: object) -> None:
    if not is_in_force:
        raise UnsupportedOptionError(f"torch takes it, but gives {found}")


# In order. A copy is not pinned, and under no_grad it needs no gradient, so those two come last.
_STEPS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "dtype": _dtype,
    "device": _device,
    "layout": _layout,
    "memory_format": _memory_format,
    "pinned_memory": _pinned_memory,
    "requires_grad": _requires_grad,
}
