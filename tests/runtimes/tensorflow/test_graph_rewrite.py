"""optimize_graph_fn, and what importing its graph must not lose."""

import math

import pytest
import tensorflow as tf

from optproto import OptionsError
from optproto.tensorflow import InstantiateOptions
from optproto.tensorflow._runtime.functions import rewrite

ONE = tf.constant(1.0)


def rewritten(function, hook):
    options = InstantiateOptions(is_multi_device_function=True, optimize_graph_fn="hook")
    return options.instantiate(function, hooks={"hook": hook})


def unchanged(graph):
    return graph


def sin_to_cos(graph):
    for nodes in (graph.node, *(function.node_def for function in graph.library.function)):
        for node in nodes:
            if node.op == "Sin":
                node.op = "Cos"
    return graph


@tf.function
def sine(x):
    return tf.sin(x)


def nested(x):
    return sine(x)


def branch(x):
    return tf.cond(x > 0, lambda: sine(x), lambda: x)


def loop(x):
    return tf.while_loop(lambda _: True, lambda y: [tf.sin(y)], [x], maximum_iterations=1)[0]


@pytest.mark.parametrize("body", [sine.python_function, nested, branch, loop])
def test_edits_take_effect_at_any_depth_and_leave_the_original_alone(body):
    function = tf.function(body)
    assert float(function(ONE)) == pytest.approx(math.sin(1))
    assert float(rewritten(function, sin_to_cos)(ONE)) == pytest.approx(math.cos(1))
    assert float(function(ONE)) == pytest.approx(math.sin(1))


@pytest.mark.parametrize("body", [sine.python_function, nested, branch, loop])
def test_gradients_follow_the_edit_and_reach_captured_variables(body):
    weight = tf.Variable(3.0)
    function = rewritten(lambda x: body(x) * weight, sin_to_cos)
    function(ONE)  # Tracing under the tape would make it watch the variable in any case.
    with tf.GradientTape() as tape:
        tape.watch(ONE)
        result = function(ONE)
    gradients = [float(gradient) for gradient in tape.gradient(result, [ONE, weight])]
    assert gradients == pytest.approx([-3 * math.sin(1), math.cos(1)])


def test_a_custom_gradient_in_a_nested_function_is_kept():
    steep = tf.function(tf.custom_gradient(lambda x: (x + 0, lambda upstream: upstream * 100)))
    with tf.GradientTape() as tape:
        tape.watch(ONE)
        result = rewritten(lambda x: steep(x), unchanged)(ONE)
    assert float(tape.gradient(result, ONE)) == 100


def test_a_function_that_was_differentiated_before_keeps_its_results():
    function = tf.function(branch)
    with tf.GradientTape() as tape:
        tape.watch(ONE)
        function(ONE)
    assert float(rewritten(function, sin_to_cos)(ONE)) == pytest.approx(math.cos(1))


@pytest.mark.parametrize("jit_compile", [False, True])
def test_side_effects_that_no_result_depends_on_are_kept(jit_compile):
    total = tf.Variable(0.0)

    @tf.function(jit_compile=jit_compile)
    def accumulate(x):
        total.assign_add(x)

    assert rewritten(accumulate, unchanged)(ONE) is None
    assert float(total) == 1
    # They survive a direct call in any case, but inlining keeps only the control outputs.
    trace = accumulate.get_concrete_function(ONE)
    kept = rewrite(trace, unchanged).function_def.control_ret
    assert dict(kept) == dict(trace.function_def.control_ret) != {}


def test_xla_compilation_is_kept():
    def text(x):
        return tf.strings.as_string(x)  # XLA has no strings, so an error proves that it ran.

    assert rewritten(tf.function(text), unchanged)(tf.constant(7)) == b"7"
    with pytest.raises(tf.errors.InvalidArgumentError, match="XLA_CPU_JIT"):
        rewritten(tf.function(text, jit_compile=True), unchanged)(tf.constant(7))


def test_structures_and_variable_arguments_are_kept():
    variable = tf.Variable(2.0)
    function = rewritten(lambda d: {"sum": d["x"] + d["v"], "rest": (d["x"], None)}, unchanged)
    with tf.GradientTape() as tape:
        result = function({"x": ONE, "v": variable})
    assert result == {"sum": 3, "rest": (1, None)}
    assert float(tape.gradient(result["sum"], variable)) == 1


def test_the_hook_runs_once_for_each_trace_and_keeps_its_graph():
    graphs = []
    function = rewritten(nested, lambda graph: graphs.append(graph) or graph)
    for argument in (ONE, ONE, tf.ones([2])):
        function(argument)
    assert [len(graph.library.function) for graph in graphs] == [1, 1]


def misspell_op(graph):
    next(node for node in graph.node if node.op == "Sin").op = "Sine"
    return graph


@pytest.mark.parametrize(
    ("hook", "error", "message"),
    [
        (lambda graph: 1 / 0, ZeroDivisionError, "division"),
        (lambda graph: None, TypeError, "must return a GraphDef, not NoneType"),
        (
            lambda graph: type(graph)(),
            OptionsError,
            "lacks these arguments or results: Identity, x",
        ),
        (misspell_op, OptionsError, "cannot load its graph.*Sine"),
    ],
)
def test_a_failing_hook_is_reported(hook, error, message):
    with pytest.raises(error, match=message):
        rewritten(sine, hook)(ONE)
