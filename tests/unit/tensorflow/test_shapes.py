"""TensorShapeProto and its short form."""

import json

import numpy as np
import pytest

from optproto import OptionsError
from optproto.tensorflow import AttrValue, DtypeAndPartialTensorShape, TensorShapeProto

Dim = TensorShapeProto.Dim


def holding(shape):
    return DtypeAndPartialTensorShape(dtype="float32", shape=shape)


@pytest.mark.parametrize(
    ("given", "sizes", "written", "is_fully_known"),
    [
        ([None, 224, 224, 3], (None, 224, 224, 3), [-1, 224, 224, 3], False),
        ((-1, 3), (None, 3), [-1, 3], False),
        (np.array([2, 3]), (2, 3), [2, 3], True),
        ([0], (0,), [0], True),
        ([], (), [], True),
        ("unknown", None, "unknown", False),
    ],
)
def test_the_short_form_is_read_and_written(given, sizes, written, is_fully_known):
    options = holding(given).validate()
    assert (options.shape.sizes, options.shape.is_fully_known) == (sizes, is_fully_known)
    assert options.shape == TensorShapeProto.from_sizes(sizes)
    assert options.to_dict()["shape"] == written
    assert DtypeAndPartialTensorShape.from_dict({"dtype": "float32", "shape": given}) == options


def test_a_scalar_differs_from_no_shape():
    assert holding(None).shape is None
    assert DtypeAndPartialTensorShape.from_bytes(holding([]).to_bytes()).shape.sizes == ()


@pytest.mark.parametrize(
    "shape",
    [
        TensorShapeProto(dim=[Dim(size=2, name="batch")]),
        TensorShapeProto(dim=[Dim(size=2)], unknown_rank=True),
        TensorShapeProto(dim=[Dim(size=-2)]),
    ],
)
def test_what_the_short_form_cannot_say_is_written_in_full(shape):
    document = holding(shape).to_dict()
    assert "dim" in document["shape"]
    assert DtypeAndPartialTensorShape.from_dict(document).shape == shape


def test_a_list_of_shapes_round_trips():
    shapes = AttrValue.ListValue(shape=[[], [None], "unknown"])
    assert shapes.to_dict() == {"shape": [[], [-1], "unknown"]}
    assert AttrValue.ListValue.from_dict(shapes.to_dict()) == shapes


@pytest.mark.parametrize(
    ("base", "layer", "sizes"),
    [([1, 2], [3], (3,)), ([1, 2], {"unknown_rank": True}, None), ("unknown", {}, ())],
)
def test_a_layer_replaces_a_shape_whole(base, layer, sizes):
    assert holding(base).updated({"shape": layer}).validate().shape.sizes == sizes


@pytest.mark.parametrize(
    ("given", "error"),
    [
        ([-2], OptionsError),
        ([2**63], OptionsError),
        ("1,2", OptionsError),
        ([True], TypeError),
        ([1.0], TypeError),
        ([[1]], TypeError),
        (3, TypeError),
    ],
)
def test_a_bad_short_form_is_refused_at_once(given, error):
    with pytest.raises(error, match="shape"):
        holding(given)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (TensorShapeProto(dim=[Dim(size=-2)]), r"dim\[0\]\.size: -2 is not a size"),
        (TensorShapeProto(dim=[Dim(size=2)], unknown_rank=True), "must be empty"),
        (TensorShapeProto.from_sizes([1] * 255), "255 axes"),
        (TensorShapeProto.from_sizes([2**62, 2]), "more than 9223372036854775807"),
        (TensorShapeProto.from_sizes([2**62, 2, None]), "more than 9223372036854775807"),
        (TensorShapeProto.from_sizes([2**62, 2, 0]), "more than 9223372036854775807"),
    ],
)
def test_an_impossible_shape_is_invalid(shape, message):
    with pytest.raises(OptionsError, match=message):
        shape.validate()


@pytest.mark.parametrize("sizes", [[1] * 254, [2**63 - 1], [0, 2**62, 2], [None, 2**62, 2]])
def test_the_largest_shapes_are_valid(sizes):
    assert TensorShapeProto.from_sizes(sizes).validate().sizes == tuple(sizes)


def is_valid(shape):
    try:
        shape.validate()
    except OptionsError:
        return False
    return True


def test_validity_agrees_with_cpp(corpus):
    cases = json.loads((corpus / "tensorflow/shapes.json").read_text())
    shapes = [TensorShapeProto.from_bytes(bytes.fromhex(case["hex"])) for case in cases]
    assert [is_valid(shape) for shape in shapes] == [case["cpp_is_valid"] for case in cases]
