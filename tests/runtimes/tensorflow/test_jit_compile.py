"""ExperimentalCompile given to tf.function, and read back from a SavedModel."""

import pytest
import tensorflow as tf

from optproto.tensorflow import ExperimentalCompile, list_functions

CHOICES = [
    (ExperimentalCompile.DEFAULT, None),
    (ExperimentalCompile.ON, True),
    (ExperimentalCompile.OFF, False),
]


def spell(x):
    return tf.strings.as_string(x)  # XLA has no strings, so an error proves that it ran.


def spelling(choice):
    signature = [tf.TensorSpec([], tf.int32)]
    return tf.function(spell, jit_compile=choice.to_bool(), input_signature=signature)


def runs_xla(function):
    try:
        function(x=tf.constant(7))
    except tf.errors.InvalidArgumentError as error:
        if "XLA_CPU_JIT" not in error.message:
            raise
        return True
    return False


@pytest.mark.parametrize(("choice", "attribute"), CHOICES)
def test_each_choice_reaches_the_graph(choice, attribute):
    function = spelling(choice)
    found = function.get_concrete_function().function_def.attr.get("_XlaMustCompile")
    assert (found and found.b) is attribute
    assert runs_xla(function) == bool(attribute)


def test_the_enum_itself_cannot_be_mistaken_for_true():
    with pytest.raises(TypeError, match="to_bool"):
        tf.function(spell, jit_compile=ExperimentalCompile.OFF)(tf.constant(7))


@pytest.mark.parametrize("choice", [choice for choice, _ in CHOICES])
def test_list_functions_foretells_what_the_loaded_model_does(choice, tmp_path):
    hidden = spelling(choice)
    model = tf.Module()
    model.attached = spelling(choice)
    model.branch = tf.function(
        lambda x: tf.cond(x > 0, lambda: hidden(x), lambda: ""),
        input_signature=hidden.input_signature,
    )
    tf.saved_model.save(model, tmp_path, signatures=model.attached)
    loaded = tf.saved_model.load(tmp_path)

    functions = {function.path: function for function in list_functions(tmp_path)}
    assert functions["attached"].experimental_compile is choice
    assert functions["attached"].compiles == runs_xla(loaded.attached)
    assert functions["branch"].compiles == runs_xla(loaded.branch)
    signature = loaded.signatures["serving_default"]
    assert functions["signatures.serving_default"].compiles == runs_xla(signature)
    called = [function for function in functions.values() if function.kind == "called"]
    assert len(called) == (choice is ExperimentalCompile.ON)
