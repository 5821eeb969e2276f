import hashlib
import pickle
import subprocess
import sys

import pytest
from compatibility.snapshots import FOLDER, SNAPSHOTS, recorded

import optproto
from optproto.lamp import DType, STenOptions
from optproto.tensorflow import ExperimentalCompile, RewriterConfig, SavedFunction, TensorShapeProto

each_snapshot = pytest.mark.parametrize("name", SNAPSHOTS)


@each_snapshot
def test_nothing_that_was_released_has_changed(name):
    assert sorted(recorded(name) - set(SNAPSHOTS[name]())) == []


@each_snapshot
def test_what_is_new_is_recorded(name):
    assert sorted(set(SNAPSHOTS[name]()) - recorded(name)) == [], "run `make baseline`"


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


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/results.pickle")), ids=lambda path: path.parent.name
)
def test_a_pickle_loads_in_a_process_that_has_imported_nothing(path):
    code = "import pickle, sys; print(len(pickle.load(sys.stdin.buffer)))"
    count = subprocess.check_output([sys.executable, "-c", code], input=path.read_bytes())
    assert int(count) == len(pickle.loads(path.read_bytes()))
