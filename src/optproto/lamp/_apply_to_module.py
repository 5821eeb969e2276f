"""Changing a module in place. `Module.to` can fail half-way, so every option is tried first."""

from __future__ import annotations

from typing import Any

from optproto._base.errors import UnsupportedOptionError
from optproto.lamp._apply_to_tensor import Refusals, convert, refusing
from optproto.lamp._torch import is_pinned


def refusals_of(torch: Any, module: Any, values: dict[str, Any]) -> Refusals:
    """The reason for each value that the module cannot take. It changes nothing."""
    tensors = dict([*module.named_parameters(), *module.named_buffers()])
    refusals: Refusals = {}
    for name, value in values.items():
        with refusing(torch, name, refusals):
            _check_option(torch, tensors, name, value)
            for path, tensor in tensors.items():
                if reason := _reason_against(torch, tensor, name, value):
                    raise UnsupportedOptionError(f"{path} {reason}")
    # One element shows whether a tensor of its dtype and device can be converted and moved.
    kinds = [(t.dtype if _is_fractional(t) else torch.uint8, t.device) for t in tensors.values()]
    for dtype, device in dict.fromkeys(kinds or [(torch.float32, "cpu")]):
        names = ("device",) if dtype == torch.uint8 else ("dtype", "device")
        tried = {name: values[name] for name in names if name in values and name not in refusals}
        refusals |= convert(torch, torch.empty(1, dtype=dtype, device=device), tried)[1]
    return refusals


def change(torch: Any, module: Any, values: dict[str, Any]) -> None:
    if moves := {name: values[name] for name in ("device", "dtype") if name in values}:
        module.to(**moves)
    if (memory_format := values.get("memory_format")) is not None:
        parameters = [*module.parameters()]
        gradients = [each.grad for each in parameters if each.grad is not None]
        for tensor in (*parameters, *gradients, *module.buffers()):
            if _takes_format(torch, tensor, memory_format):
                tensor.data = convert(torch, tensor.data, {"memory_format": memory_format})[0]
    if "requires_grad" in values:
        for parameter in module.parameters():
            parameter.requires_grad = values["requires_grad"]


def _check_option(torch: Any, tensors: dict[str, Any], name: str, value: Any) -> None:
    if name == "dtype" and not (value.is_floating_point or value.is_complex):
        raise UnsupportedOptionError(f"a module takes a floating or complex dtype, not {value}")
    rank = _rank_for(torch, value) if name == "memory_format" else None
    if rank and tensors and not any(_takes_format(torch, t, value) for t in tensors.values()):
        raise UnsupportedOptionError(f"it is for tensors of rank {rank}, and the module has none")


def _reason_against(torch: Any, tensor: Any, name: str, value: Any) -> str | None:
    if name == "dtype" and tensor.dtype.is_complex and not value.is_complex:
        return f"is complex, and {value} would lose its imaginary part"
    if name == "layout" and tensor.layout != value:
        return f"is {tensor.layout}, and a module's layouts cannot be changed"
    if name == "pinned_memory" and _is_pinned(torch, tensor) != value:
        return f"is {'not ' * value}pinned, and that cannot be changed for a module"
    if name == "requires_grad" and value and isinstance(tensor, torch.nn.Parameter):
        if not _is_fractional(tensor):
            return f"is {tensor.dtype}, which has no gradient"
        if not torch.nn.parameter.is_lazy(tensor) and tensor.is_inference():
            return "was made in inference mode"
    return None


def _is_pinned(torch: Any, tensor: Any) -> bool:
    return not torch.nn.parameter.is_lazy(tensor) and is_pinned(tensor)


def _takes_format(torch: Any, tensor: Any, memory_format: Any) -> bool:
    if tensor.layout != torch.strided or torch.nn.parameter.is_lazy(tensor):
        return False
    return _rank_for(torch, memory_format) in (None, tensor.dim())


def _rank_for(torch: Any, memory_format: Any) -> int | None:
    return {torch.channels_last: 4, torch.channels_last_3d: 5}.get(memory_format)


def _is_fractional(tensor: Any) -> bool:
    """Whether `Module.to` changes its dtype."""
    return bool(tensor.dtype.is_floating_point or tensor.dtype.is_complex)
