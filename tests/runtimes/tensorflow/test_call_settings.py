"""executor_type, config_proto, create_kernels_eagerly and graph_collector."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import tensorflow as tf
from tensorflow.python.eager import context

from optproto import OptionsError, UnsupportedOptionError
from optproto.tensorflow import ConfigProto, GraphCollector, InstantiateOptions

COLLECTING = InstantiateOptions(is_multi_device_function=True, graph_collector="graphs")
ONE = tf.constant(1.0)


def add_root(x):
    return x + tf.sqrt(4.0)


def across_devices(x):
    with tf.device("CPU:1"):
        y = tf.sin(x)
    return y + x


def collect(options, function):
    collector = GraphCollector()
    options.instantiate(function, {"graphs": collector})(ONE)
    return collector


def ops(graph):
    return {node.op for node in graph.node}


def grappler(**rewrite_options):
    rewrite_options["min_graph_nodes"] = -1
    return ConfigProto.from_dict({"graph_options": {"rewrite_options": rewrite_options}})


def settings():
    eager_context = context.context()
    return eager_context.function_call_options.as_attrs(), eager_context.device_name


def test_executor_type_picks_the_executor():
    single = InstantiateOptions(executor_type="SINGLE_THREADED_EXECUTOR")
    assert float(single.instantiate(add_root)(ONE)) == 3
    with pytest.raises(tf.errors.NotFoundError, match="NO_SUCH"):
        InstantiateOptions(executor_type="NO_SUCH").instantiate(add_root)(ONE)


def test_without_executor_type_the_callers_executor_holds():
    with (
        tf.experimental.function_executor_type("NO_SUCH"),
        pytest.raises(tf.errors.NotFoundError, match="NO_SUCH"),
    ):
        InstantiateOptions().instantiate(add_root)(ONE)


@pytest.mark.parametrize(("disabled", "folded"), [(False, True), (True, False)])
def test_config_proto_steers_grappler(disabled, folded):
    options = COLLECTING.with_config_proto(grappler(disable_meta_optimizer=disabled))
    assert ("Sqrt" not in ops(collect(options, add_root).optimized_graph)) == folded


def test_without_config_proto_the_optimizer_settings_of_the_process_hold():
    assert "Sqrt" not in ops(collect(COLLECTING, add_root).optimized_graph)
    tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
    try:
        assert "Sqrt" in ops(collect(COLLECTING, add_root).optimized_graph)
    finally:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})


def test_settings_that_are_fixed_at_start_up_are_refused_unless_ignored():
    options = InstantiateOptions(config_proto=ConfigProto(intra_op_parallelism_threads=1))
    with pytest.raises(UnsupportedOptionError, match="intra_op_parallelism_threads: has no effect"):
        options.instantiate(add_root)
    quiet = options.instantiate(add_root, ignore=["config_proto.intra_op_parallelism_threads"])
    assert float(quiet(ONE)) == 3


def test_create_kernels_eagerly_reports_a_bad_executor_before_any_call():
    options = InstantiateOptions(executor_type="NO_SUCH")
    assert callable(options.instantiate(add_root))
    with pytest.raises(OptionsError, match="NO_SUCH"):
        options.with_create_kernels_eagerly(True).instantiate(add_root)


@pytest.mark.parametrize("eagerly", [False, True])
def test_create_kernels_eagerly_builds_the_graph_without_running_it(eagerly):
    calls, graphs = tf.Variable(0.0), []
    options = InstantiateOptions(
        is_multi_device_function=True, create_kernels_eagerly=eagerly, optimize_graph_fn="keep"
    )
    function = options.instantiate(
        tf.function(lambda x: calls.assign_add(x), input_signature=[tf.TensorSpec([])]),
        {"keep": lambda graph: graphs.append(graph) or graph},
    )
    assert (len(graphs), float(calls)) == (int(eagerly), 0)
    function(ONE)
    assert (len(graphs), float(calls)) == (1, 1)


def test_the_collector_receives_every_stage():
    collector = collect(COLLECTING, add_root)
    assert collector.dirty
    assert "Sqrt" in ops(collector.raw_graph)
    assert "AddV2" in ops(collector.optimized_graph)
    assert len(collector.partitioned_graphs) == 1
    assert len(collect(COLLECTING, across_devices).partitioned_graphs) == 2


def test_the_collector_is_filled_for_a_function_that_has_run_before():
    function = tf.function(add_root)
    function(ONE)
    assert [collect(COLLECTING, function).dirty for _ in range(2)] == [True, True]


def test_the_collector_is_filled_once_for_each_trace():
    collector = GraphCollector()
    function = COLLECTING.instantiate(add_root, {"graphs": collector})
    filled = []
    for argument in (ONE, ONE, tf.ones([2])):
        function(argument)
        filled.append(collector.dirty)
        collector.clear()
    assert filled == [True, False, True]


def test_threads_collect_their_own_graphs():
    functions = [add_root, across_devices] * 4
    with ThreadPoolExecutor(4) as pool:
        collectors = list(pool.map(lambda function: collect(COLLECTING, function), functions))
    assert ["Sqrt" in ops(collector.raw_graph) for collector in collectors] == [True, False] * 4


def test_collecting_does_not_take_over_a_summary_trace():
    tf.summary.trace_on(graph=True)
    try:
        with pytest.raises(OptionsError, match=r"tf\.summary\.trace_on"):
            collect(COLLECTING, add_root)
    finally:
        tf.summary.trace_off()


@pytest.mark.parametrize("options", [COLLECTING, InstantiateOptions(executor_type="DEFAULT")])
def test_options_that_xla_bypasses_are_refused_unless_ignored(options):
    compiled, collector = tf.function(add_root, jit_compile=True), GraphCollector()
    with pytest.raises(UnsupportedOptionError, match="XLA compiles the whole function"):
        collect(options, compiled)
    hooks, ignore = {options.graph_collector: collector}, ["executor_type", "graph_collector"]
    assert float(options.instantiate(compiled, hooks, ignore)(ONE)) == 3
    assert not collector.dirty


def test_settings_are_restored_after_a_call_and_after_an_exception():
    options = COLLECTING.replace(
        target="cpu:1", executor_type="SINGLE_THREADED_EXECUTOR", config_proto=grappler()
    )
    before = settings()
    collect(options, add_root)
    assert settings() == before
    with pytest.raises(tf.errors.InvalidArgumentError, match="infinite"):
        collect(options, lambda x: tf.debugging.check_numerics(x / 0, "infinite"))
    assert settings() == before

    tf.function(across_devices)(ONE)
    assert not context.export_run_metadata().function_graphs
    assert "CheckNumerics" not in ops(collect(COLLECTING, add_root).raw_graph)
