"""Device names, in the one spelling that TensorFlow's C++ and Python parsers read alike."""

from __future__ import annotations

import re
from collections.abc import Iterator

from optproto._base.errors import Doubt, OptionsError
from optproto._base.wording import show
from optproto._classes.handover import misread

# Only these may be written without "device:", or in the wrong case.
_BUILT_IN_TYPES = frozenset({"CPU", "GPU", "TPU", "TPU_SYSTEM", "XLA_CPU", "XLA_GPU", "COMPOSITE"})
# PyTorch's names for what TensorFlow calls a GPU.
_FOREIGN_GPU_TYPES = frozenset({"CUDA", "MPS"})

_PART_ORDER = ("job", "replica", "task", "device")
_ANY = "*"
_MAX_INDEX = 2**31 - 1  # C++ wraps anything above it.

_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_DIGITS = re.compile(r"\+?[0-9]+")


def canonical_device(name: str) -> str:
    """Returns the spelling of a device name that both C++ and Python accept.

    "cpu:1" becomes "/device:CPU:1", "GPU" becomes "/device:GPU:*", and "" (any device) stays "".
    Job, replica and task are kept, in that order, but never added.

    Raises:
        OptionsError: The name is malformed, or the two parsers would disagree about it.
    """
    if not isinstance(name, str):
        raise TypeError(f"a device name must be a str, not {type(name).__name__}")
    parts: dict[str, str] = {}
    try:
        for part in filter(str.strip, name.split("/")):
            key, value = _read_part([word.strip() for word in part.split(":")])
            if key in parts:
                raise OptionsError(f"it has more than one {key}")
            parts[key] = value
    except OptionsError as reason:
        raise OptionsError(f"{show(name)} is not a device name: {reason}") from None
    return "".join(f"/{key}:{parts[key]}" for key in _PART_ORDER if parts.get(key, _ANY) != _ANY)


def spelling_doubts(path: str, name: str) -> Iterator[Doubt]:
    """Warns of a good name that is not canonical, as one from the wire may be."""
    try:
        canonical = canonical_device(name)
    except OptionsError:
        return  # The field's own check reports it.
    if canonical != name:
        yield misread(path, f"C++ may not recognise {show(name)}; write {canonical!r}")


def _read_part(words: list[str]) -> tuple[str, str]:
    match words:
        case ["job", job]:
            if job != _ANY and not _IDENTIFIER.fullmatch(job):
                raise OptionsError("a job's name is a letter, then letters, digits or underscores")
            return "job", job
        case ["replica" | "task" as key, index]:
            return key, _read_index(index)
        case ["device", "*"] | ["device", "*", "*"]:
            return "device", _ANY
        case ["device" | "physical_device", device_type, *index] if len(index) <= 1:
            return "device", _read_device(device_type, *index)
        case [device_type, *index] if len(index) <= 1 and _is_known_type(device_type):
            return "device", _read_device(device_type, *index)
        case [device_type, *index] if len(index) <= 1 and _looks_like_a_type(device_type):
            device = _read_device(device_type.upper(), *index)
            raise OptionsError(f'did you mean "/device:{device}"?')
    raise OptionsError('expected a form such as "GPU:0" or "/job:worker/task:1/device:GPU:0"')


def _is_known_type(word: str) -> bool:
    return word.upper() in _BUILT_IN_TYPES or word.upper() in _FOREIGN_GPU_TYPES


def _looks_like_a_type(word: str) -> bool:
    """True for a plug-in's "XPU" or "npu", but not for a misspelt "tasks" or a host's name."""
    is_type = word.isupper() or word.lower().endswith("pu")
    return is_type and word.isalpha() and word.lower() not in _PART_ORDER


def _read_device(device_type: str, index: str = _ANY) -> str:
    if not _IDENTIFIER.fullmatch(device_type):
        raise OptionsError("a device's type is a name such as CPU or GPU")
    index = _read_index(index)
    if device_type.upper() in _FOREIGN_GPU_TYPES:
        raise OptionsError(f'did you mean "GPU:{index}"?')
    if device_type.upper() in _BUILT_IN_TYPES:
        device_type = device_type.upper()
    return f"{device_type}:{index}"


def _read_index(text: str) -> str:
    if text == _ANY:
        return text
    if _DIGITS.fullmatch(text):
        digits = text.lstrip("+0") or "0"
        if len(digits) <= len(str(_MAX_INDEX)) and int(digits) <= _MAX_INDEX:
            return digits
    raise OptionsError(f"an index is one number from 0 to {_MAX_INDEX}, or *")
