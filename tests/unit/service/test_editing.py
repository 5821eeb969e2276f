"""Nested edits, and plain data for reports."""

import argparse

import pytest
from awkward import Leaf, Presence, Row, Tree
from awkward.old_opt import Old

from optproto.lamp import STenOptions
from optproto.tensil import CompilerOptions, Strategy
from optproto.tensorflow import ConfigProto


def test_a_function_edits_a_message_three_levels_down():
    edited = Tree(name="top").with_left(
        lambda left: left.with_presence(lambda p: p.with_leaf(lambda leaf: leaf.with_size(1)))
    )
    assert edited == Tree(name="top", left=Tree(presence=Presence(leaf=Leaf(size=1))))
    assert Presence().with_leaf(lambda leaf: leaf).has("leaf")


def test_a_function_that_returns_none_is_no_reset():
    with pytest.raises(TypeError, match=r"^left: the function returned None"):
        Tree(left=Tree()).with_left(lambda left: None)


def test_assigning_to_a_property_names_the_setter():
    with pytest.raises(AttributeError, match=r"with_size\(value\) gives a copy"):
        Leaf().size = 1


def test_an_enum_is_a_type_for_argparse(capsys):
    parser = argparse.ArgumentParser()
    parser.add_argument("--strategy", type=Strategy)
    assert parser.parse_args(["--strategy", "local-vars"]).strategy is Strategy.LOCAL_VARS
    for bad in ("local-var", "2", "STRATEGY_UNSPECIFIED"):
        with pytest.raises(SystemExit):
            parser.parse_args(["--strategy", bad])
        assert "invalid Strategy value" in capsys.readouterr().err


def test_flat_keys():
    config = ConfigProto.from_dict(
        {"graph_options.rewrite_options.remapping": "OFF", "gpu_options": {}, "device_count.GPU": 0}
    )
    assert config.to_dict(flat=True) == {
        "device_count": {"GPU": 0},
        "gpu_options": {},
        "graph_options.rewrite_options.remapping": "OFF",
    }
    assert STenOptions(device="cuda:1").to_dict(flat=True) == {"device": "cuda:1"}


def test_defaults_in_force():
    leaf = {"size": 7, "on": True, "speed": "FAST", "tags": ["main"]}
    assert Tree(row=Row(leaves=[Leaf()])).to_dict(defaults=True) == {
        "name": "",
        "children": [],
        "row": {"leaves": [leaf]},
    }
    assert Presence().to_dict(defaults=True) == {}
    assert Old().to_dict(defaults=True) == {
        "size": 8,
        "top": "HIGH",
        "ratio": 0.1,
        "part": [],
        "counts": {},
    }
    assert CompilerOptions().to_dict(defaults=True, flat=True)["arch.thread_queue_depth"] == 8
    report = ConfigProto().to_dict(defaults=True, flat=True)
    assert report["graph_options.rewrite_options.remapping"] == "DEFAULT"
