"""GPUOptions, and the values in it with which TensorFlow refuses to start on a GPU."""

from __future__ import annotations

import re
from collections.abc import Iterator

from optproto._base.errors import Doubt, Problem
from optproto._base.wording import show
from optproto.tensorflow.v1 import gpu_options_opt as generated

_VISIBLE = "visible_device_list"
_VIRTUAL = "experimental.virtual_devices"
_ENTRY = re.compile(r"\s*(?:([A-Za-z]\w*):)?\+?0*([0-9]{1,9})\s*", re.ASCII)


class GPUOptions(generated.GPUOptions):
    """Which GPUs TensorFlow uses and how it manages their memory.

    Empty: it takes every GPU that it can see and reserves nearly all the memory of each.
    """

    __slots__ = ()

    def __optproto_rules__(self) -> Iterator[Problem]:
        yield from gpu_doubts(self)


def listed_devices(text: str) -> list[tuple[str | None, int]] | None:
    """The plug-in type, if any, and index of each visible device. None if `text` is malformed."""
    entries = []
    for entry in text.split(",") if text else ():
        if not (match := _ENTRY.fullmatch(entry)):
            return None
        entries.append((match[1], int(match[2])))
    return entries


def not_indices(text: str) -> str:
    return f'expected GPU indices, such as "0" or "0,1", got {show(text)}'


def gpu_doubts(options: generated.GPUOptions) -> Iterator[Doubt]:
    listed = listed_devices(options.visible_device_list)
    if listed is None:
        yield Doubt(_VISIBLE, not_indices(options.visible_device_list), code="runtime-fails")
    elif len(set(listed)) < len(listed):
        yield Doubt(
            _VISIBLE,
            "TensorFlow rejects a list that has the same device twice",
            code="runtime-fails",
        )
    if options.allocator_type not in ("", "BFC"):
        yield Doubt("allocator_type", 'TensorFlow rejects any but "BFC"', code="runtime-fails")

    gpus = options.experimental.virtual_devices
    if not gpus:
        return
    if options.per_process_gpu_memory_fraction > 0:
        yield Doubt(
            "per_process_gpu_memory_fraction",
            f"TensorFlow rejects it beside {_VIRTUAL}",
            code="runtime-fails",
        )
    if listed and len(listed) != len(gpus):
        yield Doubt(
            _VIRTUAL, f"needs one entry for each GPU in {_VISIBLE}, or none", code="runtime-fails"
        )
    for field in ("priority", "device_ordinal"):
        counts = [len(getattr(gpu, field)) for gpu in gpus]
        if any(counts) and counts != [len(gpu.memory_limit_mb) for gpu in gpus]:
            yield Doubt(
                _VIRTUAL,
                f"needs one {field} for each memory_limit_mb, or none at all",
                code="runtime-fails",
            )
