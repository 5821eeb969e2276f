import pytest
from compatibility.snapshots import SNAPSHOTS, recorded

each_snapshot = pytest.mark.parametrize("path", SNAPSHOTS, ids=lambda path: path.name)


@each_snapshot
def test_nothing_that_was_released_has_changed(path):
    assert sorted(recorded(path) - set(SNAPSHOTS[path]())) == []


@each_snapshot
def test_what_is_new_is_recorded(path):
    assert sorted(set(SNAPSHOTS[path]()) - recorded(path)) == [], "run `make baseline`"
