"""target, input_devices, output_devices and soft placement."""

import pytest
import tensorflow as tf

from optproto import OptionsError
from optproto.tensorflow import ConfigProto, GraphCollector, InstantiateOptions, canonical_device

MULTI = InstantiateOptions(is_multi_device_function=True)
SOFT = [
    MULTI.with_allow_soft_placement(True),
    MULTI.with_config_proto(ConfigProto(allow_soft_placement=True)),
]


def add(a, b):
    return a + b


def pinned_to_gpu(x):
    with tf.device("/device:GPU:0"):
        return x + 1


def where(tensor):
    return tensor.device.rpartition("device:")[2]


def argument_devices(options, function, *args, **kwargs):
    collector = GraphCollector()
    options.with_graph_collector("c").instantiate(function, {"c": collector})(*args, **kwargs)
    nodes = [node for node in collector.optimized_graph.node if node.op == "_Arg"]
    return [where(node) for node in sorted(nodes, key=lambda node: node.attr["index"].i)]


@pytest.mark.parametrize(
    ("target", "device"), [("", "CPU:0"), ("cpu", "CPU:0"), ("cpu:1", "CPU:1")]
)
def test_target_hosts_the_function(target, device):
    result = InstantiateOptions(target=target).instantiate(add)(tf.ones([]), tf.ones([]))
    assert (float(result), where(result)) == (2, device)


def test_without_a_target_the_callers_device_scope_holds():
    with tf.device("CPU:1"):
        assert where(InstantiateOptions().instantiate(add)(tf.ones([]), tf.ones([]))) == "CPU:1"


@pytest.mark.parametrize(
    ("devices", "expected"), [([], ["CPU:0", "CPU:0"]), (["", "cpu:1"], ["CPU:0", "CPU:1"])]
)
def test_input_devices_place_arguments_in_the_order_of_the_parameters(devices, expected):
    options = MULTI.with_input_devices(devices)
    assert argument_devices(options, add, b=tf.ones([]), a=tf.ones([])) == expected


def test_a_variable_must_already_be_on_its_input_device():
    read = MULTI.with_input_devices(["cpu:1"]).instantiate(lambda variable: variable + 0)
    with tf.device("CPU:1"):
        there = tf.Variable(5.0)
    assert float(read(there)) == 5
    with pytest.raises(OptionsError, match=r"input_devices\[0\]: a resource on .*CPU:0 cannot"):
        read(tf.Variable(5.0))


@pytest.mark.parametrize(
    ("devices", "expected"), [([], ["CPU:0", "CPU:0"]), (["cpu:1", ""], ["CPU:1", "CPU:0"])]
)
def test_output_devices_place_results_and_keep_their_structure(devices, expected):
    function = MULTI.with_output_devices(devices).instantiate(
        lambda x: {"a": x + 1, "b": None, "c": [x + 2]}
    )
    result = function(tf.ones([]))
    assert result == {"a": 2, "b": None, "c": [3]}
    assert [where(result["a"]), where(result["c"][0])] == expected


def test_gradients_cross_the_copies():
    options = MULTI.replace(input_devices=["cpu:1"], output_devices=["cpu:1"])
    x = tf.constant(3.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = options.instantiate(lambda x: x * x)(x)
    assert float(tape.gradient(y, x)) == 6


@pytest.mark.parametrize("field", ["input_devices", "output_devices"])
def test_a_wrong_number_of_devices_is_refused_before_the_function_runs(field):
    calls = tf.Variable(0.0)
    function = MULTI.replace(**{field: ["cpu:0", "cpu:1"]}).instantiate(
        lambda x: calls.assign_add(x) + 0
    )
    with pytest.raises(OptionsError, match=f"{field}: needs one device for each .*: 1, not 2"):
        function(tf.ones([]))
    assert float(calls) == 0


ABSENT = {"target": "gpu:0", "input_devices": ["cpu:2", ""], "output_devices": ["/job:worker"]}


def test_every_absent_device_is_refused():
    with pytest.raises(OptionsError, match="there is no device /device:GPU:0") as caught:
        MULTI.replace(**ABSENT).instantiate(add)
    paths = [problem.path for problem in caught.value.problems]
    assert paths == ["target", "input_devices[0]", "output_devices[0]"]


@pytest.mark.parametrize("options", SOFT)
def test_soft_placement_accepts_absent_devices(options):
    result = options.replace(**ABSENT).instantiate(add)(tf.ones([]), tf.ones([]))
    assert (float(result), where(result)) == (2, "CPU:0")


@pytest.mark.parametrize("options", SOFT)
def test_soft_placement_moves_ops_that_the_body_pins_to_an_absent_device(options):
    assert float(options.instantiate(pinned_to_gpu)(tf.ones([]))) == 2
    with pytest.raises(tf.errors.InvalidArgumentError, match="GPU:0"):
        MULTI.instantiate(pinned_to_gpu)(tf.ones([]))


@pytest.mark.parametrize(
    "name", ["cpu:1", "GPU", "/physical_device:GPU:0", "/task:1/job:ps", "XLA_GPU:0", "/job:*"]
)
def test_tensorflow_leaves_a_canonical_name_as_it_is(name):
    canonical = canonical_device(name)
    assert tf.DeviceSpec.from_string(canonical).to_string() == canonical
