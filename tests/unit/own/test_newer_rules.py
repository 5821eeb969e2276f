"""The annotations `range`, `default_items`, `formerly` and `replaced_by`, and `deprecated`."""

import math
import warnings
from datetime import timedelta

import jsonschema
import pytest
from awkward import evolved_pb2
from awkward.evolved_opt import Checkpoint, Optimizer, Train, Tuning
from google.protobuf import duration_pb2, json_format
from support.problems import problems_of, warnings_of
from support.schemas import class_from, wrapped

import optproto
from optproto._inspect.describe import describe_fields, template

OUTSIDE = [
    ("lr", 0, "0 is outside the range (0, 1]"),
    ("lr", 1.5, "1.5 is outside the range (0, 1]"),
    ("dropout", 0.1, "0.1 is outside the range [0, 0.1)"),
    ("steps", 0, "0 is below the minimum, 1"),
    ("steps", 1000001, "1000001 is above the maximum, 1000000"),
    ("timeout", "301s", "301s is outside the range [1s, 5m]"),
    ("scale", 0.25, "0.25 is outside the range [0.5, )"),
    ("betas", [0.5, 1], "1 is outside the range [0, 1)"),
    ("waits", {"a": "3600s"}, "3600s is outside the range (, 1h)"),
]


@pytest.mark.parametrize(("name", "value", "cause"), OUTSIDE)
def test_a_range_holds_in_setters_files_validate_and_the_json_schema(name, value, cause):

    raw = json_format.ParseDict({name: value}, evolved_pb2.Tuning())
    for refuse in (
        lambda: Tuning(**{name: value}),
        lambda: getattr(Tuning(), f"with_{name}")(value),
        lambda: Tuning.from_dict({name: value}),
        Tuning.from_proto(raw).validate,
    ):
        (problem,) = problems_of(refuse)
        assert problem.startswith(name)
        assert problem.replace(".0 ", " ").endswith(cause)
    is_valid = jsonschema.Draft202012Validator(optproto.json_schema(Tuning)).is_valid
    assert is_valid({name: value}) == (name in ("timeout", "waits"))  # No pattern can add up units.


def test_the_ends_of_a_range_and_nan():
    edges = Tuning(
        lr=1.0, dropout=0.0, steps=1, timeout="5m", scale=math.inf, betas=[0], waits={"a": "-1h"}
    )
    assert optproto.check(edges) == []
    assert problems_of(Tuning.from_json, '{"lr": "NaN"}') == [
        "line 1: lr: nan is outside the range (0, 1]"
    ]
    assert optproto.check(Tuning.from_proto(evolved_pb2.Tuning(lr=math.nan)))[0].severity == "error"
    assert "outside the range" in problems_of(Tuning, timeout=duration_pb2.Duration(nanos=1))[0]


@pytest.mark.parametrize("text", ["lr: 7", "timeout: 1h", "timeout: {seconds: 0}", "betas: [2]"])
def test_a_later_layer_may_replace_a_value_outside_its_range(write, text):
    good = {"lr": 0.1, "timeout": "2s", "betas": [0.5]}
    assert len(optproto.check(write("a.yaml", text), type=Tuning)) == 1
    assert optproto.load("a.yaml", type=Tuning, overrides=good) == Tuning(**good)


def test_a_lists_default_is_written_in():
    tuning = Tuning.from_bytes(b"")
    assert (tuning.betas, tuning.timeout) == ((0.9, 0.999), timedelta(seconds=90))
    assert list(Tuning().to_proto().betas) == [0.9, 0.999]
    assert Tuning(betas=[0.9, 0.999]).to_dict()["betas"] == [0.9, 0.999]
    assert (
        Tuning(betas=[0.9, 0.999]).fingerprint()
        == Tuning().fingerprint()
        != Tuning(betas=[0.9]).fingerprint()
    )
    assert tuning.updated({"betas[0]": None, "betas+": 0.5}).betas == (0.999, 0.5)
    assert problems_of(Tuning, betas=[]) == [
        "betas: cannot be empty, which on the wire means the default, 0.9, 0.999"
    ]


def read(*texts, write, suffix="yaml"):
    """The options, and the code and text of each warning."""
    files = [write(f"{number}.{suffix}", text) for number, text in enumerate(texts)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        options = optproto.load(*files, type=Train)
    return options, [(each.message.args[0].code, str(each.message)) for each in caught]


def test_old_names_load_with_a_warning(write):
    train, found = read("BS: 4\noptimizer: heavy-ball\nsaver.keep: 5", write=write)
    assert train == Train(batch_size=4, optimizer="MOMENTUM", checkpoint=Checkpoint(keep=5))
    assert found == [
        ("old-name", "0.yaml:1: batch_size: BS is its old name; write batch_size"),
        ("old-name", "0.yaml:2: optimizer: heavy-ball is an old name; write OPTIMIZER_MOMENTUM"),
        ("old-name", "0.yaml:3: checkpoint: saver is its old name; write checkpoint"),
    ]
    _, found = read("batch: 4 optimizer: OPTIMIZER_HEAVY_BALL", write=write, suffix="txtpb")
    assert [code for code, _ in found] == ["old-name"] * 2
    (found,) = optproto.check(write("a.json", '{"batch": 5}'), type=Train)
    assert (found.column, found.end_column) == (2, 9)
    assert "given twice" in problems_of(read, "batch: 1\nbatch_size: 1", write=write)[0]
    assert Train(optimizer="HEAVY_BALL") == Train.from_json('{"optimizer": "OPTIMIZER_HEAVY_BALL"}')


def test_a_file_that_sets_what_is_deprecated_warns_and_python_does_not(write):
    text = "use_amp: true\nstages:\n- optimizer: adagrad\n- {fallbacks: [2], use_amp: false}"
    train, found = read(text, write=write)
    assert found == [
        ("deprecated", "0.yaml:1: use_amp: is deprecated"),
        ("deprecated", "0.yaml:3: stages[0].optimizer: ADAGRAD is deprecated"),
        ("deprecated", "0.yaml:4: stages[1].fallbacks: ADAGRAD is deprecated"),
    ]
    assert len(read(train.to_bytes(), write=write, suffix="pb")[1]) == 3
    assert Train().with_use_amp(True).updated({"optimizer": Optimizer.ADAGRAD}).validate().use_amp


OLD = Train(keep_last=5, dirs=["a"], tuning=Tuning(lr=0.5), title="t")
NEW = Train(name="t", checkpoint=Checkpoint(keep=5, folders=["a"], tuning=Tuning(lr=0.5)))


@pytest.mark.parametrize("format", ["yaml", "json", "toml", "text", "binpb", "hex"])
def test_loading_moves_a_replaced_fields_value_from_any_format(format):
    data = optproto.dumps(OLD.replace(stages=[OLD], plugin=OLD), format)
    with pytest.warns(optproto.OptionsWarning, match="is deprecated, and read as") as caught:
        assert optproto.loads(data, format, type=Train) == NEW.replace(stages=[NEW], plugin=NEW)
    assert len(caught) == 12


def test_a_replaced_field_stays_on_the_wire_and_validate_warns():
    assert Train.from_bytes(OLD.to_bytes()) == Train.from_json(OLD.to_json()) == OLD
    assert warnings_of(Train(keep_last=5).validate) == [
        "keep_last: is deprecated; its value belongs in checkpoint.keep"
    ]
    assert [each.code for each in optproto.check(OLD)] == ["deprecated"] * 4
    assert "keep_last" not in Train().to_dict(defaults=True)


@pytest.mark.parametrize(
    ("layers", "expected"),
    [
        (["checkpoint: {keep: 9}", "keep_last: 5"], {"keep": 5}),
        (["keep_last: 5", "checkpoint: {keep: 9}"], {"keep": 9}),
        (["keep_last: 5", "keep_last: null"], {}),
        (["{keep_last: 5, checkpoint: {keep: 5}}"], {"keep": 5}),
        (["{keep_last: 5, checkpoint.keep: 3}"], {"keep": 5}),
        (["{keep_last: 0, checkpoint: {keep: 9}}"], {"keep": 9}),
        (["dirs: [a]", "{dirs+: b}"], {"folders": ["a", "b"]}),
        (["checkpoint.folders: [a]", "dirs: []"], {}),
        (
            ["checkpoint.tuning.steps: 2", "{tuning: {lr: 1}, tuning.dropout: 0}"],
            {"tuning": {"lr": 1.0, "steps": 2}},
        ),
    ],
)
def test_each_layers_value_moves(write, layers, expected):
    assert read(*layers, write=write)[0] == Train.from_dict({"checkpoint": expected})


SENT = evolved_pb2.Train(tuning={"steps": 7})


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda train: train.with_added_dirs("b"), {"folders": ["a", "b"]}),
        (lambda train: train.updated({"dirs+": "b"}), {"folders": ["a", "b"]}),
        (lambda train: train.updated({"dirs-": "a"}), {"folders": []}),
        (lambda train: train.updated({"tuning.steps": 7}), {"tuning.steps": 7}),
        (lambda train: train.with_tuning(lambda old: old.with_steps(7)), {"tuning.steps": 7}),
        (
            lambda train: train.updated({"tuning": {"steps": 7}, "checkpoint.keep": 9}),
            {"tuning.steps": 7, "keep": 9},
        ),
        (lambda train: optproto.apply_mask(train, SENT, ["tuning.steps"]), {"tuning.steps": 7}),
        (lambda train: optproto.apply_mask(train, SENT, None), {"tuning.steps": 7}),
    ],
)
def test_a_change_to_a_part_of_a_replaced_field_keeps_the_rest(write, change, expected):
    checkpoint = Checkpoint(folders=["a"], tuning=Tuning(lr=0.5))
    assert change(Train(checkpoint=checkpoint)).checkpoint == checkpoint.updated(expected)
    file = write("a.yaml", "checkpoint: {folders: [a], tuning: {lr: 0.5}}\n")
    optproto.edit(file, change, type=Train)
    assert optproto.load(file, type=Train) == Train(checkpoint=checkpoint.updated(expected))


@pytest.mark.parametrize(
    ("name", "zero", "expected"),
    [
        ("title", "", NEW.with_name("")),
        ("dirs", [], NEW.updated({"checkpoint.folders": []})),
        ("keep_last", 0, NEW.updated({"checkpoint.keep": 3})),  # It cannot be 0.
    ],
)
def test_a_zero_for_a_replaced_field_reaches_the_new_one(name, zero, expected):
    assert getattr(NEW, f"with_{name}")(zero) == expected
    assert NEW.replace(**{name: zero}) == NEW.updated({name: zero}) == expected
    assert optproto.apply_mask(NEW, evolved_pb2.Train(), [name]) == expected
    assert optproto.apply_mask(NEW, Train(), [name]) == expected


def test_dropping_a_replaced_field_leaves_the_new_one():
    old, new = Train(title="t"), Train(name="t")
    assert old.with_title(None) == old.updated({"title": None}) == new
    assert old.replace(title="", name="t") == optproto.apply_mask(old, new, ["title"]) == new


@pytest.mark.parametrize("keep", [7, 0])
def test_a_change_beside_the_new_field_does_not_stop_the_move(keep):
    change = {"keep_last": keep, "checkpoint.folders": ["b"]}
    expected = NEW.checkpoint.replace(keep=keep or 3, folders=["b"])
    assert NEW.updated(change).checkpoint == expected
    sent = evolved_pb2.Train(keep_last=keep, checkpoint={"folders": ["b"]})
    assert optproto.apply_mask(NEW, sent, [*change]).checkpoint == expected


def test_an_update_that_gives_one_part_under_both_names_is_refused_if_they_differ():
    both = {"tuning.steps": 7, "checkpoint.tuning.steps": 8}
    assert problems_of(NEW.updated, both) == [
        "tuning: differs from checkpoint.tuning, which replaces it; keep one of them"
    ]
    assert NEW.updated(dict.fromkeys(both, 7)).checkpoint.tuning == Tuning(lr=0.5, steps=7)
    apart = NEW.updated({"tuning.steps": 7, "checkpoint.tuning.lr": 1})
    assert apart.checkpoint.tuning == Tuning(lr=1, steps=7)
    assert OLD.updated(OLD.to_dict()) == NEW.updated(OLD.to_dict()) == OLD


def test_a_layer_that_gives_both_is_refused_if_they_differ(write):
    both = Train(keep_last=5, checkpoint=Checkpoint(keep=9))
    for format in ("yaml", "binpb"):
        (problem,) = problems_of(optproto.loads, optproto.dumps(both, format), format)
        assert problem.endswith(
            "keep_last: differs from checkpoint.keep, which replaces it; keep one of them"
        )
    assert problems_of(read, "\nkeep_last: -1", write=write) == [
        "0.yaml:2: checkpoint.keep: -1 is below the minimum, 1"
    ]
    assert read("keep_last: null", write=write)[0] == Train()


def test_describe_templates_and_the_json_schema_show_them():
    listing = "\n".join([*describe_fields(Train._schema), *describe_fields(Tuning._schema)])
    for words in (
        "keep_last: int32, deprecated, replaced by checkpoint.keep",
        "batch_size: int32, formerly batch, formerly bs",
        "ADAGRAD (deprecated)",
        "betas: list of double, range [0, 1), default [0.9, 0.999]",
    ):
        assert words in listing
    text = "\n".join(template(Train._schema))
    assert ("# betas: [0.9, 0.999]" in text, "keep_last" in text) == (True, False)
    properties = optproto.json_schema(Train)["properties"]
    assert properties["use_amp"]["deprecated"] is properties["batch"]["deprecated"] is True
    assert properties["optimizer"]["anyOf"][:2] == [
        {"enum": ["ADAM", "MOMENTUM"]},
        {"enum": ["ADAGRAD"], "deprecated": True},
    ]


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("bs=2", ["stages[1].batch_size: bs is its old name; write batch_size"]),
        (
            "optimizer=HEAVY_BALL",
            ["stages[1].optimizer: HEAVY_BALL is an old name; write OPTIMIZER_MOMENTUM"],
        ),
        ("batch_size=2", []),
        ("optimizer=MOMENTUM", []),
    ],
)
def test_an_old_name_in_a_selector_warns(write, selector, expected):
    base = write("base.yaml", "stages: [{}, {batch_size: 2, optimizer: MOMENTUM}]")
    found = optproto.check(base, write("a.yaml", f"stages[{selector}].name: b"), type=Train)
    assert [f"{each.path}: {each.message}" for each in found] == expected


def field(name, type, rules="", more=""):
    number = ord(name) - 96
    options = f"options {{ {more} [optproto.v1.field] {{ {rules} }} }}"
    return f'field {{ name: "{name}" number: {number} type: TYPE_{type} {options} }}'


GONE = "deprecated: true"


def test_a_value_may_not_move_into_a_oneof_that_its_own_file_has_set():
    members = field("b", "INT32 oneof_index: 0") + field("c", "INT32 oneof_index: 0")
    fields = field("a", "INT32", 'replaced_by: "b"', GONE) + members + ' oneof_decl { name: "o" }'
    cls = optproto.wrap(class_from(f'name: "a.proto" message_type {{ name: "A" {fields} }}', "A"))
    for format in ("yaml", "pb"):
        (problem,) = problems_of(
            optproto.loads, optproto.dumps(cls(a=1, c=2), format), format, type=cls
        )
        assert problem.endswith("a: cannot be set together with c")


def test_false_for_a_replaced_field_switches_off_a_new_one_that_is_on_by_default():
    old = field("a", "BOOL", 'replaced_by: "b"', GONE)
    new = field("b", "BOOL oneof_index: 0 proto3_optional: true", 'default: "true"')
    message = f'name: "A" {old} {new} oneof_decl {{ name: "_b" }}'
    cls = optproto.wrap(class_from(f'name: "a" syntax: "proto3" message_type {{ {message} }}', "A"))
    assert cls().b is True
    off = {"a": False}
    assert cls(**off) == cls().with_a(False) == cls().updated(off) == cls.from_dict(off)
    assert cls.from_dict(off).b is False
    assert cls.from_dict({"a": False, "b": True}).b is cls.from_dict({"a": None}).b is True
    assert cls.from_json('{"a": false}').b is True  # On the wire, that is the same as no value.


def test_a_oneofs_default_gives_way_to_a_replaced_fields_value():
    members = field("b", "INT32 oneof_index: 0") + field(
        "c", "INT32 oneof_index: 0", 'default: "2"'
    )
    oneof = 'oneof_decl { name: "o" options { [optproto.v1.oneof] { default: "c" } } }'
    cls = wrapped(field("a", "INT32", 'replaced_by: "b"', GONE) + members + oneof)
    decoded = cls.from_bytes(b"\x08\x01")
    assert (decoded.which_o, decoded.b) == ("b", 1)
    assert cls(a=1) == cls().with_a(1) == cls().updated({"a": 1}) == decoded
    assert cls(c=5).with_a(1).which_o == "c"


def test_a_part_of_a_replaced_member_changes_in_the_member_that_replaces_it():
    member = 'MESSAGE type_name: "B" oneof_index: 0'
    fields = field("a", member, 'replaced_by: "b"', GONE) + field("b", member)
    inner = f'message_type {{ name: "B" {field("x", "INT32")} {field("y", "INT32")} }}'
    cls = wrapped(fields + 'oneof_decl { name: "o" }', inner)
    assert cls.from_dict({"b": {"x": 1}}).updated({"a.y": 2}).to_dict() == {"b": {"x": 1, "y": 2}}


def test_explain_lists_a_moved_value_once(write):
    with pytest.warns(optproto.OptionsWarning):
        found = optproto.explain(write("a.yaml", "keep_last: 5"), type=Train)
    assert found == [("checkpoint.keep", 5, "a.yaml", 1)]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (field("a", "STRING", 'range: "[0, 1]"'), "a range is for floats, integers and durations"),
        (field("a", "FLOAT", 'range: "0..1"'), 'expected a range such as "(0, 1]"'),
        (field("a", "FLOAT", 'range: "(1, 1]"'), "the range (1, 1] holds no value"),
        (field("a", "FLOAT", 'range: "[nan, )"'), "the range [nan, ) holds no value"),
        (field("a", "INT32", 'range: "[0.5, 1]"'), "the range: expected an integer, got 0.5"),
        (field("a", "INT32", 'range: "(0, 1)"'), "the range (0, 1) holds no integer"),
        (field("a", "INT32", 'range: "[0, 1]" min: 0'), "a range takes the place of min and max"),
        (field("a", "FLOAT", 'range: "[0, 1]" default: "2"'), "the default: 2.0 is outside"),
        (field("a", "FLOAT", 'default_items: "2"'), "default_items is for a list"),
        (
            field("a", "FLOAT label: LABEL_REPEATED", 'default_items: ["1", "x"]'),
            "the default: exp",
        ),
        (field("a", "BOOL", 'formerly: "b"') + field("b", "BOOL"), "the old name b is taken by b"),
        (field("a", "BOOL", 'replaced_by: "b"') + field("b", "BOOL"), "replaced_by is for a dep"),
        (
            field("a", "BOOL", 'replaced_by: "b.c"', GONE) + field("b", "BOOL"),
            "replaced_by: b is not one ordinary message",
        ),
        (
            field("a", "BOOL", 'replaced_by: "b"', GONE) + field("b", "FLOAT"),
            "replaced_by: b has another",
        ),
        (
            field("a", "BOOL", 'replaced_by: "b"', f"{GONE} debug_redact: true")
            + field("b", "BOOL"),
            "replaced_by: b must be a secret too",
        ),
        (field("a", "BOOL", 'replaced_by: "x"', GONE), "replaced_by: there is no field 'x'"),
        (field("a", "BOOL", 'replaced_by: "a"', GONE), "replaced_by: a is itself replaced"),
    ],
)
def test_a_misused_annotation_names_its_field(fields, cause):
    raw = class_from(f'name: "a.proto" message_type {{ name: "A" {fields} }}', "A")
    (problem,) = problems_of(optproto.wrap, raw)
    assert problem.startswith(f"A.a: {cause}")
