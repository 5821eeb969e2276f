"""Bounds on wrapper types, on members of a oneof, and on fields that cannot be unset."""

import pytest
from awkward.known_opt import Known
from google.protobuf import wrappers_pb2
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


def test_a_minimum_that_rules_out_zero_makes_a_field_required():
    assert optproto.json_schema(Bounded, complete=True)["required"] == ["workers"]
    assert "required" not in optproto.json_schema(Bounded)
