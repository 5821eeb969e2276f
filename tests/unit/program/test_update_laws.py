"""For any two values, a patch and a mask each lead from the one to the other."""

import json

import pytest
from google.protobuf.field_mask_pb2 import FieldMask
from hypothesis import given
from hypothesis import strategies as st
from support.pairs import CHANGING_CLASSES, pairs
from support.strategies import class_id, seeded

from optproto import OptionsError, apply_mask, field_mask, make_patch


@pytest.mark.parametrize("cls", CHANGING_CLASSES, ids=class_id)
@seeded(15)
@given(data=st.data())
def test_patches_and_masks_lead_from_old_to_new(cls, data):
    one, other = data.draw(pairs(cls))
    for old, new in [(one, other), (other, one)]:
        check_patch(old, new)
        check_mask(old, new)


def check_patch(old, new):
    if getattr(old, "anything", None) is not None and not new.has("anything"):
        with pytest.raises(OptionsError, match="anything: no layer can say"):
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
    assert apply_mask(old, new, FieldMask()) == old
    # Each path is needed.
    assert all(apply_mask(old, new, [path]) != old for path in mask.paths)
