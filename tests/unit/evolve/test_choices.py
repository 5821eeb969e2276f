"""`breaking` and `migrate`, for a oneof's default, its rules, and its name as a key."""

import json
from pathlib import Path

import pytest

DEFAULT, REQUIRED = "[oneof default]", "[oneof required]"


def schema(adam="", sgd="", name="o", lr=1):
    return (
        f"oneof {name} Adam adam = 1 {adam}; oneof {name} Sgd sgd = 2 {sgd};"
        f'message Adam: optional int32 lr = 1 default: "{lr}"; message Sgd: int32 n = 1'
    )


def scalars(a, b=""):
    return f"oneof o int32 a = 1 {a}; oneof o int32 b = 2 {b}"


def findings(run, *files):
    found = json.loads(run("breaking", *files, "--report=json").out)
    return [f"{each['code']} {each['path']}: {each['message']}" for each in found]


SEVEN = f'{DEFAULT} default: "7"'
CHANGED = "changed-default Top.o: the default changed from "


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (schema(DEFAULT), schema("", DEFAULT), CHANGED + "adam to sgd"),
        (schema(), schema(DEFAULT), CHANGED + "none to adam"),
        (schema(DEFAULT), schema(), CHANGED + "adam to none"),
        (scalars(SEVEN), scalars("", SEVEN), CHANGED + "a to b"),
        ("optional int32 a = 1", f"oneof o int32 a = 1 {SEVEN}", CHANGED + "none to a"),
        (
            scalars(SEVEN),
            scalars(SEVEN.replace("7", "8")),
            "changed-default Top.a: the default changed from 7 to 8",
        ),
        (schema(DEFAULT), schema(REQUIRED), "new-required Top.o: is now required"),
        ("", schema(REQUIRED), "new-required Top.o: is now required"),
        (
            schema(REQUIRED),
            schema(DEFAULT),
            "looser-rule Top.o: is no longer required, but old readers need it",
        ),
        (
            "",
            schema(DEFAULT),
            "new-default Top.o: is new, so every old file gets its default, adam",
        ),
    ],
)
def test_each_change_is_said_once(change, old, new, said):
    assert findings(change(old, new)) == [said]


def test_a_renamed_oneof_stops_only_the_files_that_use_it_as_a_key(change, write):
    files = write("a.yaml", "o: sgd\n"), write("b.yaml", "sgd: {}\n")
    assert findings(change(schema(), schema(name="way")), *files) == [
        "changed-oneof Top.adam: the oneof changed from o to way",
        "changed-oneof Top.sgd: the oneof changed from o to way",
        "stops-loading o: unknown field",
    ]


@pytest.mark.parametrize(
    ("old", "new", "before", "after"),
    [
        (schema(DEFAULT), schema("", DEFAULT), "", "adam: {}\n"),
        (schema(DEFAULT), schema(REQUIRED), "", "adam: {}\n"),
        (schema(DEFAULT), schema("", DEFAULT, lr=2), "", "adam:\n  lr: 1\n"),
        (schema(DEFAULT), schema("", DEFAULT), "o: sgd\n", "o: sgd\n"),
        (schema(DEFAULT), schema(DEFAULT, lr=2), "o: adam\n", "o: adam\nadam:\n  lr: 1\n"),
        (scalars(SEVEN), scalars("", SEVEN), "", "a: 7\n"),
        (scalars(SEVEN), scalars(SEVEN.replace("7", "8")), "o: a\n", "o: a\na: 7\n"),
        (
            schema(DEFAULT),
            schema("", f'{DEFAULT} formerly: "sgd"').replace("sgd = ", "descent = "),
            "o: 'sgd' # c\n",
            "o: 'descent' # c\n",
        ),
    ],
)
def test_migrate_keeps_the_member(change, write, old, new, before, after):
    run = change(old, new)
    write("a.yaml", before)
    for _ in "12":
        assert (run("migrate", "a.yaml").errors, Path("a.yaml").read_text()) == ([], after)
    assert not [each for each in findings(run, "a.yaml") if "changes-meaning" in each]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.yaml", "sgd: {}\n", "sgd: {}\nadam: null\n"),
        ("a.toml", "sgd = {}\n", 'sgd = {}\no = "sgd"\n'),
    ],
)
def test_an_overlay_drops_the_member_whose_old_default_its_base_gets(
    change, write, name, before, after
):
    run = change(schema(DEFAULT), schema(DEFAULT, lr=2))
    assert run("migrate", write(name, before), "--base", write("base.yaml", "")).errors == []
    assert [Path(each).read_text() for each in ("base.yaml", name)] == ["adam:\n  lr: 1\n", after]


def test_no_file_can_ask_for_no_member_once_there_is_a_default(change, write):
    done = change(schema(), schema(DEFAULT))("migrate", write("a.yaml", ""))
    assert done.status == 1
    assert done.errors[0].endswith("no file can ask for that any more")
