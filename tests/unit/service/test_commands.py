"""explain, fingerprint, check over a base, and output for readers without optproto."""

import json
from pathlib import Path

import jsonschema
import pytest

from optproto.tensil import CompilerOptions

JOB = CompilerOptions(arch="pynqz1", input_batch_size=4)


@pytest.fixture
def layers(write):
    base = write("base.yaml", "'@type': tensil.CompilerOptions\narch: pynqz1")
    return base, write("prod.yaml", "input_batch_size: 4")


def test_explain(run, write, monkeypatch):
    monkeypatch.setenv("JOB_LAYOUT", "strided")
    base = write("base.yaml", "'@type': lamp.STenOptions\ndtype: half\ndevice: cpu")
    assert run("explain", base, "--set", "device=cuda:1", "--env-prefix", "JOB_").out == (
        "dtype: FLOAT16    # base.yaml:2\n"
        'device: "cuda:1"  # --set\n'
        "layout: STRIDED   # JOB_LAYOUT\n"
    )


def test_fingerprint(run, layers):
    assert run("fingerprint", *layers).out == JOB.fingerprint() + "\n"


def test_check_over_a_base(run, write, layers):
    base, prod = layers
    doubtful, bad = write("b.yaml", "target_path: ~/out"), write("c.yaml", "arch.array_size: null")
    assert run("check", "--base", base, "--strict", prod).status == 0
    assert run("check", "--base", base, prod, doubtful).status == 0
    strict = run("check", "--base", base, "--strict", prod, doubtful)
    assert (strict.status, strict.errors[0][:32]) == (1, "b.yaml:1: target_path: warning: ")
    result = run("check", "--base", base, "--base", prod, bad)
    assert (result.status, result.errors) == (
        1,
        ["c.yaml:1: arch.array_size: required, but not set"],
    )


def test_standard_json_passes_the_complete_schema(run, layers):
    document = json.loads(run("convert", *layers, "--standard", "--to", "json").out)
    assert document == json.loads(JOB.to_json())
    complete = json.loads(run("schema", "tensil.CompilerOptions", "--complete").out)
    is_valid = jsonschema.Draft202012Validator(complete).is_valid
    assert [is_valid(each) for each in (document, {}, {"arch": {}}, {"arch": "pynqz1"})] == [
        True,
        False,
        False,
        False,
    ]
    assert run("convert", *layers, "--standard", "--to", "toml").status == 1


def test_tensil_command_takes_layers_and_checks_the_hardware(run, layers):
    command = ("tensil-command", *layers, "--model", "m", "--arch-file", "a.tarch")
    command += ("--set", "arch.number_of_threads=2")
    refused = run(*command, "--check-hardware")
    assert refused.errors[0].startswith("--set: arch.number_of_threads: ")
    assert (refused.status, Path("a.tarch").exists()) == (1, False)
    assert run(*command).out == "tensil compile -m m -a a.tarch -i '[4]' -v true\n"
