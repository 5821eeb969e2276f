"""The kinds of function that can be instantiated, and the rewriting of one's graph by a hook."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import tensorflow as tf
from google.protobuf.message import DecodeError

from optproto._base.errors import OptionsError, Problem
from optproto._base.wording import did_you_mean, show
from optproto._classes.handover import refuse_unless_ignored
from optproto.tensorflow._runtime import private_api


def function_source(
    function: object, lib_def: bytes | None, ignore: Collection[str]
) -> _PolymorphicFunction | _ConcreteFunction:
    """Returns the source for a name in the library, or for any callable."""
    if isinstance(function, str):
        return _LibraryFunction(_load(function, lib_def, ignore))
    if isinstance(function, tf.types.experimental.ConcreteFunction):
        return _ConcreteFunction(function)
    is_wrapped = isinstance(function, tf.types.experimental.PolymorphicFunction)
    return _PolymorphicFunction(function if is_wrapped else tf.function(function))


class _PolymorphicFunction:
    def __init__(self, function: Any) -> None:
        self._function = function

    def only_trace(self) -> Any:
        """Returns the trace that serves every call, or None if it depends on the arguments."""
        if self._function.input_signature is None:
            return None
        return self._function.get_concrete_function()

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, list[Any]]:
        """Returns the trace for these arguments, and the tensors that its graph receives."""
        bound = private_api.with_defaults(self._function, args, kwargs)
        trace = self._function.get_concrete_function(*bound.args, **bound.kwargs)
        return trace, private_api.flatten_arguments(trace, bound.args, bound.kwargs)


class _ConcreteFunction:
    def __init__(self, trace: Any) -> None:
        self._trace = trace

    def only_trace(self) -> Any:
        return self._trace

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, list[Any]]:
        # As in TensorFlow, a call that does not fit the Python parameters may list the graph's
        # tensors instead. That is how a SavedModel's signature takes its argument by position.
        try:
            return self._trace, private_api.flatten_arguments(self._trace, args, kwargs)
        except TypeError:
            if (tensors := _as_graph_inputs(self._trace, args, kwargs)) is None:
                raise
            return self._trace, tensors


class _LibraryFunction(_ConcreteFunction):
    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, list[Any]]:
        converted = list(map(_handle_if_expected, args, self._trace.inputs))
        return super().bind([*converted, *args[len(converted) :]], kwargs)


def graph_parameters(trace: Any) -> Any:
    """Returns the inputs of a trace's graph that are not captured."""
    return trace.inputs[: len(trace.inputs) - len(trace.captured_inputs)]


def _handle_if_expected(value: Any, expected: Any) -> Any:
    """A graph knows only tensors. Where it expects a resource, a variable means its handle."""
    is_handle = expected.dtype == tf.resource and isinstance(value, tf.Variable)
    return private_api.watched_handle(value) if is_handle else value


def _as_graph_inputs(
    trace: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> list[Any] | None:
    """Returns the arguments as the tensors that the graph takes, or None if they do not fit."""
    inputs = graph_parameters(trace)
    keywords, most_by_position = private_api.flat_signature(trace)
    keywords = keywords[len(args) :]
    if most_by_position is not None and len(args) > most_by_position:
        return None
    if set(keywords) != set(kwargs) or len(args) + len(kwargs) != len(inputs):
        return None
    tensors = []
    for value, expected in zip([*args, *(kwargs[key] for key in keywords)], inputs, strict=True):
        try:
            tensor = tf.convert_to_tensor(_handle_if_expected(value, expected), expected.dtype)
        except (TypeError, ValueError):
            return None
        if not expected.shape.is_compatible_with(tensor.shape):
            return None
        tensors.append(tensor)
    return tensors


def _load(name: str, lib_def: bytes | None, ignore: Collection[str]) -> Any:
    if lib_def is None:
        raise OptionsError(f"is unset, so there is no function named {show(name)}").under("lib_def")
    try:
        library = type(tf.compat.v1.GraphDef().library).FromString(lib_def)
    except DecodeError:
        raise OptionsError("is not a serialized FunctionDefLibrary").under("lib_def") from None
    names = [function.signature.name for function in library.function]
    if name not in names:
        message = f"has no function named {show(name)}{did_you_mean(name, names)}"
        raise OptionsError(message).under("lib_def")
    if library.gradient:
        message = "its gradient table is not used, and gradients follow the bodies; clear the table"
        refuse_unless_ignored([Problem("lib_def", message, code="no-effect")], ignore)
    try:
        return private_api.with_positional_signature(private_api.load_library(library)[name])
    except private_api.IMPORT_ERRORS as error:
        message = f"TensorFlow cannot load the library: {type(error).__name__}: {error}"
        raise OptionsError(message).under("lib_def") from error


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
