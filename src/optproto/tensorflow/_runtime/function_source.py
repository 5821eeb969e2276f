"""The kinds of function that can be instantiated, each reduced to a trace and its tensors."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

import tensorflow as tf
from google.protobuf.message import DecodeError

from optproto._base.errors import OptionsError, Problem
from optproto._base.wording import did_you_mean, show
from optproto._classes.handover import refuse_unless_ignored
from optproto.tensorflow._runtime import private_api


class FunctionSource(Protocol):
    """Gives the concrete function that a call needs."""

    def only_trace(self) -> Any:
        """Returns the trace that serves every call, or None if it depends on the arguments."""

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, list[Any]]:
        """Returns the trace for these arguments, and the tensors that its graph receives."""


def function_source(
    function: object, lib_def: bytes | None, ignore: Collection[str]
) -> FunctionSource:
    """Returns the source for a name in the library, or for any callable."""
    if isinstance(function, str):
        return _LibraryFunction(_load(function, lib_def, ignore))
    if isinstance(function, tf.types.experimental.ConcreteFunction):
        return _ConcreteFunction(function)
    if isinstance(function, tf.types.experimental.PolymorphicFunction):
        return _PolymorphicFunction(function)
    return _PolymorphicFunction(tf.function(function))


class _PolymorphicFunction:
    def __init__(self, function: Any) -> None:
        self._function = function

    def only_trace(self) -> Any:
        if self._function.input_signature is None:
            return None
        return self._function.get_concrete_function()

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Any, list[Any]]:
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


def _handle_if_expected(value: Any, expected: Any) -> Any:
    """A graph knows only tensors. Where it expects a resource, a variable means its handle."""
    is_handle = expected.dtype == tf.resource and isinstance(value, tf.Variable)
    return private_api.watched_handle(value) if is_handle else value


def _as_graph_inputs(
    trace: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> list[Any] | None:
    """Returns the arguments as the tensors that the graph takes, or None if they do not fit."""
    inputs = trace.inputs[: len(trace.inputs) - len(trace.captured_inputs)]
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
