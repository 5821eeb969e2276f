"""Setters that are given a tf.DType or a tf.TensorShape."""

import pytest
import tensorflow as tf

from optproto.tensorflow import (
    AttrValue,
    DataType,
    DtypeAndPartialTensorShape,
    InstantiateOptions,
    TensorShapeProto,
)


def test_every_dtype_keeps_its_number():
    dtypes = {value for value in vars(tf.dtypes).values() if isinstance(value, tf.DType)}
    assert len(dtypes) > 20
    for dtype in dtypes | {dtype._as_ref for dtype in dtypes}:
        assert AttrValue(type=dtype).type == dtype.as_datatype_enum


@pytest.mark.parametrize("sizes", [None, (), (0,), (None,), (None, 224, 3)])
def test_a_shape_keeps_its_meaning(sizes):
    shape = tf.TensorShape(sizes)
    for ours in (
        AttrValue(shape=shape).shape,
        AttrValue.ListValue().with_added_shape(shape).shape[0],
        InstantiateOptions().updated({"input_tensor_shapes.0": shape}).input_tensor_shapes[0],
        TensorShapeProto.from_sizes(shape),
    ):
        assert ours.to_bytes() == shape.as_proto().SerializeToString()


def test_a_variable_describes_itself():
    variable = tf.Variable(tf.ones([2, 3], tf.float16))
    content = DtypeAndPartialTensorShape(dtype=variable.dtype, shape=variable.shape)
    assert (content.dtype, content.shape.sizes) == (DataType.HALF, (2, 3))


@pytest.mark.parametrize(
    "arguments", [{"shape": tf.float32}, {"type": tf.TensorShape([1])}, {"i": tf.float32}]
)
def test_one_in_the_wrong_place_is_refused(arguments):
    with pytest.raises(TypeError, match="got tensorflow"):
        AttrValue(**arguments)
