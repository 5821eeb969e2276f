"""convert, check and diff."""

import subprocess
import sys
from pathlib import Path

import pytest

import optproto
from optproto.lamp import STenOptions
from optproto.tensil import Architecture, CompilerOptions

LAMP = "# optproto: whole value\n'@type': lamp.STenOptions\n"


def test_convert_stacks_files_then_assignments(run, write):
    base = write("base.yaml", LAMP + "dtype: half\ndevice: cuda:1\nrequires_grad: yes")
    result = run(
        "convert",
        base,
        "-",
        "--from",
        "json",
        "--set",
        "device=cpu",
        "--set",
        "device=null",
        stdin=b'{"requiresGrad": false}',
    )
    assert (result.status, result.out) == (0, LAMP + "dtype: FLOAT16\nrequires_grad: false\n")


def test_convert_writes_what_to_or_the_suffix_says(run, write):
    config = write("config.txtpb", "gpu_options { allow_growth: true }")
    convert = ("convert", config, "--type", "tensorflow.ConfigProto")
    assert run(*convert, "--to", "hex").out == "32022001\n"
    assert run(*convert, "--to", "pb").data == b"\x32\x02\x20\x01"
    assert run(*convert, "-o", "config.toml").status == 0
    assert optproto.load("config.toml").gpu_options.allow_growth


@pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
@pytest.mark.parametrize(
    ("type_name", "assignment", "expected"),
    [
        *(
            ("tensorflow.GPUOptions", f"allocator_type={text}", {"allocator_type": text})
            for text in ("1.10", "no", " a #b: c ", "[x", "{}", "@file", "a=b", "~")
        ),
        ("tensorflow.ConfigProto", "deviceCount.GPU=0", {"device_count": {"GPU": 0}}),
        ("tensorflow.ConfigProto", "device_count={GPU: 0}", {"device_count": {"GPU": 0}}),
        ("tensorflow.ConfigProto", "device_filters=[a, 'b,c']", {"device_filters": ["a", "b,c"]}),
        ("tensorflow.ConfigProto", "device_filters='a,b'", {"device_filters": ["a,b"]}),
        ("tensorflow.GPUOptions", "allocator_type='q'", {"allocator_type": "q"}),
        ("tensorflow.JobDef", "tasks.0=[::1]:80", {"tasks": {0: "[::1]:80"}}),
        ("tensorflow.FunctionSpec", "jit_compile=OFF", {"experimental_compile": "OFF"}),
        ("tensorflow.FunctionSpec", "fullargspec=@raw.bin", {"fullargspec": "AP8="}),
        (
            "tensorflow.InstantiateOptions",
            "input_tensor_shapes.0=[2, 3]",
            {"input_tensor_shapes": {0: [2, 3]}},
        ),
        ("armnn.DelegateOptions", "backends=CpuAcc,CpuRef", {"backends": ["CpuAcc", "CpuRef"]}),
    ],
)
def test_set_reads_by_the_fields_type(run, write, type_name, assignment, expected):
    write("raw.bin", b"\0\xff")
    result = run("convert", "--type", type_name, "--set", assignment)
    options = optproto.loads(result.out, "yaml")
    assert options.to_dict() == type(options)().to_dict() | expected


@pytest.mark.parametrize(
    ("value", "shapes"),
    [
        ("[1, 224]", ["[1, 224]"]),
        ("[1, , 3]", ["[1, , 3]"]),
        ("x[2]", ["x[2]"]),
        ("[4, ]", ["[4, ]"]),
        ("[1, 2], y[3]", ["[1, 2]", "y[3]"]),
        ("[None, 3]", ["[, 3]"]),
        ("[]", []),
        ("['x[2]', [3]]", ["x[2]", "[3]"]),
    ],
)
def test_set_input_shapes(run, value, shapes):
    result = run(
        "convert",
        "--type",
        "tensil.CompilerOptions",
        "--set",
        "arch=pynqz1",
        "--set",
        f"input_shapes={value}",
    )
    assert optproto.loads(result.out, "yaml") == CompilerOptions(arch="pynqz1", input_shapes=shapes)


@pytest.mark.parametrize(
    ("argv", "status", "message"),
    [
        (
            "convert --type lamp.STenOptions --set dtyp=half",
            1,
            "--set: dtyp: unknown field; did you mean dtype?",
        ),
        (
            "convert --type lamp.STenOptions --set device={a",
            1,
            "--set: device: '{a': not valid YAML",
        ),
        ("convert --type lamp.STenOptions --set device=@gone.yaml", 1, "gone.yaml: cannot be read"),
        ("convert --type lamp.STenOptions -o no/dir.json", 1, "no/dir.json: cannot be written"),
        (
            "convert --type lamp.Options",
            1,
            "unknown type 'lamp.Options'; did you mean lamp.STenOptions?",
        ),
        ("convert -", 2, "standard input can be read once, and needs --from"),
        ("convert --set dtype", 2, "expected PATH=VALUE"),
        ("check a.yaml --typo b.yaml", 2, "unrecognized arguments: --typo"),
        ("diff a.yaml b.yaml c.yaml", 2, "name two files, or a git revision"),
        ("describe a b", 2, "word 3 is no file or flag of this command"),
        ("check --strict=yes a.yaml", 2, "--strict: ignored explicit argument"),
        ("convert --to xml", 2, "invalid choice"),
        ("describe --template", 2, "--template needs a type"),
        ("jit gone", 1, "gone"),
        ("diff a.yaml b.yaml", 2, "a.yaml: cannot be read"),
        ("", 2, "required"),
    ],
)
def test_errors(run, argv, status, message):
    result = run(*argv.split())
    assert (result.status, result.out) == (status, "")
    assert message in result.errors[-1]


def test_check_takes_files_one_by_one(run, write):
    good, bad = write("good.yaml", LAMP), write("bad.yaml", LAMP + "dtype: long\nrequires_grad: on")
    quiet = run("check", good)
    assert (quiet.status, quiet.out, quiet.errors) == (0, "", [])
    result = run("check", bad, good, write("worse.json", "{"))
    assert result.status == 1
    assert [line.split(": ")[:2] for line in result.errors] == [
        ["bad.yaml:4", "requires_grad"],
        ["worse.json:1", "not valid JSON at column 2"],
    ]


def test_check_warns_of_what_only_a_newer_schema_knows(run):
    optproto.save(STenOptions.from_bytes(b"\x08\x63\x98\x06\x01"), "new.binpb")
    result = run("check", "new.binpb")
    assert result.status == 0
    assert [line.split(": ")[1:3] for line in result.errors] == [
        ["#99", "warning"],
        ["dtype", "warning"],
    ]


def test_diff_works_across_formats(run, write):
    optproto.save(STenOptions(dtype="half", device="cuda"), "a.binpb")
    same = run("diff", "a.binpb", write("same.toml", 'dtype = "fp16"\ndevice = "CUDA"'))
    assert (same.status, same.out) == (0, "")
    other = run("diff", "a.binpb", write("other.yaml", "device: cuda:0\nrequires_grad: no"))
    assert (other.status, other.out.splitlines()) == (
        1,
        ["dtype: FLOAT16 -> null", 'device: "cuda" -> "cuda:0"', "requires_grad: null -> false"],
    )
    optproto.save(Architecture.board("pynqz1"), "board.tarch")
    assert run("diff", "a.binpb", "board.tarch").status == 2


def test_diff_of_a_board_and_a_compiled_model(run, corpus):
    board = corpus / "tensil/zcu104.tarch"
    assert run("diff", board, corpus / "tensil/zcu104_baseline.tmodel").status == 0
    assert run("diff", board, corpus / "tensil/zcu104_ultra_ram.tmodel").out.splitlines() == [
        "local_depth: 16384 -> 49152",
        "accumulator_depth: 4096 -> 20480",
    ]


def test_every_real_tensorflow_config_goes_from_text_to_hex_and_back(run, corpus):
    texts = sorted(corpus.glob("tensorflow/configs/*.txtpb"))
    assert len(texts) == 13
    for text in texts:
        convert = ("convert", "--type", "tensorflow.ConfigProto")
        digits = run(*convert, text, "--to", "hex")
        back = run(*convert, "-", "--from", "hex", "--to", "text", stdin=digits.data)
        assert back.out.split("\n", 2)[2] == text.read_text()
        assert (
            run(
                "diff",
                "-",
                text.with_suffix(".pb"),
                "--from",
                "hex",
                *convert[1:],
                stdin=digits.data,
            ).status
            == 0
        )
        if text.read_text().count("key:") < 2:  # The order of a map's entries is the backend's.
            assert digits.out.strip() == text.with_suffix(".pb").read_bytes().hex()


def test_files_may_come_on_both_sides_of_a_flag(run, write):
    result = run(
        "convert", write("a.yaml", LAMP), "--set", "device=cpu", write("b.yaml", "dtype: half")
    )
    assert result.out == LAMP + "dtype: FLOAT16\ndevice: cpu\n"


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("- --from yaml <&-", "cannot read standard input: it is closed\n"),
        ("- --from yaml 0>other", "cannot read standard input: bad file descriptor\n"),
        (">&-", "cannot write the output: it is closed\n"),
        ("--to yaml -o /dev/stdout >>log", ""),
    ],
)
def test_redirections_give_no_traceback_and_lose_nothing(write, rest, message):
    write("log", "kept\n")
    line = f'"$0" -m optproto convert --type lamp.STenOptions {rest}'
    result = subprocess.run(["sh", "-c", line, sys.executable], capture_output=True, text=True)
    assert (result.stderr, Path("log").read_text()) == (
        message,
        "kept\n" + ("" if message else LAMP),
    )
