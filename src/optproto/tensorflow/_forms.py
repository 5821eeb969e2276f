"""Shapes and lists as plain lists, device names in one spelling, and enums' methods."""

from __future__ import annotations

from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.wording import show
from optproto._model import EnumForm, ShortForm, TextForm
from optproto.tensorflow._device_names import canonical_device
from optproto.tensorflow._native_types import dtype_name, is_tensor_shape
from optproto.tensorflow._toggles import CompileChoice, Toggle

_ANY_RANK = "unknown"


def _shape_from_text(cls: Any, text: str) -> Any:
    if text.strip().lower() != _ANY_RANK:
        raise OptionsError(f'expected a list of sizes or "{_ANY_RANK}", got {show(text)}')
    return cls.from_sizes(None)


def _shape_to_short_form(shape: Any) -> str | list[int] | None:
    dims = shape.dim
    if shape.unknown_rank:
        return None if dims else _ANY_RANK
    is_plain = all(dim.size >= -1 and not dim.name for dim in dims)
    return [dim.size for dim in dims] if is_plain else None


_DEVICE_NAME = TextForm(canonical_device)
_TOGGLE = EnumForm(base=Toggle)
FORMS = {
    "ConfigProto.Experimental.MlirBridgeRollout": _TOGGLE,
    "DataType": EnumForm(
        prefix="DT_",
        from_runtime=dtype_name,
        runtime_type="optproto.tensorflow._native_types.TfDType",
    ),
    "DeviceList": ShortForm(
        '["GPU:0", "GPU:1"]',
        from_list=lambda cls, devices: cls(devices=devices),
        items="text",
        write=lambda value: list(value.devices),
    ),
    "DeviceList.devices": _DEVICE_NAME,
    "FunctionSpec.ExperimentalCompile": EnumForm(base=CompileChoice),
    "IndexList": ShortForm(
        "[0, 2]",
        from_list=lambda cls, indices: cls(indices=indices),
        items="indices",
        write=lambda value: list(value.indices),
    ),
    "InstantiateOptions.input_devices": _DEVICE_NAME,
    "InstantiateOptions.output_devices": _DEVICE_NAME,
    "InstantiateOptions.target": _DEVICE_NAME,
    "OptimizerOptions.GlobalJitLevel": _TOGGLE,
    "RewriterConfig.MemOptType": _TOGGLE,
    "RewriterConfig.Toggle": _TOGGLE,
    "TensorShapeProto": ShortForm(
        "[None, 3]",
        _shape_from_text,
        lambda cls, sizes: cls.from_sizes(sizes),
        pattern=_ANY_RANK,
        write=_shape_to_short_form,
        is_atomic=True,
        from_runtime=lambda cls, value: cls.from_sizes(value) if is_tensor_shape(value) else None,
        runtime_type="optproto.tensorflow._native_types.TfTensorShape",
    ),
    "VerifierConfig.Toggle": _TOGGLE,
}
