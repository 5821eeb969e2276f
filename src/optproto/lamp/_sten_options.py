"""A tensor's options, and the device among them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar, cast

from optproto._base.errors import Problem
from optproto._classes.handover import check_handover, fails, import_runtime, no_effect
from optproto.lamp import _torch, _torch_objects
from optproto.lamp.v1 import sten_options_opt as generated
from optproto.lamp.v1.sten_options_opt import DeviceType, DType, Layout, MemoryFormat

if TYPE_CHECKING:
    import torch
    from typing_extensions import Self

    from optproto.lamp._torch_types import TorchDevice, TorchDType, TorchLayout, TorchMemoryFormat

_T = TypeVar("_T")
_DIFFERENTIABLE = ("FLOAT", "BFLOAT", "COMPLEX", "BCOMPLEX")
_DISCRETE = {dtype for dtype in DType if not dtype.name.startswith(_DIFFERENTIABLE)}
_WITHOUT_STRIDES = {*Layout} - {Layout.STRIDED, Layout.JAGGED}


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


class STenOptions(generated.STenOptions):
    """The options of a new tensor. The `is_*` tests read unset as CPU, float32 and strided."""

    __slots__ = ()

    def __init__(
        self,
        *,
        dtype: DType | str | TorchDType | None = None,
        device: Device | str | TorchDevice | None = None,
        layout: Layout | str | TorchLayout | None = None,
        requires_grad: bool | None = None,
        pinned_memory: bool | None = None,
        memory_format: MemoryFormat | str | TorchMemoryFormat | None = None,
        pin_memory: bool | None = None,
    ) -> None:
        """Each option is set or unset. `pin_memory` is torch's name for `pinned_memory`."""
        if pin_memory is not None:
            if pinned_memory is not None:
                raise TypeError("pin_memory is another name for pinned_memory; give only one")
            pinned_memory = pin_memory
        # Going through the generated constructor would add a call to every use.
        self._init(dtype, device, layout, requires_grad, pinned_memory, memory_format)

    def cpu(self) -> Self:
        """A copy on the CPU, with no device index."""
        return self.with_device(Device(type=DeviceType.CPU))

    def cuda(self) -> Self:
        """A copy on cuda:0. That is lamp's meaning; torch's plain "cuda" is the current device."""
        return self.cuda_index(0)

    def cuda_index(self, index: int) -> Self:
        """A copy on that CUDA device."""
        return self.with_device(Device(type=DeviceType.CUDA, index=index))

    def to_long(self) -> Self:
        """A copy with dtype int64."""
        return self.with_dtype(DType.INT64)

    def to_float(self) -> Self:
        """A copy with dtype float32."""
        return self.with_dtype(DType.FLOAT32)

    def to_double(self) -> Self:
        """A copy with dtype float64."""
        return self.with_dtype(DType.FLOAT64)

    @property
    def is_cpu(self) -> bool:
        return self.device is None or self.device.type == DeviceType.CPU

    @property
    def is_cuda(self) -> bool:
        return self.device is not None and self.device.type == DeviceType.CUDA

    @property
    def is_long(self) -> bool:
        return self.dtype == DType.INT64

    @property
    def is_float(self) -> bool:
        return self.dtype in (None, DType.FLOAT32)

    @property
    def is_double(self) -> bool:
        return self.dtype == DType.FLOAT64

    @property
    def is_sparse(self) -> bool:
        """True for the COO layout alone, as in libtorch."""
        return self.layout == Layout.SPARSE_COO

    @property
    def device_index(self) -> int:
        """The device's index, or -1 if it has none."""
        return -1 if self.device is None or self.device.index is None else self.device.index

    @property
    def scalar_type_byte(self) -> int:
        """The dtype's number in c10: 4 for long, 6 for float, 7 for double."""
        return (self.dtype or DType.FLOAT32) - 1

    def merge_in(self, other: STenOptions) -> Self:
        """A copy in which every option that `other` sets wins. A device is replaced whole."""
        if not isinstance(other, STenOptions):
            raise TypeError(f"expected STenOptions, got {type(other).__name__}")
        base = self.with_device(None) if other.has("device") else self
        # Concatenation is protobuf's merge, and brings unknown fields along.
        return self.from_bytes(base.to_bytes() + other.to_bytes())

    def to_torch(self, ignore: Iterable[str] = ()) -> dict[str, Any]:
        """Keywords for `torch.empty`, one for each option that is set.

        Raises UnsupportedOptionError for what the installed torch lacks, unless `ignore` names it.
        """
        return _torch.keywords(self, ignore)

    def apply(self, tensor_or_module: _T, ignore: Iterable[str] = ()) -> _T:
        """The tensor or the `nn.Module`, with every option that is set applied.

        As with torch's `to`, a tensor is left as it was, and a module is changed in place. Raises
        UnsupportedOptionError, before any change, for what it cannot take and `ignore` omits.
        """
        return cast(_T, _torch.apply(self, tensor_or_module, ignore))

    @classmethod
    def from_torch(cls, tensor: Any) -> Self:
        """The options of a `torch.Tensor`."""
        return cls(**_torch.fields(tensor))

    def __optproto_rules__(self) -> Iterator[Problem]:
        if self.requires_grad and (dtype := self.dtype) in _DISCRETE:
            yield Problem("requires_grad", f"needs a floating or complex dtype, not {dtype}")
        if self.pinned_memory and not self.is_cpu:
            message = f"only CPU memory can be pinned, not that of {self.device}; leave it unset"
            yield fails("pinned_memory", message)
        layout = self.layout
        if layout in _WITHOUT_STRIDES and self.memory_format not in (None, MemoryFormat.PRESERVE):
            yield no_effect(
                "memory_format", f"a tensor of layout {layout} has none; leave it unset"
            )
