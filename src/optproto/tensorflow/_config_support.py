"""Which settings of a ConfigProto `tf.config` can express."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from optproto._base.paths import is_within, join_path, print_key
from optproto._classes.handover import check_handover
from optproto._classes.options import Options
from optproto._model import OptionsEnum
from optproto.tensorflow._config_checks import MAX_THREADS, device_doubts
from optproto.tensorflow._gpu_options import gpu_doubts, listed_devices
from optproto.tensorflow.v1.config_opt import ConfigProto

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


def supported_settings(config: ConfigProto, ignore: Iterable[str]) -> dict[str, Any]:
    """The values to apply, by path. Validates, and raises for any other unless it is ignored."""
    doubts = [
        *device_doubts(config),
        *(d.under("gpu_options") for d in gpu_doubts(config.gpu_options)),
    ]
    rejected = {doubt.path: doubt.message for doubt in doubts}
    settings, unsupported = {}, {}
    for path, value in _stated(config):
        if isinstance(value, OptionsEnum) and not value.is_recognized:
            continue  # check_handover reports it.
        if reason := rejected.get(path) or _obstacle(path, value):
            unsupported[path] = reason
        else:
            settings[path] = value
    # That pass is unsupported, so it never runs, however few its replicas.
    check_handover(config, unsupported, ignore, harmless=[f"{GRAPPLER}.auto_parallel"])
    return settings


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
