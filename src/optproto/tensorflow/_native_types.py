"""Recognises `tf.DType` and `tf.TensorShape`, and describes them, without importing TensorFlow."""

from __future__ import annotations

import sys
from typing import Any, Protocol, TypeGuard

from optproto.tensorflow.v1 import data_type_pb2


class TfDType(Protocol):
    """A `tf.DType`, for type checkers."""

    @property
    def as_numpy_dtype(self) -> Any: ...
    @property
    def is_quantized(self) -> Any: ...


class TfTensorShape(Protocol):
    """A `tf.TensorShape`, for type checkers."""

    @property
    def rank(self) -> Any: ...
    def as_list(self) -> Any: ...
    def is_fully_defined(self) -> Any: ...


def is_tensor_shape(value: object) -> TypeGuard[TfTensorShape]:
    return _is_instance(value, "TensorShape")


def dtype_name(value: Any) -> str | None:
    """The name of the DataType that a `tf.DType` stands for; None for any other object."""
    if not _is_instance(value, "DType"):
        return None
    known = data_type_pb2.DataType.DESCRIPTOR.values_by_number.get(value.as_datatype_enum)
    return str((known or value).name)  # A newer type is then refused by its own name.


def _is_instance(value: object, class_name: str) -> bool:
    # Whoever holds such an object has imported TensorFlow.
    return isinstance(value, getattr(sys.modules.get("tensorflow"), class_name, ()))
