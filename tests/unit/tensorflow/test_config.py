"""ConfigProto, without TensorFlow."""

import json
import warnings

import pytest
from google.protobuf import text_format

import optproto
from optproto import OptionsWarning
from optproto.tensorflow import ConfigProto, GPUOptions

VISIBLE = "gpu_options.visible_device_list"
VIRTUAL = "gpu_options.experimental.virtual_devices"
ONE_PART = {"memory_limit_mb": [64]}


@pytest.mark.parametrize(
    ("config", "data"),
    [
        (ConfigProto(), ""),
        (ConfigProto(allow_soft_placement=False), "3800"),
        (ConfigProto(intra_op_parallelism_threads=4), "1004"),
        (ConfigProto(device_count={"GPU": 0}), "0a070a034750551000"),
        (ConfigProto(gpu_options=GPUOptions(allow_growth=True)), "32022001"),
        (
            ConfigProto(gpu_options=GPUOptions(per_process_gpu_memory_fraction=0.5)),
            "320909000000000000e03f",
        ),
        (
            ConfigProto().updated({"graph_options.optimizer_options.global_jit_level": "ON_1"}),
            "52041a022801",
        ),
    ],
)
def test_the_bytes_are_tensorflows(config, data):
    assert config.validate().to_bytes().hex() == data
    assert ConfigProto.from_bytes(bytes.fromhex(data)) == config


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"device_count": {"gpu": 0}}, r"device_count\.gpu: .* upper case"),
        ({"device_count": {"CPU": 0}}, r"device_count\.CPU: a session cannot start"),
        ({"experimental": {"executor_type": "default"}}, "executor_type: .* mean DEFAULT"),
        ({"graph_options.rewrite_options.auto_parallel.enable": True}, "num_replicas: .* aborts"),
        ({"intra_op_parallelism_threads": -1}, "threads: a negative count can abort"),
        ({"session_inter_op_thread_pool": [{}, {"num_threads": -1}]}, r"\[1\]\.num_threads: a neg"),
        ({"inter_op_parallelism_threads": 10**6}, "cannot start 1000000 threads"),
        ({"experimental.session_metadata.version": -1}, "version: TensorFlow rejects"),
        ({"experimental.tf2xla_dump_dir": "~/dumps"}, "dump_dir: only a shell expands ~"),
        ({"device_filters": ["/job:ps", "cpu:0"]}, r"device_filters\[1\]: TensorFlow rejects"),
        *(
            ({VISIBLE: text}, "list: expected GPU indices")
            for text in ("/gpu:0", "GPU:0", "-1", "0,", "0 1", "[0]", "all")
        ),
        ({VISIBLE: "1,01"}, "the same device twice"),
        ({"pluggable_device_options.visible_device_list": "/xpu:0"}, "expected GPU indices"),
        ({"gpu_options.allocator_type": "bfc"}, "allocator_type: TensorFlow accepts only"),
        (
            {VIRTUAL: [ONE_PART], "gpu_options.per_process_gpu_memory_fraction": 0.5},
            "together with",
        ),
        ({VIRTUAL: [ONE_PART], VISIBLE: "0,1"}, "one entry for each GPU"),
        ({VIRTUAL: [ONE_PART | {"priority": [0]}, ONE_PART]}, "one priority for each"),
        ({VIRTUAL: [ONE_PART | {"device_ordinal": [0, 1]}]}, "one device_ordinal for each"),
    ],
)
def test_a_known_trap_gives_a_warning(document, message):
    with pytest.warns(OptionsWarning, match=message):
        ConfigProto.from_dict(document).validate()


@pytest.mark.parametrize(
    "document",
    [
        {VISIBLE: "2, 0"},
        {"pluggable_device_options.visible_device_list": "XPU:0,NPU:0"},
        {VIRTUAL: [ONE_PART | {"priority": [0]}], VISIBLE: "3"},
        {"inter_op_parallelism_threads": -1},
        {"experimental.tf2xla_dump_dir": "/tmp/a~b"},
    ],
)
def test_its_good_neighbour_is_quiet(document):
    config = ConfigProto.from_dict(document)
    assert config.validate() is config


def test_a_warning_has_its_line():
    with pytest.warns(OptionsWarning, match=f"line 2: {VISIBLE}: expected GPU indices"):
        optproto.loads("gpu_options:\n  visible_device_list: /gpu:0\n", "yaml", type=ConfigProto)


def test_gpu_options_alone_are_checked():
    with pytest.warns(OptionsWarning, match="^visible_device_list: expected GPU indices"):
        GPUOptions(visible_device_list="/gpu:0").validate()


def test_a_device_filter_is_doubted_exactly_if_cpp_rejects_it(corpus):
    for case in json.loads((corpus / "tensorflow/device_names.json").read_text())["cases"]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            ConfigProto(device_filters=[case["input"]]).validate()
        assert bool(caught) == (case["cpp_parse_full_name"] is None), case


def test_real_configs_are_valid_and_equal_in_every_form(corpus):
    index = json.loads((corpus / "tensorflow/configs/index.json").read_text())
    assert index
    for forms in index.values():
        config = ConfigProto.from_bytes(bytes.fromhex(forms["hex"])).validate()
        assert text_format.MessageToString(config.to_proto(), as_one_line=True) == forms["text"]
        assert json.loads(config.to_json()) == forms["json"]
        assert ConfigProto.from_json(json.dumps(forms["json"])) == config
        assert ConfigProto.from_dict(config.to_dict()) == config
