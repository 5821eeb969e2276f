"""On a terminal, a finding is followed by its line."""

import os
import pty
import subprocess
import sys

import pytest

VAULT = "--import awkward.secret_opt --type awkward.secret.Vault"


def on_a_terminal(words):
    ours, theirs = pty.openpty()
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"}
    subprocess.run([sys.executable, "-m", "optproto", *words.split()], stderr=theirs, env=env)
    printed = os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    return printed.splitlines()


@pytest.mark.parametrize("command", ["check", "convert", "edit --set dtype=half"])
def test_the_span_is_underlined(run, write, command):
    write("a.yaml", "dtype: int8\nrequire_grad: true\n")
    words = f"{command} a.yaml --type lamp.STenOptions"
    [finding] = run(*words.split()).errors
    assert on_a_terminal(words) == [finding, "    require_grad: true", "    ^^^^^^^^^^^^"]


def test_the_marks_line_up_past_tabs_and_wide_letters(write):
    write("a.json", '{"device":\t"\u65e5", "dtype": "x"}')
    *_, line, marks = on_a_terminal("check a.json --type lamp.STenOptions")
    assert (line, marks) == ('    {"device":    "\u65e5", "dtype": "x"}', " " * 33 + "^^^")


@pytest.mark.parametrize(
    "text",
    [
        "pin: x4242",
        "wandb: {retries: x, api_key: '4242'}",
        "wandb:\n  api_kye: '4242'",
        "wandb:\n  api_key: '4242",
        "tokens:\n  - [4242]",
    ],
)
@pytest.mark.parametrize("flags", [VAULT, ""])
def test_a_line_that_may_hold_a_secret_is_left_out(write, text, flags):
    printed = on_a_terminal(f"check {write('a.yaml', text)} {flags}")
    assert printed[0].startswith("a.yaml")
    assert "4242" not in "".join(printed)


def test_beside_secrets_a_line_with_one_plain_value_is_shown(write):
    write("a.yaml", "wandb:\n  retries: many\n")
    assert on_a_terminal(f"check a.yaml {VAULT}")[1:] == ["      retries: many", " " * 15 + "^^^^"]


def test_a_mistake_in_the_syntax_is_underlined_too(write):
    write("a.json", '{"dtype" "half"}')
    *_, line, marks = on_a_terminal("check a.json --type lamp.STenOptions")
    assert (line, marks.index("^")) == ('    {"dtype" "half"}', 13)
