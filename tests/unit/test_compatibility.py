import hashlib
import pickle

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
    "sums", sorted(FOLDER.glob("*/SHA256SUMS")), ids=lambda path: path.parent.name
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
