from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from optproto._errors import Doubt, Problem
from optproto.lamp import _torch
from optproto.lamp._device import Device
from optproto.lamp.v1 import sten_options_opt as generated
from optproto.lamp.v1.sten_options_opt import DeviceType, DType, Layout

if TYPE_CHECKING:
    from typing_extensions import Self

_DIFFERENTIABLE = ("FLOAT", "BFLOAT", "COMPLEX")


class STenOptions(generated.STenOptions):
    """The options of a new tensor. The `is_*` tests read unset as CPU, float32 and strided."""

    __slots__ = ()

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

    @classmethod
    def from_torch(cls, tensor: Any) -> Self:
        """The options of a `torch.Tensor`."""
        return cls(**_torch.fields(tensor))

    def __optproto_rules__(self) -> Iterator[Problem]:
        dtype, device = self.dtype, self.device
        is_discrete = dtype and dtype.is_recognized and not dtype.name.startswith(_DIFFERENTIABLE)
        if self.requires_grad and is_discrete:
            yield Problem("requires_grad", f"needs a floating or complex dtype, not {dtype}")
        if self.pinned_memory and not self.is_cpu:
            yield Doubt("pinned_memory", f"only CPU memory can be pinned, not that of {device}")
