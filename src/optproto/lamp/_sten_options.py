from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from optproto._base.errors import Doubt, Problem
from optproto.lamp._device import Device
from optproto.lamp.v1 import sten_options_opt as generated
from optproto.lamp.v1.sten_options_opt import DeviceType, DType, Layout, MemoryFormat

if TYPE_CHECKING:
    from typing_extensions import Self

    from optproto.lamp._torch_types import TorchDevice, TorchDType, TorchLayout, TorchMemoryFormat

_T = TypeVar("_T")
_DIFFERENTIABLE = ("FLOAT", "BFLOAT", "COMPLEX", "BCOMPLEX")
_DISCRETE = {
    dtype for name, dtype in DType.__members__.items() if not name.startswith(_DIFFERENTIABLE)
}
_WITHOUT_STRIDES = {*Layout} - {Layout.STRIDED, Layout.JAGGED}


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
        from optproto.lamp import _torch

        return _torch.keywords(self, ignore)

    def apply(self, tensor_or_module: _T, ignore: Iterable[str] = ()) -> _T:
        """The tensor or the `nn.Module`, with every option that is set in force.

        As with torch's `to`, a tensor is left as it was, and a module is changed in place. Raises
        UnsupportedOptionError, before any change, for what it cannot take and `ignore` omits.
        """
        from optproto.lamp import _apply

        result: _T = _apply.apply(self, tensor_or_module, ignore)
        return result

    @classmethod
    def from_torch(cls, tensor: Any) -> Self:
        """The options of a `torch.Tensor`."""
        from optproto.lamp import _torch

        return cls(**_torch.fields(tensor))

    def __optproto_rules__(self) -> Iterator[Problem]:
        if self.requires_grad and (dtype := self.dtype) in _DISCRETE:
            yield Problem("requires_grad", f"needs a floating or complex dtype, not {dtype}")
        if self.pinned_memory and not self.is_cpu:
            message = f"only CPU memory can be pinned, not that of {self.device}; leave it unset"
            yield Doubt("pinned_memory", message, code="runtime-fails")
        layout = self.layout
        if layout in _WITHOUT_STRIDES and self.memory_format not in (None, MemoryFormat.PRESERVE):
            yield Doubt(
                "memory_format",
                f"a tensor of layout {layout} has none; leave it unset",
                code="no-effect",
            )
