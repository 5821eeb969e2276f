"""Editing a oneof: by its members, by its name, and in files that use that name as a key."""

from itertools import product
from pathlib import Path

import pytest
from awkward.choices_opt import Run, Stage

import optproto
from optproto._files.reading import Input, analyse
from optproto._tools.edit import revise

ADAM = "adam: {lr: 0.5}"
MARK = "# optproto: whole value\n"


def edited(format, base, text, change, **keywords):
    bases = [Input("base", "yaml", base)] * (base is not None)
    return revise(Input("a", format, text), change, Stage, bases=bases, **keywords).new.decode()


@pytest.mark.parametrize(
    ("format", "base", "before", "assignments", "after"),
    [
        ("yaml", None, "", "optimizer=sgd", "sgd: {}\n"),
        ("yaml", None, "", "optimizer=adam", "adam: {}\n"),
        ("yaml", None, "", "sgd.lr=1 steps=5", "sgd:\n  lr: 1.0\nsteps: 5\n"),
        ("yaml", "", "sgd: {}\n", "steps=5", "sgd: {}\nsteps: 5\n"),
        ("toml", "", "", "optimizer=sgd", "sgd = {}\n"),
        ("yaml", None, f"{ADAM}\nsteps: 5\n", "optimizer=sgd", "steps: 5\nsgd: {}\n"),
        ("yaml", None, f"{ADAM}\n", "optimizer=adam", f"{ADAM}\n"),
        ("yaml", None, "sgd: {}\nsteps: 5\n", "optimizer=null", "steps: 5\n"),
        ("yaml", None, f"{MARK}steps: 5\n", "steps=null", f"{MARK}epochs: 10\n"),
        # The file has the key.
        ("yaml", None, "optimizer: adam # c\n", "optimizer=sgd", "optimizer: sgd # c\n"),
        ("yaml", None, "optimizer: sdg # c\n", "optimizer=sgd", "optimizer: sgd # c\n"),
        ("yaml", None, "optimizer: SGD\n", "optimizer=sgd", "optimizer: SGD\n"),
        ("yaml", None, "optimizer: sgd\n", "sgd.lr=1", "optimizer: sgd\nsgd:\n  lr: 1.0\n"),
        ("yaml", None, "optimizer: sgd\nsteps: 5\n", "optimizer=null", "steps: 5\n"),
        ("yaml", None, "length: forever\n", "forever=null steps=5", "length: steps\nsteps: 5\n"),
        (
            "json",
            None,
            '{"optimizer": "adam", "adam": {}}',
            "optimizer=sgd",
            '{"optimizer": "sgd"}',
        ),
        ("yaml", ADAM, "optimizer: adam\n", "optimizer=sgd", "optimizer: sgd\n"),
        # A base's member is dropped on purpose: with null, or else with the key.
        ("yaml", ADAM, "", "optimizer=sgd", "adam: null\nsgd: {}\n"),
        ("toml", ADAM, "", "optimizer=sgd", 'optimizer = "sgd"\n'),
        ("text", ADAM, "", "adam=null sgd.lr=1", 'optimizer: "sgd"\nsgd {\n  lr: 1.0\n}\n'),
        ("toml", "steps: 5", "", "length=forever", "forever = {}\n"),
        ("toml", "sgd: {lr: 1}", "", "optimizer=null", 'optimizer = "adam"\n'),
    ],
)
def test_what_is_written(format, base, before, assignments, after):
    assert edited(format, base, before, assignments.split()) == after


BASES = [None, "", ADAM, "sgd: {lr: 1}\nsteps: 5", "optimizer: sgd\nlength: forever"]
FILES = {
    "yaml": ["", ADAM, "sgd.lr: 2", "optimizer: sgd", "optimizer: null", "adam: null\nsgd: {}"],
    "toml": ["", "adam.lr = 0.2", "optimizer = 'sgd'\nsgd.lr = 2", "length = 'epochs'"],
    "text": ["", "sgd { lr: 2 }", "optimizer: 'adam'", "steps: 3"],
}
CHANGES = [
    *({"optimizer": each} for each in ("adam", "sgd", None)),
    *({"length": each} for each in ("epochs", "forever", None)),
    {"adam": None},
    {"sgd": None},
    {"optimizer": "adam", "adam.lr": 0.3},
    {"optimizer": "sgd", "sgd.momentum": 0.9},
    {"length": "steps", "steps": 7},
]


@pytest.mark.parametrize("format", FILES)
def test_no_change_of_a_member_is_refused_over_any_base(format):
    checked = 0
    for base, text, layer in product(BASES, FILES[format], CHANGES):
        bases = [Input("base", "yaml", base)] * (base is not None)
        old = analyse([*bases, Input("a", format, text)], Stage)
        for change in () if old.has_error else ([layer], lambda x, layer=layer: x.updated(layer)):
            new = analyse([*bases, Input("a", format, edited(format, base, text, change))], Stage)
            assert new.result() == old.result().updated(layer), (base, text, layer)
            checked += 1
    assert checked > 300


def test_a_member_that_is_pushed_out_is_refused_unless_that_is_allowed():
    with pytest.raises(optproto.OptionsError, match="would push out steps") as caught:
        edited("yaml", None, "steps: 5\n", ["epochs=3"])
    allow = [caught.value.problems[0].code]
    assert edited("yaml", None, "steps: 5\n", ["epochs=3"], allow=allow) == "epochs: 3\n"


def test_a_dotted_key_and_the_items_of_a_list(write, run):
    text = "source.path: a\nstage.optimizer: {}\nlater:\n- optimizer: {} # c\n- steps: 1\n"
    write("a.yaml", text.format("adam", "adam"))
    sets = "--set", "stage.optimizer=sgd", "--set", "later.*.optimizer=sgd"
    assert run("edit", "a.yaml", *sets, "--type", Run._schema.full_name).errors == []
    assert Path("a.yaml").read_text() == text.format("sgd", "sgd") + "  sgd: {}\n"
