"""What is decided before TensorFlow is imported, and what happens when it is missing."""

import subprocess
import sys

import pytest

from optproto import OptionsError, OptionsWarning, UnsupportedOptionError
from optproto.tensorflow import ConfigProto, GraphCollector, InstantiateOptions

MISSING = r"optproto\[tensorflow\]"
MULTI = InstantiateOptions(is_multi_device_function=True)
UNKNOWN_FIELD = b"\xf8\x07\x01"

UNSUPPORTED = {
    "state_handle": "shared",
    "composite_devices": {"/device:COMPOSITE:0": ["cpu:0"]},
    "default_device_to_target": False,
    "include_optimized_graph_in_debug_string": True,
    "is_component_function": True,
    "ret_indices": [],
    "use_function_cache": True,
    "allow_small_function_optimizations": True,
    "allow_control_flow_sync_execution": True,
    "shape_inference_on_tfe_dialect_import": False,
    "int_args_and_retvals_on_device": True,
    "xla_compile_device_type": "CPU",
    "function_runs_at_most_once": True,
    "lib_def": b"",  # Unless the function is given by name.
}


@pytest.fixture(autouse=True)
def _without_tensorflow(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)


@pytest.mark.parametrize(
    "call",
    [
        ConfigProto().to_tensorflow,
        ConfigProto().apply,
        lambda: ConfigProto.from_tensorflow(object()),
        lambda: InstantiateOptions().instantiate(abs),
    ],
)
def test_a_missing_tensorflow_names_the_extra(call):
    with pytest.raises(ImportError, match=MISSING):
        call()


def test_importing_the_family_loads_nothing_that_only_a_hand_over_needs():
    script = "import sys, optproto.tensorflow; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    late = {"tensorflow", "numpy", "optproto.tensorflow.internal", "optproto.lamp", "yaml"}
    assert late.isdisjoint(run.stdout.split())


def test_every_option_without_a_route_is_refused_by_name():
    with pytest.raises(UnsupportedOptionError, match=r"state_handle: .* tf\.Variable") as caught:
        InstantiateOptions(**UNSUPPORTED).instantiate(abs)
    assert [problem.path for problem in caught.value.problems] == list(UNSUPPORTED)


def test_ignored_options_are_let_through():
    with pytest.raises(ImportError, match=MISSING):
        InstantiateOptions(**UNSUPPORTED).instantiate(abs, ignore=list(UNSUPPORTED))


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        ("gpu_options.per_process_gpu_memory_fraction", 0.5, "memory_limit_mb"),
        ("gpu_options.visible_device_list", "1,0", "cannot reorder"),
        ("graph_options.optimizer_options.global_jit_level", "ON_2", "only ON_1 or OFF"),
        ("graph_options.rewrite_options.remapping", "AGGRESSIVE", "only ON or OFF"),
        ("graph_options.rewrite_options.remapping", 9, "not a known"),
        ("graph_options.rewrite_options.common_subgraph_elimination", "OFF", "Session"),
        ("inter_op_parallelism_threads", -1, "0 to 10000"),
        ("device_count.GPU", -1, "negative"),
        ("device_filters", ["/job:ps"], "Session"),
    ],
)
def test_apply_refuses_by_path_what_tf_config_cannot_express(path, value, reason):
    config = ConfigProto(allow_soft_placement=True).updated({path: value})
    with pytest.raises(UnsupportedOptionError, match=reason) as caught:
        config.apply()
    assert [problem.path for problem in caught.value.problems] == [path]
    with pytest.raises(ImportError, match=MISSING):
        config.apply(ignore=[path])


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("device_count.gpu", 0),
        ("device_count.CPU", 0),
        ("intra_op_parallelism_threads", -1),
        ("graph_options.rewrite_options.auto_parallel.enable", True),
        ("gpu_options.visible_device_list", "/gpu:0"),
        ("gpu_options.visible_device_list", "GPU:0"),
        ("gpu_options.experimental.virtual_devices", [{"priority": [0]}]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*num_replicas")
def test_apply_refuses_what_validate_only_doubts(path, value):
    with pytest.raises(UnsupportedOptionError, match=path):
        ConfigProto().updated({path: value}).apply()
    with pytest.raises(ImportError, match=MISSING):
        ConfigProto().updated({path: value}).apply(ignore=[path])


def test_apply_refuses_unknown_fields():
    with pytest.raises(UnsupportedOptionError, match="#127"):
        ConfigProto.from_bytes(UNKNOWN_FIELD).apply()


def test_ignore_does_not_let_through_what_would_abort_the_process():
    path = "config_proto.graph_options.rewrite_options.auto_parallel"
    with pytest.raises(OptionsError, match=f"{path}.num_replicas: .* aborts"):
        InstantiateOptions().updated({f"{path}.enable": True}).instantiate(abs, ignore=[path])


def test_unknown_fields_are_refused_except_in_the_config():
    with pytest.raises(UnsupportedOptionError, match="#127"):
        InstantiateOptions.from_bytes(UNKNOWN_FIELD).instantiate(abs)
    with pytest.raises(ImportError, match=MISSING):
        InstantiateOptions(config_proto=ConfigProto.from_bytes(UNKNOWN_FIELD)).instantiate(abs)


def test_invalid_options_are_refused():
    with pytest.raises(OptionsError, match="must be known"):
        InstantiateOptions(input_tensor_shapes={0: [None]}).instantiate(abs)


@pytest.mark.parametrize(
    ("path", "value"),
    [("device_count", {"GPU": 0}), ("experimental.executor_type", "SINGLE_THREADED_EXECUTOR")],
)
def test_a_setting_that_one_function_cannot_change_is_refused(path, value):
    options = InstantiateOptions().updated({f"config_proto.{path}": value})
    with pytest.raises(UnsupportedOptionError, match=f"{path}: has no effect"):
        options.instantiate(abs)
    with pytest.raises(ImportError, match=MISSING):
        options.instantiate(abs, ignore=[f"config_proto.{path}"])


def test_what_only_a_cpp_host_ignores_is_not_refused():
    with pytest.warns(OptionsWarning, match="a C.. host"), pytest.raises(ImportError):
        InstantiateOptions(input_devices=["cpu:0"]).instantiate(abs)


@pytest.mark.parametrize("field", ["optimize_graph_fn", "graph_collector"])
@pytest.mark.parametrize(
    ("hooks", "error"),
    [(None, OptionsError), ({"hook": 1}, TypeError), ({"hook": None}, TypeError)],
)
def test_a_hook_must_be_passed_and_be_of_the_right_type(field, hooks, error):
    with pytest.raises(error, match=field):
        MULTI.replace(**{field: "hook"}).instantiate(abs, hooks)


def test_only_a_function_or_a_name_can_be_instantiated():
    with pytest.raises(TypeError, match="a function or its name, got bytes"):
        InstantiateOptions().instantiate(b"name")


def test_a_new_collector_is_empty():
    collector = GraphCollector()
    assert (collector.raw_graph, collector.optimized_graph) == (None, None)
    assert (collector.partitioned_graphs, collector.dirty) == ((), False)
