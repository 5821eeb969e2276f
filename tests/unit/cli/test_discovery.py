"""describe, schema, proto-path, jit, and help."""

import json
import re
import shlex
from pathlib import Path

import pytest
from support.strategies import CLASSES, class_id

import optproto
from optproto._tools.cli.arguments import build_parser

COMMANDS = ("convert", "explain", "fingerprint", "check", "diff", "describe", "schema")
COMMANDS += ("generate", "proto-path", "tensil-command", "jit")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_that_parses(run, command):
    example = shlex.split(run(command, "--help").out.partition("example:")[2].partition(">")[0])
    assert example[:2] == ["optproto", command]
    assert build_parser([command]).parse_args(example[1:]).run
    assert command in run("--help").out


def test_version(run):
    assert run("--version").out == f"optproto {optproto.__version__}\n"


def test_describe(run):
    assert [line.split()[0] for line in run("describe").out.splitlines()] == [
        *map(class_id, CLASSES)
    ]
    fields = run("describe", "tensil.CompilerOptions").out
    assert (
        "input_batch_size: int32, default 1, min 1\n    Samples compiled into one program."
        in fields
    )
    assert "One of LOCAL_ISOLATED," in " ".join(fields.split())


@pytest.mark.parametrize("cls", CLASSES, ids=class_id)
def test_a_template_loads_as_it_is_and_with_every_default_switched_on(run, cls):
    template = run("describe", class_id(cls), "--template").out
    assert all(re.search(rf"(?m)^(# )?{name}:", template) for name in cls._fields)
    for text in (template, re.sub(r"(?m)(?<!\bit\)\n)^( *)# ", r"\1", template)):
        changes = cls().diff(optproto.loads(text, "yaml", validate=False))
        # Naming a message makes it present, which is all that may differ.
        assert [
            c for c in changes if not (isinstance(c.new, optproto.Options) and c.old is None)
        ] == []


def test_schema(run):
    assert json.loads(run("schema", "lamp.Device").out) == optproto.json_schema("lamp.Device")


def test_proto_path(run):
    assert Path(run("proto-path").out.strip(), "optproto/tensil/v1/architecture.proto").is_file()


def test_jit(run, corpus):
    rows = [
        line.split()
        for line in run("jit", corpus / "tensorflow/saved_models/jit_on").out.splitlines()
    ]
    assert rows[0] == ["FUNCTION", "KIND", "JIT_COMPILE", "COMPILES"]
    assert ["f", "function", "ON", "yes"] in rows
    assert ["signatures.serving_default", "signature", "DEFAULT", "yes"] in rows
