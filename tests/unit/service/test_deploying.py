"""Variables, assignments and indexed keys, and asking which layer set a value."""

from datetime import timedelta

import pytest
from awkward import Leaf, Row, Tree
from awkward.evolved_opt import Train
from awkward.known_opt import Known
from awkward.names_opt import Names
from support.problems import problems_of, warnings_of

import optproto
from optproto.armnn import DelegateOptions
from optproto.tensil import CompilerOptions, Strategy
from optproto.tensorflow import ConfigProto


@pytest.fixture
def load(monkeypatch):
    def with_variables(*files, type=ConfigProto, call=optproto.load, assignments=(), **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return call(*files, type=type, env_prefix="JOB_", assignments=assignments)

    return with_variables


def test_files_then_variables_then_assignments_then_overrides(write, monkeypatch):
    fields = ["placement_period", "operation_timeout_in_ms", "intra_op_parallelism_threads"]
    base = write("base.yaml", "".join(f"{name}: 1\n" for name in [*fields, "device_count.CPU"]))
    for name in fields:
        monkeypatch.setenv(f"JOB_{name.upper()}", "2")
    config = optproto.load(
        base,
        type=ConfigProto,
        env_prefix="JOB_",
        assignments=[f"{name}=3" for name in fields[1:]],
        overrides={fields[2]: 4},
    )
    assert [config.device_count["CPU"], *(getattr(config, name) for name in fields)] == [1, 2, 3, 4]


def test_variables_are_read_as_set_reads_them(load, write):
    config = load(
        write("base.yaml", "placement_period: 3"),
        JOB_DEVICE_FILTERS="[/job:ps, /job:worker]",
        JOB_PLACEMENT_PERIOD="null",
        JOB_GPU_OPTIONS__ALLOW_GROWTH="yes",
    )
    assert config == ConfigProto.from_dict(
        {"device_filters": ["/job:ps", "/job:worker"], "gpu_options.allow_growth": True}
    )


def test_two_variables_may_not_set_one_item(load):
    variables = {"JOB_DELAYS__1": "3s", "JOB_DELAYS": "[1s, 2s]"}
    assert problems_of(load, type=Known, **variables) == [
        "JOB_DELAYS__1: delays[1]: given twice (also by JOB_DELAYS)"
    ]


def test_variables_reach_into_what_files_set(load, write):
    variables = {"JOB_LIMITS__Read.Only": "5s", "JOB_DELAYS__1": "3s", "JOB_PLUGIN__SIZE": "2"}
    base = write("base.yaml", "delays: [1s, 2s]\nplugin: {'@type': awkward.Leaf}")
    assert load(base, type=Known, **variables) == Known(
        limits={"Read.Only": "5s"}, delays=["1s", "3s"], plugin=Leaf(size=2)
    )


def test_a_short_form_and_a_part_of_it_are_one_layer(load):
    job = load(type=CompilerOptions, JOB_ARCH__ARRAY_SIZE="16", JOB_ARCH="pynqz1")
    assert (job.arch.array_size, job.arch.local_depth) == (16, 8192)


@pytest.mark.parametrize(
    ("variables", "problem"),
    [
        ({"JOB_LEFT__WEIGHT": "x"}, "JOB_LEFT__WEIGHT: left.weight: expected a number, got x"),
        ({"JOB_ROW": "{leaves: [{}, {size: 13}]}"}, "JOB_ROW: row.leaves[1].size: is unlucky"),
        ({"JOB_ROW": "{leafs: []}"}, "JOB_ROW: row.leafs: unknown field; did you mean leaves?"),
        ({"JOB_ROW": "@row.yaml"}, "JOB_ROW: row: expected Row, got @row.yaml"),
        (
            {"JOB_INDEX": "{}", "JOB_WEIGHT": "1"},
            "JOB_WEIGHT: weight: cannot be set together with index",
        ),
        ({"JOB_NAME": "a", "JOB_name": "b"}, "JOB_name: name: given twice (also by JOB_NAME)"),
    ],
)
def test_a_problem_names_its_variable(load, variables, problem):
    assert problems_of(load, type=Tree, **variables) == [problem]


@pytest.mark.parametrize(
    "variable", ["JOB_GPU_OPTIONS__ALOW_GROWTH", "JOB_GPU_OPTIONS_ALLOW_GROWTH"]
)
def test_a_variable_that_nearly_names_a_field_is_an_error(load, variable):
    (problem,) = problems_of(load, **{variable: "1"})
    hint = "did you mean JOB_GPU_OPTIONS__ALLOW_GROWTH?"
    assert problem.startswith(f"{variable}: names no field; {hint}")


@pytest.mark.parametrize("variable", ["JOB_COLOUR", "JOB_"])
def test_another_unknown_variable_is_a_warning_and_changes_nothing(load, variable):
    with pytest.warns(optproto.OptionsWarning) as caught:
        assert load(**{variable: "1"}) == ConfigProto()
    assert [str(w.message) for w in caught] == [f"{variable}: names no field, and is left out"]


def test_a_variable_that_kubernetes_sets_gives_no_warning(load):
    assert load(JOB_PORT_80_TCP="tcp://10.0.0.1:80") == ConfigProto()


def test_assignments_read_no_files_and_must_be_assignments():
    assert problems_of(optproto.load, type=Tree, assignments=["row=@a.yaml"]) == [
        "--set: row: expected Row, got @a.yaml"
    ]
    assert problems_of(optproto.load, type=Tree, assignments=["name"]) == [
        "--set: expected PATH=VALUE, got 'name'"
    ]
    assert optproto.load(type=Tree, assignments=None) == Tree()
    with pytest.raises(TypeError, match="a list of PATH=VALUE"):
        optproto.load(type=Tree, assignments="name=a")


@pytest.mark.parametrize("key", ["leaves[1].size", "leaves.1.size"])
def test_one_item_of_a_list_is_changed(key):
    row = Row(leaves=[Leaf(), Leaf(on=False)])
    assert row.updated({key: 2}) == Row(leaves=[Leaf(), Leaf(on=False, size=2)])


@pytest.mark.parametrize(
    ("assignment", "problem"),
    [
        ("backends[1]=CpuAcc", "backends: index 1 is past the end: the list has 1 item"),
        (
            "backends[-x]=CpuAcc",
            "backends: is a list, so expected an index such as [0], got '-x'",
        ),
        (
            "backends.0=null",
            "backends: cannot be empty, which on the wire means the default, CpuRef",
        ),
        ("backends[0].a=b", "backends: is one value, so a path cannot go on into it"),
    ],
)
def test_an_item_that_cannot_be_set(assignment, problem):
    found = problems_of(optproto.load, type=DelegateOptions, assignments=[assignment])
    assert found == [f"--set: {problem}"]


def test_the_defaults_item_and_a_quoted_key_can_be_set():
    assert DelegateOptions().updated({"backends[0]": "cpuacc"}).backends == ("CpuAcc",)
    key = "a.b='c' " + "long" * 50
    [(path, _, _)] = Known().diff(wanted := Known(limits={key: "1s"}))
    assert optproto.load(type=Known, assignments=[f"{path}=1s"]) == wanted


def test_explain_gives_the_layer_that_won(load, write):
    base = write("base.yaml", "arch: pynqz1\ntarget_path: a\nprint_summary: on\nprint_graph: on")
    prod = write("prod.yaml", "target_path: null\nprint_summary: off\narch: {array_size: 16}")
    entries = load(
        base,
        prod,
        type=CompilerOptions,
        call=optproto.explain,
        assignments=["strategy=local-vars"],
        JOB_INPUT_BATCH_SIZE="1",
    )
    assert [
        e
        for e in entries
        if not e.path.startswith("arch.") or "local" in e.path or "array" in e.path
    ] == [
        ("arch.array_size", 16, "prod.yaml", 3),
        ("arch.local_depth", 8192, "base.yaml", 1),
        ("input_batch_size", 1, "JOB_INPUT_BATCH_SIZE", None),
        ("print_summary", False, "prod.yaml", 2),
        ("strategy", Strategy.LOCAL_VARS, "--set", None),
        ("print_graph", True, "base.yaml", 4),
    ]


@pytest.mark.parametrize(
    ("cls", "layers", "entries"),
    [
        (
            Tree,
            ["presence: {flag: on}", "{weight: 1, presence: null}", "presence: {count: 1}"],
            [("presence.count", 1, "2")],
        ),
        (Tree, ["left: {name: a}", "left: null", "left: {}"], [("left", Tree(), "2")]),
        (Leaf, ["tags: [a, b]", "tags: [c]"], [("tags", ("c",), "1")]),
        (Leaf, ["tags: [a, b]", "tags[1]: c"], [("tags[0]", "a", "0"), ("tags[1]", "c", "1")]),
        (Row, ["leaves: [{size: 1}]", "leaves: []"], [("leaves", (), "1")]),
        (Known, ["extra: {a: 1}", "extra: {b: 2}"], [("extra.a", 1, "0"), ("extra.b", 2, "1")]),
        (
            Known,
            ["limits: {a: 1s, b: 2s}", "limits.a: null"],
            [("limits.b", timedelta(seconds=2), "0")],
        ),
    ],
)
def test_explain_forgets_what_was_replaced(write, cls, layers, entries):
    files = [write(str(number), text) for number, text in enumerate(layers)]
    assert [e[:3] for e in optproto.explain(*files, type=cls, format="yaml")] == entries


def test_explain_blames_a_binary_file_for_what_it_holds(write):
    optproto.save(Leaf(size=1, on=False), "base.binpb")
    assert optproto.explain("base.binpb", overrides={"size": 2}) == [
        ("size", 2, "overrides", None),
        ("on", False, "base.binpb", None),
    ]


def test_a_thousand_layers_each_keep_their_warning():
    found = warnings_of(optproto.load, type=Train, assignments=["use_amp=true"] * 1000)
    assert len(found) == 1000


def test_a_variable_in_upper_case_is_exact_and_a_key_keeps_its_underscores(load, monkeypatch):
    assert load(type=Names, JOB_USER_NAME="a", JOB_USERNAME="b") == Names(
        user_name="a", username="b"
    )
    monkeypatch.setenv("OTHER_LIMITS__my__key", "1s")
    assert optproto.load(type=Known, env_prefix="OTHER_") == Known(limits={"my__key": "1s"})
