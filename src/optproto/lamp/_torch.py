"""The hand-over to PyTorch, and back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from optproto._base.errors import UnsupportedOptionError
from optproto._classes.handover import check_handover, import_runtime
from optproto.lamp import _torch_objects
from optproto.lamp.v1.sten_options_opt import Layout, MemoryFormat, STenOptions

_NO_BLOCK_SIZE = "torch.empty takes no block size; use Tensor.to_sparse with a blocksize"
_BEYOND_TORCH_EMPTY: dict[tuple[str, int | None], str] = {
    ("layout", Layout.JAGGED): "torch.empty would make it strided; use torch.nested.nested_tensor",
    ("layout", Layout.SPARSE_BSC): _NO_BLOCK_SIZE,
    ("layout", Layout.SPARSE_BSR): _NO_BLOCK_SIZE,
    ("memory_format", MemoryFormat.PRESERVE): "a new tensor has none to preserve; leave it unset",
}


def keywords(options: STenOptions, ignore: Iterable[str]) -> dict[str, Any]:
    values, unsupported = torch_values(import_runtime("torch"), options)
    if options.layout == Layout.MKLDNN and "memory_format" in values:
        unsupported["memory_format"] = "an MKLDNN tensor has none; leave it unset"
    for name in ("layout", "memory_format"):
        if reason := _BEYOND_TORCH_EMPTY.get((name, getattr(options, name))):
            unsupported[name] = reason
    check_handover(options, unsupported, ignore)
    return {
        "pin_memory" if name == "pinned_memory" else name: value
        for name, value in values.items()
        if name not in unsupported
    }


def torch_values(torch: Any, options: STenOptions) -> tuple[dict[str, Any], dict[str, str]]:
    """torch's value for each option that is set, and the reason for each that torch lacks.

    What only a newer schema knows is in neither, since `check_handover` reports it.
    """
    flags = {"requires_grad": options.requires_grad, "pinned_memory": options.pinned_memory}
    values: dict[str, Any] = {name: flag for name, flag in flags.items() if flag is not None}
    lacking = {}
    for name in ("dtype", "layout", "memory_format", "device"):
        value = getattr(options, name)
        member = value.type if value and name == "device" else value
        if member is None or not member.is_recognized:
            continue
        convert = _torch_objects.device if name == "device" else _torch_objects.constant
        try:
            values[name] = convert(torch, value)
        except UnsupportedOptionError as error:
            lacking[name] = str(error)
    return values, lacking


def fields(tensor: Any) -> dict[str, Any]:
    torch = import_runtime("torch")
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"expected a torch.Tensor, got {type(tensor).__name__}")
    return {
        "dtype": tensor.dtype,
        "device": tensor.device,
        "layout": tensor.layout,
        "requires_grad": tensor.requires_grad,
        "pinned_memory": is_pinned(tensor),
        "memory_format": memory_format_of(torch, tensor),
    }


def is_pinned(tensor: Any) -> bool:
    try:
        return bool(tensor.is_cpu and tensor.is_pinned())
    except NotImplementedError:  # For an MKLDNN tensor, and before torch 2.5 for a sparse one.
        return False


def memory_format_of(torch: Any, tensor: Any) -> Any:
    """The format that the tensor's strides fit, or None. A tensor keeps nothing but those."""
    if tensor.layout != torch.strided:
        return None
    last = {4: torch.channels_last, 5: torch.channels_last_3d}.get(tensor.dim())
    if last is None or tensor.is_nested or not tensor.is_contiguous(memory_format=last):
        return torch.contiguous_format if tensor.is_contiguous() else None
    if not tensor.is_contiguous():
        return last
    # A dimension of size 1 lets it fit both. Its stride still says which was asked for.
    plain, channels_last = (
        torch.empty(tensor.shape, device="meta", memory_format=each).stride()
        for each in (torch.contiguous_format, last)
    )
    return last if tensor.stride() == channels_last != plain else torch.contiguous_format
