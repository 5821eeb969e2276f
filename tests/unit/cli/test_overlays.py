"""Files over a project's base: stacking, comparing, querying and choosing them."""

import json
import os
from pathlib import Path

import pytest

PROJECT = """imports = ["awkward.evolved_opt", "awkward.secret_opt", "awkward.choices_opt"]
[[files]]
match = "*.train.yaml"
type = "awkward.evolved.Train"
base = ["base.yaml", "site.yaml"]
[[files]]
match = "*.vault.yaml"
type = "awkward.secret.Vault"
[[files]]
match = "*.run.yaml"
type = "awkward.choices.Run"
"""


@pytest.fixture(autouse=True)
def repository(write, monkeypatch):
    monkeypatch.syspath_prepend("unused")  # This restores sys.path.
    os.mkdir(".git")
    write("optproto.toml", PROJECT)
    write("base.yaml", "name: base\nbatch_size: 1\ncheckpoint: {folders: [a, b]}\n")
    write("site.yaml", "batch_size: 2\n")
    write("eu.train.yaml", "name: eu  # Ours.\nbatch_size: 0\n")
    write("us.train.yaml", "name: us\nstages: [{name: warm}, {name: main, batch_size: 8}]\n")
    write("a.vault.yaml", "name: vault\nwandb: {api_key: hunter2}\nnamed: {x: {retries: 3}}\n")


def lines(result):
    assert result.errors == []
    return result.out.splitlines()


@pytest.mark.parametrize("command", ["convert", "explain", "fingerprint"])
@pytest.mark.parametrize("named", ["", "base.yaml", "./site.yaml", "base.yaml site.yaml"])
def test_a_file_is_stacked_over_its_bases_once(run, write, command, named):
    write("us.train.yaml", "name: us\ncheckpoint: {folders+: [c]}\n")
    write("site.yaml", "batch_size: 2\ncheckpoint: {folders+: [s]}\n")
    flags = "--no-project", "--import", "awkward.evolved_opt", "--type", "awkward.evolved.Train"
    expected = run(command, "base.yaml", "site.yaml", "us.train.yaml", *flags)
    got = run(command, *named.split(), "us.train.yaml")
    assert [line.replace("./", "") for line in lines(got)] == lines(expected)


def test_a_base_overrides_no_file_that_is_named(run, write):
    converted = run("convert", write("mine.yaml", "batch_size: 5"), "us.train.yaml")
    assert "batch_size: 5" in lines(converted)


def test_convert_does_not_flatten_an_overlay_in_place(run):
    result = run("convert", "eu.train.yaml", "-o", "us.train.yaml")
    assert result.errors[0].startswith("us.train.yaml: overrides base.yaml in this project")
    assert Path("us.train.yaml").read_text().startswith("name: us")


def test_convert_does_not_drop_ignored_keys_from_its_input(run, write):
    file = write("b.vault.yaml", "kind: mine")
    assert run("convert", file, "-o", file, "--ignore-unknown").status == 1
    assert Path(file).read_text() == "kind: mine"


def test_diff_sees_a_zero_over_a_base(run, write):
    write("us.train.yaml", "name: eu")
    assert lines(run("diff", "us.train.yaml", "eu.train.yaml")) == ["batch_size: 2 -> 0"]
    other = "--base", write("other.yaml", "batch_size: 7")
    assert lines(run("diff", "us.train.yaml", "eu.train.yaml", *other)) == ["batch_size: 7 -> 0"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("[a, b, d]", "[a, b, c, d]", ['[2]: added "c"']),
        ("[a, b, c]", "[b, c]", ['[0]: removed "a"']),
        ("[a, b]", "[a, c]", ['[1]: "b" -> "c"']),
        ("[a, b, c]", "[c, a, b]", ['[2]: removed "c"', '[0]: added "c"']),
        ("[]", "[a]", ['[0]: added "a"']),
    ],
)
def test_lists_are_compared_item_by_item(run, write, old, new, expected):
    files = [write(f"{n}.train.yaml", f"checkpoint.folders: {x}") for n, x in enumerate((old, new))]
    assert lines(run("diff", *files)) == [f"checkpoint.folders{each}" for each in expected]


def test_an_item_is_followed_by_its_name_past_an_insertion(run, write):
    old = write("1.vault.yaml", "mirrors: [{project: a, retries: 1}]\npin: 11")
    new = write("2.vault.yaml", "mirrors: [{project: b, api_key: k}, {project: a, retries: 2}]")
    added = {"project": "b", "api_key": "<secret>"}
    assert lines(run("diff", old, new)) == [
        f"mirrors[0]: added {json.dumps(added)}",
        "mirrors[1].retries: 1 -> 2",
        "pin: <secret> -> null",
    ]
    assert json.loads(run("diff", old, new, "--report", "json").out) == [
        {"file": None, "path": "mirrors[0]", "change": "added", "old": None, "new": added},
        {"file": None, "path": "mirrors[1].retries", "change": "changed", "old": 1, "new": 2},
        {"file": None, "path": "pin", "change": "changed", "old": "<secret>", "new": None},
    ]


def test_diff_names_a_changed_choice_and_the_changed_type_in_an_any(run, write):
    files = write("1.run.yaml", ""), write("2.run.yaml", "stage: {optimizer: sgd}\ncheckpoint: c")
    assert lines(run("diff", *files)) == [
        'stage.optimizer: "adam" -> "sgd"',
        'stage.adam: {"lr": 0.001} -> null',
        'stage.sgd: null -> {"lr": 0.1}',
        'checkpoint: null -> "c"',
    ]
    held = "awkward.choices.Adam", "awkward.choices.Sgd"
    files = [write(f"{x}.vault.yaml", f"plugin: {{'@type': {x}, lr: 1}}") for x in held]
    assert lines(run("diff", *files))[0] == 'plugin.@type: "{}" -> "{}"'.format(*held)


def test_get_and_where_take_the_name_of_a_oneof(run, write):
    files = write("1.run.yaml", ""), write("2.run.yaml", "stage: {optimizer: sgd}\ncheckpoint: c")
    assert lines(run("get", "stage.optimizer", files[0])) == ["adam"]
    assert lines(run("get", "from", *files)) == ['2.run.yaml: "checkpoint"']
    for where in ("stage.optimizer=sgd", "stage.optimizer=descent", "from=checkpoint"):
        assert lines(run("get", "stage.epochs", *files, "--where", where)) == ["2.run.yaml: 10"]
    assert lines(run("get", "stage.epochs", *files, "--where", "from=null")) == ["1.run.yaml: 10"]
    assert run("get", "labels", *files, "--where", "stage.optimizer=sdg").errors == [
        "no file matches --where",
        "optimizer: expected one of adam, sgd, got 'sdg'",
    ]


def test_bytes_are_base64_unless_they_are_printed_alone(run, write):
    files = write("1.yaml", ""), write("2.yaml", "fullargspec: AP8=")
    flags = "--type", "tensorflow.FunctionSpec"
    assert run("get", "fullargspec", files[1], *flags).data == b"\0\xff"
    assert lines(run("get", "fullargspec", *files, *flags))[-1] == '2.yaml: "AP8="'
    assert json.loads(run("diff", *files, *flags, "--report", "json").out)[0]["new"] == "AP8="


def test_the_json_report_holds_only_numbers_that_every_reader_keeps(run, write):
    old, new = write("1.yaml", ""), write("2.yaml", f"wide: {2**53 + 1}")
    presence = "--import", "awkward", "--type", "awkward.Presence", "--no-project"
    [change] = json.loads(run("diff", old, new, *presence, "--report", "json").out)
    assert change["new"] == str(2**53 + 1)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("name eu.train.yaml", ["eu"]),
        ("batch_size us.train.yaml", ["2"]),
        ("checkpoint.keep us.train.yaml", ["3"]),
        ("checkpoint.folders us.train.yaml", ['["a", "b"]']),
        ("stages[*].name us.train.yaml", ["warm", "main"]),
        ("batch_size", ["eu.train.yaml: 0", "us.train.yaml: 2"]),
        ("name .", ['a.vault.yaml: "vault"', 'eu.train.yaml: "eu"', 'us.train.yaml: "us"']),
        ("stages[name=main].batch_size", ["us.train.yaml: 8"]),
        ("stages[*].batch_size", ["us.train.yaml: 8"]),
        ("name --where batch_size=0", ['eu.train.yaml: "eu"']),
        ("--where batch_size=0x2 name", ['us.train.yaml: "us"']),
        ("name --where stages[*].name=main", ['us.train.yaml: "us"']),
        ("name --where stages[name=main].batch_size=8", ['us.train.yaml: "us"']),
        ("name --where checkpoint.folders=b --where name='eu'", ['eu.train.yaml: "eu"']),
        ("name --where stages[0]=null", ['eu.train.yaml: "eu"']),
        ("name --where stages=null", ['eu.train.yaml: "eu"']),
        ("name --where named.*.retries=3", ['a.vault.yaml: "vault"']),
        ("wandb.api_key", ["a.vault.yaml: <secret>"]),
        ("wandb a.vault.yaml", ['{"api_key": "<secret>"}']),
        ("wandb.api_key a.vault.yaml --reveal", ["hunter2"]),
    ],
)
def test_get(run, words, expected):
    assert lines(run("get", *words.split())) == expected


def test_every_item_is_looked_at_though_some_lack_the_path(run, write):
    write("us.train.yaml", "stages: [{}, {stages: [{name: deep}]}]")
    assert lines(run("get", "stages[*].stages[0].name")) == ['us.train.yaml: "deep"']


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("batch_sise", "batch_sise: unknown field; did you mean batch_size?"),
        ("stages[5]", "stages: index 5 is past the end: the list has 2 items"),
        ("pin a.vault.yaml", "a.vault.yaml: pin: is not set"),
        ("name --where name=asia", "no file matches --where"),
        ("name --where batch_size=many", "batch_size: expected an integer, got many"),
    ],
)
def test_finding_nothing_is_an_error_that_says_why(run, words, cause):
    result = run("get", *words.split())
    assert (result.status, result.out) == (1, "")
    assert cause in result.errors


@pytest.mark.parametrize("path", ["wandb.project", "wandb.api_key", "wandb", "wandb.retries"])
def test_null_chooses_the_files_that_leave_a_value_unset(run, write, path):
    write("a.vault.yaml", "name: a\nwandb: {project: p, api_key: k, retries: 1}")
    write("b.vault.yaml", "name: b")
    files = "a.vault.yaml", "b.vault.yaml"
    assert lines(run("get", "name", *files, "--where", f"{path}=null")) == ['b.vault.yaml: "b"']


def test_where_does_not_quote_a_mapping_that_may_hold_a_secret(run):
    result = run("get", "name", "a.vault.yaml", "--where", "wandb={api_key: hunter2}")
    assert result.errors[1] == "wandb: expected Tracker, got <secret>"


def test_an_unknown_key_is_removed_from_the_files_that_have_it(run, write):
    write("us.train.yaml", "name: us\nnmae: a\n")
    command = "edit", "eu.train.yaml", "us.train.yaml", "--set", "nmae=null"
    assert (run(*command).status, Path("us.train.yaml").read_text()) == (0, "name: us\n")
    assert run(*command).errors == ["eu.train.yaml: nmae: unknown field; did you mean name?"]


def test_a_bad_value_for_a_secret_is_not_quoted(run, write):
    result = run("get", "name", write("b.vault.yaml", "pin: 11"), "--where", "pin=many")
    assert result.errors == ["no file matches --where", "pin: expected an integer, got <secret>"]


def test_get_goes_on_past_a_file_that_does_not_load(run, write):
    write("bad.train.yaml", "batch_size: x")
    result = run("get", "batch_size")
    assert (result.status, len(result.out.splitlines())) == (1, 2)
    assert result.errors == ["bad.train.yaml:1: batch_size: expected an integer, got x"]
    assert "no file has a value at that path" in run("get", "batch_sise").errors


def contents():
    return {file.name: file.read_text() for file in Path().glob("*.yaml")}


def test_edit_changes_the_files_that_where_chooses(run):
    before = contents()
    assert run("edit", "--where", "batch_size=0", "--set", "name=idle").errors == []
    assert contents() == before | {"eu.train.yaml": "name: idle  # Ours.\nbatch_size: 0\n"}
    assert run("edit", "--set", "name=all").status == 2


@pytest.mark.parametrize(
    ("other", "where"),
    [("", "checkpoint.keep=3"), ("", "name=asia"), ("batch_size: x", "name=us")],
)
def test_edit_changes_all_the_files_or_none(run, write, other, where):
    write("zz.train.yaml", other)
    before = contents()
    assert run("edit", "--where", where, "--set", "stages[0].name=first").status == 1
    assert contents() == before
