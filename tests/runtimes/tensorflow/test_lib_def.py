"""Functions that arrive in lib_def."""

import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.function_pb2 import FunctionDefLibrary

from optproto import OptionsError, UnsupportedOptionError
from optproto.tensorflow import DtypeAndPartialTensorShape, InstantiateOptions

COMBINE = """
function {
  signature {
    name: "combine"
    input_arg { name: "a" type: DT_FLOAT }
    input_arg { name: "b" type: DT_FLOAT }
    output_arg { name: "y" type: DT_FLOAT }
  }
  node_def { name: "n" op: "OP" input: ["a", "b"] attr { key: "T" value { type: DT_FLOAT } } }
  ret { key: "y" value: "n:z:0" }
}
"""


def combining(op):
    library = text_format.Parse(COMBINE.replace("OP", op), FunctionDefLibrary())
    return InstantiateOptions(lib_def=library.SerializeToString())


def exported(function, *args):
    """Returns options that hold the function's trace with all that it calls, and its name."""
    trace = tf.function(function).get_concrete_function(*args)
    library = trace.graph.as_graph_def().library
    library.function.append(trace.function_def)
    return InstantiateOptions(lib_def=library.SerializeToString()), trace.name.decode()


def test_a_function_is_found_by_name_and_other_options_apply_to_it():
    function = combining("AddV2").with_target("cpu:1").instantiate("combine")
    result = function([1.0, 2.0], tf.constant([10.0, 20.0]))
    assert result.numpy().tolist() == [11, 22]
    assert result.device.endswith("CPU:1")
    with pytest.raises(tf.errors.NotFoundError, match="NO_SUCH"):
        combining("AddV2").with_executor_type("NO_SUCH").instantiate("combine")(1.0, 2.0)


def test_libraries_may_use_one_name_for_different_bodies():
    add, multiply = (combining(op).instantiate("combine") for op in ("AddV2", "Mul"))
    assert [float(function(2.0, 5.0)) for function in (add, multiply, add)] == [7, 10, 7]


def test_the_hook_sees_the_body_of_a_library_function():
    def subtract(graph):
        next(node for node in graph.node if node.op == "AddV2").op = "Sub"
        return graph

    options = combining("AddV2").replace(is_multi_device_function=True, optimize_graph_fn="f")
    assert float(options.instantiate("combine", {"f": subtract})(2.0, 5.0)) == -3


def test_a_traced_function_with_calls_and_several_results_runs():
    square = tf.function(lambda x: x * x)
    options, name = exported(lambda x: (square(x), x + 1), tf.TensorSpec([]))
    assert options.instantiate(name)(3.0) == (9, 4)


def test_a_variable_is_passed_where_the_library_expects_a_resource():
    options, name = exported(lambda weight, x: weight * x, tf.Variable(0.0), tf.TensorSpec([]))
    content = DtypeAndPartialTensorShape(dtype="float32", shape=[])
    function = options.with_input_resource_dtypes_and_shapes({0: content}).instantiate(name)
    weight = tf.Variable(2.0)
    with tf.GradientTape() as tape:
        result = function(weight, 5.0)
    assert (float(result), float(tape.gradient(result, weight))) == (10, 5)


def test_a_function_without_results_runs_for_its_effects():
    def reset(variable):
        variable.assign(0.0)

    variable = tf.Variable(1.0)
    options, name = exported(reset, variable)
    assert options.instantiate(name)(variable) is None
    assert float(variable) == 0


@pytest.mark.parametrize(
    ("options", "name", "message"),
    [
        (InstantiateOptions(), "combine", "lib_def: is unset"),
        (InstantiateOptions(lib_def=b""), "combine", "no function named 'combine'$"),
        (combining("Mul"), "combin", "named 'combin'; did you mean combine"),
        (combining("NoSuchOp"), "combine", "cannot load the library.*NoSuchOp"),
        (combining("combine"), "combine", "cannot load the library.*cyclic"),
    ],
)
def test_a_name_that_cannot_be_served_is_refused(options, name, message):
    with pytest.raises(OptionsError, match=message):
        options.instantiate(name)


def test_a_gradient_table_is_refused_unless_ignored():
    table = FunctionDefLibrary(gradient=[{"function_name": "combine", "gradient_func": "combine"}])
    options = InstantiateOptions(lib_def=combining("Mul").lib_def + table.SerializeToString())
    with pytest.raises(UnsupportedOptionError, match="gradient table is not used"):
        options.instantiate("combine")
    assert float(options.instantiate("combine", ignore=["lib_def"])(2.0, 3.0)) == 6


def test_the_corpus_libraries_run(corpus):
    def load(file, name):
        lib_def = (corpus / "tensorflow" / file).read_bytes()
        return InstantiateOptions(lib_def=lib_def).instantiate(name)

    assert load("lib_add_two.pb", "add_two")([1.0, 2.0], [1.0, 2.0]).numpy().tolist() == [2, 4]
    assert load("lib_nested.pb", "__inference_outer_332")([1.0, 2.0]).numpy().tolist() == [3, 5]
