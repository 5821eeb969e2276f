"""From a .tarch to a job file, and from that to Tensil's own input."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import optproto
from optproto.lamp import STenOptions
from optproto.tensil import CompilerOptions

JOB = CompilerOptions(arch="pynqz1")
COMMAND = ("--model", "resnet.onnx", "--arch-file", "out/board.tarch")


def test_every_real_file(corpus, run):
    files = [*corpus.glob("tensil/*.tarch"), *corpus.glob("tensil/*.tmodel")]
    assert len(files) == 13
    for file in files:
        first = run(
            "convert",
            "--type",
            "tensil.CompilerOptions",
            "--set",
            f"arch=@{file}",
            "--set",
            "input_batch_size=4",
            "-o",
            "job.binpb",
        )
        assert (first.status, len(first.errors)) == (0, 3 if "v1.0.0" in file.name else 0)
        assert run("tensil-command", "job.binpb", *COMMAND).out == (
            "tensil compile -m resnet.onnx -a out/board.tarch -i '[4]' -v true\n"
        )
        source, written = (
            json.loads(file.read_text()),
            json.loads(Path("out/board.tarch").read_text()),
        )
        source = {"number_of_threads": 1, "thread_queue_depth": 8} | source.get("arch", source)
        assert len(written) == 11
        assert written.items() <= source.items()


def test_between_two_processes_and_through_a_shell(tmp_path):
    def optproto_command(*argv, data=None):
        command = [sys.executable, "-W", "error", "-m", "optproto", *argv]
        return subprocess.run(
            command, input=data, cwd=tmp_path, check=True, capture_output=True
        ).stdout

    target = '-it\'s "é" #1; $(x)\n*'
    job = optproto_command(
        "convert",
        "--type",
        "tensil.CompilerOptions",
        "--set",
        "arch=cmoda7",
        "--set",
        f"target_path={target}",
        "--to",
        "binpb",
    )
    line = optproto_command(
        "tensil-command",
        "-",
        "--from",
        "binpb",
        "--model=-m .pb",
        "--arch-file",
        "a b.tarch",
        "--output",
        "x",
        "--output",
        "y:0",
        data=job,
    )
    words = subprocess.check_output(["sh", "-c", b'tensil() { printf "%s\\0" "$@"; }; ' + line])
    assert words.decode().split("\0")[:-1] == [
        "compile",
        "-m",
        "-m .pb",
        "-o",
        "x,y:0",
        "-a",
        "a b.tarch",
        "-v",
        "true",
        "-t",
        target,
    ]
    assert optproto.load(tmp_path / "a b.tarch").array_size == 4


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (optproto.dumps(JOB, "binpb")[:-1], "job.binpb: not a whole binpb file"),
        (b"\xff" * 9, "job.binpb: not a whole binpb file"),
        (JOB.to_bytes(), "job.binpb: not a whole binpb file"),
        (
            optproto.dumps(STenOptions(), "binpb"),
            "job.binpb: holds lamp.STenOptions, but tensil.CompilerOptions is expected",
        ),
        (
            optproto.dumps(JOB.updated({"arch.local_depth": None}), "binpb"),
            "job.binpb: arch.local_depth: required, but not set",
        ),
        (
            optproto.dumps(JOB.with_collect_backend_stats(True), "binpb"),
            "job.binpb: collect_backend_stats: tensil compile has no flag",
        ),
    ],
    ids=["cut", "junk", "bare", "other type", "missing key", "no flag"],
)
def test_bad_input_gets_one_message_and_touches_nothing(run, write, content, expected):
    result = run("tensil-command", write("job.binpb", content), *COMMAND)
    assert (result.status, result.out, os.listdir()) == (1, "", ["job.binpb"])
    [message] = result.errors
    assert message.startswith(expected)


def test_a_missing_key_names_the_tarch_and_keeps_the_old_job(run, write):
    write("my.tarch", optproto.dumps(JOB.arch, "tarch").replace('"array_size": 8,', ""))
    result = run(
        "convert",
        "--type",
        "tensil.CompilerOptions",
        "--set",
        "arch=@my.tarch",
        "-o",
        write("job.binpb", "old"),
    )
    assert (result.status, result.errors) == (
        1,
        ["my.tarch: arch.array_size: required, but not set"],
    )
    assert Path("job.binpb").read_text() == "old"


def test_ignore_and_warnings(run):
    optproto.save(JOB.replace(collect_backend_stats=True, print_strides_summary=True), "job.toml")
    command = ("tensil-command", "job.toml", *COMMAND, "--ignore", "collect_backend_stats")
    assert run(*command).status == 1
    result = run(*command, "--ignore", "print_strides_summary")
    assert shlex.split(result.out)[-2:] == ["--strides-summary", "true"]


def test_the_job_file_is_neither_overwritten_nor_left_unlocated(run, write):
    job = write("job.yaml", "arch: pynqz1\ncollect_backend_stats: on")
    assert (
        run("tensil-command", job, *COMMAND)
        .errors[0]
        .startswith("job.yaml:2: collect_backend_stats")
    )
    result = run(
        "tensil-command",
        job,
        "--model",
        "m.pb",
        "--arch-file",
        "./job.yaml",
        "--ignore",
        "collect_backend_stats",
    )
    assert result.errors == ["job.yaml: --arch-file would overwrite it"]


def test_an_option_that_the_hand_over_refuses_is_printed_once(run, write):
    job = write("job.yaml", "arch: pynqz1\nprint_strides_summary: true")
    [error] = run("tensil-command", job, *COMMAND).errors
    assert error.startswith("job.yaml:2: print_strides_summary: prints nothing")
    allowed = run("tensil-command", job, *COMMAND, "--allow", "no-effect")
    assert (allowed.status, allowed.errors) == (0, [])
