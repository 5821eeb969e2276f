"""Runs `optimize_graph_fn` on a function's graph, and makes a function of the result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from optproto._base.errors import OptionsError
from optproto.tensorflow._runtime import private_api


def rewrite(trace: Any, optimize: Callable[[Any], Any]) -> Any:
    """Returns a concrete function like `trace`, with the body that `optimize` returns.

    Its captures are ordinary last arguments, so a call must pass those of `trace`.
    """
    returned = optimize(trace.graph.as_graph_def())
    if not isinstance(returned, tf.compat.v1.GraphDef):
        raise TypeError(f"optimize_graph_fn must return a GraphDef, not {type(returned).__name__}")
    # The import edits the message, and the hook may still hold it.
    graph_def = tf.compat.v1.GraphDef()
    graph_def.CopyFrom(returned)

    # Taking a gradient appends intermediate values to trace.outputs.
    results = trace.outputs[: len(trace.function_def.signature.output_arg)]
    nodes = {node.name for node in graph_def.node}
    if lost := sorted({tensor.op.name for tensor in (*trace.inputs, *results)} - nodes):
        message = f"its graph lacks these arguments or results: {', '.join(lost)}"
        raise OptionsError(message).under("optimize_graph_fn")

    try:
        graph = private_api.import_function_graph(graph_def, trace.graph.name)
        graph.inputs = [graph.get_tensor_by_name(tensor.name) for tensor in trace.inputs]
        graph.outputs = [graph.get_tensor_by_name(tensor.name) for tensor in results]
        # A GraphDef does not say which side effects must happen.
        effects = [op.name for op in trace.graph.control_outputs if op.name in nodes]
        graph.control_outputs = [graph.get_operation_by_name(name) for name in effects]
        # Nor does it list the variables, which a gradient tape would then not watch.
        graph.variables = trace.variables
        return private_api.with_body(trace, graph)
    except private_api.IMPORT_ERRORS as error:
        message = f"TensorFlow cannot load its graph: {type(error).__name__}: {error}"
        raise OptionsError(message).under("optimize_graph_fn") from error
