"""diff, explain and convert --redact."""

from pathlib import Path

import pytest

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
    assert MARK in run(*convert, "--to", format).out
    printed = run(*convert, "--to", format, "--redact").out
    assert "<secret>" in printed
    assert MARK not in printed
    assert run(*convert, "--redact", "-o", f"out.{format}").status == 0
    assert Path(f"out.{format}").read_text() == printed


@pytest.mark.parametrize("flags", [("--to", "text"), ("--to", "hex"), ("-o", "out.binpb")])
def test_other_formats_refuse_to_redact(run, write, flags):
    result = run("convert", write("a.yaml", SECRETS[0]), *TYPE, "--redact", *flags)
    assert (result.status, result.out, Path("out.binpb").exists()) == (1, "", False)
