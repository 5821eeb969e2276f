"""Which class a message gets, on a schema that is not built in."""

import inspect
import pickle
import subprocess
import sys
from pathlib import Path

import awkward
import pytest
from awkward import Index, Leaf, Presence, Row, Speed, Tree, nesting_opt, nesting_pb2
from google.protobuf import json_format
from support.problems import problems_of

from optproto.armnn import DelegateOptions
from optproto.lamp import DType
from optproto.tensil import CompilerOptions

SCHEMAS = Path(awkward.__file__).parents[1]
WRAPPERS = Path(nesting_opt.__file__).read_text()


def python(code, *, before=""):
    """What a fresh process prints, or the last line of its traceback."""
    program = f"import sys; sys.path[:0] = {[str(before), str(SCHEMAS)]}\n{code}"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    return done.stderr.splitlines()[-1] if done.returncode else done.stdout.strip()


def test_a_subclass_holds_wherever_its_message_occurs():
    tree = Tree(row=Row(leaves=[nesting_opt.Leaf()]), index=Index(leaves={"a": Leaf(size=13)}))
    assert type(awkward.EARLY) is nesting_opt.Leaf
    assert type(tree.row.leaves[0]) is type(tree.index.leaves["a"]) is Leaf
    assert problems_of(tree.validate) == ["index.leaves.a.size: is unlucky"]


def test_two_classes_of_one_message_make_equal_values():
    assert (Leaf(size=1), hash(Leaf(size=1))) == (awkward.EARLY.with_size(1), hash(Leaf(size=1)))


@pytest.mark.parametrize(
    ("exports", "cause"),
    [
        ("", "it has none"),
        ("Leaf = Row", "<class 'awkward.nesting_opt.Row'> is neither that nor its subclass"),
    ],
)
def test_a_missing_or_wrong_class_names_both_sides(tmp_path, exports, cause):
    source = f"__path__.append({str(SCHEMAS / 'awkward')!r})\nfrom awkward.nesting_opt import Row\n"
    (tmp_path / "awkward").mkdir()
    (tmp_path / "awkward/__init__.py").write_text(source + exports)
    error = python(
        "import awkward; awkward.Row.from_dict({'leaves': [{}]}).leaves", before=tmp_path
    )
    wanted = "awkward.Leaf must be the generated class of awkward.Leaf"
    assert error == f"optproto.OptionsError: {wanted}; {cause}"


def test_a_stale_wrapper_fails_at_import():
    stale = WRAPPERS.replace(
        "from awkward import nesting_pb2 as", "from optproto.lamp.v1 import sten_options_pb2 as"
    )
    with pytest.raises(ImportError, match="regenerate them"):
        exec(stale, {})


@pytest.mark.parametrize("value", [CompilerOptions(arch="pynqz1"), DType.BOOL, Leaf(), Speed.FAST])
def test_a_pickle_names_only_public_modules(value):
    data = pickle.dumps(value)
    assert b"._" not in data
    assert b"_opt" not in data
    assert python(f"import pickle; print(repr(pickle.loads({data!r})))") == repr(value)


def test_the_source_of_a_class_can_be_found():
    assert inspect.getsource(CompilerOptions).startswith("class CompilerOptions(")


@pytest.mark.parametrize("route", ["from_proto", "from_bytes", "from_dict"])
@pytest.mark.parametrize(
    ("cls", "leaves", "key"), [(Row, [{}, {"size": 0}], 0), (Index, {"a": {}}, "a")]
)
def test_defaults_reach_into_lists_and_maps(route, cls, leaves, key):
    plain = json_format.ParseDict({"leaves": leaves}, getattr(nesting_pb2, cls.__name__)())
    given = {"from_proto": plain, "from_bytes": plain.SerializeToString()}
    leaf = getattr(cls, route)(given.get(route, {"leaves": leaves})).to_proto().leaves[key]
    assert (leaf.size, leaf.on, leaf.speed, leaf.tags) == (7, True, 1, ["main"])


def test_a_zero_is_not_replaced_by_the_default():
    plain = nesting_pb2.Row(leaves=[{"size": 0, "on": False, "speed": 0}])
    assert Row.from_proto(plain).leaves == (Leaf(size=0, on=False, speed=Speed.SLOW),)


@pytest.mark.parametrize(
    ("name", "zero"),
    {
        **{"flag": False, "count": 0, "wide": 0, "ratio": 0.0, "text": "", "data": b""},
        **{"speed": Speed.SLOW, "leaf": Leaf()},
    }.items(),
)
def test_a_field_with_presence_tells_zero_from_unset(name, zero):
    value = getattr(Presence(**{name: zero}), name)
    assert (value, type(value), getattr(Presence(), name)) == (zero, type(zero), None)


def test_a_subclass_cannot_override_validate():
    with pytest.raises(TypeError, match="from __optproto_rules__ instead"):

        class Mine(DelegateOptions):
            def validate(self):
                return self
