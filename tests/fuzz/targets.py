"""The parsers written for optproto, each as a function of text, with inputs to start from.

A target may raise OptionsError and nothing else. What it accepts must also survive a round trip.
"""

import warnings

import optproto
from optproto._documents import Layers
from optproto._formats import assign
from optproto.armnn import DelegateOptions
from optproto.lamp import STenOptions
from optproto.tensil import Architecture, CompilerOptions
from optproto.tensorflow import ConfigProto, InstantiateOptions, canonical_device

CLASSES = (CompilerOptions, STenOptions, DelegateOptions, InstantiateOptions, ConfigProto)


def device_names(text):
    try:
        name = canonical_device(text)
        assert canonical_device(name) == name
    finally:
        device = STenOptions(device=text).device
        assert STenOptions(device=str(device)).device == device


def input_shapes(text):
    options = CompilerOptions(input_shapes=text.split("|"))
    assert CompilerOptions.from_dict(options.to_dict()) == options


def delegate_strings(text):
    options = DelegateOptions.from_delegate_options(text)
    assert DelegateOptions.from_delegate_options(options.to_delegate_options()) == options


def command_lines(text):
    # An -a of the fuzzer's choosing could name any file on the machine.
    words = [word for word in text.split("|") if not word.startswith(("-a", "--arch"))]
    CompilerOptions.from_args(words)


def assignments(text):
    for cls in CLASSES:
        layers = Layers(cls)
        for path, _, value in (line.partition("=") for line in text.split("|")):
            assign(layers, path, value)
        _survives(layers.finish, validate=True)


def _files(format):
    def target(text):
        for cls in CLASSES:
            _survives(optproto.loads, text, format, type=cls, ignore_unknown=True)

    return target


def _survives(function, *args, **kwargs):
    try:
        options = function(*args, **kwargs)
    except optproto.OptionsError as error:
        assert str(error)  # noqa: PT017
    else:
        assert type(options).from_dict(options.to_dict(drop_unknown=True)) == type(
            options
        ).from_json(options.to_json(drop_unknown=True))


_SAMPLES = [
    CompilerOptions(arch=Architecture.board("pynqz1"), input_shapes=["x[1, , 3]"], target_path="é"),
    STenOptions(dtype="half", device="cuda:1", requires_grad=False),
    DelegateOptions(backends=["GpuAcc"], logging_severity="info").with_gpu_tuning(2, "a.bin"),
    InstantiateOptions(input_tensor_shapes={0: [2]}, composite_devices={"/cpu:0": ["GPU:0"]}),
    ConfigProto.from_dict(
        {
            "gpu_options.per_process_gpu_memory_fraction": 0.5,
            "graph_options.rewrite_options.custom_optimizers": {
                "parameter_map": {"a": {"s": b"x"}, "b": {"list": {"f": [0.1], "shape": [[1]]}}}
            },
        }
    ),
]
_MORE_SEEDS = {
    "yaml": ["arch: &a {<<: {array_size: 0x8}, local_depth: !!int 1_0}\nx: [*a]\n---\n"],
    "hex": ["uint8_t c[2] = {0x10, 4};", "b'\\x10\\x04'", "new byte[] {(byte)16, -4}", "0x1004"],
}
TARGETS = {
    "device-names": (device_names, ["cuda:1", "/job:a/replica:0/task:1/device:GPU:*", "cpu:0"]),
    "input-shapes": (input_shapes, ["x:0[1, , 3]|[4]"]),
    "delegate-strings": (
        delegate_strings,
        [
            "backends:CpuAcc, GpuAcc;number-of-threads:4;enable-fast-math:true;gpu-tuning-file:a",
            "logging-severity:info;internal-profiling-detail:2;infer-output-shape:1",
        ],
    ),
    "command-lines": (command_lines, ["-m|m.pb|-i|x[1], [2]|--summary=true|--strategy|local-vars"]),
    "set": (
        assignments,
        [
            "arch=pynqz1|arch.array_size=4|input_shapes=[[1, null]]",
            "device_count.GPU=0|target=null",
        ],
    ),
    **{
        format: (
            _files(format),
            [optproto.dumps(sample, format) for sample in _SAMPLES] + _MORE_SEEDS.get(format, []),
        )
        for format in ("json", "yaml", "toml", "text", "hex")
    },
}


def run_target(name, data):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", optproto.OptionsWarning)
        try:
            # As with a command line, bytes that are not UTF-8 arrive as lone surrogates.
            TARGETS[name][0](data.decode(errors="surrogateescape"))
        except optproto.OptionsError as error:
            return str(error)
    return None
