"""The steps of a path that select, remove and append, and what a oneof drops."""

import pytest
from awkward import Index, Leaf, Presence, Row, Tree
from awkward.known_opt import Known
from awkward.old_opt import Old
from support.problems import problems_of

import optproto
from optproto.tensorflow import ConfigProto

BASE = """\
children:
- {name: a, weight: 1}
- {name: b, row: {leaves: [{size: 1}, {size: 2}, {}]}}
- {name: a}
- {name: "x]=.y"}
"""
TREE = optproto.loads(BASE, "yaml", type=Tree)


def names(tree):
    return "/".join(child.name for child in tree.children)


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("children[name=a].name", "z", "z/b/z/x]=.y"),
        ("children[ name = 'x]=.y' ].name", "z", "a/b/a/z"),
        ("children[weight=1.0].name", "z", "z/b/a/x]=.y"),
        ("children[*].name", "z", "z/z/z/z"),
        ("children[-1].name", "z=1", "a/b/a/z=1"),
        ("children[-4]", "{name: z}", "z/b/a/x]=.y"),
        ("children[1]", "null", "a/a/x]=.y"),
        ("children[name=a]", "null", "b/x]=.y"),
        ("children[*]", "null", ""),
        ("children+", "{name: z}", "a/b/a/x]=.y/z"),
        ("children+", "[{name: y}, {name: z}]", "a/b/a/x]=.y/y/z"),
        ("children+", "[]", "a/b/a/x]=.y"),
    ],
)
def test_a_step_means_the_same_in_a_flag_and_in_a_file(write, path, value, expected):
    base, overlay = write("a.yaml", BASE), write("b.yaml", f'"{path}": {value}')
    assert names(optproto.load(base, type=Tree, assignments=[f"{path}={value}"])) == expected
    assert names(optproto.load(base, overlay, type=Tree)) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("children[name=c].name", "children: no item has the name 'c'"),
        (
            "children[nam=a].name",
            "children: its items have no nam: unknown field; did you mean name?",
        ),
        ("children[row=a].name", "children: the row of an item is not one value"),
        ("children[weight=a].name", "children: expected a number, got a"),
        ("children[-5].name", "children: index -5 is past the start: the list has 4 items"),
        ("children.x.name", "children: is a list, so expected an index such as [0], got 'x'"),
        ("weight-", "weight: is not a list, so - cannot remove from it"),
        (
            "children[1].row.leaves[0].tags-",
            "children[1].row.leaves[0].tags: has no item to remove that equals '1'",
        ),
        ("row.leaves[*].size", "row.leaves: [*] means no item: the list has 0 items"),
        (
            "children[1].row.leaves[0].tags[a=b]",
            "children[1].row.leaves[0].tags: its items have no",
        ),
        ("name+", "name: is not a list, so + cannot append to it"),
    ],
)
def test_a_step_that_means_no_item_is_refused(path, expected):
    (problem,) = problems_of(TREE.updated, {path: "1"})
    assert problem.startswith(expected)


def test_within_a_layer_the_order_of_keys_does_not_matter():
    layer = {
        "children+": {"name": "b"},
        "children[0]": None,
        "children[name=b].name": "c",
        "children[name=b].row.leaves[0]": None,
        "children[1].row.leaves[size=2]": None,
        "children[1].row.leaves[size=7].on": False,
        "children[-1]": None,
    }
    for keys in (layer, dict(reversed(layer.items()))):
        changed = TREE.updated(keys)
        assert names(changed) == "c/a/b"
        assert changed.children[0].row == Row(leaves=[Leaf(on=False)])


def test_a_removal_by_accident_is_found(write):
    base = write("a.yaml", BASE)
    (found,) = optproto.check(base, write("b.yaml", "children[name=b]:\n#  weight: 1"), type=Tree)
    assert (found.code, found.path, found.line) == ("empty-key", "children[1]", 1)


def test_whole_values_come_first():
    assert Leaf().updated({"tags+": "c", "tags[0]": None, "tags": ["a", "b"]}).tags == ("b", "c")


def test_two_spellings_may_not_both_remove_from_one_list():
    layer = {"row": {"leaves[0]": None}, "row.leaves[1]": None}
    assert problems_of(TREE.children[1].updated, layer) == [
        "row.leaves: another key has removed items from it; spell both alike"
    ]


def test_a_default_is_appended_to_but_cannot_be_emptied():
    assert Presence().updated({"leaf.tags+": "a"}).leaf == Leaf().with_added_tags("a")
    assert Index().updated({"leaves.k.tags+": ["a"]}).leaves["k"].tags == ("main", "a")
    assert problems_of(Presence().updated, {"leaf.tags[0]": None}) == [
        "leaf.tags: cannot be empty, which on the wire means the default, main"
    ]


def test_the_steps_reach_into_an_any(write):
    optproto.save(Known(plugins={"k": TREE}), "a.yaml")
    changes = ["plugins.k.children[name=b]=null", "plugins.k.children[name=a].name=z"]
    assert names(optproto.load("a.yaml", assignments=changes).plugins["k"]) == "z/z/x]=.y"


def test_a_maps_key_may_look_like_a_step():
    changes = ["counts.c++=1", "counts.a[b=2"]
    old = optproto.load(type=Old, assignments=changes, validate=False)
    assert old.counts == {"c++": 1, "a[b": 2}
    known = optproto.load(type=Known, assignments=["extra={a: [1]}", "extra.a+=[b=c]"])
    assert known.updated({"extra.a[0]": None}).extra == {"a": (None, "b=c")}
    assert known.updated({"extra.a-": 1, "extra.'c++'": 1}).extra == {"a": ("b=c",), "c++": 1}
    [problem] = problems_of(known.updated, {"extra.c++": 1})
    assert problem.endswith("put a key that ends in + in quotes")
    assert known.updated({"extra.a[-1]": 2}).extra["a"] == (1, 2)


def test_findings_and_settings_follow_an_item_that_moves(write):
    base = write("a.yaml", "leaves:\n- size: 1\n- size: 101\n- size: 3\n")

    def paths(*changes):
        return [each.path for each in optproto.check(base, type=Row, assignments=changes)]

    assert paths("leaves[0]=null", "leaves[1].size=5") == ["leaves[1].size"]
    assert paths("leaves[0]=null", "leaves[0].size=5") == paths("leaves[1]=null") == []
    changes = ["leaves[1]=null", "leaves+={size: 4}"]
    assert optproto.explain(base, type=Row, assignments=changes) == [
        ("leaves[0].size", 1, "a.yaml", 2),
        ("leaves[1].size", 3, "a.yaml", 4),
        ("leaves[2].size", 4, "--set", None),
    ]


def test_a_later_layer_can_mend_one_number_in_a_list(write):
    path = "gpu_options.experimental.virtual_devices[0].priority"
    base = write("a.yaml", "gpu_options.experimental.virtual_devices: {priority: [1e10, 2]}")
    config = optproto.load(base, type=ConfigProto, overrides={f"{path}[0]": 1}, validate=False)
    assert config.gpu_options.experimental.virtual_devices[0].priority == (1, 2)


def test_text_format_is_a_layer_too(write):
    base = write("a.yaml", "name: a\nchildren: [{name: b}]\npresence: {flag: true, text: t}")
    later = write("b.txtpb", "name: '' children { name: 'c' } presence { flag: false }")
    assert optproto.load(base, later, type=Tree) == Tree(
        children=[Tree(name="c")], presence=Presence(flag=False, text="t")
    )
    assert optproto.load(base, write("c.txtpb", "children: []"), type=Tree).children == ()


def test_a_missing_field_is_the_files_fault_and_not_a_flags(write):
    base = write("a.yaml", "size: 1\nparent:\n  size: 2")
    assert problems_of(optproto.load, base, type=Old, assignments=["size=3", "parent.size=4"]) == [
        "a.yaml: name: required, but not set",
        "a.yaml:2: parent.name: required, but not set",
    ]
