import hashlib
import json
import pickle
import subprocess
import sys

import pytest
from compatibility.snapshots import CURRENT, FOLDER, api, recorded
from google.protobuf import descriptor_pb2, text_format
from support.schemas import descriptor_set

import optproto
from optproto._classes.type_names import all_classes
from optproto._tools.project.pools import read_descriptor_set
from optproto.lamp import DType, STenOptions
from optproto.tensorflow import ExperimentalCompile, RewriterConfig, SavedFunction, TensorShapeProto
from optproto.v1 import annotations_pb2

SCHEMAS = sorted(FOLDER.rglob("schema.binpb"))


def test_no_name_that_was_released_has_changed():
    assert sorted(recorded() - set(api())) == [
        "command optproto convert --s",  # It was never in the manual.
        "command optproto generate -o required",
        "optproto.Options.to_dict(*, redact=False)",  # It is None now; see CHANGELOG.md.
    ]


def test_each_new_name_is_recorded():
    assert sorted(set(api()) - recorded()) == [], "run `make baseline`"


@pytest.mark.parametrize("schema", SCHEMAS, ids=lambda path: path.parent.name)
def test_the_schema_breaks_no_release_and_gives_no_warning(run, schema):
    done = run("breaking", "--against", schema, "--no-project", "--allow", "new-value")
    # The one upgrade step in CHANGELOG.md that changes a built-in message.
    presence = "ConfigProto.allow_soft_placement: the default changed from false to unset"
    expected = [] if schema.parent == CURRENT else [presence]
    assert [line.partition(": ")[2] for line in done.out.splitlines()] == expected
    assert done.errors == []


def test_this_versions_schema_is_recorded():
    def types_in(files):
        messages = [message for file in files for message in file.message_type]
        for message in messages:
            messages += message.nested_type
            for field in message.field:
                field.ClearField("json_name")  # buf writes each one out, and protoc does not.
        return {file.name: (file.message_type, file.enum_type) for file in files}

    now = descriptor_set(*(cls._schema.descriptor.file for cls in all_classes())).file
    now = types_in([file for file in now if file.name.startswith("optproto/")])
    then = types_in(read_descriptor_set(CURRENT / "schema.binpb").file)
    assert [name for name in now if now[name] != then.get(name)] == [], "run `make baseline`"


@pytest.mark.parametrize(
    ("name", "planted", "code"),
    [
        ("CompilerOptions.input_batch_size", 'default: "2" min: 1', "changed-default"),
        ("CompilerOptions.input_batch_size", 'default: "1" min: 1 max: 64', "tighter-bound"),
        ("CompilerOptions.input_batch_size", 'default: "1" min: 0', "looser-rule"),
        ("BackendOption.name", "", "looser-rule"),
        ("BackendOptions.options", "required: true", "new-required"),
        ("DelegateOptions.backends", 'default: "CpuAcc"', "changed-default"),
        ("DType.D_TYPE_FLOAT16", "", "lost-name"),
    ],
)
def test_a_planted_change_to_an_annotation_is_caught(run, write, name, planted, code):
    schema, (owner, member) = read_descriptor_set(CURRENT / "schema.binpb"), name.split(".")
    [options] = [
        each.options
        for file in schema.file
        for type in (*file.message_type, *file.enum_type)
        for each in (getattr(type, "field", None) or getattr(type, "value", ()))
        if (type.name, each.name) == (owner, member)
    ]
    options.Clear()
    if planted:
        text_format.Parse(planted, options.Extensions[annotations_pb2.field])
    flags = ["--descriptors", write("new.binpb", schema.SerializeToString()), "--no-project"]
    done = run("breaking", "--against", CURRENT / "schema.binpb", *flags, "--report", "json")
    assert [(each["path"], each["code"]) for each in json.loads(done.out)] == [(name, code)]


@pytest.mark.parametrize(
    "sums", sorted(FOLDER.glob("*/SHA256SUMS*")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_a_releases_files_are_as_it_left_them(sums):
    pinned = {name: digest for digest, name in map(str.split, sums.read_text().splitlines())}
    root = FOLDER.parents[1]
    found = {name: hashlib.sha256((root / name).read_bytes()).hexdigest() for name in pinned}
    assert found == pinned


def test_the_first_releases_pickled_results_and_errors_load():
    stored = pickle.loads((FOLDER / "0.1.0/results.pickle").read_bytes())
    errors = [stored.pop(name) for name in ("error", "unsupported", "warning")]
    assert [(type(error), str(error)) for error in errors] == [
        (optproto.OptionsError, "line 2: input_batch_size: 0 is below the minimum, 1"),
        (optproto.UnsupportedOptionError, "no flag"),
        (optproto.OptionsWarning, "doubtful"),
    ]
    assert stored == {
        "changes": [optproto.Change("dtype", None, DType.FLOAT16)],
        "nested": TensorShapeProto.Dim(size=3),
        "nested enum": RewriterConfig.Toggle.OFF,
        "unknown enum": DType(99),
        "class": STenOptions,
        "function": SavedFunction("f", "function", ExperimentalCompile.ON, True, True, ("serve",)),
    }


def test_the_second_releases_pickled_results_and_errors_load():
    stored = pickle.loads((FOLDER / "0.2.0/results.pickle").read_bytes())
    settings, doubt = stored.pop("settings"), stored.pop("doubt")
    assert [(type(error).__name__, str(error)) for error in stored.values()] == [
        ("OutOfBoundsError", "input_batch_size: 0 is below the minimum, 1"),
        ("UnknownNameError", "dtype: unknown DType 'flot16'; did you mean FLOAT16?"),
        ("MissingRuntimeError", "torch is not installed; install the extra optproto[torch]"),
    ]
    assert all(isinstance(error, optproto.OptionsError) for error in stored.values())
    assert isinstance(stored["missing runtime"], ImportError)
    assert [(each.path, each.value, each.file, each.line) for each in settings] == [
        ("dtype", DType.BFLOAT16, "a.yaml", 1),
        ("device", STenOptions(device="cuda:1").device, "a.yaml", 2),
        ("requires_grad", True, "--set", None),
    ]
    assert (type(doubt), doubt) == (optproto.Doubt, ("a.b", "doubtful", "a.yaml", 3))


def test_the_third_releases_pickled_results_and_errors_load():
    stored = pickle.loads((FOLDER / "0.3.0/results.pickle").read_bytes())
    errors = [stored[name] for name in ("bounds", "name", "missing runtime", "load", "warning")]
    assert [(type(error).__name__, str(error)) for error in errors] == [
        ("OutOfBoundsError", "input_batch_size: 0 is below the minimum, 1"),
        ("UnknownNameError", "dtype: unknown DType 'flot16'; did you mean FLOAT16?"),
        ("MissingRuntimeError", "torch is not installed; install the extra optproto[torch]"),
        ("OptionsError", "b.yaml:1: input_batch_size: 0 is below the minimum, 1"),
        ("OptionsWarning", "b.yaml:2: target_path: ${OUT} is an unfilled placeholder"),
    ]
    assert [(*each, each.column, each.severity, each.code) for each in stored["findings"]] == [
        ("input_batch_size", "0 is below the minimum, 1", "b.yaml", 1, 19, "error", None),
        (
            "target_path",
            "${OUT} is an unfilled placeholder",
            "b.yaml",
            2,
            14,
            "warning",
            "placeholder",
        ),
    ]
    assert [(*each, each.column) for each in stored["settings"]] == [
        ("dtype", DType.BFLOAT16, "a.yaml", 1, 8),
        ("device", STenOptions(device="cuda:1").device, "a.yaml", 2, 9),
        ("requires_grad", True, "--set", None, None),
    ]
    assert stored["changes"] == [optproto.Change("dtype", None, DType.FLOAT16)]
    assert stored["wrapped"] == optproto.wrap(descriptor_pb2.FileOptions)(java_package="acme")


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/results.pickle")), ids=lambda path: path.parent.name
)
def test_a_pickle_loads_in_a_process_that_has_imported_nothing(path):
    code = "import pickle, sys; print(len(pickle.load(sys.stdin.buffer)))"
    count = subprocess.check_output([sys.executable, "-c", code], input=path.read_bytes())
    assert int(count) == len(pickle.loads(path.read_bytes()))
