import contextlib
import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.problems import problems_of, warnings_of
from support.strategies import arguments, seeded

import optproto
from optproto.tensil import (
    Architecture,
    CompilerOptions,
    InputShape,
    MemoryTag,
    Strategy,
    TracepointCondition,
)

BASE = CompilerOptions(arch="pynqz1")
CONDITION = TracepointCondition(tag=MemoryTag.DRAM0, prefix="conv")


@pytest.fixture
def from_line(write):
    optproto.save(BASE.arch, "a.tarch")
    return lambda line: CompilerOptions.from_args(["-a", "a.tarch", *shlex.split(line)])


@pytest.mark.parametrize(
    ("name", "default", "value", "flags"),
    [
        ("input_batch_size", 1, 4, "-i [4] -v true"),
        ("print_summary", False, True, "-v true -s true"),
        ("print_layers_summary", False, True, "-v true --layers-summary true"),
        ("print_scheduler_summary", False, True, "-v true --scheduler-summary true"),
        ("print_progress", True, False, "-v false"),
        ("print_program_with_comments", False, True, None),
        ("print_program_file_name", None, "a.tasm", None),
        ("print_graph_file_name", None, "", None),
        ("tracepoint_conditions", (), (CONDITION,), None),
        ("collect_backend_stats", False, True, None),
        (
            "strategy",
            Strategy.LOCAL_ISOLATED,
            Strategy.LOCAL_VARS_AND_CONSTS,
            "--strategy local-vars-and-consts -v true",
        ),
        (
            "input_shapes",
            (),
            (InputShape(name="x", dims=[1, -1]), InputShape(dims=[-1])),
            "-i 'x[1, ], [,]' -v true",
        ),
        ("print_partitions_summary", False, True, "-v true --partitions-summary true"),
        ("print_program_assembly", False, True, "-v true --write-program-assembly true"),
        ("print_graph", False, True, "-v true --write-graph true"),
        ("target_path", None, "-my out", "-v true -t '-my out'"),
    ],
)
def test_each_member_has_its_default_and_its_flag(from_line, name, default, value, flags):
    options = BASE.replace(**{name: value})
    assert (getattr(BASE, name), getattr(options, name)) == (default, value)
    if flags:
        assert options.to_args("a.tarch") == ["-a", "a.tarch", *shlex.split(flags)]
        assert from_line(flags) == options
    else:
        [problem] = problems_of(options.to_args, "a", error=optproto.UnsupportedOptionError)
        assert problem.startswith(f"{name}: tensil compile has no flag for it; ")
        assert options.to_args("a", ignore=[name]) == BASE.to_args("a")


@pytest.mark.parametrize("kind", ["strides", "instructions"])
def test_summaries_that_need_another(from_line, kind):
    options = BASE.updated({f"print_{kind}_summary": True})
    assert "prints nothing" in warnings_of(options.validate)[0]
    with pytest.raises(optproto.UnsupportedOptionError, match="prints nothing"):
        options.to_args("a")
    assert options.to_args("a", [f"print_{kind}_summary"])[-2:] == [f"--{kind}-summary", "true"]
    assert from_line(
        f"-v true --{kind}-summary true --layers-summary true"
    ) == options.with_print_layers_summary(True)


def test_a_hand_over_validates_and_checks_what_it_ignores():
    assert problems_of(CompilerOptions().to_args, "a") == ["arch: required, but not set"]
    assert problems_of(BASE.to_args, "a", ["print_grap"]) == [
        "ignore: print_grap: unknown field; did you mean print_graph?"
    ]
    assert problems_of(BASE.to_args, "a", ["arch.bogus"]) == ["ignore: arch.bogus: unknown field"]
    with pytest.raises(TypeError):
        BASE.to_args("a", ignore="print_graph")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"input_batch_size": 2, "input_shapes": ["[2]"]}, "input_batch_size: cannot be combined"),
        ({"input_shapes": ["x[1]", "x[2]"]}, "input_shapes[1]: a second shape for 'x'"),
        ({"input_shapes": [[1, 0]]}, "input_shapes[0].dims[1]: 0 is not a size"),
        ({"input_shapes": [[]]}, "input_shapes[0].dims: required"),
        (
            {"input_shapes": [InputShape(name="a[0]", dims=[1])]},
            "input_shapes[0].name: -i cannot hold",
        ),
        ({"target_path": "a\0b"}, "target_path: a command line cannot hold a NUL"),
    ],
)
def test_what_tensil_would_crash_on_or_lose(fields, expected):
    [problem] = problems_of(BASE.replace(**fields).to_args, "a")
    assert problem.startswith(expected)


def test_memory_tags_go_by_name_in_both_generations():
    assert TracepointCondition(tag="Vars").tag is MemoryTag.DRAM0
    assert TracepointCondition(tag="Consts").tag is MemoryTag.DRAM1


def test_a_real_command_line(from_line):
    line = "tensil compile --model=m.onnx -o Identity:0 --arch=a.tarch --summary=true"
    line += " -i x[1,2],y[3] --target out"
    assert CompilerOptions.from_args(line.split()) == BASE.replace(
        print_summary=True,
        print_progress=False,
        input_shapes=["x[1, 2]", "y[3]"],
        target_path="out",
    )
    assert from_line("-b 4 --backend-stats true -v true") == BASE.replace(
        input_batch_size=4, collect_backend_stats=True
    )


def test_a_value_may_follow_a_colon(from_line):
    joined = "-v:true --strategy:local-vars -t:a=b:c -i=x:0[2] -o:Identity:0 --summary:yes"
    apart = "-v true --strategy local-vars -t a=b:c -i x:0[2] -s true"
    assert from_line(joined) == from_line(apart)
    assert (from_line(joined).target_path, from_line("-t: -v:1").target_path) == ("a=b:c", "")


@pytest.mark.parametrize(
    ("text", "fate"),
    [
        ("x[1],y[2],[3]", "lose 'y[2]'"),
        ("x[1],[2],y[3],z[4]", "lose '[2], y[3]'"),
        ("x[1],y[2], z[3]", "lose 'y[2]'"),
        ("x[1,2],y[3,4]", "crash on 'x[1,2],y[3,4]'"),
        ("x[1] , y[2]", "crash on 'x[1] , y[2]'"),
    ],
)
def test_shapes_that_tensil_would_misread_are_all_kept_with_a_warning(from_line, text, fate):
    with pytest.warns(optproto.OptionsWarning) as caught:
        options = from_line(shlex.join(["-i", text]))
    assert [str(warning.message) for warning in caught] == [
        f"input_shapes: Tensil would {fate}; "
        "between shapes, put a space after the comma and none before it"
    ]
    assert len(options.input_shapes) == text.count("[")
    assert CompilerOptions.from_args(options.to_args("a.tarch")) == options


@pytest.mark.parametrize("arch", ["zcu104", Architecture.board("zcu104")])
@pytest.mark.parametrize("flags", [[], ["-a", "gone.tarch"], ["--arch:a.tarch"]])
def test_with_an_architecture_no_file_is_read(write, arch, flags):
    write("a.tarch", "not JSON")
    options = CompilerOptions.from_args([*flags, "-v", "true"], arch=arch)
    assert options == CompilerOptions(arch="zcu104")


def test_a_given_architecture_is_checked():
    assert problems_of(CompilerOptions.from_args, [], arch=BASE.arch.with_array_size(None)) == [
        "arch.array_size: required, but not set"
    ]
    assert problems_of(CompilerOptions.from_args, ["-a:a", "-a:b"], arch="pynqz1") == [
        "arch: given twice"
    ]
    with pytest.raises(TypeError, match="arch"):
        CompilerOptions.from_args([], arch=8)


@pytest.mark.parametrize(
    "field", ["target_path", "print_program_file_name", "print_graph_file_name"]
)
def test_a_path_that_only_a_shell_expands_gives_a_warning(write, field):
    for start in ("~", "~ada", "$HOME", "${OUT}"):
        file = write("job.yaml", f"arch: pynqz1\n{field}: '{start}/out'\n")
        assert warnings_of(optproto.load, file, type=CompilerOptions) == [
            f"job.yaml:2: {field}: only a shell expands {start}; write the path out in full"
        ]
    assert BASE.updated({field: "out/~a/b$"}).validate()


def test_the_hand_over_refuses_such_a_path_unless_it_is_ignored():
    options = BASE.with_target_path("~/out")
    assert problems_of(options.to_args, "a", error=optproto.UnsupportedOptionError) == [
        "target_path: only a shell expands ~; write the path out in full "
        "(or name it in ignore, to hand it over as it is)"
    ]
    assert options.to_args("a", ignore=["target_path"])[-2:] == ["-t", "~/out"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("-v -s true", ["-v needs a value; even a switch takes true or false"]),
        (
            "--sumary true -v maybe",
            [
                "unknown flag '--sumary'; did you mean --summary?",
                "print_progress: expected true or false, got 'maybe'",
            ],
        ),
        ("-s true --summary true", ["print_summary: given twice"]),
        ("-b 2 -i [4]", ["input_shapes: given twice"]),
        ("-i [?]", ["input_shapes: '?' is not a size; leave a size blank for the model to set"]),
        ("-b -1", ["input_batch_size: -1 is below the minimum, 1"]),
        ("--strategy 1", ["strategy: write a name, not 1: the runtime numbers them otherwise"]),
        ("model.onnx", ["unknown flag 'model.onnx'"]),
    ],
)
def test_bad_command_lines(from_line, line, expected):
    assert problems_of(from_line, line) == expected


def test_the_arch_file_is_named_in_its_problems(write):
    optproto.save(Architecture.board("pynqz1").with_array_size(None), "a.json")
    assert problems_of(CompilerOptions.from_args, ["-a", "gone.tarch"]) == [
        "gone.tarch: arch: cannot be read: no such file or directory"
    ]
    assert problems_of(CompilerOptions.from_args, ["-a", "a.json"]) == [
        "a.json: arch.array_size: required, but not set"
    ]
    assert problems_of(CompilerOptions.from_args, []) == ["arch: required, but not set"]
    with pytest.raises(TypeError):
        CompilerOptions.from_args("-a a.tarch")


def test_shapes_agree_with_tensils_parser(corpus, from_line):
    cases = json.loads((corpus / "tensil/tensil_parser_vectors.json").read_text())[
        "input_shapes_parse"
    ]
    # Tensil loses a shape, or crashes, although the meaning is plain.
    mended = {
        "x[1],y[2],[3]": "x[1], y[2], [3]",
        "x[1] ,y[2]": "x[1],y[2]",
        "x[1,2],y[3,4]": "x[1,2], y[3,4]",
    }
    results = {case["input"]: case["result"] for case in cases}
    for text in results:
        expected = results[mended.get(text, text)]
        line = shlex.join(["-i", text])
        if isinstance(expected, str) or text in ("[-1]", "[0]", "x[1], x[2]"):
            assert problems_of(from_line, line), text
            continue
        with pytest.warns(optproto.OptionsWarning) if text in mended else contextlib.nullcontext():
            options = from_line(line)
        shapes = options.input_shapes or [InputShape(dims=[options.input_batch_size])]
        assert [
            [s.name or None, [None if d < 0 else d for d in s.dims]] for s in shapes
        ] == expected


@pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
@pytest.mark.parametrize("name", CompilerOptions._fields)
@seeded(5)
@given(data=st.data())
def test_no_field_is_left_out_of_the_hand_over_unnoticed(name, data):
    value = data.draw(arguments(CompilerOptions, name))
    options = BASE.replace(**{name: value})
    # The architecture goes into its own file, and an empty target is the default one.
    if options != BASE and name != "arch" and (name, value) != ("target_path", ""):
        with contextlib.suppress(optproto.OptionsError):
            assert options.to_args("a") != BASE.to_args("a")
