"""What the commands print of a secret, and when they ask for one."""

from functools import partial
from pathlib import Path

import pytest
from support.schemas import class_from, descriptor_set

TYPE = ("--import", "awkward.secret_opt", "--type", "awkward.secret.Vault")
MARK = "4242"
SECRETS = [
    "wandb: {project: p, api_key: '4242'}",
    "mirrors: [{api_key: '4242'}]",
    "named: {a: {api_key: '4242'}}",
    "plugin: {'@type': awkward.secret.Tracker, api_key: '4242'}",
    "pin: 4242",
    "tokens: ['4242']",
    "headers: {'4242': a}",
    "login: {user: a, pins: {'4242': 4242}}",
    "claims: {a: [4242]}",
    "lease: 4242s",
]


@pytest.mark.parametrize("text", SECRETS)
@pytest.mark.parametrize("command", ["explain a.yaml", "diff a.yaml b.yaml", "diff b.yaml a.yaml"])
def test_a_secret_is_printed_only_when_asked_for(run, write, command, text):
    write("a.yaml", text)
    write("b.yaml", "")
    hidden = run(*command.split(), *TYPE).out
    assert "<secret>" in hidden
    assert MARK not in hidden
    revealed = run(*command.split(), *TYPE, "--reveal").out
    assert "<secret>" not in revealed
    assert MARK in revealed


def test_diff_still_shows_that_a_secret_came_or_changed(run, write):
    old = write("a.yaml", "wandb: {project: a, api_key: x}")
    new = write("b.yaml", "wandb: {project: b, api_key: y}\npin: 11")
    assert run("diff", old, new, *TYPE).out.splitlines() == [
        'wandb.project: "a" -> "b"',
        "wandb.api_key: <secret> -> <secret>",
        "pin: null -> <secret>",
    ]


@pytest.mark.parametrize("command", ["check", "check --report json", "diff b.yaml", "explain"])
@pytest.mark.parametrize("text", ["wandb:\n  api_key:4242", "pin: x4242", "key: *4242", "4242 a"])
def test_no_error_quotes_a_secret(run, write, command, text):
    write("b.yaml", "")
    result = run(*command.split(), write("a.yaml", text), *TYPE)
    printed = result.out + "".join(result.errors)
    assert "a.yaml" in printed
    assert MARK not in printed


@pytest.mark.parametrize("command", ["convert", "edit a.yaml"])
@pytest.mark.parametrize("typed", ["key 4242", "key:4242", "key: 4242"])
def test_an_assignment_without_its_equals_sign_is_quoted_up_to_its_value(run, command, typed):
    result = run(*command.split(), *TYPE, "--set", typed)
    assert result.status == 2
    assert result.errors[-1].endswith("expected PATH=VALUE, got 'key ...'")


@pytest.mark.parametrize("format", ["yaml", "json", "toml"])
def test_convert_keeps_a_secret_unless_told_to_redact(run, write, format):
    convert = ("convert", write("a.yaml", SECRETS[0]), *TYPE)
    assert MARK in run(*convert, "--to", format, "--reveal").out
    printed = run(*convert, "--to", format, "--redact").out
    assert "<secret>" in printed
    assert MARK not in printed
    assert run(*convert, "--redact", "-o", f"out.{format}").status == 0
    assert Path(f"out.{format}").read_text() == printed


@pytest.mark.parametrize("flags", [("--to", "text"), ("--to", "hex"), ("-o", "out.binpb")])
def test_other_formats_refuse_to_redact(run, write, flags):
    result = run("convert", write("a.yaml", SECRETS[0]), *TYPE, "--redact", *flags)
    assert (result.status, result.out, Path("out.binpb").exists()) == (1, "", False)


@pytest.mark.parametrize("text", SECRETS)
@pytest.mark.parametrize("flags", [(), ("--to", "hex"), ("-o", "-"), ("-o", "/dev/stdout")])
def test_convert_does_not_print_a_secret_unasked(run, write, text, flags):
    result = run("convert", write("a.yaml", text), *TYPE, *flags)
    assert (result.status, result.out) == (1, "")
    assert "--reveal" in result.errors[0]
    assert "--redact" in result.errors[0]
    assert run("convert", "a.yaml", *TYPE, "-o", "b.yaml").status == 0
    assert MARK in Path("b.yaml").read_text()


@pytest.mark.parametrize("out", ["a.yaml", "./link.yaml"])
def test_an_input_is_not_overwritten_by_its_redacted_copy(run, write, out):
    Path("link.yaml").symlink_to(write("a.yaml", SECRETS[0]))
    result = run("convert", write("0.yaml", ""), "a.yaml", *TYPE, "--redact", "-o", out)
    assert "one of the inputs" in result.errors[0]
    assert Path("a.yaml").read_text() == SECRETS[0]


@pytest.mark.parametrize("flags", ["- --from yaml", "--set key=@a.yaml", "--env-prefix V_"])
def test_nor_is_one_that_was_piped_in_or_is_a_secrets_own_file(run, write, monkeypatch, flags):
    monkeypatch.setenv("V_KEY_FILE", write("a.yaml", SECRETS[0]))
    convert = partial(run, "convert", *flags.split(), *TYPE, "--redact", stdin=SECRETS[0].encode())
    assert "one of the inputs" in convert("-o", "a.yaml").errors[0]
    assert Path("a.yaml").read_text() == SECRETS[0]
    assert convert("-o", "b.yaml").errors == convert("-o", "b.yaml").errors == []


@pytest.mark.parametrize("command", ["get wandb", "edit --set name=a --dry-run"])
def test_get_and_edit_show_a_secret_only_when_asked_to(run, write, command):
    words = *command.split(), write("a.yaml", SECRETS[0] + "\n"), *TYPE
    assert run(*words).out == run(*words, "--reveal").out.replace("'4242'", "<secret>").replace(
        MARK, "<secret>"
    )
    assert MARK in run(*words, "--reveal").out


@pytest.mark.parametrize(
    "words",
    [
        "convert --set wandb.api_key= 4242",
        "convert --set=wandb.api_key=a 4242",
        "convert --se wandb.api_key= -4242",
        "convert --set wandb.api_key= -h4242",
        "convert --set wandb.api_key= --4242",
        "convert --set wandb.api_key 4242",
        "convert --s=wandb.api_key=4242",
        "convert a.yaml wandb.api_key=4242",
        "convert --api-key 4242",
        "convert --api-key=4242",
        "convert a.yaml -- 4242",
        "describe a -- -4242",
        "--set wandb.api_key=4242 convert",
        "check a.yaml --set wandb.api_key=4242",
        "edit a.yaml --set wandb.api_key= 4242",
        "edit a.yaml --set name=a --where wandb.api_key=4242",
        "get --where wandb.api_key= 4242 a.yaml",
        "get --where wandb.api_key=a 4242 a.yaml",
        "get name a.yaml --where wandb.api_key=a 4242",
        "get name a.yaml --where pin=x4242",
        "get name a.yaml --where headers.4242=a",
        "get mirrors[api_key=4242] a.yaml",
        "get headers.4242 a.yaml",
    ],
)
def test_no_mistake_in_a_command_prints_a_secret(run, write, words):
    write("a.yaml", "mirrors: [{}]")
    result = run(*words.split(), *TYPE * ("--" not in words.split()))
    # Python 3.13 takes a word that starts with -h for that flag.
    assert (result.status and result.errors) or result.out.startswith("usage:")
    assert MARK not in result.out + "".join(result.errors)


REQUIRED = """name: "db.proto" syntax: "proto3" message_type { name: "Db"
  field { name: "port" number: 1 type: TYPE_INT32 label: LABEL_OPTIONAL }
  field { name: "password" number: 2 type: TYPE_STRING label: LABEL_OPTIONAL
          options { debug_redact: true [optproto.v1.field] { required: true } } } }"""


@pytest.mark.parametrize("command", ["check", "convert", "explain", "fingerprint"])
def test_a_required_secret_is_asked_for_only_with_an_env_prefix(run, write, monkeypatch, command):
    schema = descriptor_set(class_from(REQUIRED, "Db").DESCRIPTOR.file).SerializeToString()
    flags = write("a.yaml", "port: 1"), "--type", "Db", "--descriptors", "-"
    assert run(command, *flags, stdin=schema).errors == []
    assert run("edit", *flags, "--set", "port=2", stdin=schema).errors == []
    flags += ("--env-prefix", "DB_", *["--reveal"] * (command == "convert"))
    [error] = run(command, *flags, stdin=schema).errors
    assert "password: required" in error
    monkeypatch.setenv("DB_PASSWORD", "a")
    assert run(command, *flags, stdin=schema).errors == []
