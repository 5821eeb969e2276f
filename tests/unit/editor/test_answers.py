"""Hover, quick fixes and which files are checked, without the protocol."""

import os
import stat
import sys
from pathlib import Path

import pytest
from awkward.choices_opt import Run, Stage
from awkward.evolved_opt import Train
from awkward.secret_opt import Vault
from support.versions import top_class

import optproto
from optproto._tools.edit.splices import spliced
from optproto._tools.lsp.fixes import fixes
from optproto._tools.lsp.hints import field_use_at, hover_text
from optproto._tools.lsp.positions import Positions
from optproto._tools.lsp.workspace import Workspace
from optproto._tools.project.settings import TypeSources, find_project_file
from optproto.tensil import CompilerOptions


@pytest.fixture
def opened(write):
    """Opens a file of that type, over a base in YAML if one is given."""

    def open_file(cls, name, text, base=None):
        Path(".git").mkdir(exist_ok=True)
        entry = f'[[files]]\nmatch = "job.*"\ntype = "{cls._schema.full_name}"\nvalidate = false\n'
        if base is not None:
            entry += f'base = ["{write("base.yaml", base)}"]'
        write("optproto.toml", entry)
        files = Workspace(find_project_file, TypeSources())
        files.change(path := str(Path(name).resolve()), text)
        return files.reports.get(path)

    return open_file


def hover(opened, cls, name, text, base=None):
    report = opened(cls, name, text.replace("¦", ""), base)
    found = field_use_at(report, text.index("¦"))
    return found and hover_text(report, found)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job.yaml", "inputBatch¦Size: 4"),
        ("job.yaml", "strategy: wrong\ninput_batch_size: ¦4"),
        ("job.json", '{"input_¦batch_size": 4}'),
        ("job.json", '{"input_batch_size": ¦4}'),
        ("job.toml", "input_¦batch_size = 4"),
        ("job.txtpb", "input_¦batch_size: 4"),
    ],
)
def test_hover_gives_type_default_bounds_comment_and_the_value_of_the_base(opened, name, text):
    facts, comment, base = hover(
        opened, CompilerOptions, name, text, "# Base.\ninput_batch_size: 2"
    ).split("\n\n")
    assert facts == "input_batch_size: int32, default 1, min 1"
    assert comment.startswith("Samples compiled into one program.")
    assert base == "Overrides input_batch_size = 2 (base.yaml:2)"


BASE = """\
checkpoint: {keep: 2, folders: [a, b], tuning: {waits: {x: 1s, y: 2s}}}
stages: [{name: one}, {name: two}]
"""
STAGES = 'stages[0].name = "one" (base.yaml:2)|stages[1].name = "two" (base.yaml:2)'


@pytest.mark.parametrize(
    ("name", "text", "field", "overrides"),
    [
        ("job.yaml", "check¦point: {keep: 5}", "checkpoint", ""),
        ("job.yaml", "checkpoint.ke¦ep: 5", "keep", "checkpoint.keep = 2 (base.yaml:1)"),
        ("job.yaml", "saver: {ke¦ep: null}", "keep", "checkpoint.keep = 2 (base.yaml:1)"),
        ("job.toml", "[checkpoint]\nke¦ep = 5", "keep", "checkpoint.keep = 2 (base.yaml:1)"),
        ("job.yaml", "keep_¦last: 5", "keep_last", ""),
        ("job.yaml", "na¦me: x", "name", ""),
        ("job.yaml", "sta¦ges: [{name: x}]", "stages", STAGES),
        ("job.txtpb", "stages {} sta¦ges {}", "stages", STAGES),
        ("job.yaml", "stages: [{na¦me: x}]", "name", ""),
        ("job.yaml", "stages[-1].na¦me: x", "name", STAGES.split("|")[1]),
        (
            "job.yaml",
            "checkpoint.folders[0]: ¦c",
            "folders",
            'checkpoint.folders = ["a", "b"] (base.yaml:1)',
        ),
        (
            "job.yaml",
            "checkpoint.tuning.waits: {¦y: 3s}",
            "waits",
            'checkpoint.tuning.waits.y = "2s" (base.yaml:1)',
        ),
    ],
)
def test_hover_names_only_what_is_replaced(opened, name, text, field, overrides):
    lines = hover(opened, Train, name, text, BASE).split("\n")
    assert lines[0].startswith(f"{field}: ")
    found = [line.removeprefix("Overrides ") for line in lines if line.startswith("Overrides")]
    assert "|".join(found) == overrides


@pytest.mark.parametrize("text", ["# na¦me: x", "nmae¦x: 1", "name: [¦", "name: x\n\n¦\n"])
def test_there_is_no_hover_where_no_field_is(opened, text):
    assert hover(opened, Train, "job.yaml", text) is None


SECRETS = """\
wandb: {api_key: hunter1}
mirrors: [{api_key: hunter2}]
named: {a: {api_key: hunter3}}
plugin: {"@type": awkward.secret.Tracker, api_key: hunter4}
tokens: [hunter5]
headers: {hunter6: hunter7}
login: {user: hunter8, pins: {hunter9: 1}}
claims: {hunter10: [hunter11]}
"""


@pytest.mark.parametrize("text", [SECRETS, "wandb: null\nnamed: null\nplugin: null\nlogin: null"])
def test_hover_never_shows_a_secret(opened, text):
    report = opened(Vault, "job.yaml", text, SECRETS)
    found = filter(None, (field_use_at(report, offset) for offset in range(len(text))))
    shown = "".join(hover_text(report, each) for each in {m.path: m for m in found}.values())
    assert "hunter" not in shown
    assert shown.count("= <secret>") >= 4


@pytest.mark.parametrize("text", ["stage: {optim¦izer: sgd}", "stage.optimizer: s¦gd"])
def test_hover_on_a_oneof_gives_its_members_and_its_comment(opened, text):
    said = "optimizer: one of adam, sgd, default adam\n\nHow the weights are updated."
    assert hover(opened, Run, "job.yaml", text) == said


def fixed(opened, cls, name, text):
    report = opened(cls, name, text)
    return [spliced(text, fix.splices) for fix in fixes(report, 0, len(text))]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("job.yaml", "nmae: x  # kept", "name: x  # kept"),
        ("job.json", '{"nmae": "x"}', '{"name": "x"}'),
        ("job.toml", "[checkpiont]\nkeep = 1", "[checkpoint]\nkeep = 1"),
        ("job.toml", "checkpoint.kep = 1", "checkpoint.keep = 1"),
        ("job.txtpb", "stages { nmae: 'x' }", "stages { name: 'x' }"),
        ("job.yaml", "checkpoint.kep: 1", "checkpoint.keep: 1"),
        ("job.yaml", "'checkpiont.keep': 1", "'checkpoint.keep': 1"),
        ("job.yaml", "optimizer: momentun", "optimizer: MOMENTUM"),
        ("job.yaml", "fallbacks: [ADAM, 'ADAN']", "fallbacks: [ADAM, 'ADAM']"),
        ("job.toml", "optimizer = '''ADAN'''", "optimizer = '''ADAM'''"),
        ("job.yaml", "optimizer: &a ADAN", "optimizer: &a ADAM"),
        ("job.txtpb", "optimizer: OPTIMIZER_MOMENTUN", "optimizer: OPTIMIZER_MOMENTUM"),
        ("job.yaml", "bs: 1", "batch_size: 1"),
        ("job.yaml", "saver.keep: 1", "checkpoint.keep: 1"),
        ("job.json", '{"optimizer": "heavy_ball"}', '{"optimizer": "momentum"}'),
        ("job.yaml", "title: x", "name: x"),
        (
            "job.toml",
            "[saver]\nkeep = 1\n[saver.tuning]\nsteps = 2",
            "[checkpoint]\nkeep = 1\n[checkpoint.tuning]\nsteps = 2",
        ),
        ("job.txtpb", "optimizer: OPTIMIZER_HEAVY_BALL", "optimizer: OPTIMIZER_MOMENTUM"),
        ("job.yaml", "name: x\nfolders: [a]\n", "name: x\ncheckpoint:\n  folders: [a]\n"),
        (
            "job.txtpb",
            "checkpoint {\n  keep: 1\n  batch_size: 8\n}\n",
            "checkpoint {\n  keep: 1\n}\nbatch_size: 8\n",
        ),
    ],
)
def test_a_quick_fix_leaves_nothing_to_report(opened, name, text, expected):
    assert fixed(opened, Train, name, text) == [expected]
    assert opened(Train, name, expected).problems == []


@pytest.mark.parametrize("text", ["optimizr: sgd", "optimizer: sgdd", "optimizer: descent"])
def test_a_quick_fix_for_a_oneofs_name_or_its_member(opened, text):
    assert fixed(opened, Stage, "job.yaml", text) == ["optimizer: sgd"]


def test_the_projects_allow_holds_and_a_secret_may_be_left_out(write):
    cls = top_class("message Top: string a = 1; string key = 2 required: true debug_redact: true")
    entry = f'[[files]]\nmatch = "job.*"\ntype = "{cls._schema.full_name}"\n'
    for allow, codes in (("", ["none-text"]), ('allow = ["none-text"]\n', [])):
        files = Workspace(
            lambda _, allow=allow: write("optproto.toml", allow + entry), TypeSources()
        )
        for text in ("a: None", "a: None\nkey: <secret>"):
            files.change(path := str(Path("job.yaml").resolve()), text)
            assert [each.code for each in files.reports[path].problems] == codes


@pytest.mark.parametrize(
    "text",
    [
        "zzz: 1",
        "optimizer: zzz",
        "optimizer: ADAGRAD",
        "keep: 1\ncheckpoint: {keep: 2}",
        "name: x\nkeep: 1  # for the audit\n",
    ],
)
def test_no_fix_guesses_or_loses_anything(opened, text):
    assert opened(Train, "job.yaml", text).problems
    assert fixed(opened, Train, "job.yaml", text) == []


@pytest.mark.parametrize("mark", ["", "debug_redact: true"])
@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("Mode a = 1", "a: MODE_SAVE"),
        ("Mode a = 1", "a: MODE_SLOW"),
        ("repeated Mode a = 1", "a: [MODE_SAVE]"),
        ("Part a = 1", "a: {mode: MODE_SAVE}"),
    ],
)
def test_a_fix_names_an_enums_value_unless_it_is_a_secret(opened, field, text, mark):
    types = (
        'message Part: Mode mode = 1; enum Mode: MODE_A = 0; MODE_SAFE = 1 formerly: "MODE_SLOW"'
    )
    cls = top_class(f"message Top: {field} {mark}; {types}")
    assert opened(cls, "job.yaml", text).problems
    assert ["SAFE" in each for each in fixed(opened, cls, "job.yaml", text)] == [True] * (not mark)


@pytest.mark.parametrize(
    ("name", "text", "is_checked"),
    [
        ("ci.yaml", "jobs: [", False),
        ("notes.md", '"@type": awkward.evolved.Train', False),
        ("page.json", '{"@type": "https://schema.org/Person"}', False),
        ("envoy.yaml", 'filter:\n  "@type": type.googleapis.com/envoy.Filter', False),
        ("a.yaml", '"@type": awkward.evolved.Train', True),
        ("a.yaml", '"@type": awkward.evolved.Trian', True),
        ("a.yaml", "name: [\n'@type': awkward.evolved.Train", True),
        ("a.json", '{\n  "$schema": "x",\n  "@type": "awkward.evolved.Train",\n  "na', True),
        ("a.toml", '"@type" = "awkward.evolved.Train"\nname =', True),
        ("a.txtpb", "# proto-message: awkward.evolved.Train\nname {", True),
        ("a.txtpb", "name {", False),
    ],
)
def test_a_file_that_no_entry_matches_is_checked_if_it_names_a_type(opened, name, text, is_checked):
    assert bool(opened(Train, name, text)) == is_checked


def test_a_project_file_of_another_user_is_reported_and_not_used(write, monkeypatch):
    write("optproto.toml", '[[files]]\nmatch = "job.*"\ntype = "awkward.evolved.Train"\n')
    real = os.lstat

    def as_anothers(path, **keywords):
        found = [*real(path, **keywords)]
        found[stat.ST_UID] += 1000 * str(path).endswith("optproto.toml")
        return os.stat_result(found)

    monkeypatch.setattr(os, "lstat", as_anothers)
    files = Workspace(find_project_file, TypeSources())
    files.change(str(Path("job.yaml").resolve()), "nmae: x")
    [notice] = files.notices()
    assert ("belongs to another user" in notice, files.reports) == (True, {})


def test_positions_count_the_editors_units_and_its_line_ends():
    text = "\ufeffa😀b\x0c\u2028c\r\nd\re"
    lines = Positions(text, lambda part: len(part.encode("utf-16-le")) // 2)
    for letter, position in {
        "a": (0, 1),
        "b": (0, 4),
        "c": (0, 7),
        "d": (1, 0),
        "e": (2, 0),
    }.items():
        assert lines.position(offset := text.index(letter) - 1) == position
        assert lines.offset(*position) == offset
    assert (lines.offset(0, 99), lines.offset(9, 0)) == (text.index("\r") - 1, len(text) - 1)
    assert lines.span_of(optproto.Problem("", "", line=2)) == (8, 9)


def test_without_pygls_the_command_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    result = run("lsp")
    assert (result.status, "optproto[lsp]" in result.errors[0]) == (1, True)
