"""Devices, and the strings that torch names them by."""

from __future__ import annotations

import re

from optproto._core import OptionsError, ShortForm, did_you_mean, public, show
from optproto.lamp.v1 import sten_options as generated
from optproto.lamp.v1.sten_options import DeviceType

_TYPES = {kind.name.lower(): kind for kind in DeviceType if kind != DeviceType.METAL}
_TORCH_CALLS_IT = {"gpu": "cuda", "metal": "mps", "rocm": "cuda", "tpu": "xla"}


def _parse(text: str) -> Device:
    spelt = text.strip().lower()
    match = re.fullmatch(r"([a-z]+)(?::(0|[1-9][0-9]{0,17}))?", spelt)
    if not match or match[1] not in _TYPES:
        raise OptionsError(f"{show(text)} is not a device{_hint(spelt)}")
    return Device(type=_TYPES[match[1]], index=int(match[2]) if match[2] else None)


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


def _to_text(device: Device) -> str | None:
    is_readable = device.type in _TYPES.values() and 0 <= (device.index or 0) <= 127
    return str(device) if is_readable else None


@public(
    ShortForm(
        '"cuda:0"',
        from_text=_parse,
        write=_to_text,
        is_atomic=True,
        pattern=f"^({'|'.join(_TYPES)})(:([1-9]?[0-9]|1[01][0-9]|12[0-7]))?$",
    )
)
class Device(generated.Device):
    """Where a tensor lives. A string such as "cuda:1" stands for one, and `str()` gives it."""

    __slots__ = ()

    def __str__(self) -> str:
        name = "unspecified" if self.type is None else str(self.type).lower()
        return name if self.index is None else f"{name}:{self.index}"
