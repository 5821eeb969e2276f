"""Holds a function and its arguments to what the options promise about them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import tensorflow as tf

from optproto._base.errors import Problem
from optproto.tensorflow._runtime import private_api
from optproto.tensorflow.v1.data_type_opt import DataType
from optproto.tensorflow.v1.instantiate_options_opt import InstantiateOptions

_SHAPES = "input_tensor_shapes"
_RESOURCES = "input_resource_dtypes_and_shapes"


def trace_problems(options: InstantiateOptions, trace: Any) -> Iterator[Problem]:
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


def argument_problems(options: InstantiateOptions, tensors: Sequence[Any]) -> Iterator[Problem]:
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
