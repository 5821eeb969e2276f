"""Which InstantiateOptions can take effect from Python, which has no binding for the struct."""

from __future__ import annotations

from collections.abc import Collection

from optproto._base.errors import Doubt, report
from optproto._classes.handover import check_handover, outside
from optproto.tensorflow._config_checks import optimizer_aborts
from optproto.tensorflow.v1.instantiate_options_opt import InstantiateOptions

# Every other field is refused, so one that is added to the schema cannot be dropped unnoticed.
_SUPPORTED = frozenset(
    {
        "target",
        "is_multi_device_function",
        "input_devices",
        "output_devices",
        "input_tensor_shapes",
        "input_resource_dtypes_and_shapes",
        "lib_def",
        "executor_type",
        "create_kernels_eagerly",
        "config_proto",
        "optimize_graph_fn",
        "graph_collector",
        "allow_soft_placement",
    }
)

_ALTERNATIVES = {
    "state_handle": "keep shared state in a tf.Variable",
    "composite_devices": "use a tf.distribute strategy",
    "default_device_to_target": "leave target empty to let TensorFlow place the ops",
    "include_optimized_graph_in_debug_string": "use graph_collector",
    "use_function_cache": "keep the callable that instantiate returns",
    "allow_small_function_optimizations": "set executor_type to SINGLE_THREADED_EXECUTOR",
    "allow_control_flow_sync_execution": "set executor_type to SINGLE_THREADED_EXECUTOR",
    "xla_compile_device_type": "pass a tf.function with jit_compile=True, and set target",
}
_LAST_RESORT = "leave it at its default, or use a C++ host"

# The config is passed on whole, but these parts count only when the runtime starts.
_START_UP_SETTINGS = (
    "device_count",
    "intra_op_parallelism_threads",
    "inter_op_parallelism_threads",
    "use_per_session_threads",
    "session_inter_op_thread_pool",
    "gpu_options",
    "pluggable_device_options",
)


def check_supported(options: InstantiateOptions, *, by_name: bool, ignore: Collection[str]) -> None:
    """Validate, raise for what cannot be applied, and warn of settings that come too late."""
    report(problem.under("config_proto") for problem in optimizer_aborts(options.config_proto))
    defaults = InstantiateOptions()
    unsupported = {
        field: f"TensorFlow's Python API cannot set it; {_ALTERNATIVES.get(field, _LAST_RESORT)}"
        for field in options.to_proto().DESCRIPTOR.fields_by_name
        if field not in _SUPPORTED and getattr(options, field) != getattr(defaults, field)
    }
    if options.has("lib_def") and not by_name:
        unsupported["lib_def"] = "a callable brings its own functions; pass a name in lib_def"
    check_handover(options, unsupported, ignore, passed_on=["config_proto"])
    late = _late_settings(options).items()
    doubts = [
        Doubt(path, f"has no effect on one function; {advice}", code="no-effect")
        for path, advice in late
    ]
    report(outside(doubts, ignore))


def _late_settings(options: InstantiateOptions) -> dict[str, str]:
    config = options.config_proto
    advice = {
        f"config_proto.{field}": "set it with ConfigProto.apply before TensorFlow starts"
        for field in filter(config.has, _START_UP_SETTINGS)
    }
    if config.experimental.executor_type not in ("", options.executor_type):
        advice["config_proto.experimental.executor_type"] = "set executor_type itself"
    return advice
