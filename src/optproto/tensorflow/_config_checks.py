"""What in a ConfigProto TensorFlow would ignore, reject or abort for, or tf.config cannot set."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from optproto._base.errors import Doubt, Problem
from optproto._base.paths import Path, is_within, join_path, print_key, print_path
from optproto._base.wording import show
from optproto._classes.handover import check_handover, fails, misread, no_effect, shell_doubts
from optproto._classes.options import Options
from optproto._model import Json, MapField, OptionsEnum, Schema
from optproto.tensorflow.v1.config_opt import ConfigProto
from optproto.tensorflow.v1.gpu_options_opt import GPUOptions

# The most that `tf.config` takes. TensorFlow aborts when the system refuses it a thread.
MAX_THREADS = 10_000

_BUILT_IN_EXECUTORS = ("DEFAULT", "SINGLE_THREADED_EXECUTOR")
# What TensorFlow's C++ parser takes, which is narrower than `canonical_device`.
_DEVICE_FILTER = (
    r"/|(/job:(\*|[A-Za-z]\w*)|/(replica|task|cpu|gpu|CPU|GPU):(\*|\d+)"
    r"|/device:(\*|[A-Za-z]\w*)(:(\*|\d+))?)*"
)
_VISIBLE_DEVICE = re.compile(r"\s*(?:([A-Za-z]\w*):)?\+?0*([0-9]{1,9})\s*", re.ASCII)

THREADS = ("intra_op_parallelism_threads", "inter_op_parallelism_threads")
JIT_LEVEL = "graph_options.optimizer_options.global_jit_level"
GRAPPLER = "graph_options.rewrite_options"
VISIBLE_GPUS = "gpu_options.visible_device_list"
GROWTH = "gpu_options.allow_growth"
VIRTUAL_GPUS = "gpu_options.experimental.virtual_devices"

# `set_experimental_options` takes any key, and silently drops all but these.
_GRAPPLER_KEYS = (
    "arithmetic_optimization",
    "auto_mixed_precision",
    "auto_mixed_precision_mkl",
    "auto_mixed_precision_onednn_bfloat16",
    "constant_folding",
    "debug_stripper",
    "dependency_optimization",
    "disable_meta_optimizer",
    "disable_model_pruning",
    "function_optimization",
    "implementation_selector",
    "layout_optimizer",
    "loop_optimization",
    "min_graph_nodes",
    "pin_to_host_optimization",
    "remapping",
    "scoped_allocator_optimization",
    "shape_optimization",
    "use_plugin_optimizers",
)
# Every other field is refused, so one that is added to the schema cannot be dropped unnoticed.
_SUPPORTED = frozenset(
    {
        *THREADS,
        "allow_soft_placement",
        "log_device_placement",
        "experimental.enable_mlir_bridge",
        "experimental.mlir_bridge_rollout",
        JIT_LEVEL,
        *(f"{GRAPPLER}.{key}" for key in _GRAPPLER_KEYS),
        VISIBLE_GPUS,
        GROWTH,
        VIRTUAL_GPUS,
    }
)
_PLAIN_CHOICES = ("ON", "ON_1", "ENABLED", "OFF", "DISABLED")

_ALTERNATIVES = {
    "gpu_options.per_process_gpu_memory_fraction": f"give a memory_limit_mb in {VIRTUAL_GPUS}",
    "graph_options.optimizer_options.cpu_global_jit": "set TF_XLA_FLAGS=--tf_xla_cpu_global_jit",
    "experimental.executor_type": "use InstantiateOptions.executor_type",
}
_LAST_RESORT = "pass to_tensorflow() to a tf.compat.v1.Session"


def config_doubts(config: ConfigProto) -> Iterator[Doubt]:
    for problem in (*optimizer_aborts(config), *negative_threads(config)):
        yield fails(problem.path, problem.message)
    for path, count in _thread_counts(config):
        if count > MAX_THREADS:
            yield fails(path, f"TensorFlow aborts the process if it cannot start {count} threads")
    for name, count in config.device_count.items():
        if name != name.upper():
            message = f"TensorFlow ignores a type that is not in upper case; write {name.upper()}"
            yield no_effect(f"device_count.{print_key(name)}", message)
        elif name == "CPU" and count < 1:
            yield fails("device_count.CPU", "a session cannot start without a CPU; write 1")
    # GPUOptions itself lets "TYPE:0" pass, since pluggable_device_options is written so.
    text = config.gpu_options.visible_device_list
    if any(device_type for device_type, _ in listed_devices(text) or ()):
        yield fails(VISIBLE_GPUS, _not_indices(text))
    for index, name in enumerate(config.device_filters):
        if not re.fullmatch(_DEVICE_FILTER, name, re.ASCII):
            message = f'TensorFlow rejects {show(name)}; write one such as "/job:ps/task:0"'
            yield misread(f"device_filters[{index}]", message)
    if not config.has("experimental"):
        return
    experimental = config.experimental
    if experimental.session_metadata.version < 0:
        yield fails(
            "experimental.session_metadata.version", "TensorFlow rejects a negative version"
        )
    yield from executor_doubts("experimental.executor_type", experimental.executor_type)
    yield from shell_doubts("experimental.tf2xla_dump_dir", experimental.tf2xla_dump_dir)


def gpu_doubts(options: GPUOptions) -> Iterator[Doubt]:
    """The values with which TensorFlow refuses to start on a GPU."""
    visible, virtual = "visible_device_list", "experimental.virtual_devices"
    listed = listed_devices(options.visible_device_list)
    if listed is None:
        yield fails(visible, _not_indices(options.visible_device_list))
    elif len(set(listed)) < len(listed):
        yield fails(visible, "TensorFlow rejects a list that has the same device twice")
    if options.allocator_type not in ("", "BFC"):
        yield fails("allocator_type", 'TensorFlow accepts only "BFC"')
    if not (gpus := options.experimental.virtual_devices):
        return
    if options.per_process_gpu_memory_fraction > 0:
        yield fails(
            "per_process_gpu_memory_fraction", f"TensorFlow rejects it together with {virtual}"
        )
    if listed and len(listed) != len(gpus):
        yield fails(virtual, f"needs one entry for each GPU in {visible}, or none")
    for field in ("priority", "device_ordinal"):
        counts = [len(getattr(gpu, field)) for gpu in gpus]
        if any(counts) and counts != [len(gpu.memory_limit_mb) for gpu in gpus]:
            yield fails(virtual, f"needs one {field} for each memory_limit_mb, or none at all")


def listed_devices(text: str) -> list[tuple[str | None, int]] | None:
    """The plug-in type, if any, and index of each visible device. None if `text` is malformed."""
    matches = [*map(_VISIBLE_DEVICE.fullmatch, text.split(","))] if text else []
    return [(match[1], int(match[2])) for match in matches if match] if all(matches) else None


def _not_indices(text: str) -> str:
    return f'expected GPU indices, such as "0" or "0,1", got {show(text)}'


def executor_doubts(path: str, name: str) -> Iterator[Doubt]:
    """Warns of a built-in executor in the wrong case. Any other name may be a plug-in's."""
    if name != name.upper() and name.upper() in _BUILT_IN_EXECUTORS:
        yield misread(path, f"case matters; did you mean {name.upper()}?")


def optimizer_aborts(config: ConfigProto) -> Iterator[Problem]:
    """What ends the process as soon as TensorFlow optimizes a graph or a function."""
    if not config.has("graph_options"):
        return
    rewrite = config.graph_options.rewrite_options
    # A list of passes takes the place of the switches, and a custom pass may name a built-in one.
    names = [*rewrite.optimizers, *(custom.name for custom in rewrite.custom_optimizers)]
    runs = "autoparallel" in names or (rewrite.auto_parallel.enable and not rewrite.optimizers)
    if runs and not rewrite.disable_meta_optimizer and rewrite.auto_parallel.num_replicas < 2:
        yield Problem(
            "graph_options.rewrite_options.auto_parallel.num_replicas",
            "must be 2 or more when the pass is on, or TensorFlow aborts the process",
        )


def negative_threads(config: ConfigProto) -> Iterator[Problem]:
    """What ends the process when a session starts. Release 2.22 no longer aborts for these."""
    for path, count in _thread_counts(config):
        # A negative inter-op count has a meaning: ops run on the calling thread.
        if count < 0 and path != "inter_op_parallelism_threads":
            yield Problem(path, "a negative count can abort TensorFlow; 0 lets it choose")


def _thread_counts(config: ConfigProto) -> Iterator[tuple[str, int]]:
    yield from ((name, getattr(config, name)) for name in THREADS)
    for index, pool in enumerate(config.session_inter_op_thread_pool):
        yield f"session_inter_op_thread_pool[{index}].num_threads", pool.num_threads


def newer_fields(config: ConfigProto, tf: Any) -> dict[str, str]:
    """The reason to refuse each field that is set, but is newer than the module `tf`."""
    paths = _lacking(config._schema, config._pb, tf.compat.v1.ConfigProto.DESCRIPTOR)
    reason = f"TensorFlow {tf.__version__} has no such field; remove it, or use a newer release"
    return dict.fromkeys(map(print_path, paths), reason)


def _lacking(schema: Schema, message: Any, theirs: Any) -> Iterator[Path]:
    for field in schema.fields.values():
        if not field.is_set(message):
            continue
        if field.number not in theirs.fields_by_number:
            yield (field.name,)
        elif field.schema:
            inner = theirs.fields_by_number[field.number].message_type
            if isinstance(field, MapField):
                inner = inner.fields_by_name["value"].message_type
            for steps, child in field.items(message):
                yield from ((*steps, *path) for path in _lacking(field.schema, child, inner))


def supported_settings(config: ConfigProto, ignore: Iterable[str]) -> tuple[Json, list[str]]:
    """The values to apply, by path, and the paths in `ignore`. Raises for any other setting."""
    of_gpus = (doubt.under("gpu_options") for doubt in gpu_doubts(config.gpu_options))
    rejected = {doubt.path: doubt.message for doubt in (*config_doubts(config), *of_gpus)}
    settings, unsupported = {}, {}
    for path, value in _stated(config):
        if isinstance(value, OptionsEnum) and not value.is_recognized:
            continue  # check_handover reports it.
        if reason := _obstacle(path, value) or rejected.get(path):
            unsupported[path] = reason
        else:
            settings[path] = value
    # That pass is unsupported, so it never runs, however few its replicas.
    harmless = [f"{GRAPPLER}.auto_parallel"]
    return settings, check_handover(config, unsupported, ignore, harmless=harmless)


def gpu_indices(visible_device_list: str) -> list[int]:
    return [index for _, index in listed_devices(visible_device_list) or ()]


def _stated(options: Options, parent: str = "") -> Iterator[tuple[str, Any]]:
    for name in filter(options.has, options._fields):
        path, value = join_path(parent, name), getattr(options, name)
        if isinstance(value, Options):
            yield from _stated(value, path)
        elif path == "device_count":
            yield from ((f"{path}.{print_key(key)}", count) for key, count in value.items())
        else:
            yield path, value


def _obstacle(path: str, value: Any) -> str | None:
    if is_within(path, "device_count"):
        return "tf.config cannot set a negative count; leave it out" if value < 0 else None
    if path not in _SUPPORTED:
        return f"tf.config cannot set it; {_ALTERNATIVES.get(path, _LAST_RESORT)}"
    if path in THREADS and not 0 < value <= MAX_THREADS:
        return f"tf.config takes 0 to {MAX_THREADS} threads"
    if isinstance(value, OptionsEnum) and value.name not in _PLAIN_CHOICES:
        return f"tf.config cannot set {value}, only {'ON_1' if path == JIT_LEVEL else 'ON'} or OFF"
    if path == VISIBLE_GPUS and gpu_indices(value) != sorted(gpu_indices(value)):
        return "tf.config cannot reorder GPUs; order them in CUDA_VISIBLE_DEVICES"
    return None
