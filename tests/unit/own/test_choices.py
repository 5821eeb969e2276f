"""A oneof as a choice: its properties, its default, and its name as a key."""

from pathlib import Path

import jsonschema
import pytest
from awkward import choices_pb2
from awkward.choices_opt import Adam, Run, Sgd, Source, Stage
from support.problems import problems_of, warnings_of
from support.schemas import wrapped

import optproto
from optproto._inspect.describe import template

NEWER = "has no member that this schema knows; a newer sender may have chosen one of its own"


def test_the_properties_give_the_member_and_its_name():
    stage = Stage(sgd=Sgd(momentum=0.9), steps=0)
    assert (stage.optimizer, stage.which_optimizer) == (Sgd(momentum=0.9), "sgd")
    assert (stage.length, stage.which_length, stage.epochs) == (0, "steps", None)
    assert (Run().from_, Run().which_from, Run(checkpoint="").from_) == (None, None, "")
    assert (stage.has("optimizer"), Run().has("from")) == (True, False)
    assert optproto.get(Run(stage=stage), "stage.optimizer") == "sgd"


@pytest.mark.parametrize(
    "stage",
    [
        Stage(),
        Stage.from_bytes(b""),
        Stage.from_json("{}"),
        Stage.from_dict({}),
        Run().stage,
        Run.from_bytes(b"\x12\x00").later[0],
        Stage(sgd=Sgd(), steps=1).with_sgd(None).with_steps(None),
        Stage(sgd=Sgd(), epochs=1).replace(sgd=None, epochs=None),
        Stage(sgd=Sgd(), steps=1).updated({"optimizer": None, "steps": None}),
    ],
)
def test_the_default_member_is_written_in_for_plain_readers(stage):
    plain = choices_pb2.Stage.FromString(stage.to_bytes())
    assert (plain.WhichOneof("optimizer"), plain.adam.lr, plain.epochs) == ("adam", 0.001, 10)
    assert (stage, stage.optimizer, repr(stage)) == (Stage(), Adam(), "Stage()")


def test_a_member_from_a_newer_schema_is_not_replaced_by_the_default():
    stage = Stage.from_bytes(newer := b"\x18\x01\x4a\x00")
    assert stage.to_bytes() == newer
    for read in (lambda: stage.optimizer, lambda: stage.which_optimizer, stage.validate):
        assert problems_of(read) == [f"optimizer: {NEWER}"]


def test_a_required_choice():
    missing = "place: required, but not set; give one of path, url"
    assert problems_of(Source().validate) == [missing]
    assert problems_of(optproto.loads, "source: {}", "yaml", type=Run) == [
        f"line 1: source.{missing}"
    ]
    assert Source(path="").validate().place == ""
    assert Run().validate().source is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("b.yaml", "stage: {optimizer: sgd}"),
        ("b.yaml", "stage.optimizer: SGD"),
        ("b.json", '{"stage": {"optimizer": "sgd"}}'),
        ("b.toml", 'stage.optimizer = "sgd"'),
        ("b.txtpb", "stage { optimizer: sgd }"),
        ("b.txtpb", 'stage { optimizer: "sgd" }'),
    ],
)
def test_its_name_as_a_key_drops_the_other_member_and_keeps_its_own(write, name, text):
    other, own = write("a.yaml", "stage.adam.lr: 0.5"), write("c.yaml", "stage.sgd.lr: 0.5")
    assert optproto.load(other, write(name, text), type=Run).stage.optimizer == Sgd()
    assert optproto.load(own, name, type=Run).stage.optimizer == Sgd(lr=0.5)


@pytest.mark.parametrize(
    "line",
    [
        "--stage.optimizer sgd --stage.sgd.lr 0.2",
        "--stage.sgd.lr 0.2 --stage.optimizer=sgd",
        "--stage {optimizer:\tsgd,sgd.lr:\t0.2}",
        "--stage {sgd:\t{lr:\t0.2},optimizer:\tsgd}",
    ],
)
def test_flags_switch_in_any_order(write, line):
    run = optproto.parse_args(Run, line.split(" "), files=[write("a.yaml", "stage.adam.lr: 0.5")])
    assert run.stage.optimizer == Sgd(lr=0.2)


@pytest.mark.parametrize(
    ("assignments", "length"),
    [
        (["length=steps", "steps=4"], 4),
        (["steps=4", "length=steps"], 4),
        (["length=steps", "length=epochs"], 10),
    ],
)
def test_a_later_layer_may_give_a_picked_scalar_its_value(assignments, length):
    assert optproto.load(type=Stage, assignments=assignments).length == length


@pytest.mark.parametrize(
    ("first", "second", "dropped"),
    [
        ("optimizer=sgd", "adam.lr=0.3", "sgd"),
        ("optimizer=adam", "sgd.lr=0.3", "adam"),
        ("sgd.lr=0.1", "adam.lr=0.3", "sgd"),
        ("length=epochs", "steps=3", "epochs"),
    ],
)
def test_a_later_layer_does_not_overturn_a_choice_in_passing(first, second, dropped):
    [problem] = optproto.check(type=Stage, assignments=[first, second])
    assert (problem.path, problem.code) == (dropped, "oneof-dropped")
    assert optproto.check(type=Stage, assignments=[first, f"{dropped}=null", second]) == []


def test_the_empty_message_of_a_required_choice_is_not_dropped_in_passing():
    cls = choice("required: true", 'type: TYPE_MESSAGE type_name: ".A"')
    [problem] = optproto.check(type=cls, assignments=["two={}", "one=1"])
    assert (problem.path, problem.code) == ("two", "oneof-dropped")


def test_a_flag_that_was_not_passed_does_not_name_the_oneof():
    overrides = {"optimizer": None, "sgd.lr": 0.3}
    [problem] = optproto.check(type=Stage, assignments=["optimizer=adam"], overrides=overrides)
    assert problem.code == "oneof-dropped"


@pytest.mark.parametrize(
    ("change", "text"),
    [({"sgd.lr": 0.5}, "sgd:\n  lr: 0.5\n"), ({"sgd": {}}, "sgd: {}\n"), ({"sgd": None}, "")],
)
def test_an_edit_fixes_a_key_with_no_value(write, change, text):
    optproto.edit(file := write("a.yaml", "sgd:\nsteps: 1\n"), change, type=Stage)
    assert Path(file).read_text() == f"{text}steps: 1\n"


@pytest.mark.parametrize("selector", ["optimizer=adam", "adam.lr=0.001", "epochs=10"])
def test_a_selector_sees_the_default_member(write, selector):
    file = write("a.yaml", "later: [{}, {sgd: {}, steps: 1}]")
    run = optproto.load(file, type=Run, assignments=[f"later[{selector}]=null"])
    assert run.later == (Stage(sgd=Sgd(), steps=1),)


def test_a_variable_switches(write, monkeypatch):
    monkeypatch.setenv("J_OPTIMIZER", "sgd")
    monkeypatch.setenv("J_LENGTH", "forever")
    arguments = {"type": Stage, "env_prefix": "J_"}
    stage = optproto.load(write("a.yaml", "adam: {lr: 0.5}"), **arguments)
    assert (stage.optimizer, stage.which_length) == (Sgd(), "forever")
    assert {each.file for each in optproto.explain("a.yaml", **arguments)} == {
        "J_OPTIMIZER",
        "J_LENGTH",
    }
    assert stage.updated({"length": "epochs"}).length == 10


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("optimizer: lion", "optimizer: expected one of adam, sgd, got lion"),
        ("optimizer: {sgd: {}}", "got a mapping; a member's values go under its own name"),
        ("optimizer.sgd.lr: 1", "optimizer: takes one of adam, sgd; a member's own path starts"),
        ("optimizer: sgd\nadam: {lr: 1}", "optimizer: is sgd, so adam cannot be set beside it"),
        ("length: steps", "steps: is chosen, but has no value; give it one"),
        ("sgd:\n  # lr: 0.5", "sgd: has no value, so it is left out; give one"),
        ("optimiser: sgd", "optimiser: unknown field; did you mean optimizer?"),
    ],
)
def test_a_key_that_picks_nothing_clear_is_refused(text, problem):
    [found] = problems_of(optproto.loads, text, "yaml", type=Stage)
    assert problem in found


def test_a_members_old_name_picks_it_with_a_warning():
    assert warnings_of(optproto.loads, "optimizer: descent", "yaml", type=Stage) == [
        "line 1: sgd: descent is its old name; write sgd"
    ]


@pytest.mark.parametrize("format", ["yaml", "json", "toml", "text"])
def test_writers_never_use_the_key(format):
    run = Run(later=[Stage(sgd=Sgd(), steps=5)])
    text = optproto.dumps(run, format)
    assert ("optimizer" in text, optproto.loads(text, format)) == (False, run)


def test_help_describe_and_the_json_schema_show_it(run, capsysbinary):
    with pytest.raises(SystemExit):
        optproto.parse_args(Run, ["--help"])
    shown = " ".join(capsysbinary.readouterr().out.decode().split())
    assert "--stage.optimizer {adam,sgd} How the weights are updated. (default adam)" in shown
    assert (
        "optimizer: one of adam, sgd; default adam" in run("describe", "awkward.choices.Stage").out
    )
    assert optproto.loads("\n".join(template(Run._schema)), "yaml") == Run()
    of_files = jsonschema.Draft202012Validator(optproto.json_schema(Stage)).is_valid
    assert [of_files({"optimizer": name}) for name in ("sgd", "lion")] == [True, False]
    whole = jsonschema.Draft202012Validator(optproto.json_schema(Source, complete=True)).is_valid
    assert [whole(each) for each in ({"url": "a"}, {}, {"place": "url"})] == [True, False, False]


def choice(rules, second="type: TYPE_INT32", more=""):
    return wrapped(
        f'oneof_decl {{ name: "pick" options {{ [optproto.v1.oneof] {{ {rules} }} }} }}'
        'field { name: "one" number: 1 type: TYPE_INT32 oneof_index: 0 }'
        f'field {{ name: "two" number: 2 {second} oneof_index: 0 }} {more}'
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (['default: "tow"'], "the default: there is no member 'tow'"),
        (['default: "one"'], "the default: one needs a default of its own"),
        (['default: "one" required: true'], "a oneof with a default cannot be required"),
        (['default: "two"', 'type_name: ".A"'], "the default leads back to this message"),
        (
            ["", 'type: TYPE_INT32 options { [optproto.v1.field] { default: "1" } }'],
            "two has a default, but is not the oneof's own",
        ),
    ],
)
def test_a_misused_annotation_names_the_oneof(arguments, cause):
    [problem] = problems_of(choice, *arguments)
    assert problem.startswith(f"A.pick: {cause}")


def test_a_field_wins_over_the_name_of_a_property():
    cls = choice("", more='field { name: "which_pick" number: 3 type: TYPE_INT32 }')
    assert (cls(two=2, which_pick=3).which_pick, cls(two=2).pick) == (3, 2)


def test_entries_are_added_to_a_map_or_replaced():
    run = Run(labels={"a": "1", "b": "2"})
    assert run.with_added_labels({"b": "3", "c": "4"}).labels == {"a": "1", "b": "3", "c": "4"}
    assert run.labels == {"a": "1", "b": "2"}
    with pytest.raises(TypeError, match="labels: expected"):
        run.with_added_labels({"a": 1})


def test_a_docstring_has_the_default_and_the_bounds():
    assert Adam.with_lr.__doc__ == "Rules: default 0.001, range (0, 1]."
