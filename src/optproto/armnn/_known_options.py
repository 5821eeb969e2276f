"""The options that the built-in backends read: of which type, and from which list.

A backend ignores, with no message, any other name, type or list.
"""

from __future__ import annotations

from typing import NamedTuple

from optproto.armnn._backend_ids import CPU_ACC, GPU_ACC

RUNTIME, MODEL = "backend_options", "optimizer_options.model_options"


class KnownOption(NamedTuple):
    backends: tuple[str, ...]
    value_field: str
    # The path of the list that it belongs in.
    place: str
    # The key that `load_delegate` takes for it.
    key: str | None = None
    highest: int | None = None
    fits_either_list: bool = False


_GPU, _CPU = (GPU_ACC,), (CPU_ACC,)
KNOWN = {
    "TuningLevel": KnownOption(_GPU, "int_value", RUNTIME, "gpu-tuning-level", highest=3),
    "TuningFile": KnownOption(_GPU, "string_value", RUNTIME, "gpu-tuning-file"),
    "KernelProfilingEnabled": KnownOption(
        _GPU, "bool_value", RUNTIME, "gpu-kernel-profiling-enabled"
    ),
    # The key puts it among the model options, yet GpuAcc looks for it among the runtime's.
    "MLGOTuningFilePath": KnownOption(
        _GPU, "string_value", MODEL, "gpu-mlgo-tuning-file", fits_either_list=True
    ),
    "SaveCachedNetwork": KnownOption(_GPU, "bool_value", MODEL, "save-cached-network"),
    "CachedNetworkFilePath": KnownOption(_GPU, "string_value", MODEL, "cached-network-filepath"),
    "CachedFileDescriptor": KnownOption(_GPU, "int_value", MODEL),
    "FastMathEnabled": KnownOption(_GPU + _CPU, "bool_value", MODEL, "enable-fast-math"),
    "NumberOfThreads": KnownOption(_CPU, "uint_value", MODEL, "number-of-threads", highest=64),
    "SmeEnabled": KnownOption(_CPU, "bool_value", MODEL),
    "SveEnabled": KnownOption(_CPU, "bool_value", MODEL),
}


def known_option(backend: str, name: str) -> KnownOption | None:
    known = KNOWN.get(name)
    return known if known and backend in known.backends else None
