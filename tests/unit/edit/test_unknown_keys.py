"""Null removes a key that the file has and the schema lacks."""

from pathlib import Path

import pytest
from awkward import Index, Tree

import optproto
from optproto._files.reading import Input
from optproto._tools.edit import revise


def edited(format, text, assignments, cls=Tree, **more):
    return revise(Input("a", format, text), assignments.split(), cls, **more).new.decode()


@pytest.mark.parametrize("ignore_unknown", [False, True])
@pytest.mark.parametrize(
    ("format", "before", "assignments", "after"),
    [
        ("yaml", "# c\nnmae: a # d\n", "nmae=null name=a", "# c\nname: a\n"),
        ("yaml", "name: b\nnmae:\n  - a\n", "nmae=null", "name: b\n"),
        ("yaml", "left:\n  nmae: a\n", "left.nmae=null", "left: {}\n"),
        ("yaml", "left.nmae: a\nlfet.name: a\n", "left.nmae=null lfet=null", "left: {}\n"),
        ("yaml", "x: &a {name: a}\nleft: *a\n", "x=null", "left: {name: a}\n"),
        (
            "yaml",
            "children:\n- name: a\n- {name: b, x: 1}\n",
            "children[*].x=null",
            "children:\n- name: a\n- {name: b}\n",
        ),
        (
            "yaml",
            "children:\n- name: a\n- {name: b, x: 1}\n",
            "children[0]=null children[0].x=null",
            "children:\n- {name: b}\n",
        ),
        ("json", '{"nmae": "a", "weight": 1}', "nmae=null name=a", '{"weight": 1, "name": "a"}'),
        ("toml", "name = 'a'\n\n[lfet]\nname = 'a'\n", "lfet=null", "name = 'a'\n"),
        ("text", "x: 1\nname: 'a'\nx { y: 2 }\n", "x=null", "name: 'a'\n"),
    ],
)
def test_it_is_removed(format, before, assignments, after, ignore_unknown):
    assert edited(format, before, assignments, ignore_unknown=ignore_unknown) == after


def test_in_a_maps_value():
    assert edited("yaml", "leaves: {a: {x: 1}}", "leaves.*.x=null", Index) == "leaves: {a: {}}"


@pytest.mark.parametrize(
    ("before", "assignments", "said"),
    [
        ("name: a\n", "nmae=null", "a: nmae: unknown field; did you mean name?"),
        ("left: {x: 1}\n", "x=null", "a: x: unknown field"),
        ("x: 1\n", "x=2", "a: x: unknown field"),
        ("x: 1\n", "x=null x=2", "a: x: unknown field"),
        ("x: 1\n", "x.y=null", "a: x: unknown field"),
        ("x: 1\n", "x=null y=null", "a: y: unknown field"),
        ("z: 1\nx: 1\n", "x=null", "a:1: z: unknown field"),
    ],
)
def test_any_other_unknown_key_stays_an_error(before, assignments, said):
    with pytest.raises(optproto.OptionsError) as caught:
        edited("yaml", before, assignments)
    assert said in str(caught.value).split("\n")


def test_the_other_unknown_keys_stay_with_ignore_unknown():
    assert edited("yaml", "x: 1\nz: 2\n", "x=null", ignore_unknown=True) == "z: 2\n"


def test_a_misspelt_key_is_renamed_in_many_files(write, run):
    files = write("a.yaml", "nmae: a\n"), write("b.toml", "nmae = 'a'\n")
    change = ("--set", "nmae=null", "--set", "name=a", "--type", "awkward.Tree")
    assert run("edit", *files, write("c.yaml", ""), *change).status == 1
    assert run("edit", *files, *change).status == 0
    assert [Path(name).read_text() for name in files] == ["name: a\n", "name = 'a'\n"]
