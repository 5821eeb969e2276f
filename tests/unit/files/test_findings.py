"""Findings as values: `optproto.check`, and where each finding points."""

import ast
import copy
import os
import pickle
import re
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import awkward
import pytest
from awkward.known_opt import Known
from awkward.old_opt import Old
from support.manual import ROOT
from support.problems import problems_of

import optproto
from optproto import Problem
from optproto._syntax import json_text, toml_text
from optproto.armnn import DelegateOptions
from optproto.tensil import CompilerOptions


def marked(text, finding):
    """The text between a finding's two positions."""
    starts = [0, *(found.end() for found in re.finditer("\n", text))]
    start = starts[finding.line - 1] + finding.column - 1
    return text[start : starts[finding.end_line - 1] + finding.end_column - 1]


def marks(name, text, cls):
    Path(name).write_bytes(text.encode())
    found = [each for each in optproto.check(name, type=cls) if "order mark" not in each.message]
    return [(each.path, marked(text.removeprefix("\ufeff"), each)) for each in found]


SAME_SLIPS = {
    "a.yaml": """\
# naïve 🙂 \u2028# one line
name: "🙂"
nam: x
row:
  leaves:
    - {size: 101, on: maybe}
    - speed: &s !!str QUICK
""",
    "a.json": """\
{"name": "🙂 \\" ] \\\\", "nam": "x",
 "row": {"leaves": [{"size": 101, "on": "maybe"},
                    {"speed": "QUICK"}]}}
""",
    "a.toml": """\
name = '''🙂 [x] = "
''' # size = 1
nam = 'x'
[[row.leaves]]
"size" = 101
on = 'maybe'
[[ row . leaves ]]
speed = "QUICK"
""",
    "a.txtpb": """\
name: "🙂 \\" #" nam: "x"
row {
  leaves { size: 101 on: maybe }
  leaves: [<speed: QUICK>]
}
""",
}


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize("name", SAME_SLIPS)
def test_every_format_marks_the_key_or_the_value(write, name, saved):
    found = marks(name, saved(SAME_SLIPS[name]), awkward.Tree)
    assert [(path, text.strip("\"'")) for path, text in found] == [
        ("nam", "nam"),
        ("row.leaves[0].size", "101"),
        ("row.leaves[0].on", "maybe"),
        ("row.leaves[1].speed", "QUICK"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "mark"),
    [
        ("a.yaml", "delays: [1s, ~]", "~"),
        ("a.yaml", "text: &a x\ncount: *a", "*a"),
        ("a.yaml", "count: |\n  x\n\n# so\n", "|\n  x"),
        ("a.yaml", "count: [1,\n  2] # so", "[1,\n  2]"),
        ("a.yaml", "text:\n  - 1\n# so\n", "text"),
        ("a.yaml", "delays:\n- seconds: 1\n  nanos: -1\n# so\n", "seconds: 1\n  nanos: -1"),
        ("a.yaml", "limits.a: 5", "5"),
        ("a.yaml", "count: 1\nCount: 2", "Count"),
        ("a.yaml", "plugin: {'@type': a.B}", "a.B"),
        ("a.yaml", "count: [1", "1"),
        ("a.json", '{"delays": ["1s", null]}', "null"),
        ("a.json", '{"count": true}', "true"),
        ("a.json", '{"count": 1, "count": 2}', '"count"'),
        ("a.json", '{"@type": "lamp.Device"}', '"lamp.Device"'),
        ("a.json", '{"count": x}', "x"),
        ("a.toml", "count = -1.5e-3", "-1.5e-3"),
        ("a.toml", "start = 2030-01-31 12:00:00.25\ntext = 'x'", "2030-01-31 12:00:00.25"),
        ("a.toml", "delays = [\n  '1s', # so\n  false,\n]", "false"),
        ("a.toml", "limits = { 'a.b' = '1s', 1.nanos = 'x' }", "'x'"),
        ("a.toml", "[limits.a]\nseconds = 1\n[bogus.b]", "bogus"),
        ("a.txtpb", "count { value: - 0x80000001 }", "- 0x80000001"),
        ("a.txtpb", "limits { key: a }", "a"),
        ("a.txtpb", "limits { name: 'a' }", "{ name: 'a' }"),
        ("a.txtpb", "text { value: 'a' '\\xff' }", "'a' '\\xff'"),
    ],
)
def test_what_is_marked(write, name, text, mark):
    assert [found for _, found in marks(name, text, Known)] == [mark]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", '{"name": "a",\n "parent": {}}'), ("a.toml", 'name = "a"\n[parent]')],
)
def test_what_validation_finds_is_placed_too(write, name, text):
    (found,) = optproto.check(write(name, text), type=Old)
    assert (str(found), found.column) == (f"{name}:2: parent.name: required, but not set", 2)


def test_explain_has_positions_in_every_format(write):
    layers = write("a.json", '{\n"size": 1}'), write("b.toml", "\n\ntags = ['x']")
    found = optproto.explain(*layers, type=awkward.Leaf, assignments=["on=no"])
    assert all(type(each) is optproto.Setting for each in found)
    assert [
        (*each, each.column, each.end_column) for each in pickle.loads(pickle.dumps(found))
    ] == [
        ("size", 1, "a.json", 2, 9, 10),
        ("on", False, "--set", None, None, None),
        ("tags", ("x",), "b.toml", 3, 8, 13),
    ]


def test_a_clean_load_scans_nothing(write, monkeypatch):
    monkeypatch.setattr(json_text, "_located", None)
    monkeypatch.setattr(toml_text, "_Scanner", None)
    layers = write("a.json", '{"size": 1}'), write("b.toml", "on = false")
    assert optproto.load(*layers, type=awkward.Leaf) == awkward.Leaf(size=1, on=False)
    with pytest.raises(TypeError, match="not callable"):
        optproto.explain(*layers, type=awkward.Leaf)


def test_text_format_reports_everything_at_once():
    text = "size: 99999999999\nbogus: 1\nnote: abc\nparent { name: 'a' note: '\\xff' counts: 1 }"
    assert problems_of(optproto.loads, text, "text", type=Old) == [
        "line 1: size: 99999999999 is above the maximum, 2147483647",
        "line 2: bogus: unknown field",
        "line 3: note: abc needs quotes",
        "line 4: parent.note: a string is not UTF-8",
        "line 4: parent.counts: expected an entry such as { key: ... value: ... }",
        "name: required, but not set",
    ]


def test_an_error_does_not_hide_the_warnings_beside_it(run, write):
    write("a.yaml", "'@type': tensil.CompilerOptions\ntarget_path: None\n")
    found = optproto.check("a.yaml")
    assert [(each.severity, each.code, each.path) for each in found] == [
        ("warning", "none-text", "target_path"),
        ("error", None, "arch"),
    ]
    for command in ("check", "convert", "explain"):
        done = run(command, "a.yaml")
        assert (done.status, len(done.errors)) == (1, 2)
        assert done.errors[0].startswith("a.yaml:2: target_path: warning: is the text 'None'")


def test_a_parsers_warning_stays_beside_another_files_error(write):
    files = write("a.txtpb", "#\rname: 'a'\n"), write("b.yaml", "{")
    assert [each.code for each in optproto.check(*files, type=Old)] == ["lone-cr", None]


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        (["missing.yaml"], "missing.yaml: cannot be read"),
        ([], "the type is not known"),
        (["notes.txt"], "notes.txt: the name does not say"),
    ],
)
def test_check_raises_for_no_bad_input(write, arguments, start):
    (found,) = optproto.check(*arguments)
    assert str(found).startswith(start)


def test_check_takes_one_options_object():
    assert optproto.check(CompilerOptions(arch="pynqz1")) == []
    assert optproto.check(CompilerOptions()) == [Problem("arch", "required, but not set")]
    with pytest.raises(TypeError, match="one options object"):
        optproto.check(CompilerOptions(), "a.yaml")


def test_threads_get_only_their_own_findings():
    class Mine(DelegateOptions):
        def __optproto_rules__(self):
            yield Problem("backends", self.backends[0])

    def check(number):
        return [each.message for each in optproto.check(Mine(backends=[f"gpu-{number}"]))]

    with ThreadPoolExecutor(8) as pool:
        for number, (doubt, problem) in enumerate(pool.map(check, range(200))):
            assert f"'gpu-{number}'" in doubt
            assert problem == f"gpu-{number}"


@pytest.mark.parametrize(
    "keep",
    [
        lambda doubt: doubt.under("a"),
        lambda doubt: doubt._replace(file="b.yaml"),
        lambda doubt: pickle.loads(pickle.dumps(doubt)),
        lambda doubt: pickle.loads(pickle.dumps(optproto.OptionsError([doubt]), 0)).problems[0],
        copy.deepcopy,
    ],
)
def test_positions_and_codes_survive(write, keep):
    (doubt,) = optproto.check(write("a.yaml", "name: None"), type=awkward.Tree)
    kept = keep(doubt)
    assert (type(kept), len(kept), kept.severity, kept.code) == (
        optproto.Problem,
        4,
        "error",
        "none-text",
    )
    assert (kept.line, kept.column, kept.end_line, kept.end_column) == (1, 7, 1, 11)


def test_a_long_keys_path_is_the_same_in_every_process():
    code = """
import optproto, optproto.tensorflow as tf
for problem in optproto.check(type=tf.ConfigProto, overrides={"device_count": {"K" * 200: "x"}}):
    print(problem.path)
"""
    paths = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        )
        for seed in "12"
    }
    assert [len(path) for path in paths] == [len("device_count.") + 60 + 10]


def test_the_manual_lists_the_code_of_every_warning():
    codes = set()
    for path in (ROOT / "src").rglob("*.py"):
        if (
            "evolve" in path.parts or "not-in-git" in path.read_text()
        ):  # `breaking` has a table, and a test, of its own.
            continue
        for call in ast.walk(ast.parse(path.read_bytes())):
            name = isinstance(call, ast.Call) and getattr(call.func, "id", None)
            if name in ("Doubt", "doubt_at"):
                given = [word.value for word in call.keywords if word.arg == "code"]
                assert given, f"{path}:{call.lineno}"
            if name == "_mistake":
                codes.add(call.args[0].value)
            if isinstance(call, ast.keyword) and call.arg == "code":
                codes.add(getattr(call.value, "value", None))
    page = (ROOT / "docs/warnings.md").read_text(encoding="utf-8")
    assert {code for code in codes if isinstance(code, str)} == set(
        re.findall(r"(?m)^\| `([\w-]+)` \|", page)
    )


def test_a_traceback_shows_the_compiled_source():
    with pytest.raises(TypeError) as caught:
        awkward.Leaf(size="x")
    assert "else: field1.set(message, value1)" in "".join(traceback.format_tb(caught.tb))
