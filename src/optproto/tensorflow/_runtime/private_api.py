"""Every use of TensorFlow's private API, so that a new release can break only this file.

Each function does something that has no public route. `function` is always a concrete function.
"""

from __future__ import annotations

import contextlib
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.core.function.polymorphism import function_type
from tensorflow.python.eager import context
from tensorflow.python.eager.polymorphic_function import concrete_function, function_type_utils
from tensorflow.python.framework import func_graph
from tensorflow.python.ops import handle_data_util, resource_variable_ops, summary_ops_v2
from tensorflow.python.saved_model import function_deserialization

# What TensorFlow raises for a graph or a library that it cannot import.
IMPORT_ERRORS = (ValueError, TypeError, LookupError, RuntimeError, tf.errors.OpError)

# The tag and length of a 16-byte field with the highest number, which ConfigProto does not use.
_UNUSED_FIELD_HEADER = b"\xfa\xff\xff\xff\x0f\x10"

# Graph collection is one switch and one buffer for the whole process.
_collection_lock = threading.RLock()


def current_call_config() -> bytes:
    """Returns the serialized ConfigProto with which this thread calls functions."""
    return bytes(context.context().function_call_options.config_proto_serialized)


@contextlib.contextmanager
def call_options(config: Any, executor_type: str) -> Iterator[None]:
    """Makes this thread call functions with the config and, if one is named, the executor."""
    eager_context = context.context()
    previous = eager_context.function_call_options
    eager_context.function_call_options = context.FunctionCallOptions(
        executor_type=executor_type or previous.executor_type, config_proto=config
    )
    try:
        yield
    finally:
        eager_context.function_call_options = previous


def is_summary_trace_on() -> bool:
    """Tells whether tf.summary.trace_on is using graph collection."""
    trace = summary_ops_v2._current_trace_context
    return trace is not None and bool(trace.graph)


@contextlib.contextmanager
def collecting_graphs(config: Any) -> Iterator[list[Any]]:
    """Yields a list that ends up with the FunctionGraphs of each function run with `config`."""
    # Graphs are reported only as they are built, and TensorFlow builds them for a config that it
    # has never seen. So this one gets a unique field with no effect.
    config.MergeFromString(_UNUSED_FIELD_HEADER + uuid.uuid4().bytes)
    graphs: list[Any] = []
    eager_context = context.context()
    with _collection_lock:
        # Not enable_run_metadata, whose opposite fails to switch it off.
        eager_context.enable_graph_collection()
        try:
            yield graphs
            graphs.extend(eager_context.export_run_metadata().function_graphs)
        except Exception:
            # A failed call leaves its graphs pending, to be mixed into those of the next to
            # succeed. Let that be a throwaway.
            tf.raw_ops.NoOp()
            raise
        finally:
            eager_context.disable_graph_collection()


def with_defaults(tf_function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Returns BoundArguments with the parameters' defaults, which a trace does not keep."""
    return function_type_utils.canonicalize_function_inputs(
        args, kwargs, tf_function.function_type, tf_function._default_values
    )


def flatten_arguments(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Any]:
    """Returns the tensors that the graph receives for these Python arguments, in its order."""
    signature = function.function_type
    bound = function_type_utils.canonicalize_function_inputs(args, kwargs, signature)
    return list(signature.unpack_inputs(bound))


def flat_signature(function: Any) -> tuple[list[str], int | None]:
    """Returns the keyword of each tensor argument, and how many may go by position, if limited."""
    keywords = [tf.compat.as_str(keyword) for keyword in function._arg_keywords or ()]
    return list(map(function_type.sanitize_arg_name, keywords)), function._num_positional_args


def call_flat(function: Any, arguments: list[Any], captures: list[Any]) -> Any:
    """Calls with flattened arguments, and returns the results in their Python structure."""
    return function._call_flat(arguments, captures)


def watched_handle(variable: Any) -> Any:
    """Returns the variable's resource tensor, and has any gradient tape watch it."""
    resource_variable_ops.variable_accessed(variable)
    return variable.handle


def resource_content(handle: Any) -> Any:
    """Returns the TensorSpec of what a resource holds, or None if TensorFlow does not know."""
    data = resource_variable_ops.get_eager_safe_handle_data(handle)
    if data is None or len(data.shape_and_type) != 1:
        return None
    return tf.TensorSpec(data.shape_and_type[0].shape, data.shape_and_type[0].dtype)


def load_library(library: Any) -> dict[str, Any]:
    """Turns a FunctionDefLibrary, which it modifies, into functions by their names in it.

    Names are global to the process, and an older function of the same name would be run in a
    newer one's place. So each is registered under a fresh name, and calls to it are redirected.
    """
    return dict(function_deserialization.load_function_def_library(library))


def with_positional_signature(function: Any) -> Any:
    """Makes a loaded function take tensors by position, and give None, a tensor or a tuple."""
    graph = function.graph
    results = tuple(graph.outputs)
    graph.structured_outputs = results if len(results) > 1 else next(iter(results), None)
    specs = tuple(tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in graph.inputs)
    signature = function_type.from_structured_signature((specs, {}), graph.structured_outputs)
    return _from_graph(graph, signature, function)


def import_function_graph(graph_def: Any, name: str) -> Any:
    """Imports a GraphDef, which it modifies, as the body of a function that is yet to be made."""
    callees = load_library(graph_def.library)
    graph_def.ClearField("library")
    shared_name_suffix = f"_{uuid.uuid4().hex}"
    for node in graph_def.node:
        function_deserialization.fix_node_def(node, callees, shared_name_suffix)

    graph = func_graph.FuncGraph(name)
    with graph.as_default():
        for callee in callees.values():
            callee.add_to_graph(graph)
        tf.import_graph_def(graph_def, name="")
    # Imported calls would otherwise get C++'s gradients, which many ops lack.
    by_new_name = {callee.name: callee for callee in callees.values()}
    function_deserialization._restore_gradient_functions(graph, by_new_name, {})
    return graph


def with_body(function: Any, graph: Any) -> Any:
    """Returns a function with this one's signature and attributes, and the graph as its body."""
    for old, new in zip(function.inputs, graph.inputs, strict=True):
        handle_data_util.copy_handle_data(old, new)
    return _from_graph(graph, function.function_type, function)


def _from_graph(graph: Any, signature: Any, original: Any) -> Any:
    # The attributes include _XlaMustCompile. The shapes are written again from the graph.
    attributes = dict(original.function_def.attr)
    attributes.pop("_input_shapes", None)
    return concrete_function.ConcreteFunction.from_func_graph(graph, signature, attributes)
