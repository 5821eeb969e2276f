"""The keys and values that Arm NN's delegate plug-in takes, both ways."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Any, TypeVar

from optproto._errors import MAX_PROBLEMS, OptionsError, Problem, report
from optproto._handover import check_handover
from optproto._paths import path_step
from optproto._syntax import is_list
from optproto._wording import did_you_mean, fold, show
from optproto.armnn._backend_ids import GPU_ACC
from optproto.armnn._backend_options import BackendOption
from optproto.armnn._key_string import split_pairs
from optproto.armnn._known_options import KNOWN, known_option
from optproto.armnn._placement import Placed, placed_options, with_known, without_empty_parts
from optproto.armnn.v1.delegate_options_opt import (
    DelegateOptions,
    LogSeverity,
    ShapeInferenceMethod,
)

_D = TypeVar("_D", bound=DelegateOptions)
_PATHS = {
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
_OPTION_NAMES = {known.key: name for name, known in KNOWN.items() if known.key}
_KEYS = {fold(key): key for key in (*_PATHS, *_OPTION_NAMES)}
_OPTIMIZER_PROFILING = "optimizer_options.profiling_enabled"
_NO_KEY = {
    "debug_callback": "optimizer_options.debug alone prints the tensors",
    "optimizer_options.export_enabled": "import_enabled is the nearest",
    "optimizer_options.debug_to_file": "debug prints the tensors",
}
_NO_NUL = "the loader would cut the text at its NUL; remove that"


def read_keys(options: _D, given: Mapping[str, Any] | Iterable[Any] | str) -> _D:
    """`options` with the keys applied. Raises with every problem, each under its key."""
    problems: list[Problem] = []
    seen = set()
    for spelt, value in _pairs(given):
        key = _KEYS.get(fold(spelt))
        try:
            if key is None:
                raise OptionsError(f"unknown key{did_you_mean(spelt, _KEYS.values())}")
            if key in seen:
                raise OptionsError("given twice, and releases differ in which one counts")
            seen.add(key)
            options = _apply(options, key, value)
        except OptionsError as error:
            problems += [Problem(key or path_step(spelt), p.message) for p in error.problems]
        if len(problems) > MAX_PROBLEMS:
            break
    report(problems)
    return without_empty_parts(options)


def _pairs(given: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(given, str):
        given = split_pairs(given)
    elif isinstance(given, Mapping):
        given = given.items()
    elif not is_list(given):
        raise TypeError(f"expected a mapping, pairs or a string, got {type(given).__name__}")
    for pair in given:
        if not (isinstance(pair, (tuple, list)) and len(pair) == 2 and isinstance(pair[0], str)):
            raise TypeError(f"expected a key, as text, and its value, got {show(pair)}")
        yield pair[0], pair[1]


def _apply(options: _D, key: str, value: Any) -> _D:
    if value is None:
        raise OptionsError("has no value")
    if name := _OPTION_NAMES.get(key):
        return with_known(options, name, _read_as(KNOWN[name].value_field, value))
    if key == "logging-severity":
        # Names only: a number could be Arm NN's or ours.
        is_name = isinstance(value, (str, LogSeverity))
        return options.with_logging_severity(value if is_name else show(value))
    if key == "infer-output-shape":
        value = "INFER_AND_VALIDATE" if _read_as("bool_value", value) else "VALIDATE_ONLY"
    elif key == "internal-profiling-detail":
        value = _read_as("int_value", value)  # Arm NN's two numbers are ours too.
        if value not in (1, 2):
            raise OptionsError(f"expected 1 (with events) or 2 (details only), got {value}")
    elif key == "enable-internal-profiling":
        options = options.updated({_OPTIMIZER_PROFILING: value})
    return options.updated({_PATHS[key]: value})


def _read_as(value_field: str, value: Any) -> Any:
    return BackendOption.from_dict({value_field: value}).value


def write_keys(options: DelegateOptions, ignore: Iterable[str]) -> dict[str, str]:
    unsupported = {
        path: f"no delegate key sets it; {alternative}"
        for path, alternative in _NO_KEY.items()
        if attrgetter(path)(options) not in (None, False)
    }
    profilers = ("internal_profiling_enabled", _OPTIMIZER_PROFILING)
    enabled = [path for path in profilers if attrgetter(path)(options)]
    if len(enabled) == 1:
        unsupported[enabled[0]] = f"one key sets {' and '.join(profilers)}; set both or neither"
    keys = _backends_key(options, unsupported)
    keys |= _field_keys(options, unsupported) | _option_keys(options, unsupported)
    check_handover(options, unsupported, ignore)
    return keys


def _backends_key(options: DelegateOptions, unsupported: dict[str, str]) -> dict[str, str]:
    backends = []
    for index, backend in enumerate(options.backends):
        if "," in backend or "\0" in backend:
            reason = "an id cannot hold a comma or a NUL here; list each id on its own"
            unsupported[f"backends[{index}]"] = reason
        else:
            backends.append(backend)
    return {"backends": ",".join(backends)}


def _field_keys(options: DelegateOptions, unsupported: dict[str, str]) -> dict[str, str]:
    keys = {}
    defaults = DelegateOptions()
    for key, path in _PATHS.items():
        value = attrgetter(path)(options)
        is_unknown = not getattr(value, "is_recognized", True)
        if key == "backends" or is_unknown or value == attrgetter(path)(defaults):
            continue
        if isinstance(value, LogSeverity):
            value = value.name.lower()
        elif isinstance(value, ShapeInferenceMethod):
            value = True
        if "\0" in _spell(value):
            unsupported[path] = _NO_NUL
        elif path not in unsupported:
            keys[key] = _spell(value)
    return keys


def _option_keys(options: DelegateOptions, unsupported: dict[str, str]) -> dict[str, str]:
    by_key: dict[str, list[Placed]] = {}
    for option in placed_options(options):
        known = known_option(option.backend, option.name)
        if not (known and known.key and known.place == option.place):
            unsupported[option.path] = (
                f"no delegate key sets {show(option.name)} for {option.backend} there; "
                "only Arm NN's C++ interface takes it"
            )
        elif isinstance(option.value, str) and "\0" in option.value:
            unsupported[option.path] = _NO_NUL
        elif option.value is not None:
            by_key.setdefault(known.key, []).append(option)
    keys = {}
    for key, placed in by_key.items():
        readers = [b for b in KNOWN[placed[0].name].backends if b in options.backends]
        values = {_effective(placed, backend) for backend in readers or [placed[0].backend]}
        if len(values) == 1:
            keys[key] = _spell(values.pop())
        else:
            reason = f"{key} sets it for both {' and '.join(readers)}; use with_fast_math"
            unsupported |= {option.path: reason for option in placed}
    return keys


def _effective(placed: list[Placed], backend: str) -> Any:
    """What a backend makes of repeats: GpuAcc ORs booleans; otherwise the last one wins."""
    values = [option.value for option in placed if option.backend == backend] or [False]
    return any(values) if backend == GPU_ACC and isinstance(values[0], bool) else values[-1]


def _spell(value: Any) -> str:
    # Only 1 and 0 mean the same to every release: older ones read "false" as true.
    return str(int(value)) if isinstance(value, int) else str(value)
