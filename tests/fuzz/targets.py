"""The parsers written for optproto, each as a function of text, with inputs to start from.

A target may raise OptionsError and nothing else. What it accepts must also survive a round trip.
"""

import os
import warnings
from unittest import mock

from awkward import Leaf, Row, Tree
from awkward.known_opt import Known
from awkward.names_opt import Names
from awkward.old_opt import Old

import optproto
from optproto._files.reading import Input, analyse
from optproto._tools.edit import revise
from optproto._tools.lsp.cursor import cursor_in
from optproto._tools.lsp.hints import suggestions
from optproto.armnn import DelegateOptions
from optproto.lamp import STenOptions
from optproto.tensil import Architecture, CompilerOptions
from optproto.tensorflow import ConfigProto, InstantiateOptions, canonical_device

CLASSES = (CompilerOptions, STenOptions, DelegateOptions, InstantiateOptions, ConfigProto)
CLASSES += (Known, Names, Old, Tree)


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


def times(text):
    for name in ("timeout", "start"):
        _survives(Known.from_dict, {name: text})


def assignments(text):
    for cls in CLASSES:
        _survives(optproto.load, type=cls, assignments=text.split("|"))


def variables(text):
    pairs = [line.partition("=")[::2] for line in text.replace("\0", "").split("|")]
    with mock.patch.dict(os.environ, {f"FUZZ_{name}": value for name, value in pairs}):
        for cls in CLASSES:
            _survives(optproto.load, type=cls, env_prefix="FUZZ_")


def indexed_paths(text):
    """Keys that override options that have lists, maps, plain data and an Any to reach into."""
    for sample in _SAMPLES:
        for value in ("1", None, {}):
            _survives(sample.updated, dict.fromkeys(text.split("|"), value))


def wire(text):
    data = text.encode(errors="surrogateescape")
    for cls in (Known, Old, Tree):
        try:
            options = cls.from_bytes(data)
        except optproto.OptionsError:
            continue
        assert options == cls.from_bytes(options.to_bytes())
        assert bool(options.diff(cls())) == (options != cls())
        assert repr(options).startswith(cls.__name__)
        _survives(options.validate)


def cursors(text):
    """The cursor is at the first `|`, or else at the end."""
    before, _, after = text.partition("|")
    for format in ("yaml", "text"):
        if cursor := cursor_in(before + after, len(before), format):
            assert 0 <= cursor.start <= len(before) <= cursor.end <= len(before + after)
            for cls in (Known, Old, Tree, ConfigProto):
                for choice in suggestions(cls._schema, before + after, len(before), format):
                    assert cursor.start <= choice.splice.start <= len(before)


def edits(text):
    """A file, and after each `|` an assignment. An edit means what that would as a layer."""
    content, *changes = text.split("|")
    data = content.encode(errors="surrogateescape")
    for format in ("json", "yaml", "toml", "text"):
        for cls in (Known, Tree, CompilerOptions):
            try:
                old = optproto.loads(data, format, type=cls, validate=False)
                revision = revise(Input("fuzzed", format, data), changes, cls, validate=False)
            except optproto.OptionsError:
                continue
            new = optproto.loads(revision.new, format, type=cls, validate=False)
            layers = {"assignments": changes, "validate": False}
            assert new == analyse([Input("fuzzed", format, data)], cls, **layers).result()
            assert changes or (revision.new, new) == (data, old)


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
        try:
            plain, text = options.to_dict(drop_unknown=True), options.to_json(drop_unknown=True)
        except optproto.OptionsError:
            return  # Such as an Any of unknown type.
        assert type(options).from_dict(plain) == type(options).from_json(text)


_SAMPLES = [
    Known(
        timeout="1.5s",
        start="2030-01-31T12:00:00Z",
        count=1,
        mask=["a_b"],
        extra={"a": [1, {"b": "c"}]},
        items=[True],
        plugin=Leaf(size=1),
        plugins={"a": Known(delays=["1s"])},
        limits={"a.b": "1s"},
    ),
    Tree(children=[Tree(weight=0.5)], row=Row(leaves=[Leaf()])),
    Old(name="a", part=[Old.Part(id=1)], counts={"a": 1}, level="LOW"),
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
    "hex": ["{0x10, /* a */ 4};", "b'\\x10\\x04'", "['0x10', -4]", "0x1004"],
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
    "times": (times, ["-1h30m0.5s", "250ms", "2030-01-31T12:00:00.123456789+02:00"]),
    "variables": (
        variables,
        ["ARCH=pynqz1|ARCH__ARRAY_SIZE=4", "LIMITS__a.b=1s|DELAYS=[1s]|EXTRA__a__0={b: c}|X=1"],
    ),
    "indexed-paths": (
        indexed_paths,
        ["children[0].name|row.leaves.0.tags[0]", "extra.a[1].b|limits.'a.b'|plugins.a.delays[0]"],
    ),
    "wire": (wire, [sample.to_bytes().decode(errors="surrogateescape") for sample in _SAMPLES[:3]]),
    "cursor": (
        cursors,
        [
            "children:\n- name: 'a' # b\n  row: {leaves: [{si|}]}\nname: >\n  c: d\nrow.x: 1",
            "plugins.a:\r\n  '@type': awkward.Leaf\r\n  \"s|\": &a !b c",
            'name: "a" [awkward.extended.leaf] < tags: ["b", |] > # c\ncounts { key: "a" }',
            "plugin { [type.googleapis.com/awkward.Leaf] { s|",
        ],
    ),
    "edit": (
        edits,
        [
            "children: # a\n- &b {weight: 0.5}\n- *b\nname: 'c'\n|children[1].weight=2|name=null",
            'name: "a" children [{ weight: 1 }, {}] # b\n|children[0]=null|row.leaves+={size: 1}',
            'timeout = "1s" # a\n[limits]\nb = "2s"\n|limits.c=3s|extra.d=[1]|timeout=null',
            '{"arch": "pynqz1",\n "inputBatchSize": 2}|arch.array_size=4|input_batch_size=3',
        ],
    ),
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
