"""What `make_patch` writes, and what it refuses."""

import json
import math
from datetime import timedelta

import pytest
from awkward import Index, Leaf, Presence, Row, Tree, extended_pb2
from awkward.known_opt import Known
from awkward.old_opt import Old
from awkward.secret_opt import Vault
from google.protobuf import any_pb2, duration_pb2, struct_pb2
from support.problems import problems_of

from optproto import make_patch
from optproto.lamp import STenOptions
from optproto.tensorflow import ConfigProto, GPUOptions

UNKNOWN_FIELD = b"\x98\x06\x01"  # Number 99.
CLOSED = any_pb2.Any(type_url="type.googleapis.com/absent.Type", value=b"\x08\x01")
LEAF = "type.googleapis.com/awkward.Leaf"


def struct(**data):
    (message := struct_pb2.Struct()).update(data)
    return message


def blurred(sigma):
    return Old.from_dict({f"[{extended_pb2.Blur.ext.full_name}].sigma": sigma})


def packed(message):
    (inner := any_pb2.Any()).Pack(message)
    (outer := any_pb2.Any()).Pack(inner)
    return outer


@pytest.mark.parametrize(
    ("old", "new", "patch"),
    [
        (Leaf(size=9), Leaf(size=9), {}),
        (Leaf(size=9, on=False), Leaf(size=0, on=False), {"size": 0}),
        (Leaf(size=9, tags=["a"]), Leaf(), {"size": 7, "tags": ["main"]}),
        (Leaf(tags=["a", "b"]), Leaf(tags=["a", "c"]), {"tags": ["a", "c"]}),
        (Presence(), Presence(leaf=Leaf(), text=""), {"text": "", "leaf": Leaf().to_dict()}),
        (
            ConfigProto(gpu_options=GPUOptions(allow_growth=True)),
            ConfigProto(),
            {"gpu_options": None},
        ),
        (
            ConfigProto(gpu_options=GPUOptions(allow_growth=True)),
            ConfigProto(gpu_options=GPUOptions()),
            {"gpu_options": {"allow_growth": None}},
        ),
        (
            Index(leaves={"a.b": Leaf(size=1), "c": Leaf(), "d": Leaf()}),
            Index(leaves={"a.b": Leaf(size=2), "d": Leaf()}, counts={True: 2**64 - 1}),
            {"leaves": {"a.b": {"size": 2}, "c": None}, "counts": {"true": str(2**64 - 1)}},
        ),
        (Tree(index=Index()), Tree(weight=-math.inf), {"index": None, "weight": "-Infinity"}),
        (STenOptions(device="cuda:1"), STenOptions(device="cuda"), {"device": "cuda"}),
        (Known(), Known(timeout=timedelta(hours=1)), {"timeout": "3600s"}),
        (Known(plugin=Leaf(size=1)), Known(plugin=Leaf(size=2)), {"plugin": {"size": 2}}),
        (
            Known(plugin=Tree(name="a")),
            Known(plugin=Leaf()),
            {"plugin": {"@type": LEAF, **Leaf().to_dict()}},
        ),
        (Known(plugin=CLOSED), Known(plugin=CLOSED, count=1), {"count": 1}),
        (Known(plugin=CLOSED), Known(), {"plugin": None}),
        # In plain data null is a value, and a dotted key removes.
        (
            Known(extra={"a": 1, "b.c": 2, "d": {"e": 3, "f": 4}}),
            Known(extra={"a": None, "d": {"e": 5}}),
            {"extra": {"a": None, "d": {"e": 5}}, "extra.'b.c'": None, "extra.d.f": None},
        ),
        (Known(anything={"a": 1}), Known(anything={}), {"anything.a": None}),
        (Known(anything={"a": 1}), Known.from_dict({"anything": None}), {"anything": None}),
        (Known(anything=[1]), Known(anything={"a": [None]}), {"anything": {"a": [None]}}),
        (Known(plugin=struct(a=1, b=2)), Known(plugin=struct(b=2)), {"plugin": {"fields.a": None}}),
        (
            Known(plugin=packed(Leaf(size=1).to_proto())),
            Known(plugin=packed(Leaf().to_proto())),
            {"plugin": {"value": {"size": 7}}},
        ),
        (
            Known(plugin=duration_pb2.Duration(seconds=1)),
            Known(plugin=duration_pb2.Duration()),
            {"plugin": {"@type": "type.googleapis.com/google.protobuf.Duration", "value": "0s"}},
        ),
    ],
)
def test_a_patch_names_only_what_differs(old, new, patch):
    assert make_patch(old, new) == patch
    assert old.updated(json.loads(json.dumps(patch, allow_nan=False))) == new


@pytest.mark.parametrize(("wide", "written"), [(2**53, 2**53), (2**53 + 1, "9007199254740993")])
def test_an_integer_that_javascript_would_round_is_quoted(wide, written):
    assert make_patch(Presence(), Presence(wide=wide)) == {"wide": written}
    assert Presence().updated({"wide": written}).wide == wide


def test_a_large_number_in_plain_data_stays_a_number():
    new = Known(extra={"a": 2.0**60})
    assert Known().updated(json.loads(json.dumps(make_patch(Known(), new)))) == new


def test_unknown_fields_that_stay_are_no_obstacle():
    old = Leaf.from_bytes(UNKNOWN_FIELD)
    assert make_patch(old, old.with_size(1)) == {"size": 1}


UNKNOWN = "#99: is an unknown field, which a patch cannot name; send the whole value as bytes"


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        (Leaf(), Leaf.from_bytes(UNKNOWN_FIELD), UNKNOWN),
        (Leaf.from_bytes(UNKNOWN_FIELD), Leaf(), UNKNOWN),
        (Row(), Row(leaves=[Leaf.from_bytes(UNKNOWN_FIELD)]), "leaves[0]." + UNKNOWN),
        (Known(), Known(plugin=CLOSED), "plugin: an Any cannot be written out: holds the unknown"),
        (Vault(), Vault.from_bytes(b"\x38\x07"), "pin: <secret> is below the minimum, 10"),
        (blurred(0.0), blurred(-0.0), "a patch cannot express this change"),
        (Known(anything=1), Known(), "anything: a patch cannot express this change"),
        (Leaf(), Leaf.from_bytes(b"\x08\x7f"), "size: 127 is above the maximum, 100"),
    ],
)
def test_what_no_layer_can_say_is_refused(old, new, problem):
    (found,) = problems_of(make_patch, old, new)
    assert found.startswith(problem)


@pytest.mark.parametrize(("old", "new"), [(Leaf(), Row()), ({}, Leaf()), (Leaf(), {})])
def test_both_sides_are_options_of_one_type(old, new):
    with pytest.raises(TypeError, match="expected"):
        make_patch(old, new)
