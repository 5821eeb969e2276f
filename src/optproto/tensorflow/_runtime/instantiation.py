"""A function that runs with InstantiateOptions applied, and is checked against them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import tensorflow as tf

from optproto._base.errors import OptionsError, Problem, report
from optproto._classes.handover import refuse_unless_ignored
from optproto.tensorflow._graph_collector import GraphCollector
from optproto.tensorflow._runtime import private_api
from optproto.tensorflow._runtime.function_source import function_source
from optproto.tensorflow._runtime.graph_rewrite import rewrite
from optproto.tensorflow._runtime.placement import Placement
from optproto.tensorflow._saved_model import MUST_COMPILE
from optproto.tensorflow.v1.data_type_opt import DataType
from optproto.tensorflow.v1.instantiate_options_opt import InstantiateOptions

_SHAPES = "input_tensor_shapes"
_RESOURCES = "input_resource_dtypes_and_shapes"


class Instantiation:
    """Calls a function with options that hold for the length of each call."""

    def __init__(
        self,
        options: InstantiateOptions,
        function: object,
        optimize: Callable[[Any], Any] | None,
        collector: GraphCollector | None,
        ignore: Collection[str],
    ) -> None:
        self._options = options
        self._optimize = optimize
        self._collector = collector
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
            if self._collector is None or trace.name in self._collected:
                results = self._run(body, tensors, trace.captured_inputs, self._call_config())
            else:
                results = self._run_and_collect(body, tensors, trace, self._collector)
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

    def _run_and_collect(
        self, body: Any, tensors: list[Any], trace: Any, collector: GraphCollector
    ) -> Any:
        if private_api.is_summary_trace_on():
            message = "cannot collect while tf.summary.trace_on is collecting"
            raise OptionsError(message).under("graph_collector")
        # Graphs are reported only as they are built, and this function may have run before.
        config = private_api.uncached(self._call_config())
        with private_api.collecting_graphs() as graphs:
            results = self._run(body, tensors, trace.captured_inputs, config)
        if graphs:
            collector.collect(graphs[-1])  # Any others ran inside this one, and ended before it.
        self._collected.add(trace.name)
        return results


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
    parameters = trace.inputs[: len(trace.inputs) - len(trace.captured_inputs)]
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
