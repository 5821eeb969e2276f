"""Corners in which a small slip in the source would pass every other test."""

from datetime import timedelta

import pytest
from awkward import Index, Leaf, Tree
from awkward.known_opt import Known
from google.protobuf import duration_pb2, wrappers_pb2
from support.problems import problems_of
from support.schemas import class_from

import optproto

Bounded = optproto.wrap(
    class_from(
        """
        name: "bounded.proto" syntax: "proto3"
        message_type {
          name: "Bounded" oneof_decl { name: "size" }
          field { name: "count" number: 1 type_name: ".google.protobuf.Int32Value"
                  type: TYPE_MESSAGE options { [optproto.v1.field] { max: 9 } } }
          field { name: "workers" number: 2 type: TYPE_INT32
                  options { [optproto.v1.field] { min: 1 } } }
          field { name: "small" number: 3 type: TYPE_INT32 oneof_index: 0
                  options { [optproto.v1.field] { max: 9 } } }
          field { name: "large" number: 4 type: TYPE_INT32 oneof_index: 0 }
        }""",
        "Bounded",
    )
)


def test_a_whole_wrapper_message_has_its_fields_bounds():
    assert problems_of(Known, count=wrappers_pb2.Int32Value(value=-1)) == [
        "count: -1 is below the minimum, 0"
    ]
    too_many = type(Bounded().to_proto().count)(value=10)
    assert problems_of(Bounded, count=too_many) == ["count: 10 is above the maximum, 9"]


@pytest.mark.parametrize("later", ["small", "large"])
def test_a_later_layer_may_replace_a_member_that_is_out_of_bounds(write, later):
    base = write("a.yaml", "workers: 1\nsmall: 10")
    assert problems_of(optproto.load, base, type=Bounded) == [
        "a.yaml:2: small: 10 is above the maximum, 9"
    ]
    assert optproto.load(base, type=Bounded, overrides={later: 5}) == Bounded(
        workers=1, **{later: 5}
    )


def test_maps_inside_an_any_are_written_in_one_order():
    leaves = {f"k{number}": Leaf() for number in range(40)}
    held = Index(leaves=leaves)
    expected = held.to_proto().SerializeToString(deterministic=True)
    read = Known.from_dict({"plugin": {"@type": "awkward.Index", "leaves": leaves}})
    for options in (
        Known(plugin=held),
        Known(plugin=Index(leaves=dict(reversed(leaves.items())))),
        read,
    ):
        assert options.to_proto().plugin.value == expected


def test_a_negative_duration_is_cut_towards_zero():
    assert Known(timeout=duration_pb2.Duration(nanos=-1999)).timeout == timedelta(microseconds=-1)
    stored = Known(timeout="-1.5s").to_proto().timeout
    assert (stored.seconds, stored.nanos) == (-1, -500_000_000)


def test_a_null_value_is_not_flattened_into_a_reset():
    options = Known(plugin=Known.from_dict({"anything": None, "count": 1}))
    flat = options.to_dict(flat=True)
    assert flat["plugin"]["anything"] is None
    assert Known.from_dict(flat) == options


def test_a_minimum_that_rules_out_zero_makes_a_field_required():
    assert optproto.json_schema(Bounded, complete=True)["required"] == ["workers"]
    assert "required" not in optproto.json_schema(Bounded)


def test_explain_leaves_out_a_value_that_was_reset(write):
    base = write("a.yaml", "name: a\nrow: {leaves: [{size: 1, on: no}]}")
    found = optproto.explain(base, type=Tree, overrides={"name": None, "row.leaves[0].size": None})
    assert [setting.path for setting in found] == ["row.leaves[0].on"]
