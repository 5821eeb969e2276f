"""For any two values, a patch and a mask each lead from the one to the other."""

import json

import pytest
from awkward import extended_pb2
from awkward.choices_opt import Run
from awkward.evolved_opt import Train
from awkward.old_opt import Old
from google.protobuf.field_mask_pb2 import FieldMask
from hypothesis import given
from hypothesis import strategies as st
from support.pairs import CHANGING_CLASSES, pairs
from support.schemas import class_from
from support.strategies import class_id, seeded

import optproto
from optproto import OptionsError, apply_mask, field_mask, make_patch, wrap


@pytest.mark.parametrize("cls", CHANGING_CLASSES, ids=class_id)
@seeded(12)
@given(data=st.data())
def test_patches_and_masks_lead_from_old_to_new(cls, data):
    one, other = data.draw(pairs(cls))
    for old, new in [(one, other), (other, one)]:
        check_patch(old, new)
        check_mask(old, new)


Data = wrap(
    class_from(
        """
        name: "data.proto" syntax: "proto3"
        message_type {
          name: "Data"
          field { name: "struct" number: 1 type_name: ".google.protobuf.Struct" }
          field { name: "values" number: 2 type_name: "ValuesEntry" label: LABEL_REPEATED }
          field { name: "packed" number: 3 type_name: "PackedEntry" label: LABEL_REPEATED }
          nested_type {
            name: "ValuesEntry" options { map_entry: true }
            field { name: "key" number: 1 type: TYPE_STRING }
            field { name: "value" number: 2 type_name: ".google.protobuf.Value" }
          }
          nested_type {
            name: "PackedEntry" options { map_entry: true }
            field { name: "key" number: 1 type: TYPE_STRING }
            field { name: "value" number: 2 type_name: ".google.protobuf.Any" }
          }
        }
        """,
        "Data",
    )
)
# Few keys, so that two values share some. Each is one that a dotted key could misread.
KEYS = st.sampled_from(["a.b", "[0]", "c+", ""])
PLAIN = st.recursive(
    st.sampled_from([None, 0, False, "null"]),
    lambda inner: st.dictionaries(KEYS, inner, max_size=2) | st.lists(inner, max_size=1),
    max_leaves=4,
)
MAPPINGS = st.dictionaries(KEYS, PLAIN)
PACKED = st.one_of(
    st.fixed_dictionaries({"@type": st.just(f"x/google.protobuf.{name}"), "value": values})
    for name, values in [("Struct", MAPPINGS), ("Value", PLAIN)]
)
DATA = st.fixed_dictionaries(
    {"struct": MAPPINGS, "values": MAPPINGS, "packed": st.dictionaries(KEYS, PACKED)}
).map(Data.from_dict)


@seeded(30)
@given(DATA, DATA)
def test_in_plain_data_too_where_null_is_a_value(old, new):
    check_patch(old, new)
    check_mask(old, new)


def some_of(**fields):
    return st.fixed_dictionaries({}, optional=fields)


BLUR = some_of(sigma=st.sampled_from([0, 0.5]), radius=st.integers(0, 1))
EXTENSIONS = some_of(
    **{
        f"[{extended_pb2.DESCRIPTOR.package}.{name}]": values
        for name, values in {
            "Blur.ext": BLUR,
            "blurs": st.lists(BLUR, max_size=2),
            "notes": st.lists(st.just("a"), max_size=2),
            "rank": st.sampled_from(["LOW", "HIGH"]),
            "leaf": some_of(size=st.sampled_from([0, 7]), tags=st.sampled_from(["main", "a"])),
            "wait": st.sampled_from(["0s", "1s"]),
            "limit": st.sampled_from([0, 5]),
        }.items()
    }
)


@seeded(25)
@given(EXTENSIONS, EXTENSIONS)
def test_with_extensions(before, after):
    old, new = Old.from_dict({"parent": before}), Old.from_dict({"parent": after})
    check_patch(old, new)
    check_mask(old, new)
    check_patch(old.parent, new.parent)
    assert apply_mask(old.parent, new.parent, before | after) == new.parent
    assert apply_mask(Old(), new.to_proto(), None) == new


TUNING = some_of(
    lr=st.sampled_from([0.001, 1]),
    betas=st.sampled_from([[0.9, 0.999], [0.9], [0.5, 0.999]]),
    waits=st.dictionaries(KEYS, st.just("59m"), max_size=2),
)
# In two steps, since one update may not give a value differently under its two names.
EVOLVED = st.builds(
    Train.updated,
    some_of(checkpoint=some_of(keep=st.integers(2, 3), tuning=TUNING)).map(Train().updated),
    some_of(
        optimizer=st.sampled_from(["ADAM", "ADAGRAD"]), keep_last=st.integers(0, 2), tuning=TUNING
    ),
)


def agrees_with_itself(train):
    """An update keeps a replaced field and its replacement alike, so it cannot lead elsewhere."""
    return all(
        optproto.get(train, field.rules.replaced_by) == getattr(train, field.name)
        for field in train._schema.replaced
        if train.has(field.name)
    )


@seeded(30)
@given(EVOLVED.filter(agrees_with_itself), EVOLVED.filter(agrees_with_itself))
def test_with_ranges_default_lists_and_replaced_fields(old, new):
    check_patch(old, new)
    check_mask(old, new)


OPTIMIZERS = [{}, {"adam": {"lr": 0.5}}, {"sgd": {}}, {"sgd": {"momentum": 1}}]
LENGTHS = [{}, {"epochs": 0}, {"steps": 0}, {"steps": 5}, {"forever": {}}]
STAGE = st.sampled_from([one | other for one in OPTIMIZERS for other in LENGTHS])
SOURCE = st.sampled_from([{}, {"path": ""}, {"url": "a"}])
RUNS = some_of(stage=STAGE, later=st.lists(STAGE, max_size=1), source=SOURCE).map(Run.from_dict)


@seeded(60)
@given(RUNS, RUNS)
def test_with_oneofs_that_have_defaults(old, new):
    check_patch(old, new)
    check_mask(old, new)


def check_patch(old, new):
    if getattr(old, "anything", None) is not None and not new.has("anything"):
        with pytest.raises(OptionsError, match="anything: a patch cannot express"):
            make_patch(old, new)
        return
    patch = make_patch(old, new)
    received = json.loads(json.dumps(patch, allow_nan=False))
    assert received == patch
    assert old.updated(received) == new
    assert (patch == {}) == (old == new)


def check_mask(old, new):
    mask = FieldMask(paths=field_mask(old, new))
    assert mask.IsValidForDescriptor(old.to_proto().DESCRIPTOR)
    (shortest := FieldMask()).CanonicalFormFromMask(mask)
    assert sorted(mask.paths) == sorted(shortest.paths)
    assert apply_mask(old, new, mask.paths) == new
    assert apply_mask(old, new.to_proto(), mask) == new
    assert apply_mask(old, new, ["*"]) == new
    # Each path is needed. The default member of a oneof comes back if it alone is reset.
    needed = [path for path in mask.paths if not path.endswith((".adam", ".epochs"))]
    assert all(apply_mask(old, new, [path]) != old for path in needed)
