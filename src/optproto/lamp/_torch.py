"""The hand-over to PyTorch, and back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from optproto._handover import check_handover, import_runtime
from optproto.lamp.v1.sten_options_opt import DeviceType, Layout, MemoryFormat, STenOptions

# Where torch's attribute is not the member's name in lower case.
_ATTRIBUTES: dict[tuple[str, int], str] = {
    ("layout", Layout.MKLDNN): "_mkldnn",
    ("memory_format", MemoryFormat.CONTIGUOUS): "contiguous_format",
}
_NO_BLOCK_SIZE = "torch.empty takes no block size; use Tensor.to_sparse with a blocksize"
_BEYOND_TORCH_EMPTY: dict[tuple[str, int], str] = {
    ("layout", Layout.JAGGED): "torch.empty would make it strided; use torch.nested.nested_tensor",
    ("layout", Layout.SPARSE_BSC): _NO_BLOCK_SIZE,
    ("layout", Layout.SPARSE_BSR): _NO_BLOCK_SIZE,
    ("memory_format", MemoryFormat.PRESERVE): "a new tensor has none to preserve; leave it unset",
}


def keywords(options: STenOptions, ignore: Iterable[str]) -> dict[str, Any]:
    torch = import_runtime("torch")
    given = {"requires_grad": options.requires_grad, "pin_memory": options.pinned_memory}
    result: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    unsupported = {}
    for name in ("dtype", "layout", "memory_format"):
        member = getattr(options, name)
        if member is None or not member.is_recognized:
            continue
        attribute = _ATTRIBUTES.get((name, member), member.name.lower())
        if reason := _BEYOND_TORCH_EMPTY.get((name, member)):
            unsupported[name] = reason
        elif hasattr(torch, attribute):
            result[name] = getattr(torch, attribute)
        else:
            unsupported[name] = f"torch {torch.__version__} has no {attribute}; use a newer torch"
    device = options.device
    if device and device.type == DeviceType.METAL:
        unsupported["device"] = "torch has no device called metal; Apple GPUs are mps"
    check_handover(options, unsupported, ignore)
    if device and device.type and device.type.is_recognized and "device" not in unsupported:
        result["device"] = torch.device(str(device))
    return result


def fields(tensor: Any) -> dict[str, Any]:
    torch = import_runtime("torch")
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"expected a torch.Tensor, got {type(tensor).__name__}")
    is_dense = tensor.layout == torch.strided
    return {
        "dtype": str(tensor.dtype),
        "device": str(tensor.device),
        "layout": str(tensor.layout),
        "requires_grad": tensor.requires_grad,
        "pinned_memory": is_dense and tensor.is_pinned(),
        "memory_format": _memory_format(torch, tensor) if is_dense else None,
    }


def _memory_format(torch: Any, tensor: Any) -> str | None:
    """A tensor keeps only strides. Where they fit several formats, contiguous comes first."""
    formats = (torch.contiguous_format, torch.channels_last, torch.channels_last_3d)
    return next((str(f) for f in formats if tensor.is_contiguous(memory_format=f)), None)
