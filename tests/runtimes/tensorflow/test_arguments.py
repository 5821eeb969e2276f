"""The functions that can be instantiated, and the checks on their arguments."""

import numpy as np
import pytest
import tensorflow as tf

from optproto import OptionsError
from optproto.tensorflow import DtypeAndPartialTensorShape, InstantiateOptions

VECTOR = tf.TensorSpec([None], tf.float32)


def double(x):
    return x * 2


class Doubler(tf.Module):
    @tf.function(input_signature=[VECTOR])
    def double(self, x):
        return x * 2


def holding(dtype, shape=None):
    content = DtypeAndPartialTensorShape(dtype=dtype, shape=shape)
    return InstantiateOptions(input_resource_dtypes_and_shapes={0: content})


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda _: double, id="python"),
        pytest.param(lambda _: tf.function(double), id="tf.function"),
        pytest.param(lambda _: tf.function(double).get_concrete_function(VECTOR), id="concrete"),
        pytest.param(lambda module: module.double, id="method"),
    ],
)
def test_each_kind_of_function_runs(make):
    module = Doubler()
    function = InstantiateOptions(target="cpu:1").instantiate(make(module))
    result = function(np.array([1, 2], np.float32))
    assert result.numpy().tolist() == [2, 4]
    assert result.device.endswith("CPU:1")


def test_functions_of_a_loaded_model_run(tmp_path):
    module = Doubler()
    tf.saved_model.save(module, tmp_path, signatures=module.double)
    loaded = tf.saved_model.load(tmp_path)
    options = InstantiateOptions(input_tensor_shapes={0: [1]})
    assert options.instantiate(loaded.double)([1.0]) == [2]
    signature = options.instantiate(loaded.signatures["serving_default"])
    assert signature(x=tf.ones([1])) == signature(tf.ones([1])) == {"output_0": [2]}
    with pytest.raises(OptionsError, match="expected the shape"):
        signature(tf.ones([2]))


def test_a_signature_refuses_the_calls_that_it_refuses_alone(tmp_path):
    module = Doubler()
    module.subtract = tf.function(lambda a, b: a - b, [VECTOR] * 2, autograph=False)
    tf.saved_model.save(module, tmp_path, {"one": module.double, "two": module.subtract})
    loaded = tf.saved_model.load(tmp_path)
    x = tf.ones([1])
    for name, args, kwargs in [
        ("one", (), {}),
        ("one", (x, x), {}),
        ("one", (x,), {"x": x}),
        ("one", (x,), {"y": x}),
        ("two", (x, x), {}),
    ]:
        signature = loaded.signatures[name]
        for function in (signature, InstantiateOptions().instantiate(signature)):
            with pytest.raises(TypeError):
                function(*args, **kwargs)
    for wrong in (tf.ones([1], tf.int32), tf.ones([1, 1])):
        with pytest.raises(TypeError):
            InstantiateOptions().instantiate(loaded.signatures["one"])(wrong)


def test_a_concrete_function_takes_its_tensors_flat():
    pair = (tf.Variable([5.0]), tf.constant([2.0]))
    trace = tf.function(lambda pair: pair[0] - pair[1], autograph=False).get_concrete_function(pair)
    function = InstantiateOptions().instantiate(trace)
    assert function(pair) == function(*pair) == function(pair[0], pair_1=pair[1]) == [3]


def test_a_function_may_create_its_variables_in_the_first_call():
    layer = tf.Module()

    def scale(x):
        if not hasattr(layer, "weight"):
            layer.weight = tf.Variable(3.0)
        return x * layer.weight

    assert float(InstantiateOptions(target="cpu:1").instantiate(scale)(tf.ones([]))) == 3
    assert layer.weight.device.endswith("CPU:1")


def test_positions_count_tensors_through_structures_and_defaults():
    bias = tf.ones([3])

    def function(scale, pair, bias=bias):
        return scale * (tf.reduce_sum(pair[0]) + tf.reduce_sum(pair[1]) + tf.reduce_sum(bias))

    options = InstantiateOptions(input_tensor_shapes={0: [1], 1: [2], 2: [3]})
    assert float(options.instantiate(function)(10, (tf.ones([1]), tf.ones([2])))) == 60


def test_input_tensor_shapes_are_checked_at_every_call():
    function = tf.function(double, input_signature=[VECTOR])
    checked = InstantiateOptions(input_tensor_shapes={0: [2]}).instantiate(function)
    assert checked([1.0, 2.0]).shape == [2]
    with pytest.raises(OptionsError, match=r"shapes\.0: expected the shape \(2,\), got \(3,\)"):
        checked([1.0, 2.0, 3.0])
    assert InstantiateOptions().instantiate(function)([1.0, 2.0, 3.0]).shape == [3]


@pytest.mark.parametrize("shape", [None, "unknown", [None, 3], [2, 3]])
def test_a_resource_that_holds_what_was_promised_passes(shape):
    function = holding("float32", shape).instantiate(double)
    assert function(tf.Variable(tf.ones([2, 3]))).numpy().sum() == 12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (holding("int32"), "expected INT32, got FLOAT"),
        (holding("float32", [None, 4]), r"expected the shape \(None, 4\), got \(2, 3\)"),
        (holding("float32", []), r"expected the shape \(\), got \(2, 3\)"),
        (InstantiateOptions(input_tensor_shapes={0: [2, 3]}), "the argument is a resource"),
        (InstantiateOptions(input_tensor_shapes={1: []}), "the function has 1 tensor argument"),
    ],
)
def test_a_resource_that_holds_something_else_is_refused(options, message):
    with pytest.raises(OptionsError, match=message):
        options.instantiate(double)(tf.Variable(tf.ones([2, 3])))


def test_a_plain_tensor_is_not_a_resource():
    with pytest.raises(OptionsError, match="is a float32; describe it in input_tensor_shapes"):
        holding("float32").instantiate(double)(tf.ones([]))


def test_a_call_inside_a_trace_is_refused():
    function = InstantiateOptions().instantiate(double)
    with pytest.raises(OptionsError, match="while a graph is traced"):
        tf.function(function, autograph=False)(tf.ones([]))
