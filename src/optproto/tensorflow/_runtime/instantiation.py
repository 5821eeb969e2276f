"""A function that runs with InstantiateOptions applied, and is checked against them."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import tensorflow as tf

from optproto._base.errors import OptionsError, Problem, report
from optproto._classes.handover import refuse_unless_ignored
from optproto.tensorflow._device_names import canonical_device
from optproto.tensorflow._runtime import private_api
from optproto.tensorflow._runtime.functions import function_source, graph_parameters, rewrite
from optproto.tensorflow._saved_model import MUST_COMPILE
from optproto.tensorflow.v1.data_type_opt import DataType
from optproto.tensorflow.v1.instantiate_options_opt import InstantiateOptions

_SHAPES = "input_tensor_shapes"
_RESOURCES = "input_resource_dtypes_and_shapes"
# What TensorFlow leaves out when it lists a device of this process.
_LOCAL_TASK = "/job:localhost/replica:0/task:0"


class Instantiation:
    """Calls a function with options that hold for the length of each call."""

    def __init__(
        self,
        options: InstantiateOptions,
        function: object,
        optimize: Callable[[Any], Any] | None,
        collect: Callable[[Any], None] | None,
        ignore: Collection[str],
    ) -> None:
        self._options = options
        self._optimize = optimize
        self._collect = collect
        self._ignore = ignore
        self._soft = options.allow_soft_placement or bool(options.config_proto.allow_soft_placement)
        self._config = options.config_proto.to_bytes() if options.has("config_proto") else None
        self._placement = Placement(options, self._soft)
        self._source = function_source(function, options.lib_def, ignore)

        # Both are keyed by the name of a trace, which is unique in the process.
        self._bodies: dict[bytes, Any] = {}
        self._collected: set[bytes] = set()
        self._lock = threading.RLock()

        if options.create_kernels_eagerly:
            self._prepare_ahead()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        _require_eager_mode()
        with self._placement.target_scope():
            trace, tensors = self._source.bind(args, kwargs)
            body = self._body(trace)
            report(_argument_problems(self._options, tensors))
            tensors = self._placement.place_arguments(tensors)
            config = self._call_config()
            with self._collecting(trace, config):
                results = self._run(body, tensors, trace.captured_inputs, config)
        return self._placement.place_results(results)

    def _prepare_ahead(self) -> None:
        """Does now all that needs no arguments. Python cannot build kernels without a run."""
        _require_eager_mode()
        with self._placement.target_scope():
            probe = tf.function(lambda: tf.zeros([]), autograph=False).get_concrete_function()
            try:
                self._run(probe, [], [], self._call_config())
            except tf.errors.OpError as error:
                message = f"TensorFlow cannot run a function with these options: {error.message}"
                raise OptionsError(message) from error
            if (trace := self._source.only_trace()) is not None:
                self._body(trace)

    def _body(self, trace: Any) -> Any:
        """Returns the function to run for a trace, which is checked and rewritten once."""
        with self._lock:
            if trace.name not in self._bodies:
                report(_trace_problems(self._options, trace))
                refuse_unless_ignored(_bypassed_by_xla(self._options, trace), self._ignore)
                body = trace if self._optimize is None else rewrite(trace, self._optimize)
                self._bodies[trace.name] = body
            return self._bodies[trace.name]

    def _call_config(self) -> Any:
        data = private_api.current_call_config() if self._config is None else self._config
        config = tf.compat.v1.ConfigProto.FromString(data)
        config.allow_soft_placement = self._soft
        return config

    def _run(self, body: Any, tensors: list[Any], captures: list[Any], config: Any) -> Any:
        with private_api.call_options(config, self._options.executor_type):
            return private_api.call_flat(body, tensors, captures)

    @contextlib.contextmanager
    def _collecting(self, trace: Any, config: Any) -> Iterator[None]:
        """Collects the graphs of a trace's first call, which must be made with `config`."""
        if self._collect is None or trace.name in self._collected:
            yield
            return
        if private_api.is_summary_trace_on():
            message = "cannot collect while tf.summary.trace_on is collecting"
            raise OptionsError(message).under("graph_collector")
        with private_api.collecting_graphs(config) as graphs:
            yield
        if graphs:
            self._collect(graphs[-1])  # Any others ran inside this one, and ended before it.
        self._collected.add(trace.name)


def _bypassed_by_xla(options: InstantiateOptions, trace: Any) -> Iterator[Problem]:
    attribute = trace.function_def.attr.get(MUST_COMPILE)
    if attribute is not None and attribute.b:
        reason = "has no effect, since XLA compiles the whole function; unset it or jit_compile"
        for field in filter(options.has, ("executor_type", "graph_collector")):
            yield Problem(field, reason, code="no-effect")


def _require_eager_mode() -> None:
    if not tf.executing_eagerly():
        raise OptionsError(
            "an instantiated function cannot be called while a graph is traced, "
            "since the outer function's options would replace its own"
        )


def _trace_problems(options: InstantiateOptions, trace: Any) -> Iterator[Problem]:
    """Yields what is wrong whatever the arguments are: counts, positions and kinds."""
    parameters = graph_parameters(trace)
    results = trace.function_def.signature.output_arg
    for field, devices, noun, count in (
        ("input_devices", options.input_devices, "argument", len(parameters)),
        ("output_devices", options.output_devices, "result", len(results)),
    ):
        if devices and len(devices) != count:
            message = f"needs one device for each tensor {noun}: {count}, not {len(devices)}"
            yield Problem(field, message)

    for field, positions, other_field in (
        (_SHAPES, options.input_tensor_shapes, _RESOURCES),
        (_RESOURCES, options.input_resource_dtypes_and_shapes, _SHAPES),
    ):
        for position in sorted(positions):
            path = f"{field}.{position}"
            if position >= len(parameters):
                yield Problem(path, f"the function has {len(parameters)} tensor argument(s)")
            elif (parameters[position].dtype == tf.resource) != (field == _RESOURCES):
                dtype = parameters[position].dtype.name
                yield Problem(path, f"the argument is a {dtype}; describe it in {other_field}")


def _argument_problems(options: InstantiateOptions, tensors: Sequence[Any]) -> Iterator[Problem]:
    """Yields each argument whose shape or content is not the promised one."""
    for position, shape in sorted(options.input_tensor_shapes.items()):
        promised, actual = tf.TensorShape(shape.sizes), tensors[position].shape
        if not promised.is_compatible_with(actual):
            yield Problem(f"{_SHAPES}.{position}", f"expected the shape {promised}, got {actual}")

    for position, resource in sorted(options.input_resource_dtypes_and_shapes.items()):
        path = f"{_RESOURCES}.{position}"
        content = private_api.resource_content(tensors[position])
        if content is None:
            yield Problem(path, "TensorFlow does not know what this resource holds")
            continue
        if (dtype := DataType(content.dtype.as_datatype_enum)) != resource.dtype:
            yield Problem(path, f"expected {resource.dtype}, got {dtype}")
        promised = tf.TensorShape(None if resource.shape is None else resource.shape.sizes)
        if not promised.is_compatible_with(content.shape):
            yield Problem(path, f"expected the shape {promised}, got {content.shape}")


class Placement:
    """The devices of one instantiation. Where a name is "", TensorFlow chooses."""

    def __init__(self, options: InstantiateOptions, soft: bool) -> None:
        """Refuses absent devices, for which TensorFlow would silently use another, unless soft."""
        self._soft = soft
        present = [device.name for device in tf.config.list_logical_devices()]
        problems: list[Problem] = []

        def resolve(path: str, name: str) -> str:
            wanted = canonical_device(name)
            if any(_matches(device, wanted) for device in present):
                return wanted
            advice = f"this process has {', '.join(present)}; allow_soft_placement accepts another"
            problems.append(Problem(path, f"there is no device {wanted}; {advice}"))
            return ""

        def resolve_all(field: str, names: Sequence[str]) -> list[str]:
            return [resolve(f"{field}[{index}]", name) for index, name in enumerate(names)]

        self._target = resolve("target", options.target)
        self._inputs = resolve_all("input_devices", options.input_devices)
        self._outputs = resolve_all("output_devices", options.output_devices)
        if problems and not soft:
            raise OptionsError(problems)

    def target_scope(self) -> Any:
        """Returns a context in which functions run on the target."""
        # tf.device("") would mean CPU:0, not any device.
        return tf.device(self._target) if self._target else contextlib.nullcontext()

    def place_arguments(self, tensors: list[Any]) -> list[Any]:
        """Returns the flattened arguments on their devices."""
        return self._place_all("input_devices", self._inputs, tensors)

    def place_results(self, results: Any) -> Any:
        """Returns the results, in the same structure, on their devices."""
        if not self._outputs:
            return results
        leaves = tf.nest.flatten(results, expand_composites=True)
        tensors = [leaf for leaf in leaves if leaf is not None]
        placed = iter(self._place_all("output_devices", self._outputs, tensors))
        leaves = [None if leaf is None else next(placed) for leaf in leaves]
        return tf.nest.pack_sequence_as(results, leaves, expand_composites=True)

    def _place_all(self, field: str, devices: list[str], tensors: list[Any]) -> list[Any]:
        placed = list(tensors)
        for index, device in enumerate(devices):
            tensor = placed[index]
            if _matches(tensor.device, device):
                continue
            # Copying a resource's handle would not move its data.
            if tensor.dtype != tf.resource:
                with tf.device(device):
                    tensor = placed[index] = tf.identity(tensor)
            if not self._soft and not _matches(tensor.device, device):
                message = f"a {tensor.dtype.name} on {tensor.device} cannot be moved to {device}"
                raise OptionsError(message).under(f"{field}[{index}]")
        return placed


def _matches(device: str, wanted: str) -> bool:
    """Tells whether a real device agrees with every part that `wanted` names."""
    parse = tf.DeviceSpec.from_string
    full = parse(_LOCAL_TASK).make_merged_spec(parse(device))
    return bool(full.make_merged_spec(parse(wanted)) == full)
