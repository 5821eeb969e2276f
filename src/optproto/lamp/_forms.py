"""The strings that torch names devices by, torch's own objects as arguments, and hints.

torch's names differ by a letter or a digit that changes their meaning, so the nearest name is
often a wrong hint: xpu for npu, FLOAT64 for float8.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.wording import closest, fold, show
from optproto._model import EnumForm, ShortForm
from optproto.lamp._torch_objects import DTypeMethods, name_of
from optproto.lamp.v1 import sten_options_pb2 as pb2

_STATIC_TYPES = "optproto.lamp._torch_types"


def _names(enum: Any, prefix: str) -> list[str]:
    return [value.name.removeprefix(prefix) for value in enum.DESCRIPTOR.values if value.number]


_DEVICE_TYPES = [name.lower() for name in _names(pb2.DeviceType, "DEVICE_TYPE_") if name != "METAL"]
_TORCH_CALLS_IT = {"gpu": "cuda", "metal": "mps", "rocm": "cuda", "tpu": "xla"}
_PLUG_IN = "if a vendor's torch plug-in adds it"
_NUMBER_KINDS = ("float", "bfloat", "complex", "bcomplex", "int", "uint", "qint", "quint", "bits")
_ABBREVIATIONS = {"f": "float", "fp": "float", "bf": "bfloat", "i": "int", "u": "uint"}
_WORDS = ("bool", "half", "double", "short", "long")


def _device_hint(spelt: str) -> str:
    """Takes a bare number for an index of CUDA."""
    near = re.match(r"(?:/device:|/)?([a-z]*)[ :_]*(?:0*([0-9]{1,3}))?", spelt)
    assert near  # Every part is optional.
    name, index = near[1] or ("cuda" if near[2] else ""), f":{near[2]}" if near[2] else ""
    several = "; options hold one device" if "," in spelt else ""
    if meant := _device_type(name):
        return f"{several}; did you mean {meant}{index}?"
    plug_in = f', or as "privateuseone{index}" {_PLUG_IN}' if name else ""
    return f'{several}; write one as "cpu", "cuda" or "cuda:1"{plug_in}'


def _device_type_hint(name: str) -> str:
    if meant := _device_type(fold(name).removeprefix("devicetype")):
        return f"; did you mean {meant.upper()}?"
    return f"; write one such as CPU or CUDA, or PRIVATEUSEONE {_PLUG_IN}"


def _device_type(name: str) -> str | None:
    if name in _DEVICE_TYPES:
        return name
    # What is close to xpu, hpu or ipu is another vendor's device more often than a typo.
    distinctive = [kind for kind in _DEVICE_TYPES if len(kind) > 3 or kind == "cpu"]
    return _TORCH_CALLS_IT.get(name) or closest(name, distinctive)


def _dtype_hint(name: str) -> str:
    """Guesses at a typo in the letters, but never at the width or the encoding."""
    parts = re.match(r"([a-z]*)([0-9]*)(.*)", fold(name.rpartition(".")[2]).removeprefix("dtype"))
    assert parts  # Every part is optional.
    letters, width, encoding = parts.groups()
    kind = _ABBREVIATIONS.get(letters) or _typo_for(letters, _NUMBER_KINDS)
    if not kind:
        word = None if width else _typo_for(letters, _WORDS)
        return f"; did you mean {word}?" if word else "; write one such as FLOAT32, INT64 or BOOL"
    dtypes = _names(pb2.DType, "D_TYPE_")
    stem = kind.upper() + width
    if stem in dtypes and not encoding:
        return f"; did you mean {stem}?"
    as_wide = [dtype for dtype in dtypes if re.match(stem + "[_X]", dtype)]
    return _one_of(as_wide or [dtype for dtype in dtypes if dtype.startswith(kind.upper())])


def _typo_for(letters: str, known: tuple[str, ...]) -> str | None:
    if letters in known:
        return letters
    # A prefix makes another type: cfloat64, ulong, longdouble.
    return None if letters.endswith(known) else closest(letters, known)


def _layout_hint(name: str) -> str:
    return _one_of(_names(pb2.Layout, "LAYOUT_"))


def _memory_format_hint(name: str) -> str:
    if "channelsfirst" in fold(name):
        return "; torch calls that CONTIGUOUS"
    return _one_of(_names(pb2.MemoryFormat, "MEMORY_FORMAT_"))


def _one_of(names: Iterable[str]) -> str:
    return f"; use one of {', '.join(names)}"


def _parse(cls: Any, text: str) -> Any:
    spelt = text.strip().lower()
    match = re.fullmatch(r"([a-z]+)(?::(0|[1-9][0-9]{0,17}))?", spelt)
    if not match or match[1] not in _DEVICE_TYPES:
        raise OptionsError(f"{show(text)} is not a device{_device_hint(spelt)}")
    return cls(type=match[1], index=int(match[2]) if match[2] else None)


def _from_torch(cls: Any, value: Any) -> Any:
    text = name_of("device", value)
    return text and _parse(cls, text)


def _to_text(device: Any) -> str | None:
    is_readable = str(device.type).lower() in _DEVICE_TYPES and 0 <= (device.index or 0) <= 127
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
        pattern=f"^({'|'.join(_DEVICE_TYPES)})(:([1-9]?[0-9]|1[01][0-9]|12[0-7]))?$",
        write=_to_text,
        is_atomic=True,
        from_runtime=_from_torch,
        runtime_type=f"{_STATIC_TYPES}.TorchDevice",
    ),
    "DeviceType": EnumForm(hint=_device_type_hint),
    "DType": _enum("dtype", "TorchDType", _dtype_hint, DTypeMethods),
    "Layout": _enum("layout", "TorchLayout", _layout_hint),
    "MemoryFormat": _enum("memory_format", "TorchMemoryFormat", _memory_format_hint),
}
