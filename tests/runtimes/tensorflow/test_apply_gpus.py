"""ConfigProto.apply with no real GPU.

TensorFlow's list of physical devices is replaced, and the rest of `tf.config` is real. What is
checked is the config that TensorFlow would start with; it is never started.
"""

import itertools

import pytest
import tensorflow as tf
from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import context

from optproto import OptionsError, UnsupportedOptionError
from optproto.tensorflow import ConfigProto

VISIBLE = "gpu_options.visible_device_list"
GROWTH = "gpu_options.allow_growth"
VIRTUAL = "gpu_options.experimental.virtual_devices"
HALVES = {"memory_limit_mb": [1024, 512]}
RANKED = HALVES | {"priority": [0, -1], "device_ordinal": [1, 0]}


def pretend():
    devices = ("CPU:0", "GPU:0", "GPU:1", "GPU:2", "XPU:0", "XPU:1")
    pywrap_tfe.TF_ListPhysicalDevices = lambda: [f"/physical_device:{d}".encode() for d in devices]


def apply(document, ignore=()):
    ConfigProto.from_dict(document).apply(ignore)


def effective_config():
    return ConfigProto.from_tensorflow(context.context().config)


def gives(document, consequences):
    pretend()
    before = effective_config()
    apply(document)
    apply(document)  # A second time asks for nothing new.
    assert effective_config() == before.updated(document).updated(consequences), before.diff(
        effective_config()
    )


@pytest.mark.parametrize(
    ("document", "consequences"),
    [
        ({GROWTH: True}, {}),
        ({VISIBLE: "0,2", GROWTH: True}, {"device_count.GPU": 2}),
        ({"device_count.GPU": 0}, {VISIBLE: ""}),
        ({"device_count.GPU": 0, VISIBLE: "7", GROWTH: True}, {VISIBLE: "", GROWTH: False}),
        ({"device_count.GPU": 1, VISIBLE: "1,2"}, {VISIBLE: "1"}),
        ({"device_count.GPU": 8}, {"device_count.GPU": 3}),
        ({"device_count.XPU": 1}, {}),
        ({"device_count.CPU": 1, GROWTH: True}, {}),
        ({VISIBLE: "1", VIRTUAL: [RANKED]}, {"device_count.GPU": 2}),
        ({VIRTUAL: [HALVES, {}, {"memory_limit_mb": [64]}]}, {"device_count.GPU": 4}),
    ],
    ids=str,
)
def test_tensorflow_would_start_with_the_gpu_settings(fresh, document, consequences):
    fresh(gives, document, consequences)


def refuses(earlier, document, message):
    pretend()
    apply(earlier)
    before = effective_config()
    with pytest.raises(UnsupportedOptionError, match=message):
        apply(document | {"intra_op_parallelism_threads": 2})
    assert effective_config() == before


@pytest.mark.parametrize(
    ("earlier", "document", "message"),
    [
        ({}, {VISIBLE: "1,3"}, "there is no GPU 3; TensorFlow finds 3"),
        ({}, {VIRTUAL: [HALVES]}, "each visible GPU: 3, not 1"),
        ({}, {VISIBLE: "0", VIRTUAL: [HALVES], GROWTH: True}, "allow_growth: tf.config drops"),
        ({}, {"device_count.CPU": 2, GROWTH: True}, "allow_growth: tf.config drops"),
        ({"device_count.CPU": 2}, {GROWTH: True}, "allow_growth: tf.config drops"),
        ({GROWTH: True}, {"device_count.CPU": 2}, "CPU: memory growth is on"),
        ({VISIBLE: "0", GROWTH: True}, {VISIBLE: "1", VIRTUAL: [HALVES]}, "memory growth is on"),
        ({VISIBLE: "0", VIRTUAL: [HALVES]}, {VIRTUAL: [{}]}, "whole again"),
    ],
)
def test_what_the_gpus_cannot_take_changes_nothing(fresh, earlier, document, message):
    fresh(refuses, earlier, document, message)


def keeps_growth(visible, growth):
    pretend()
    apply({VISIBLE: "0", GROWTH: growth})
    if not growth:
        tf.config.experimental.set_memory_growth(tf.config.get_visible_devices("GPU")[0], False)
    apply({VISIBLE: visible})
    gpus = effective_config().gpu_options
    assert (gpus.visible_device_list, gpus.allow_growth) == (visible, growth)


@pytest.mark.parametrize("growth", [True, False])
@pytest.mark.parametrize("visible", ["0,1", "1"])
def test_growth_passes_to_the_gpus_that_become_visible(fresh, visible, growth):
    fresh(keeps_growth, visible, growth)


def any_three_in_a_row():
    pretend()
    choices = [{}, {VISIBLE: "0"}, {VISIBLE: "1"}, {VISIBLE: "0,1"}, {"device_count.GPU": 0}]
    others = [{}, {GROWTH: True}, {"device_count.CPU": 2}, {VIRTUAL: [HALVES]}]
    documents = [a | b for a, b in itertools.product(choices, others)]
    documents.remove({VISIBLE: "0,1", VIRTUAL: [HALVES]})  # It lacks an entry.
    configs = [*map(ConfigProto.from_dict, documents)]
    for sequence in itertools.product(configs, repeat=3):
        context._set_context(context.Context())
        wants_growth, before = False, context.context().config
        for config in sequence:
            try:
                config.apply()
            except UnsupportedOptionError:
                assert context.context().config == before, sequence
                continue
            before = context.context().config  # It raises if TensorFlow could not start.
            if before.device_count["GPU"]:
                wants_growth |= config.gpu_options.allow_growth
                assert before.gpu_options.allow_growth == wants_growth, sequence


def test_in_any_order_growth_holds_or_the_config_is_refused(fresh):
    fresh(any_three_in_a_row)


def growth_is_dropped():
    pretend()
    apply({GROWTH: True})
    [cpu] = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    assert not effective_config().gpu_options.allow_growth


def test_tf_config_does_drop_growth_beside_a_divided_device(fresh):
    fresh(growth_is_dropped)


def too_late():
    tf.zeros([])
    pretend()
    context.context()._initialize_physical_devices(reinitialize=True)
    before = effective_config()
    for document in ({GROWTH: True}, {VISIBLE: "1"}, {VIRTUAL: [HALVES] * 3}):
        [path] = document
        with pytest.raises(OptionsError, match=f"^{path}: TensorFlow has already started[^\n]*$"):
            apply(document)
    apply({VISIBLE: "0,1,2", "device_count.XPU": 2})
    assert effective_config() == before


def test_gpu_settings_come_too_late_after_the_start(fresh):
    fresh(too_late)
