"""A function that runs with InstantiateOptions applied."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from optproto._base.errors import Doubt, OptionsError, report
from optproto.tensorflow._graph_collector import GraphCollector
from optproto.tensorflow._runtime import private_api
from optproto.tensorflow._runtime.function_source import function_source
from optproto.tensorflow._runtime.graph_rewrite import rewrite
from optproto.tensorflow._runtime.placement import Placement
from optproto.tensorflow._runtime.signature_checks import argument_problems, trace_problems
from optproto.tensorflow._xla_marks import MUST_COMPILE
from optproto.tensorflow.v1.instantiate_options_opt import InstantiateOptions


class Instantiation:
    """Calls a function with options that are in force for the length of each call."""

    def __init__(
        self,
        options: InstantiateOptions,
        function: object,
        optimize: Callable[[Any], Any] | None,
        collector: GraphCollector | None,
    ) -> None:
        self._options = options
        self._optimize = optimize
        self._collector = collector
        self._soft = options.allow_soft_placement or options.config_proto.allow_soft_placement
        self._config = options.config_proto.to_bytes() if options.has("config_proto") else None
        self._placement = Placement(options, self._soft)
        self._source = function_source(function, options.lib_def)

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
            report(argument_problems(self._options, tensors))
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
                report(trace_problems(self._options, trace))
                self._warn_if_compiled(trace)
                body = trace if self._optimize is None else rewrite(trace, self._optimize)
                self._bodies[trace.name] = body
            return self._bodies[trace.name]

    def _warn_if_compiled(self, trace: Any) -> None:
        attribute = trace.function_def.attr.get(MUST_COMPILE)
        if attribute is not None and attribute.b:
            report(
                Doubt(
                    field, "has no effect, since XLA compiles the whole function", code="no-effect"
                )
                for field in ("executor_type", "graph_collector")
                if self._options.has(field)
            )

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


def _require_eager_mode() -> None:
    if not tf.executing_eagerly():
        raise OptionsError(
            "an instantiated function cannot be called while a graph is traced, "
            "since the outer function's options would replace its own"
        )
