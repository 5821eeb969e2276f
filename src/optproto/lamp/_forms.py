"""The strings that torch names devices by."""

from __future__ import annotations

import re
from typing import Any

from optproto._errors import OptionsError
from optproto._model import ShortForm
from optproto._wording import did_you_mean, show
from optproto.lamp.v1.sten_options_pb2 import DeviceType

_NAMES = [value.name.removeprefix("DEVICE_TYPE_").lower() for value in DeviceType.DESCRIPTOR.values]
_TYPES = [name for name in _NAMES if name not in ("unspecified", "metal")]
_TORCH_CALLS_IT = {"gpu": "cuda", "metal": "mps", "rocm": "cuda", "tpu": "xla"}


def _parse(cls: Any, text: str) -> Any:
    spelt = text.strip().lower()
    match = re.fullmatch(r"([a-z]+)(?::(0|[1-9][0-9]{0,17}))?", spelt)
    if not match or match[1] not in _TYPES:
        raise OptionsError(f"{show(text)} is not a device{_hint(spelt)}")
    return cls(type=match[1], index=int(match[2]) if match[2] else None)


def _hint(spelt: str) -> str:
    """The nearest device, taking a bare number for an index of CUDA."""
    near = re.match(r"(?:/device:|/)?([a-z]*)[ :_]*(?:0*([0-9]{1,3}))?", spelt)
    assert near  # Every part is optional.
    name, index = near[1] or ("cuda" if near[2] else ""), f":{near[2]}" if near[2] else ""
    name = _TORCH_CALLS_IT.get(name, name)
    hint = did_you_mean(name + index, [kind + index for kind in _TYPES]) if name else ""
    if "," in spelt:
        return "; options hold one device" + hint
    return hint or '; write one as "cpu", "cuda" or "cuda:1"'


def _to_text(device: Any) -> str | None:
    is_readable = str(device.type).lower() in _TYPES and 0 <= (device.index or 0) <= 127
    return str(device) if is_readable else None


FORMS = {
    "Device": ShortForm(
        '"cuda:0"',
        _parse,
        pattern=f"^({'|'.join(_TYPES)})(:([1-9]?[0-9]|1[01][0-9]|12[0-7]))?$",
        write=_to_text,
        is_atomic=True,
    )
}
