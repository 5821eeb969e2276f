"""ConfigProto, without TensorFlow."""

import json

import pytest
from google.protobuf import text_format

from optproto import OptionsWarning
from optproto.tensorflow import ConfigProto, GPUOptions


@pytest.mark.parametrize(
    ("config", "data"),
    [
        (ConfigProto(), ""),
        (ConfigProto(allow_soft_placement=False), ""),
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
    ],
)
def test_a_known_trap_gives_a_warning(document, message):
    with pytest.warns(OptionsWarning, match=message):
        ConfigProto.from_dict(document).validate()


def test_real_configs_are_valid_and_equal_in_every_form(corpus):
    index = json.loads((corpus / "tensorflow/configs/index.json").read_text())
    assert index
    for forms in index.values():
        config = ConfigProto.from_bytes(bytes.fromhex(forms["hex"])).validate()
        assert text_format.MessageToString(config.to_proto(), as_one_line=True) == forms["text"]
        assert json.loads(config.to_json()) == forms["json"]
        assert ConfigProto.from_json(json.dumps(forms["json"])) == config
        assert ConfigProto.from_dict(config.to_dict()) == config
