"""The built-in backends: their ids, the options that they read, and the delegate's keys.

Arm NN compares ids exactly, and drops one that it does not know. A backend ignores, with no
message, an option of any other name, type or list.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optproto._base.errors import Doubt, OptionsError, Problem
from optproto._base.wording import did_you_mean, fold, show
from optproto._model import OptionsEnum

CPU_REF, CPU_ACC, GPU_ACC = BUILT_IN = ("CpuRef", "CpuAcc", "GpuAcc")
# The id of Compute::Undefined, which names no backend.
_UNDEFINED = "Unknown"
_BY_FOLDED = {fold(backend): backend for backend in BUILT_IN}
RUNTIME, MODEL = "backend_options", "optimizer_options.model_options"


class BuiltInBackend(OptionsEnum):
    @property
    def backend_id(self) -> str:
        """The id that Arm NN knows the backend by, such as "CpuAcc"."""
        if not self.is_recognized:
            raise OptionsError(f"{self!r} is not a built-in backend")
        return _BY_FOLDED[fold(self.name)]


def normalise_id(value: str | BuiltInBackend) -> str:
    if isinstance(value, BuiltInBackend):
        return value.backend_id
    if not value.strip():
        raise OptionsError("a backend id cannot be blank")
    return _BY_FOLDED.get(fold(value), value.strip())


def check_id(path: str, backend: str) -> Iterator[Problem]:
    if backend in BUILT_IN or not backend.strip():
        return
    if (meant := normalise_id(backend)) != backend:
        yield Problem(path, f"Arm NN would not know {show(backend)}; write {show(meant)}")
    elif not backend.isidentifier() or any(name in fold(backend) for name in _BY_FOLDED):
        yield Doubt(
            path,
            f"Arm NN will read {show(backend)} as one id, and drop it if it is unknown; "
            "list each id on its own, as Arm NN spells it",
            code="unknown-backend",
        )
    elif hint := did_you_mean(backend, BUILT_IN):
        yield Doubt(
            path, f"{show(backend)} is not a built-in backend{hint}", code="unknown-backend"
        )


def check_order(backends: Sequence[str]) -> Iterator[Doubt]:
    """Each layer goes to the first backend that can run it, and CpuRef can run nearly all."""
    if CPU_REF in backends:
        index = backends.index(CPU_REF)
        passed = {*backends[: index + 1], _UNDEFINED}
        if idle := next((backend for backend in backends if backend not in passed), None):
            yield Doubt(
                f"backends[{index}]",
                f"CpuRef comes before {show(idle)}, and will take every layer that it can; "
                "put CpuRef last",
                code="backend-order",
            )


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

# The field that each of the other keys sets.
PATHS = {
    "backends": "backends",
    "logging-severity": "logging_severity",
    "reduce-fp32-to-fp16": "optimizer_options.reduce_fp32_to_fp16",
    "reduce-fp32-to-bf16": "optimizer_options.reduce_fp32_to_bf16",
    "debug-data": "optimizer_options.debug",
    "memory-import": "optimizer_options.import_enabled",
    "infer-output-shape": "optimizer_options.shape_inference_method",
    "allow-expanded-dims": "optimizer_options.allow_expanded_dims",
    "dynamic-backends-path": "dynamic_backends_path",
    "gpu-enable-profiling": "enable_gpu_profiling",
    "enable-internal-profiling": "internal_profiling_enabled",
    "internal-profiling-detail": "internal_profiling_detail",
    "enable-external-profiling": "profiling_options.enable_profiling",
    "timeline-profiling": "profiling_options.timeline_enabled",
    "outgoing-capture-file": "profiling_options.outgoing_capture_file",
    "incoming-capture-file": "profiling_options.incoming_capture_file",
    "file-only-external-profiling": "profiling_options.file_only",
    "counter-capture-period": "profiling_options.capture_period",
    "profiling-file-format": "profiling_options.file_format",
    "serialize-to-dot": "serialize_to_dot",
    "disable-tflite-runtime-fallback": "disable_tflite_runtime_fallback",
}
OPTION_NAMES = {known.key: name for name, known in KNOWN.items() if known.key}
# By folded spelling.
KEYS = {fold(key): key for key in (*PATHS, *OPTION_NAMES)}
OPTIMIZER_PROFILING = "optimizer_options.profiling_enabled"


def known_option(backend: str, name: str) -> KnownOption | None:
    known = KNOWN.get(name)
    return known if known and backend in known.backends else None


def key_hint(name: str) -> str | None:
    """The end of the message about an unknown field, where a delegate key was given for one."""
    key = KEYS.get(fold(name))
    if key is None:
        return None
    if option := OPTION_NAMES.get(key):
        known = KNOWN[option]
        options = f"[{{name: {option}, {known.value_field}: ...}}]"
        groups = " and ".join(f"{{backend_id: {b}, options: {options}}}" for b in known.backends)
        advice = f"add {groups} to {known.place}"
    elif key == "enable-internal-profiling":
        advice = f"set {PATHS[key]} and {OPTIMIZER_PROFILING}"
    else:
        advice = f"set {PATHS[key]}"
    return (
        "; it is a delegate key, which only the armnn format and from_delegate_options read. "
        f"Here, {advice}"
    )
