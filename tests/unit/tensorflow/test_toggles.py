"""The enums in which "off" is a number other than zero."""

import copy
import pickle

import pytest
from support.strategies import CLASSES

import optproto
from optproto import OptionsError
from optproto.tensorflow import (
    ConfigProto,
    ExperimentalCompile,
    OptimizerOptions,
    RewriterConfig,
    VerifierConfig,
)

OFF = [
    RewriterConfig.Toggle.OFF,
    RewriterConfig.MemOptType.NO_MEM_OPT,
    VerifierConfig.Toggle.OFF,
    OptimizerOptions.GlobalJitLevel.OFF,
    ConfigProto.Experimental.MlirBridgeRollout.DISABLED,
]


@pytest.mark.parametrize("off", OFF, ids=repr)
def test_off_has_no_truth_value(off):
    with pytest.raises(TypeError, match=r"would count as true; use to_bool\(\)"):
        bool(off)
    assert off.to_bool() is False


@pytest.mark.parametrize("off", OFF, ids=repr)
def test_the_other_members_are_quiet(off):
    for member in set(type(off)) - {off}:
        assert member.to_bool() is (True if member else None)


def test_an_unknown_number_is_neither_on_nor_off():
    with pytest.raises(OptionsError, match="is not DEFAULT, OFF, ON_1 or ON_2"):
        OptimizerOptions.GlobalJitLevel(9).to_bool()


def test_no_enum_with_an_off_is_left_out():
    classes = [cls for cls in CLASSES if cls._schema.family == "tensorflow"]
    values = [
        getattr(cls(), field.python_name) for cls in classes for field in cls._fields.values()
    ]
    enums = {type(value) for value in values if hasattr(value, "is_recognized")}
    with_off = {enum for enum in enums if {"OFF", "DISABLED"} & set(enum.__members__)}
    assert with_off - set(map(type, OFF)) == {ExperimentalCompile}


@pytest.mark.parametrize("format", ["yaml", "json", "toml", "text", "binpb"])
def test_nothing_in_optproto_asks_for_its_truth_value(format):
    toggle, memory, verify, jit, bridge = OFF
    rewrite = RewriterConfig(
        remapping=toggle,
        memory_optimization=memory,
        inter_optimizer_verifier_config=VerifierConfig().with_structure_verifier(verify),
    )
    config = ConfigProto(experimental=ConfigProto.Experimental(mlir_bridge_rollout=bridge)).updated(
        {
            "graph_options.rewrite_options": rewrite.replace(constant_folding=toggle),
            "graph_options.optimizer_options.global_jit_level": jit,
        }
    )
    text = optproto.dumps(config.validate(), format)
    assert {optproto.loads(text, format, type=ConfigProto)} == {config}
    assert pickle.loads(pickle.dumps((config, OFF))) == copy.deepcopy((config, OFF))
    assert rewrite.has("remapping")
    assert "OFF" in repr(config) + str(ConfigProto().diff(config)) + config.fingerprint()
