"""A file under review must not be able to drive the reviewer's terminal."""

import json
import re
import sys

import pytest

import optproto

NASTY = "a\x1b[2J\x9b1m\u2028\x7f\r\x07b"
CONTROLS = "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]"
TYPE = ("--type", "tensorflow.ConfigProto")
CONFIG = json.dumps({"device_count": {NASTY: 1}, "gpu_options": {"allocator_type": NASTY}})


@pytest.mark.parametrize(
    "command",
    [
        ("explain", f"{NASTY}.json", *TYPE),
        ("diff", "empty.json", f"{NASTY}.json", *TYPE),
        ("check", f"{NASTY}.json"),
        ("check", "key.json", *TYPE),
        ("check", "key.json", *TYPE, "--report", "json"),
        ("check", "key.json", f"{NASTY}.json", "--report", "github"),
        ("convert", *TYPE, "--env-prefix", "NASTY_"),
        ("describe", "a", f"--{NASTY}"),
    ],
    ids=lambda command: command[0],
)
def test_values_and_names_are_escaped(run, write, monkeypatch, command):
    write(f"{NASTY}.json", CONFIG)
    write("empty.json", "{}")
    write("key.json", json.dumps({NASTY: 1}))
    monkeypatch.setenv(f"NASTY_{NASTY}", "1")
    result = run(*command)
    printed = result.out + "\n".join(result.errors)
    assert re.search(r"(?i)\\(u00|x)1b", printed)
    assert not re.search(CONTROLS, printed)


def test_an_escaped_value_is_still_json(run, write):
    result = run("explain", write("a.json", CONFIG), *TYPE)
    [value] = re.findall(r'allocator_type: (".*")', result.out)
    assert json.loads(value) == NASTY


@pytest.mark.parametrize("format", ["json", "yaml", "toml", "text"])
def test_convert_gives_a_terminal_escapes_that_read_the_same(run, write, monkeypatch, format):
    monkeypatch.setattr(sys.stdout.buffer, "isatty", lambda: True)
    result = run("convert", write("a.json", CONFIG), *TYPE, "--to", format)
    assert not re.search(CONTROLS, result.out)
    with pytest.warns(optproto.OptionsWarning):  # TensorFlow knows neither name.
        assert optproto.loads(result.out, format).gpu_options.allocator_type == NASTY
