import contextlib
import json
import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.delegate_keys import KEYS
from support.problems import problems_of, warnings_of
from support.strategies import arguments, seeded

import optproto
from optproto.armnn import (
    BackendOptions,
    Compute,
    DelegateOptions,
    LogSeverity,
    OptimizerOptions,
    ProfilingOptions,
)

read = DelegateOptions.from_delegate_options
BOTH = DelegateOptions(backends=["GpuAcc", "CpuAcc"])


@pytest.mark.filterwarnings("ignore:profiling_options.file_format")
@pytest.mark.filterwarnings("ignore:optimizer_options.reduce_fp32_to_bf16")
@pytest.mark.filterwarnings("ignore:internal_profiling_detail")
@pytest.mark.parametrize("key", KEYS)
def test_each_key_lands_in_its_place_and_comes_back(key):
    value, place = KEYS[key]
    base = {"backends": "GpuAcc,CpuAcc"}
    if key == "timeline-profiling":
        base["enable-external-profiling"] = "1"
    keys = base | {key: value}
    expected = read(base).updated(place)
    text = ";".join(map(":".join, keys.items()))
    assert read(keys) == read(list(keys.items())) == read(text) == expected
    ignore = ["internal_profiling_detail"] * (key == "internal-profiling-detail")
    assert list(expected.to_delegate_options(ignore).items()) == list(keys.items())
    if not ignore:
        assert optproto.dumps(expected, "armnn") == text
    assert optproto.loads(text + ";\r\n", "armnn") == expected


def test_only_what_differs_from_the_default_is_written():
    spelt_out = "debug-data:false;gpu-enable-profiling:0;"
    spelt_out += "counter-capture-period:10000;infer-output-shape:0"
    assert read(spelt_out) == read("") == DelegateOptions()
    assert DelegateOptions().to_delegate_options() == {"backends": "CpuRef"}


@pytest.mark.filterwarnings("ignore:.*Arm NN would")
def test_what_is_plainly_meant_is_read():
    options = read({"Number_Of_Threads": " 4", "debug-data": True, "backends": "cpuacc, CpuRef,"})
    assert list(options.to_delegate_options().items()) == [
        ("backends", "CpuAcc,CpuRef"),
        ("debug-data", "1"),
        ("number-of-threads", "4"),
    ]
    assert read("backends: CpuRef; serialize-to-dot: a b").serialize_to_dot == "a b"


def test_our_own_types_are_read_without_a_warning():
    given = {"backends": [Compute.GPU_ACC, "CpuAcc"], "logging-severity": LogSeverity.INFO}
    assert read(given) == BOTH.with_logging_severity("INFO")


@pytest.mark.parametrize(
    ("given", "meant", "expected"),
    [
        ("gpu-enable-profiling:false", "0", "would read 'false' as true; write 0"),
        ({"enable-internal-profiling": False}, "0", "would read 'False' as true; write 0"),
        ({"gpu-enable-profiling": np.False_}, "0", "would read 'False' as true; write 0"),
        ("gpu-enable-profiling: 0", "0", "would read ' 0' as true; write 0"),
        ("counter-capture-period:1e5", "100000", "would read '1e5' as 1; write 100000"),
        ("debug-data:yes", "1", "would refuse 'yes'; write 1"),
        ("logging-severity: info", "info", "would refuse ' info'; write 'info'"),
        ("serialize-to-dot: g.dot", "g.dot", "would take ' g.dot' literally; write 'g.dot'"),
        ("backends:cpuacc", "CpuAcc", "would not know 'cpuacc'; write 'CpuAcc'"),
        ("backends:GpuAcc, Npu", "GpuAcc,Npu", "would not know ' Npu'; write 'GpuAcc,Npu'"),
    ],
)
def test_what_arm_nn_reads_otherwise_is_read_as_meant_with_a_warning(given, meant, expected):
    [key] = [given.partition(":")[0]] if isinstance(given, str) else given
    with pytest.warns(optproto.OptionsWarning) as caught:
        options = read(given)
    assert [str(warning.message) for warning in caught] == [f"{key}: Arm NN {expected}"]
    assert options == read({key: meant})


def test_warnings_about_a_file_name_it(write):
    file = write("keys.txt", "backends:CpuAcc\ndebug_data:1\n")
    assert warnings_of(optproto.load, file, format="armnn") == [
        "keys.txt: TFLite splits only at ';', so write the pairs on one line",
        "keys.txt: debug-data: Arm NN would refuse the spelling 'debug_data'",
    ]


def test_a_key_given_as_a_field_is_called_a_key(run):
    text = '{"enable-fast-math": "1"}'
    [problem] = problems_of(optproto.loads, text, "json", type=DelegateOptions)
    assert "enable-fast-math: unknown field; it is a delegate key" in problem
    for assignment in ("debug-data=1", "optimizer_options.debug_data=1"):
        [error] = run("convert", "--type", "armnn.DelegateOptions", "--set", assignment).errors
        assert error.endswith("from_delegate_options read. Here, set optimizer_options.debug")
    [problem] = problems_of(DelegateOptions.from_dict, {"backend": "CpuAcc"})
    assert problem.endswith("did you mean backends?")


@pytest.mark.parametrize("key", [key for key in KEYS if not DelegateOptions._schema.find(key)])
def test_the_advice_for_a_key_sets_what_the_key_sets(key):
    value, place = KEYS[key]
    [problem] = problems_of(DelegateOptions.from_dict, {key: value})
    verb, _, advice = problem.partition("Here, ")[2].partition(" ")
    if verb == "set":
        assert advice.split(" and ") == list(place)
    else:
        groups, _, path = advice.replace("...", value).replace(" and ", ", ").rpartition(" to ")
        followed = optproto.loads(
            f"{path}: [{groups}]", "yaml", type=DelegateOptions, validate=False
        )
        assert followed == DelegateOptions().updated(place)


def test_a_key_whose_backend_is_not_listed_is_kept_with_a_warning():
    assert "Arm NN will drop 'TuningLevel'" in warnings_of(read, "gpu-tuning-level:2")[0]
    with pytest.warns(optproto.OptionsWarning):
        assert read("enable-fast-math:1") == DelegateOptions().with_fast_math()


THREADS = [BackendOptions.of("CpuAcc", NumberOfThreads=count) for count in (4, 2)]
MODEL = "optimizer_options.model_options"


@pytest.mark.parametrize(
    ("change", "code", "path", "pair"),
    [
        (
            {"backends": ["CpuRef", "CpuAcc"]},
            "backend-order",
            "backends[0]",
            "backends:CpuRef,CpuAcc",
        ),
        ({"backends": ["CpuAc"]}, "unknown-backend", "backends[0]", "backends:CpuAc"),
        (
            {"backends": "CpuRef", MODEL: THREADS[:1]},
            "no-effect",
            f"{MODEL}[0].options[0]",
            "number-of-threads:4",
        ),
        ({MODEL: THREADS}, "repeated-key", f"{MODEL}[1].options[0]", "number-of-threads:2"),
        ({"serialize_to_dot": "~/a"}, "shell-path", "serialize_to_dot", "serialize-to-dot:~/a"),
        (
            {"internal_profiling_detail": "DETAILS_ONLY"},
            "runtime-fails",
            "internal_profiling_detail",
            "internal-profiling-detail:2",
        ),
    ],
)
def test_what_arm_nn_would_drop_or_misread_is_handed_over_only_if_ignored(change, code, path, pair):
    options = BOTH.updated(change)
    with pytest.warns(optproto.OptionsWarning):
        assert optproto.loads(optproto.dumps(options, "json"), "json") == options.validate()
    for hand_over in (options.to_delegate_options, lambda: optproto.dumps(options, "armnn")):
        with pytest.raises(optproto.UnsupportedOptionError) as caught:
            hand_over()
        assert [(problem.path, problem.code) for problem in caught.value.problems] == [(path, code)]
    assert tuple(pair.split(":")) in options.to_delegate_options(ignore=[path]).items()


@pytest.mark.parametrize("backend", ["GpuFsa", "TosaRef", "EthosNAcc", "VsiNpu"])
def test_another_real_backend_is_no_near_miss(backend):
    assert DelegateOptions(backends=[backend]).to_delegate_options() == {"backends": backend}


def test_what_is_only_undocumented_is_handed_over_with_a_warning():
    with pytest.warns(optproto.OptionsWarning, match="documented minimum"):
        keys = BOTH.updated({"profiling_options.capture_period": 100}).to_delegate_options()
    assert keys["counter-capture-period"] == "100"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("number-of-thread:4", "number-of-thread: unknown key; did you mean number-of-threads?"),
        ("number-of-threads:four", "number-of-threads: expected an integer, got 'four'"),
        ("number-of-threads:-1", "number-of-threads: -1 is below the minimum, 0"),
        ({"number-of-threads": True}, "number-of-threads: expected an integer, got true"),
        ("counter-capture-period:100u", "counter-capture-period: expected an integer"),
        ("gpu-tuning-level:7", "gpu-tuning-level: GpuAcc would ignore a TuningLevel of 7"),
        ("internal-profiling-detail:3", "internal-profiling-detail: expected 1 (with events) or 2"),
        ("debug-data:falsey", "debug-data: expected true or false"),
        ({"logging-severity": 2}, "logging-severity: unknown LogSeverity '2'"),
        ({"serialize-to-dot": None}, "serialize-to-dot: has no value"),
        ({"backends": ""}, "backends: cannot be empty"),
        ("backends:CpuAcc;backends:GpuAcc", "backends: given twice"),
        ("gpu-tuning-file:C:/t.bin", "expected key:value, got 'gpu-tuning-file:C:/t.bin'"),
        ("gpu-tuning-file:a;b", "expected key:value, got 'b'"),
        ("backends=CpuAcc", "expected key:value"),
        ("backends:CpuAcc,debug-data:1", "expected key:value"),
    ],
)
def test_refusals(given, expected):
    [problem] = problems_of(read, given)
    assert problem.startswith(expected)


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"debug_callback": "dump"}, "debug_callback"),
        ({"optimizer_options.export_enabled": True}, "optimizer_options.export_enabled"),
        ({"optimizer_options.debug_to_file": True}, "optimizer_options.debug_to_file"),
        ({"optimizer_options.profiling_enabled": True}, "optimizer_options.profiling_enabled"),
        ({"internal_profiling_enabled": True}, "internal_profiling_enabled"),
        ({"serialize_to_dot": "a\0b"}, "serialize_to_dot"),
        ({"backends": ["GpuAcc", "CpuAcc", "A,B"]}, "backends[2]"),
        ({"logging_severity": 9}, "logging_severity"),
        (
            {"backend_options": BackendOptions.of("GpuAcc", MLGOTuningFilePath="m")},
            "backend_options[0].options[0]",
        ),
        *(
            (
                {"optimizer_options.model_options": BackendOptions.of("CpuAcc", **{name: True})},
                "optimizer_options.model_options[0].options[0]",
            )
            for name in ("SmeEnabled", "FastMathEnabled")
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:.*for one id")
def test_what_no_key_can_express(change, path):
    base = BOTH.updated({"optimizer_options.debug": True})
    options = base.updated(change)
    [problem] = problems_of(options.to_delegate_options, error=optproto.UnsupportedOptionError)
    assert problem.startswith(path + ": ")
    assert options.to_delegate_options(ignore=[path]) == base.to_delegate_options()


def test_only_the_string_form_refuses_colons():
    options = BOTH.with_serialize_to_dot("C:/a;b.dot")
    assert options.to_delegate_options()["serialize-to-dot"] == "C:/a;b.dot"
    assert problems_of(optproto.dumps, options, "armnn", error=optproto.UnsupportedOptionError) == [
        "serialize-to-dot: the string form cannot hold 'C:/a;b.dot'; use to_delegate_options()"
    ]


def test_real_options_give_their_intended_result(corpus):
    cases = json.loads((corpus / "armnn/real_options.json").read_text())
    cases = [case for case in cases if case["form"] != "armnn_settings"]
    assert len(cases) == 21
    doubted = set()
    for case in cases:
        meant = case.get("intended", case["expected"])
        if "error" in meant:
            assert "unknown" in problems_of(read, case["input"])[0]
            continue
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            written = read(case["input"]).to_delegate_options()
        assert written == {
            key: ",".join(value)
            if key == "backends"
            else str(int(value) if value is True else value)
            for key, value in meant.items()
        }
        doubted |= {(case["id"], str(warning.message).partition(":")[0]) for warning in caught}
    # One has a space in a backend's id, and one a key that Arm NN no longer takes.
    assert doubted == {(11, "backends"), (19, "optimizer_options.reduce_fp32_to_bf16")}


@pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
@pytest.mark.parametrize(
    ("part", "cls"),
    [
        ("", DelegateOptions),
        ("optimizer_options.", OptimizerOptions),
        ("profiling_options.", ProfilingOptions),
    ],
)
@seeded(10)
@given(data=st.data())
def test_no_field_is_left_out_of_the_hand_over_unnoticed(part, cls, data):
    for name in (name for name, field in cls._fields.items() if not field.schema):
        changed = cls(**{name: data.draw(arguments(cls, name))})
        if changed != cls():
            options = DelegateOptions().updated({part + name: getattr(changed, name)})
            with contextlib.suppress(optproto.OptionsError):
                assert options.to_delegate_options() != {"backends": "CpuRef"}


def test_the_format_takes_allow_in_place_of_ignore(tmp_path):
    options, file = DelegateOptions(serialize_to_dot="~/a"), tmp_path / "keys.txt"
    save = partial(optproto.save, path=file, format="armnn")
    assert problems_of(save, options, error=optproto.UnsupportedOptionError) == [
        f"{file}: serialize_to_dot: only a shell expands ~; write the path out in full "
        "(or allow shell-path, to write it as it is)"
    ]
    save(options, allow=["shell-path"])
    assert file.read_text() == "backends:CpuRef;serialize-to-dot:~/a\n"
    with pytest.raises(optproto.UnsupportedOptionError, match=r"export_enabled.*\(or reset it\)$"):
        save(options.updated({"optimizer_options.export_enabled": True}), allow=["shell-path"])
