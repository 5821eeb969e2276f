"""What is plainly meant is read, by the field's type and not by the format's guess."""

import pytest
from awkward import Leaf
from support.problems import problems_of

import optproto
from optproto.armnn import BackendOption, DelegateOptions
from optproto.lamp import STenOptions
from optproto.tensil import Architecture, CompilerOptions, TracepointCondition
from optproto.tensorflow import (
    AttrValue,
    ConfigProto,
    FunctionSpec,
    GPUOptions,
    InstantiateOptions,
    RewriterConfig,
    TensorProto,
)

BATCH_8 = CompilerOptions(input_batch_size=8)
OFF = FunctionSpec(experimental_compile="OFF")
FLOAT32_MAX = 3.4028234663852886e38


def read(text, format, expected):
    return optproto.loads(text, format, type=type(expected), validate=False)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("experimental_compile: OFF", OFF),
        ("experimental_compile: no", OFF),
        ("jit_compile: False", OFF),
        ("jitCompile: ON", FunctionSpec(experimental_compile="ON")),
        ("constant_folding: Off", RewriterConfig(constant_folding="OFF")),
        (
            "per_process_gpu_memory_fraction: 1e-3",
            GPUOptions(per_process_gpu_memory_fraction=0.001),
        ),
        ("per_process_gpu_memory_fraction: '.5'", GPUOptions(per_process_gpu_memory_fraction=0.5)),
        ("f: -.inf", AttrValue(f=-float("inf"))),
        *(
            (f"target_path: {text}", CompilerOptions(target_path=text))
            for text in ("1.10", "no", "010", "1:30", "2024-01-01", "True", "Mixed Case")
        ),
        ("target_path: ' a '", CompilerOptions(target_path=" a ")),
        ("target_path: 'null'", CompilerOptions(target_path="null")),
        ("target_path: !!str null", CompilerOptions(target_path="null")),
        ("target_path:", CompilerOptions()),
        *(
            (f"input_batch_size: {n}", BATCH_8)
            for n in ("'8'", "8.0", "' 8 '", "+8", "0x8", "0.8e1")
        ),
        ("local_depth: 1_048_576", Architecture(local_depth=2**20)),
        *(
            (f"print_summary: {t}", CompilerOptions(print_summary=True))
            for t in ("True", "yes", "on", "1", "' TRUE'")
        ),
        *(
            (f"print_progress: {t}", CompilerOptions(print_progress=False))
            for t in ("False", "no", "OFF", "0")
        ),
        *(
            (f"{key}: 8", BATCH_8)
            for key in (
                "inputBatchSize",
                "input-batch-size",
                "INPUT_BATCH_SIZE",
                "' InputBatchSize '",
            )
        ),
        *(
            (f"strategy: {t}", CompilerOptions(strategy="LOCAL_VARS"))
            for t in ("local-vars", "LocalVars", "strategy_local_vars", "' local_vars '")
        ),
        *(
            (f"dtype: {t}", STenOptions(dtype="FLOAT16"))
            for t in ("fp16", "half", "torch.float16", "Half")
        ),
        ("dtype: bf16", STenOptions(dtype="BFLOAT16")),
        ("pin_memory: yes", STenOptions(pinned_memory=True)),
        ("backends: CpuAcc", DelegateOptions(backends=["CpuAcc"])),
        ("backends: gpuacc, CpuAcc", DelegateOptions(backends=["GpuAcc", "CpuAcc"])),
        (
            "tracepoint_conditions: {tag: local}",
            CompilerOptions(tracepoint_conditions=[TracepointCondition(tag="LOCAL")]),
        ),
        ("input_shapes: [None, 224]", CompilerOptions(input_shapes=["[, 224]"])),
        ("input_shapes: x[1, 2]", CompilerOptions(input_shapes=["x[1, 2]"])),
        (
            "input_tensor_shapes: {0: [~, -1, None, 3], '1': []}",
            InstantiateOptions(input_tensor_shapes={0: [None] * 3 + [3], 1: []}),
        ),
        (
            "device_count: {gpu: 1, GPU: 0, ' x ': 2, on: 3, ~: 4}",
            ConfigProto(device_count={"gpu": 1, "GPU": 0, " x ": 2, "on": 3, "~": 4}),
        ),
        ("input_shapes: x[1, 2], [3]", CompilerOptions(input_shapes=["x[1, 2]", "[3]"])),
        ("<<: {device.index: 3}\ndevice: cuda:1", STenOptions(device="cuda:1")),
        ("<<: {device.index: 3, device: cuda}", STenOptions(device="cuda:3")),
        (
            "<<: {arch.array_size: 4}\narch.array_size: 2",
            CompilerOptions(arch=Architecture(array_size=2)),
        ),
        ("jit_compile: 2", OFF),
        ("s: !!binary RlAxNg==", AttrValue(s=b"FP16")),
        (
            "\ufeff# note\r\n---\r\n$schema: a.json\r\ninput_batch_size: 8 # note\r\n---\r\n",
            BATCH_8,
        ),
        (
            "arch.array_size: 4\narch: pynqz1",
            CompilerOptions(arch=Architecture.board("pynqz1").with_array_size(4)),
        ),
        (
            "tracepoint_conditions:\n- &a {tag: local, prefix: a}\n- {<<: *a, PREFIX: b}\n- {<<: "
            "[{prefix: c}, *a]}",
            CompilerOptions(
                tracepoint_conditions=[TracepointCondition(tag="LOCAL", prefix=p) for p in "abc"]
            ),
        ),
    ],
)
def test_yaml(text, expected):
    assert read(text, "yaml", expected) == read(text.encode(), "yaml", expected) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{"jitCompile": false}', OFF),
        ('{"inputBatchSize": "1e2"}', CompilerOptions(input_batch_size=100)),
        ('\ufeff{"$schema": "a", "input_batch_size": 8.0, "arch": null}\r\n', BATCH_8),
        ('{"@type": "type.googleapis.com/optproto.tensil.v1.CompilerOptions"}', CompilerOptions()),
        ('{"targetPath": 1.10}', CompilerOptions(target_path="1.10")),
        ('{"visibleDeviceList": 0}', GPUOptions(visible_device_list="0")),
        ('{"strategy": "STRATEGY_UNSPECIFIED"}', CompilerOptions()),
        ('{"dtype": "D_TYPE_UNSPECIFIED"}', STenOptions()),
        ('{"i": 9223372036854775807}', AttrValue(i=2**63 - 1)),
        ('{"uint64Val": "18446744073709551615"}', TensorProto(uint64_val=[2**64 - 1])),
        ('{"floatValue": 3.4028235e38}', BackendOption(float_value=FLOAT32_MAX)),
        ('{"s": "-_8"}', AttrValue(s=b"\xfb\xff")),
    ],
)
def test_json(text, expected):
    assert read(text, "json", expected) == type(expected).from_json(text.encode()) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\ufeff# note\r\ninput-batch-size = 8.0\r\n", BATCH_8),
        ("target_path = 1.10", CompilerOptions(target_path="1.10")),
        ("jit_compile = false", OFF),
        (
            "[input_tensor_shapes]\n0 = [-1, 3]",
            InstantiateOptions(input_tensor_shapes={0: [None, 3]}),
        ),
        ("target_path = '" + "[." * 99 + "' # " + "{" * 99, CompilerOptions(target_path="[." * 99)),
    ],
)
def test_toml(text, expected):
    assert read(text, "toml", expected) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("input_batch_size: 010", BATCH_8),
        ("\ufeff# note\r\ninput_batch_size: 0X8; # note\r\n", BATCH_8),
        ("jit_compile: OFF", OFF),
        ("# note\rinput_batch_size: 8\r", BATCH_8),
        ("dtype: 6", STenOptions(dtype="FLOAT16")),
        ("is_method: t", FunctionSpec(is_method=True)),
        ("f: 1.5f", AttrValue(f=1.5)),
        (r"""target_path: "a#\"" 'b\303\251\x41\u00e9'""", CompilerOptions(target_path='a#"béAé')),
        (r's: "\377\0"', AttrValue(s=b"\xff\0")),
        (
            'device_filters: ["a", "b"] device_filters: "c"',
            ConfigProto(device_filters=["a", "b", "c"]),
        ),
        (
            'device_count: [{key: "GPU"}, <value: 2, key: "CPU">]',
            ConfigProto(device_count={"GPU": 0, "CPU": 2}),
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*protoc would not read this; (write experimental|save the)")
def test_text_format(text, expected):
    assert read(text, "text", expected) == expected


@pytest.mark.parametrize("format", ["json", "yaml", "toml", "text", "hex"])
def test_an_empty_file_is_an_empty_layer(format):
    assert optproto.loads(b"", format, type=ConfigProto) == ConfigProto()
    with pytest.raises(optproto.OptionsError, match="the type is not known"):
        optproto.loads(" \n", format)


@pytest.mark.parametrize("text", ["new: - i: - 1", "i: -1 new: -", "new: [-, 1] i: -1"])
def test_in_text_format_a_lone_minus_takes_only_a_number(text):
    assert optproto.loads(text, "text", type=AttrValue, ignore_unknown=True) == AttrValue(i=-1)


def test_ignore_unknown_passes_over_keys_and_enum_names():
    assert STenOptions.from_dict(
        {"new": 1, "device": {"type": "cpu", "new": 2}}, ignore_unknown=True
    ).is_cpu
    assert STenOptions.from_json('{"dtype": "NEW"}', ignore_unknown=True) == STenOptions()
    types = AttrValue.from_json('{"list": {"type": ["NEW", "DT_BOOL"]}}', ignore_unknown=True)
    assert types.to_dict() == {"list": {"type": ["BOOL"]}}
    with pytest.raises(optproto.OptionsError, match="expected DType"):
        STenOptions.from_json('{"dtype": true}', ignore_unknown=True)


def test_json_as_other_printers_write_it():
    assert AttrValue.from_json('{"s": "-_"}').s == b"\xfb"
    assert DelegateOptions.from_json('{"backends": []}') == DelegateOptions()


@pytest.mark.parametrize(
    "text",
    [
        "# proto-message: .awkward.Leaf\nsize: 1",
        "size: 1\n# proto-message: other.Type\n",
    ],
)
def test_a_header_that_names_the_type_oddly_or_is_no_header(text):
    assert optproto.loads(text, "text", type=Leaf) == Leaf(size=1)


def test_a_header_at_the_top_must_agree_and_a_later_one_still_gives_the_type():
    assert (
        "holds awkward.Row"
        in problems_of(optproto.loads, "# proto-message: awkward.Row", "text", type=Leaf)[0]
    )
    assert optproto.loads("size: 1\n# proto-message: awkward.Leaf", "text") == Leaf(size=1)
