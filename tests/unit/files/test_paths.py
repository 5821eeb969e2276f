"""One path means the same to `updated`, `get`, `edit`, a file, a flag and a variable."""

import json
import os
import random
import re
from datetime import timedelta
from unittest import mock

import pytest
from awkward import Index, Leaf, Presence, Row, Tree
from awkward.known_opt import Known
from awkward.old_opt import Old
from support.problems import problems_of

import optproto
from optproto import get

INDEX = Index(leaves={"a": Leaf(size=1), "b": Leaf(size=2), "*": Leaf(size=3)}, counts={True: 1})
ROW = Row(leaves=[Leaf(size=1, tags=["x", "y", "x"]), Leaf(size=2), Leaf(size=3)])
TREE = Tree(
    row=ROW,
    index=INDEX,
    children=[Tree(name="a", presence=Presence(count=1)), Tree(name="b", row=ROW), Tree(name="c")],
)


@pytest.mark.parametrize(
    ("path", "sizes"),
    [
        ("leaves.*.size", (9, 9, 9)),
        ("leaves[*].size", (9, 9, 9)),
        ("leaves.'*'.size", (9, 1, 2)),
    ],
)
def test_every_entry_of_a_map(path, sizes):
    assert get(INDEX.updated({path: 9}), "leaves.*.size") == sizes


def test_the_key_of_a_nested_mapping_is_literal():
    assert [*Index().updated({"leaves": {"*": {}, "a\\.b": {}}}).leaves] == ["*", "a\\.b"]
    [change] = INDEX.diff(INDEX.updated({"leaves.'*'.size": 4}))
    assert change.path == "leaves.'*'.size"


def test_a_selector_may_name_a_nested_field():
    changed = optproto.loads(optproto.dumps(TREE, "json"), "json").updated(
        {"children[presence.count=1].name": "z", "children[row.leaves.0.on=true].weight": 2}
    )
    assert [(each.name, each.weight) for each in changed.children] == [
        ("z", None),
        ("b", 2),
        ("c", None),
    ]


@pytest.mark.parametrize(
    ("assignment", "path", "left"),
    [
        ("leaves[0].tags-=x", "leaves[0].tags", ("y",)),
        ("leaves-={size: 2}", "leaves.*.size", (1, 3)),
        ("leaves-=[{size: 2}, {size: 3, on: true}]", "leaves.*.size", (1,)),
        ("leaves.-1=null", "leaves.*.size", (1, 2)),
    ],
)
def test_removing_items(write, assignment, path, left):
    optproto.save(ROW, "a.yaml")
    assert get(optproto.load("a.yaml", assignments=[assignment]), path) == left


@pytest.mark.parametrize(
    ("options", "path", "problem"),
    [
        (Index(), "leaves.*.size", "leaves: * means no entry: the map is empty"),
        (INDEX, "leaves-", "leaves: is not a list, so - cannot remove from it"),
        (Old(), r"counts.app\.io/name", "put the key in quotes, as 'app.io/name'"),
        (INDEX, r"leaves.a\.b.size", "put the key in quotes, as 'a.b'"),
        (INDEX, "leaves.`a.b`.size", "put the key in quotes, as 'a.b'"),
        (Old(counts={"a": 1}), "counts.*.example.com", "put a key that starts with * in quotes"),
    ],
)
def test_what_could_mean_another_key_is_refused(options, path, problem):
    assert problem in problems_of(options.updated, {path: 1})[0]
    assert problem in problems_of(get, options, path)[0]


@pytest.mark.parametrize(
    ("layer", "value"),
    [
        ({"timeout.seconds": 5}, 5),
        ({"count.value": 5}, 5),
        ({"extra.a.0.b": 5}, 5),
        ({"extra.a[-1].b": 5}, 5),
        ({"plugin.value": "5s"}, timedelta(seconds=5)),
    ],
)
def test_get_reads_inside_well_known_types(layer, value):
    duration = {"@type": "google.protobuf.Duration", "value": "1s"}
    known = Known.from_dict({"extra": {"a": [{"b": 1}]}, "plugin": duration}).updated(layer)
    assert get(known, *layer) == value


def random_path(rng):
    def item(count, selector):
        index = rng.randrange(-count, count)
        return rng.choice([f"[{index}]", f".{index}", ".*", "[*]", f"[{selector}]"])

    leaf = rng.choice(
        [
            "row.leaves" + item(3, "size=2"),
            "index.leaves" + rng.choice([".a", ".new", ".*", "[*]", ".'*'", ".'x.y'"]),
            "children"
            + rng.choice([".1", "[-2]", "[name=b]"])
            + ".row.leaves"
            + item(3, "on=true"),
            "children[presence.count=1].presence.leaf",
        ]
    )
    name, value = rng.choice([("size", 42), ("on", False), ("tags.0", "z"), ("tags[-1]", "z")])
    return f"{leaf}.{name}", value


@pytest.mark.parametrize("seed", range(120))
def test_every_user_of_a_path_agrees(write, seed):
    path, value = random_path(random.Random(seed))
    wanted, text = TREE.updated({path: value}), json.dumps(value).strip('"')
    assert wanted != TREE
    if not re.search(r"\[(size|on)=", path):  # The change may be to what the selector looks at.
        read = get(wanted, path)
        assert set(read) == {value} if type(read) is tuple else read == value
    suffix = ["yaml", "json", "toml", "txtpb"][seed % 4]
    optproto.save(TREE, base := f"base.{suffix}")
    assert optproto.load(base, write("over.json", json.dumps({path: value}))) == wanted
    assert optproto.load(base, assignments=[f"{path}={text}"]) == wanted
    assert optproto.parse_args(Tree, [f"--{path}", text], files=[base]) == wanted
    if not re.search(r"[\[']", path):
        with mock.patch.dict(os.environ, {"T_" + path.replace(".", "__"): text}):
            assert optproto.load(base, env_prefix="T_") == wanted
    optproto.edit(base, {path: value})
    assert optproto.load(base) == wanted
