"""The hand-over to PyTorch and back. Options apply one at a time, so a failure names its own."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from optproto._base.errors import Problem, UnsupportedOptionError
from optproto._classes.handover import check_handover, import_runtime, refuse_unless_ignored
from optproto.lamp import _torch_objects
from optproto.lamp.v1.sten_options_opt import Layout, MemoryFormat, STenOptions

# The reason for each option that cannot be applied.
Refusals = dict[str, str]
# On the CPU, for pinned memory and on some devices, torch raises a plain RuntimeError for this.
_OUT_OF_MEMORY = r"(?i)DefaultCPUAllocator|out of memory|bad_alloc"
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
        "pinned_memory": is_pinned(torch, tensor),
        "memory_format": memory_format_of(torch, tensor),
    }


def is_pinned(torch: Any, tensor: Any) -> bool:
    try:
        return bool(not torch.nn.parameter.is_lazy(tensor) and tensor.is_cpu and tensor.is_pinned())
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


def apply(options: STenOptions, target: Any, ignore: Iterable[str]) -> Any:
    torch = import_runtime("torch")
    if not isinstance(target, (torch.Tensor, torch.nn.Module)):
        raise TypeError(f"expected a torch.Tensor or torch.nn.Module, got {type(target).__name__}")
    values, lacking = torch_values(torch, options)
    ignored = check_handover(options, lacking, ignore)
    if is_tensor := isinstance(target, torch.Tensor):
        target, refusals = _convert(torch, target, values)
    else:
        refusals = _module_refusals(torch, target, values)
    refuse_unless_ignored((Problem(*each) for each in refusals.items()), ignored)
    if not is_tensor:
        _change_module(torch, target, {k: v for k, v in values.items() if k not in refusals})
    return target


def _convert(torch: Any, tensor: Any, values: dict[str, Any]) -> tuple[Any, Refusals]:
    """The tensor with each value that it can take, and the reason for each that it cannot."""
    steps = _STEPS
    if values.get("layout") == torch.strided or tensor.is_mkldnn:
        # The other layouts exist for few dtypes and devices, so they are left first, entered last.
        steps = {"layout": _layout} | _STEPS
    refusals: Refusals = {}
    for name, step in steps.items():
        if name in values:
            with _refusing(torch, name, refusals):
                tensor = step(torch, tensor, values[name])
    return tensor, refusals


@contextlib.contextmanager
def _refusing(torch: Any, name: str, refusals: Refusals) -> Iterator[None]:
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
    if is_pinned(torch, tensor) == pinned:
        return tensor
    if not tensor.is_cpu:
        raise UnsupportedOptionError("only a tensor on the CPU can be pinned")
    return tensor.pin_memory() if pinned else tensor.clone()


def _requires_grad(torch: Any, tensor: Any, requires_grad: bool) -> Any:
    if tensor.requires_grad == requires_grad:
        return tensor
    return tensor.detach().requires_grad_(requires_grad)  # The caller's tensor stays as it is.


def _require(took_effect: bool, found: object) -> None:
    if not took_effect:
        raise UnsupportedOptionError(f"torch accepts it, but gives {found}")


# In order. A copy is not pinned, and under no_grad it needs no gradient, so those two come last.
_STEPS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "dtype": _dtype,
    "device": _device,
    "layout": _layout,
    "memory_format": _memory_format,
    "pinned_memory": _pinned_memory,
    "requires_grad": _requires_grad,
}


def _module_refusals(torch: Any, module: Any, values: dict[str, Any]) -> Refusals:
    """Why the module cannot take each value. `Module.to` can fail half-way, so this goes first."""
    tensors = dict([*module.named_parameters(), *module.named_buffers()])
    refusals: Refusals = {}
    for name, value in values.items():
        with _refusing(torch, name, refusals):
            _check_option(torch, tensors, name, value)
            for path, tensor in tensors.items():
                if reason := _reason_against(torch, tensor, name, value):
                    raise UnsupportedOptionError(f"{path} {reason}")
    # One element shows whether a tensor of its dtype and device can be converted and moved.
    kinds = [(t.dtype if _is_fractional(t) else torch.uint8, t.device) for t in tensors.values()]
    for dtype, device in dict.fromkeys(kinds or [(torch.float32, "cpu")]):
        names = ("device",) if dtype == torch.uint8 else ("dtype", "device")
        tried = {name: values[name] for name in names if name in values and name not in refusals}
        refusals |= _convert(torch, torch.empty(1, dtype=dtype, device=device), tried)[1]
    return refusals


def _change_module(torch: Any, module: Any, values: dict[str, Any]) -> None:
    if moves := {name: values[name] for name in ("device", "dtype") if name in values}:
        module.to(**moves)
    if (memory_format := values.get("memory_format")) is not None:
        parameters = [*module.parameters()]
        gradients = [each.grad for each in parameters if each.grad is not None]
        for tensor in (*parameters, *gradients, *module.buffers()):
            if _takes_format(torch, tensor, memory_format):
                tensor.data = _convert(torch, tensor.data, {"memory_format": memory_format})[0]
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
    if name == "pinned_memory" and is_pinned(torch, tensor) != value:
        return f"is {'not ' * value}pinned, and that cannot be changed for a module"
    if name == "requires_grad" and value and isinstance(tensor, torch.nn.Parameter):
        if not _is_fractional(tensor):
            return f"is {tensor.dtype}, which has no gradient"
        if not torch.nn.parameter.is_lazy(tensor) and tensor.is_inference():
            return "was made in inference mode"
    return None


def _takes_format(torch: Any, tensor: Any, memory_format: Any) -> bool:
    if tensor.layout != torch.strided or torch.nn.parameter.is_lazy(tensor):
        return False
    return _rank_for(torch, memory_format) in (None, tensor.dim())


def _rank_for(torch: Any, memory_format: Any) -> int | None:
    return {torch.channels_last: 4, torch.channels_last_3d: 5}.get(memory_format)


def _is_fractional(tensor: Any) -> bool:
    """Whether `Module.to` changes its dtype."""
    return bool(tensor.dtype.is_floating_point or tensor.dtype.is_complex)
