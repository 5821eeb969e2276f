"""What to say of an unknown name. torch's names differ by a letter or a digit that changes their
meaning, so the nearest one is often a wrong guess: xpu for npu, FLOAT64 for float8.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from optproto._base.wording import closest, fold
from optproto.lamp.v1 import sten_options_pb2 as pb2


def _names(enum: Any, prefix: str) -> list[str]:
    return [value.name.removeprefix(prefix) for value in enum.DESCRIPTOR.values if value.number]


DEVICE_TYPES = [name.lower() for name in _names(pb2.DeviceType, "DEVICE_TYPE_") if name != "METAL"]
_TORCH_CALLS_IT = {"gpu": "cuda", "metal": "mps", "rocm": "cuda", "tpu": "xla"}
_PLUG_IN = "if a vendor's torch plug-in adds it"
_NUMBER_KINDS = ("float", "bfloat", "complex", "int", "uint", "qint", "quint", "bits")
_ABBREVIATIONS = {"f": "float", "fp": "float", "bf": "bfloat", "i": "int", "u": "uint"}
_WORDS = ("bool", "half", "double", "short", "long")


def for_device(spelt: str) -> str:
    """Takes a bare number for an index of CUDA."""
    near = re.match(r"(?:/device:|/)?([a-z]*)[ :_]*(?:0*([0-9]{1,3}))?", spelt)
    assert near  # Every part is optional.
    name, index = near[1] or ("cuda" if near[2] else ""), f":{near[2]}" if near[2] else ""
    several = "; options hold one device" if "," in spelt else ""
    if meant := _device_type(name):
        return f"{several}; did you mean {meant}{index}?"
    plug_in = f', or as "privateuseone{index}" {_PLUG_IN}' if name else ""
    return f'{several}; write one as "cpu", "cuda" or "cuda:1"{plug_in}'


def for_device_type(name: str) -> str:
    if meant := _device_type(fold(name).removeprefix("devicetype")):
        return f"; did you mean {meant.upper()}?"
    return f"; write one such as CPU or CUDA, or PRIVATEUSEONE {_PLUG_IN}"


def _device_type(name: str) -> str | None:
    if name in DEVICE_TYPES:
        return name
    # What is close to xpu, hpu or ipu is another vendor's device more often than a slip.
    distinctive = [kind for kind in DEVICE_TYPES if len(kind) > 3 or kind == "cpu"]
    return _TORCH_CALLS_IT.get(name) or closest(name, distinctive)


def for_dtype(name: str) -> str:
    """Guesses at a slip in the letters, but never at the width or the encoding."""
    parts = re.match(r"([a-z]*)([0-9]*)(.*)", fold(name.rpartition(".")[2]).removeprefix("dtype"))
    assert parts  # Every part is optional.
    letters, width, encoding = parts.groups()
    kind = _ABBREVIATIONS.get(letters) or _slip_for(letters, _NUMBER_KINDS)
    if not kind:
        word = None if width else _slip_for(letters, _WORDS)
        return f"; did you mean {word}?" if word else "; write one such as FLOAT32, INT64 or BOOL"
    dtypes = _names(pb2.DType, "D_TYPE_")
    stem = kind.upper() + width
    if stem in dtypes and not encoding:
        return f"; did you mean {stem}?"
    as_wide = [dtype for dtype in dtypes if re.match(stem + "[_X]", dtype)]
    return _one_of(as_wide or [dtype for dtype in dtypes if dtype.startswith(kind.upper())])


def _slip_for(letters: str, known: tuple[str, ...]) -> str | None:
    if letters in known:
        return letters
    # A prefix makes another type: cfloat64, ulong, longdouble.
    return None if letters.endswith(known) else closest(letters, known)


def for_layout(name: str) -> str:
    return _one_of(_names(pb2.Layout, "LAYOUT_"))


def for_memory_format(name: str) -> str:
    if "channelsfirst" in fold(name):
        return "; torch calls that CONTIGUOUS"
    return _one_of(_names(pb2.MemoryFormat, "MEMORY_FORMAT_"))


def _one_of(names: Iterable[str]) -> str:
    return f"; use one of {', '.join(names)}"
