"""The strings that torch names devices by, and torch's own objects as arguments."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.wording import show
from optproto._model import EnumForm, ShortForm
from optproto.lamp import _hints
from optproto.lamp._hints import DEVICE_TYPES
from optproto.lamp._torch_objects import DTypeMethods, name_of

_STATIC_TYPES = "optproto.lamp._torch_types"


def _parse(cls: Any, text: str) -> Any:
    spelt = text.strip().lower()
    match = re.fullmatch(r"([a-z]+)(?::(0|[1-9][0-9]{0,17}))?", spelt)
    if not match or match[1] not in DEVICE_TYPES:
        raise OptionsError(f"{show(text)} is not a device{_hints.for_device(spelt)}")
    return cls(type=match[1], index=int(match[2]) if match[2] else None)


def _from_torch(cls: Any, value: Any) -> Any:
    text = name_of("device", value)
    return text and _parse(cls, text)


def _to_text(device: Any) -> str | None:
    is_readable = str(device.type).lower() in DEVICE_TYPES and 0 <= (device.index or 0) <= 127
    return str(device) if is_readable else None


def _enum(
    torch_class: str, static_type: str, hint: Callable[[str], str], base: type | None = None
) -> EnumForm:
    return EnumForm(
        base=base,
        from_runtime=partial(name_of, torch_class),
        runtime_type=f"{_STATIC_TYPES}.{static_type}",
        hint=hint,
    )


FORMS = {
    "Device": ShortForm(
        '"cuda:0"',
        _parse,
        pattern=f"^({'|'.join(DEVICE_TYPES)})(:([1-9]?[0-9]|1[01][0-9]|12[0-7]))?$",
        write=_to_text,
        is_atomic=True,
        from_runtime=_from_torch,
        runtime_type=f"{_STATIC_TYPES}.TorchDevice",
    ),
    "DeviceType": EnumForm(hint=_hints.for_device_type),
    "DType": _enum("dtype", "TorchDType", _hints.for_dtype, DTypeMethods),
    "Layout": _enum("layout", "TorchLayout", _hints.for_layout),
    "MemoryFormat": _enum("memory_format", "TorchMemoryFormat", _hints.for_memory_format),
}
