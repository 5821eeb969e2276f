import hashlib
import struct

import pytest
from awkward import Leaf, Row, Tree
from support.problems import problems_of

from optproto.armnn import BackendOption, DelegateOptions, OptimizerOptions
from optproto.lamp import Device, STenOptions
from optproto.tensil import CompilerOptions, Strategy, TracepointCondition
from optproto.tensorflow import ConfigProto, GPUOptions, JobDef


def float_on_the_wire(value):
    return BackendOption.from_bytes(b"\x2d" + struct.pack("<f", value))


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (
            ConfigProto(device_count={"TPU": 1, "TPU_SYSTEM": 2}),
            ConfigProto(device_count={"TPU_SYSTEM": 2, "TPU": 1}),
        ),
        (float_on_the_wire(-0.0), BackendOption(float_value=0)),
        (float_on_the_wire(float("nan")), float_on_the_wire(-float("nan"))),
        (GPUOptions.from_bytes(b"\x09" + struct.pack("<d", -0.0)), GPUOptions()),
        (CompilerOptions(input_batch_size=1, strategy="LOCAL_ISOLATED"), CompilerOptions()),
    ],
)
def test_equal_options_hash_and_fingerprint_alike(a, b):
    assert (a, hash(a), a.fingerprint(), a.diff(b)) == (b, hash(b), b.fingerprint(), [])


def test_unknown_fields_count_for_equality_in_any_order():
    one, two = b"\x98\x06\x01", b"\xa0\x06\x02"
    a, b = STenOptions.from_bytes(one + two), STenOptions.from_bytes(two + one)
    assert (a, hash(a)) == (b, hash(b))
    assert a.diff(STenOptions.from_bytes(one)) == [("#100", [2], None)]
    assert "a fingerprint cannot cover it" in problems_of(a.fingerprint)[0]


@pytest.mark.parametrize(
    ("options", "text"),
    [
        (CompilerOptions(), "optproto.tensil.v1.CompilerOptions{}"),
        (STenOptions(), "optproto.lamp.v1.STenOptions{}"),
        (
            CompilerOptions(print_progress=False, target_path="é"),
            "optproto.tensil.v1.CompilerOptions{6=0;19=2:é}",
        ),
        (
            STenOptions(device="cuda:0", requires_grad=False),
            "optproto.lamp.v1.STenOptions{2={1=2;2=0};4=0}",
        ),
        (DelegateOptions(backends=["B", "A"]), "optproto.armnn.v1.DelegateOptions{1=[1:B,1:A]}"),
        (
            JobDef(tasks={10: "c", -1: "a", 9: ""}),
            "optproto.tensorflow.v1.JobDef{2=[-1=1:a,9=0:,10=1:c]}",
        ),
        (BackendOption(float_value=0.5), "optproto.armnn.v1.BackendOption{5=3fe0000000000000}"),
    ],
)
def test_the_fingerprint_follows_its_definition(options, text):
    assert options.fingerprint() == hashlib.sha256(text.encode()).hexdigest()


def test_diff_lists_changed_paths_only():
    old = CompilerOptions(arch="pynqz1", tracepoint_conditions=[TracepointCondition(tag="LOCAL")])
    new = old.updated(
        {
            "arch.array_size": 16,
            "strategy": "local_vars",
            "target_path": "",
            "tracepoint_conditions": [{"tag": "LOCAL", "prefix": "conv"}],
        }
    )
    assert old.diff(new) == [
        ("arch.array_size", 8, 16),
        ("tracepoint_conditions[0].prefix", "", "conv"),
        ("strategy", Strategy.LOCAL_ISOLATED, Strategy.LOCAL_VARS),
        ("target_path", None, ""),
    ]


def test_diff_of_maps_lists_devices_and_absent_messages():
    old, new = (
        ConfigProto(device_count={"CPU": 1, "a.b": 1}),
        ConfigProto(device_count={"CPU": 1, "GPU": 0}),
    )
    assert old.diff(new) == [("device_count.GPU", None, 0), ("device_count.'a.b'", 1, None)]
    [change] = STenOptions(device="cuda").diff(STenOptions(device="cuda:0"))
    assert (change.path, change.old, change.new) == (
        "device",
        Device(type="cuda"),
        Device(type="cuda", index=0),
    )
    default = DelegateOptions()
    assert default.diff(default.with_added_backends("A")) == [
        ("backends", ("CpuRef",), ("CpuRef", "A"))
    ]
    assert default.diff(default.updated({"optimizer_options.debug": True})) == [
        ("optimizer_options.debug", False, True)
    ]
    assert default.diff(default.with_optimizer_options(OptimizerOptions())) == []


def test_repr_leaves_defaults_out_and_to_dict_has_them():
    options = CompilerOptions(input_batch_size=1, print_progress=False, strategy="local_vars")
    assert repr(options) == "CompilerOptions(print_progress=False, strategy=Strategy.LOCAL_VARS)"
    assert options.to_dict() == {
        "input_batch_size": 1,
        "print_progress": False,
        "strategy": "LOCAL_VARS",
    }
    config = ConfigProto(operation_timeout_in_ms=1)
    assert config.to_dict() == {"operation_timeout_in_ms": 1}
    assert config.to_json() == '{"operationTimeoutInMs": "1"}'


def test_a_message_that_goes_is_one_change():
    old = Tree(row=Row(leaves=[Leaf()]), left=Tree(name="a"))
    assert old.diff(Tree()) == [("left", old.left, None), ("row", old.row, None)]
    for before, after in ((old, Tree()), (Tree(), old)):
        assert before.updated({each.path: each.new for each in before.diff(after)}) == after
