"""lamp's STenOptions: libtorch's tensor options, with a hand-over to PyTorch."""

from optproto.lamp._sten_options import Device, STenOptions
from optproto.lamp.v1.sten_options_opt import DeviceType, DType, Layout, MemoryFormat

__all__ = ["DType", "Device", "DeviceType", "Layout", "MemoryFormat", "STenOptions"]
