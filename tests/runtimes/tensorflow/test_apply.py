"""ConfigProto.apply. Each case runs in a fresh process, since TensorFlow starts only once."""

import re

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.eager import context

import optproto
from optproto import OptionsError, UnsupportedOptionError
from optproto.tensorflow import ConfigProto, RewriterConfig

GRAPPLER = "graph_options.rewrite_options"
JIT = "graph_options.optimizer_options.global_jit_level"


def config(document):
    return ConfigProto.from_dict(document)


def effective_config():
    """The config that TensorFlow's eager context builds from what `tf.config` was told."""
    return ConfigProto.from_tensorflow(context.context().config)


def changes_exactly(document):
    before = effective_config()
    config(document).apply()
    assert effective_config() == before.updated(document), before.diff(effective_config())


@pytest.mark.parametrize(
    "document",
    [
        {},
        {"intra_op_parallelism_threads": 3, "inter_op_parallelism_threads": 5},
        {"log_device_placement": True},
        {"device_count": {"CPU": 3, "GPU": 0}},
        {JIT: "ON_1"},
        {JIT: "OFF"},
        {"experimental.mlir_bridge_rollout": "DISABLED"},
        {"experimental": {"mlir_bridge_rollout": "ENABLED", "enable_mlir_bridge": True}},
    ],
    ids=str,
)
def test_what_is_set_changes_and_nothing_else(fresh, document):
    fresh(changes_exactly, document)


def each_grappler_setting():
    """Ours must be refused exactly where TensorFlow's own call would drop the setting."""
    applied = set()
    for name in RewriterConfig._fields:
        unset = getattr(RewriterConfig(), name)
        if isinstance(unset, RewriterConfig.Toggle):
            values = ["OFF", "ON"]
        elif type(unset) in (bool, int):
            values = [True if unset is False else -1]
        else:
            continue
        for value in values:
            try:
                changes_exactly({f"{GRAPPLER}.{name}": value})
                applied.add(name)
            except UnsupportedOptionError:
                before = effective_config()
                tf.config.optimizer.set_experimental_options({name: True})
                assert effective_config() == before, name
    assert len(applied) == 19


def test_every_grappler_setting_is_applied_or_refused(fresh):
    fresh(each_grappler_setting)


def ops_after_optimization():
    function = tf.function(lambda x: x + tf.sqrt(tf.constant(4.0)), autograph=False)
    context.enable_run_metadata()
    function(tf.constant(1.0))
    graph = context.export_run_metadata().function_graphs[-1].post_optimization_graph
    return {node.op for node in graph.node}


def folding_stops():
    config({f"{GRAPPLER}.min_graph_nodes": -1}).apply()
    assert "Sqrt" not in ops_after_optimization()
    config({f"{GRAPPLER}.constant_folding": "OFF"}).apply()
    assert "Sqrt" in ops_after_optimization()


def test_a_toggle_takes_effect_after_the_start(fresh):
    fresh(folding_stops)


def soft_placement():
    def on_an_absent_device():
        with tf.device("CPU:7"):
            return tf.ones([2]) + 1

    on_an_absent_device()
    ConfigProto(allow_soft_placement=False).apply()
    ConfigProto().apply()
    with pytest.raises((RuntimeError, tf.errors.InvalidArgumentError)):
        on_an_absent_device()
    ConfigProto(allow_soft_placement=True).apply()
    ConfigProto().apply()
    on_an_absent_device()


def test_soft_placement_is_switched_on_and_off_and_left_alone_if_unset(fresh):
    fresh(soft_placement)


def multiply(log):
    ConfigProto(log_device_placement=log).apply()
    tf.matmul([[1.0]], [[2.0]])


@pytest.mark.parametrize("log", [False, True])
def test_placement_is_logged(fresh, log):
    # On some processors oneDNN takes the op over, as _MklMatMul.
    logged = re.search(r"Executing op (_Mkl)?MatMul in device", fresh(multiply, log).output)
    assert bool(logged) == log


def too_late():
    early = ConfigProto(intra_op_parallelism_threads=2, device_count={"CPU": 2})
    early.apply()
    tf.zeros([])
    early.apply()  # It asks for nothing new.

    before = effective_config()
    late = early.replace(
        inter_op_parallelism_threads=3, device_count={"CPU": 4}, log_device_placement=True
    )
    with pytest.raises(OptionsError, match="already started") as caught:
        late.apply()
    paths = [problem.path for problem in caught.value.problems]
    assert paths == ["inter_op_parallelism_threads", "device_count.CPU"]
    assert effective_config() == before

    late.apply(ignore=paths)
    assert effective_config() == before.with_log_device_placement(True)


def test_a_start_up_setting_that_comes_too_late_changes_nothing(fresh):
    fresh(too_late)


def all_or_nothing(path, value):
    before = effective_config()
    mixed = config({"intra_op_parallelism_threads": 3, JIT: "ON_1", path: value})
    with pytest.raises(UnsupportedOptionError, match=path):
        mixed.apply()
    assert effective_config() == before
    mixed.apply(ignore=[path])
    assert effective_config() == before.updated({"intra_op_parallelism_threads": 3, JIT: "ON_1"})


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("operation_timeout_in_ms", 5),
        (f"{GRAPPLER}.remapping", "AGGRESSIVE"),
        ("inter_op_parallelism_threads", -1),
        ("gpu_options.visible_device_list", "99"),
    ],
)
def test_nothing_changes_unless_all_can(fresh, path, value):
    fresh(all_or_nothing, path, value)


def train():
    document = {
        "intra_op_parallelism_threads": 1,
        "inter_op_parallelism_threads": 1,
        "device_count": {"CPU": 2, "GPU": 0},
        "gpu_options.allow_growth": True,
        f"{GRAPPLER}.remapping": "OFF",
    }
    config(document).apply()
    with tf.device("CPU:1"):
        dense = tf.keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros")
        model = tf.keras.Sequential([tf.keras.Input([1]), dense])
        model.compile(tf.keras.optimizers.SGD(0.25), "mse")
        model.fit(np.ones([1, 1]), np.full([1, 1], 2.0), verbose=0)
        assert tf.convert_to_tensor(dense.kernel).device.endswith("CPU:1")
    assert dense.kernel.numpy().item() == 1  # The gradient of (w - 2)^2 at 0 is -4.
    assert [device.device_type for device in tf.config.list_logical_devices()] == ["CPU", "CPU"]
    assert tf.config.threading.get_intra_op_parallelism_threads() == 1


def test_a_keras_model_trains_one_step(fresh):
    fresh(train)


def print_refused(file):
    try:
        optproto.load(file, type=ConfigProto).apply()
    except UnsupportedOptionError:
        print("refused")
    assert float(tf.ones([]) + 1) == 2


def test_real_configs_are_applied_or_refused(fresh, corpus):
    files = (corpus / "tensorflow/configs").glob("*.txtpb")
    assert {file.stem for file in files if "refused" in fresh(print_refused, file).output} == {
        "custom_optimizer",
        "experimental",
        "gpu_fraction_half",
        "growth_fraction_soft",
        "inter_negative",
    }
