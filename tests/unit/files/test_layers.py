import pytest
from awkward import Tree
from support.problems import problems_of

import optproto
from optproto.armnn import DelegateOptions, OptimizerOptions
from optproto.lamp import STenOptions
from optproto.tensil import Architecture, CompilerOptions
from optproto.tensorflow import AttrValue, ConfigProto, InstantiateOptions


@pytest.mark.parametrize("suffix", ["yaml", "json", "toml", "txtpb", "binpb"])
def test_later_wins_even_with_false_zero_and_empty(write, suffix):
    base = ConfigProto(
        allow_soft_placement=True, placement_period=3, device_filters=["a"], device_count={"CPU": 2}
    )
    optproto.save(base, f"base.{suffix}")
    prod = write(
        "prod.toml", "allow_soft_placement = false\ndevice_filters = []\ndevice_count.GPU = 0"
    )
    result = optproto.load(
        f"base.{suffix}", prod, write("none.json", ""), overrides={"placement_period": 0}
    )
    assert result == ConfigProto(device_count={"CPU": 2, "GPU": 0}, allow_soft_placement=False)


@pytest.mark.parametrize(
    ("before", "layer", "after"),
    [
        (CompilerOptions(input_batch_size=4), {"input_batch_size": None}, CompilerOptions()),
        (DelegateOptions(backends=["A"]), {"backends": None}, DelegateOptions()),
        (DelegateOptions(backends=["A"]), {"backends": ["B"]}, DelegateOptions(backends=["B"])),
        (
            CompilerOptions(arch=Architecture(array_size=2, thread_queue_depth=2)),
            {"arch": {"thread_queue_depth": None, "local_depth": 2}},
            CompilerOptions(arch=Architecture(array_size=2, local_depth=2)),
        ),
        (
            DelegateOptions(optimizer_options=OptimizerOptions(debug=True)),
            {"optimizer_options": OptimizerOptions(import_enabled=True)},
            DelegateOptions(optimizer_options=OptimizerOptions(import_enabled=True)),
        ),
        (
            CompilerOptions(arch=Architecture(number_of_threads=2)),
            {"arch": "cmoda7"},
            CompilerOptions(arch="cmoda7"),
        ),
        (STenOptions(device="cuda:1"), {"device": "cuda"}, STenOptions(device="cuda")),
        (STenOptions(device="cuda:1"), {"device": {"type": "cpu"}}, STenOptions(device="cpu")),
        (STenOptions(device="cuda:1"), {"device.index": 0}, STenOptions(device="cuda:0")),
        (
            ConfigProto(device_count={"A": 1, "B": 1}),
            {"device_count.A": None},
            ConfigProto(device_count={"B": 1}),
        ),
        (ConfigProto(), {"device_count.a.b": 1}, ConfigProto(device_count={"a.b": 1})),
        (AttrValue(shape="unknown"), {"shape": {"dim": [{"size": 2}]}}, AttrValue(shape=[2])),
        (AttrValue(i=1), {"b": False}, AttrValue(b=False)),
        (AttrValue(i=1), {"shape.unknown_rank": None}, AttrValue(i=1)),
        (STenOptions(), {"device.index": None}, STenOptions()),
        (InstantiateOptions(), {"input_tensor_shapes.0.unknown_rank": None}, InstantiateOptions()),
    ],
)
def test_updated(before, layer, after):
    assert before.updated(layer) == after


def test_dotted_keys_reach_into_a_maps_messages():
    path = "input_resource_dtypes_and_shapes"
    options = InstantiateOptions().updated({f"{path}.0.dtype": "float32", f"{path}.0.shape": [2]})
    assert options.updated({f"{path}.0.shape": [3]}).to_dict()[path] == {
        0: {"dtype": "FLOAT", "shape": [3]}
    }


def test_only_the_result_is_validated(write):
    base = write("base.yaml", "input_batch_size: 0\nprint_summary: yes")
    prod = write("prod.yaml", "arch: pynqz1\ninput_batch_size: 2")
    assert optproto.load(base, prod, type=CompilerOptions) == CompilerOptions(
        arch="pynqz1", input_batch_size=2, print_summary=True
    )


def test_a_problem_names_the_file_that_set_the_value(write):
    base = write(
        "base.yaml", "arch: pynqz1\narch.number_of_threads: 3\ninput_batch_size: 0\nbad: 1"
    )
    prod = write("prod.yaml", "\narch:\n  array_size: 4\n  local_depth: null")
    assert problems_of(
        optproto.load, base, prod, type=CompilerOptions, overrides={"strategy": 1.5}
    ) == [
        "base.yaml:3: input_batch_size: 0 is below the minimum, 1",
        "base.yaml:4: bad: unknown field",
        "overrides: strategy: expected Strategy or its name, got 1.5",
        "prod.yaml:4: arch.local_depth: required, but not set",
        "base.yaml:2: arch.number_of_threads: the compiler takes 1 or 2 threads, not 3",
    ]


def test_a_value_from_a_binary_file_is_blamed_on_it(write):
    optproto.save(STenOptions(dtype="half", requires_grad=True), "base.binpb")
    assert problems_of(optproto.load, "base.binpb", write("prod.yaml", "dtype: long")) == [
        "base.binpb: requires_grad: needs a floating or complex dtype, not INT64"
    ]


def test_a_whole_value_cannot_be_a_later_layer(write):
    [problem] = problems_of(
        optproto.load, write("a.yaml", ""), write("b.hex", ""), type=ConfigProto
    )
    assert problem.startswith(
        "b.hex: the hex format holds a whole value, so it can only come first"
    )


def test_any_layer_may_give_the_type_and_all_must_agree(write):
    plain, typed = write("a.yaml", "dtype: half"), write("b.json", '{"@type": "lamp.STenOptions"}')
    assert optproto.load(plain, typed) == STenOptions(dtype="half")
    assert problems_of(optproto.load, typed, write("c.toml", '"@type" = "lamp.Device"')) == [
        "c.toml:1: holds lamp.Device, but lamp.STenOptions is expected"
    ]


def test_a_bad_value_is_forgiven_only_when_all_of_it_is_replaced(write):
    layers = [write("a.yaml", "device: cpu"), write("b.yaml", "device: cuda:200")]
    assert problems_of(optproto.load, *layers, type=STenOptions, overrides={"device.index": 1}) == [
        "b.yaml:1: device.index: 200 is above the maximum, 127"
    ]
    base, prod = (
        write("c.yaml", "arch: {local_depth: 0}"),
        write("d.yaml", "arch: pynqz1\narch.array_size: 16"),
    )
    assert optproto.load(base, prod, type=CompilerOptions).arch.local_depth == 8192


def test_format_is_for_the_files_whose_names_do_not_say(write):
    layers = write("keys.txt", "backends:CpuAcc"), write("log.yaml", "logging_severity: info")
    assert optproto.load(*layers, format="armnn") == DelegateOptions(
        backends=["CpuAcc"], logging_severity="info"
    )


def test_explain_leaves_out_a_value_that_was_reset(write):
    base = write("a.yaml", "name: a\nrow: {leaves: [{size: 1, on: no}]}")
    found = optproto.explain(base, type=Tree, assignments=["name=null", "row.leaves[0].size=null"])
    assert [setting.path for setting in found] == ["row.leaves[0].on"]
