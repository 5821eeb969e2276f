"""InstantiateOptions: its rules, and which of its options Python can apply."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from optproto._base.errors import OptionsError, Problem, report
from optproto._base.paths import print_key
from optproto._base.wording import show
from optproto._classes.handover import (
    check_handover,
    import_runtime,
    no_effect,
    refuse_unless_ignored,
)
from optproto._model import DECODE_ERRORS
from optproto.tensorflow._config_checks import executor_doubts, newer_fields, optimizer_aborts
from optproto.tensorflow._device_names import canonical_device, spelling_doubts
from optproto.tensorflow.v1 import instantiate_options_opt as generated

_DEVICE_LISTS = ("input_devices", "output_devices")
_NEED_MULTI_DEVICE = (*_DEVICE_LISTS, "optimize_graph_fn", "graph_collector")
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


class InstantiateOptions(generated.InstantiateOptions):
    """How TensorFlow prepares a function. Devices are stored as `canonical_device` gives them."""

    __slots__ = ()

    def instantiate(
        self,
        function: Callable[..., Any] | str,
        hooks: Mapping[str, Any] | None = None,
        ignore: Collection[str] = (),
    ) -> Callable[..., Any]:
        """A callable that runs `function` with these options, in eager mode.

        `function` is a Python function, a `tf.function`, a concrete function, or the name of a
        function in `lib_def`. `hooks` holds what `optimize_graph_fn` and `graph_collector` name.

        Raises UnsupportedOptionError for what Python cannot apply, unless `ignore` names it, and
        OptionsError for an absent device or a `config_proto` with which TensorFlow would abort. A
        call raises it for arguments that break the options.
        """
        if not isinstance(function, str) and not callable(function):
            raise TypeError(f"expected a function or its name, got {type(function).__name__}")
        ignored = _check_supported(self, by_name=isinstance(function, str), ignore=ignore)
        optimize = self.resolve_hook("optimize_graph_fn", hooks)
        if self.has("optimize_graph_fn") and not callable(optimize):
            raise TypeError(f"optimize_graph_fn: expected a function, got {show(optimize)}")
        collector = self.resolve_hook("graph_collector", hooks)
        if self.has("graph_collector") and not isinstance(collector, GraphCollector):
            raise TypeError(f"graph_collector: expected a GraphCollector, got {show(collector)}")

        newer = newer_fields(self.config_proto, import_runtime("tensorflow"))
        refuse_unless_ignored((Problem(*e).under("config_proto") for e in newer.items()), ignored)
        from optproto.tensorflow._runtime.instantiation import Instantiation

        return Instantiation(self, function, optimize, collector and collector.collect, ignored)

    def __optproto_rules__(self) -> Iterator[Problem]:
        yield from _check_device_names(self)
        yield from _check_positions(self)
        yield from executor_doubts("executor_type", self.executor_type)
        if self.lib_def and not _is_library(self.lib_def):
            yield Problem("lib_def", "is not a serialized FunctionDefLibrary")
        if not self.is_multi_device_function:
            for field in filter(self.has, _NEED_MULTI_DEVICE):
                yield no_effect(field, "a C++ host ignores it without is_multi_device_function")


def _check_device_names(options: InstantiateOptions) -> Iterator[Problem]:
    yield from spelling_doubts("target", options.target)
    for field in _DEVICE_LISTS:
        for index, name in enumerate(getattr(options, field)):
            yield from spelling_doubts(f"{field}[{index}]", name)
    # Keys are stored as given, since two spellings of one name would otherwise merge.
    for name in options.composite_devices:
        path = f"composite_devices.{print_key(name)}"
        try:
            canonical_device(name)
        except OptionsError as error:
            yield from error.under(path).problems
        yield from spelling_doubts(path, name)


def _check_positions(options: InstantiateOptions) -> Iterator[Problem]:
    shapes, resources = options.input_tensor_shapes, options.input_resource_dtypes_and_shapes
    count = len(options.input_devices)
    for field, positions in (
        ("input_tensor_shapes", shapes),
        ("input_resource_dtypes_and_shapes", resources),
    ):
        for position in positions:
            if position < 0:
                yield Problem(f"{field}.{position}", "arguments are counted from 0")
            elif count and position >= count:
                yield Problem(f"{field}.{position}", f"input_devices lists {count} argument(s)")
    for position, shape in shapes.items():
        path = f"input_tensor_shapes.{position}"
        if not shape.is_fully_known:
            yield Problem(path, "the rank and every size must be known")
        if position in resources:
            yield Problem(path, "the argument is also described as a resource")


def _is_library(data: bytes) -> bool:
    from optproto.tensorflow.internal.v1.saved_model_pb2 import FunctionDefLibrary

    try:
        return all(f.signature.name for f in FunctionDefLibrary.FromString(data).function)
    except DECODE_ERRORS:
        return False


def _check_supported(
    options: InstantiateOptions, *, by_name: bool, ignore: Collection[str]
) -> list[str]:
    """Validate, and raise for what cannot be applied. Gives the paths in `ignore`."""
    report(problem.under("config_proto") for problem in optimizer_aborts(options.config_proto))
    defaults = InstantiateOptions()
    unsupported = {
        field: f"TensorFlow's Python API cannot set it; {_ALTERNATIVES.get(field, _LAST_RESORT)}"
        for field in options.to_proto().DESCRIPTOR.fields_by_name
        if field not in _SUPPORTED and getattr(options, field) != getattr(defaults, field)
    }
    if options.has("lib_def") and not by_name:
        unsupported["lib_def"] = "a callable brings its own functions; pass a name in lib_def"
    config, late = options.config_proto, "has no effect on one function"
    for field in filter(config.has, _START_UP_SETTINGS):
        unsupported[f"config_proto.{field}"] = f"{late}; set it with ConfigProto.apply"
    if config.experimental.executor_type not in ("", options.executor_type):
        unsupported["config_proto.experimental.executor_type"] = f"{late}; set executor_type itself"
    # The warnings about these are for a C++ host. Here they take effect.
    harmless = ["target", *_NEED_MULTI_DEVICE]
    return check_handover(
        options, unsupported, ignore, passed_on=["config_proto"], harmless=harmless
    )


class DeviceList(generated.DeviceList):
    """The real devices behind a composite device. A list of names stands for one."""

    __slots__ = ()

    def __optproto_rules__(self) -> Iterator[Problem]:
        for index, name in enumerate(self.devices):
            yield from spelling_doubts(f"devices[{index}]", name)


class GraphCollector:
    """Holds the graphs of the function that was last built with it, as TensorFlow GraphDefs.

    Name it in `InstantiateOptions.graph_collector`, and pass it to `instantiate` in `hooks`. It
    is filled by the first call of each trace.
    """

    def __init__(self) -> None:
        # TensorFlow's RunMetadata.FunctionGraphs: one value, so that it is replaced in one step.
        self._graphs: Any = None

    @property
    def raw_graph(self) -> Any:
        """The graph before TensorFlow optimized it; None while nothing has been collected."""
        return getattr(self._graphs, "pre_optimization_graph", None)

    @property
    def optimized_graph(self) -> Any:
        """The graph after placement and optimization; None while nothing has been collected."""
        return getattr(self._graphs, "post_optimization_graph", None)

    @property
    def partitioned_graphs(self) -> tuple[Any, ...]:
        """One graph for each device that runs a part of the function."""
        return tuple(getattr(self._graphs, "partition_graphs", ()))

    @property
    def dirty(self) -> bool:
        """Whether graphs have been collected since the last `clear`."""
        return self._graphs is not None

    def collect(self, function_graphs: Any) -> None:
        """Replaces the graphs with those of a `RunMetadata.FunctionGraphs` message."""
        self._graphs = function_graphs

    def clear(self) -> None:
        """Forgets the graphs."""
        self._graphs = None
