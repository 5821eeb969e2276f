"""Layering does what merging plain dicts would."""

import json
import tempfile
from pathlib import Path

import awkward
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.strategies import MAIN_CLASSES, class_id, instances, seeded

import optproto
from optproto.tensorflow import ConfigProto

# Replaced whole, or given a oneof, which a dict cannot model. Both have tests of their own.
WHOLE_VALUES = ("Device", "TensorShapeProto", "AttrValue")


def merged(base, layer, schema):
    result = dict(base)
    for key, value in layer.items():
        field = schema.find(key)
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict) and hasattr(field, "key_kind"):
            result[key] = merged_map(result.get(key, {}), value, field.schema)
        elif isinstance(value, dict) and field.schema.name not in WHOLE_VALUES:
            result[key] = merged(result.get(key, {}), value, field.schema)
        else:
            result[key] = value
    return result


def merged_map(base, layer, schema):
    merges = schema and schema.name not in WHOLE_VALUES
    return base | {
        key: merged(base.get(key, {}), value, schema) if merges else value
        for key, value in layer.items()
    }


@st.composite
def layers(draw, cls):
    """A document in which some fields are reset, and some set to false, 0 or nothing."""
    layer = json.loads(draw(instances(cls)).to_json())
    for field in draw(st.lists(st.sampled_from(list(cls._fields.values())), max_size=4)):
        zero = {"bool": False, "string": ""}.get(field.kind.name) if field.is_scalar else None
        is_plain_list = type(field).__name__ == "ListField" and not field.default
        layer[field.json_name] = draw(st.sampled_from([None, [] if is_plain_list else zero]))
    return layer


@pytest.mark.parametrize(
    "cls", [*MAIN_CLASSES, ConfigProto, awkward.Presence, awkward.Row], ids=class_id
)
@pytest.mark.filterwarnings("ignore:.*null gives its default")
@seeded(40)
@given(data=st.data())
def test_layers_merge_like_plain_dicts(cls, data):
    documents = data.draw(st.lists(layers(cls), min_size=2, max_size=3))
    model, stepwise = {}, cls()
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.json") for index in range(len(documents))]
        for path, document in zip(paths, documents, strict=True):
            path.write_text(json.dumps(document))
            model, stepwise = merged(model, document, cls._schema), stepwise.updated(document)
        last = {"overrides": documents[-1], "allow": ["empty-key"]}
        loaded = optproto.load(*paths[:-1], type=cls, validate=False, **last)
    assert loaded == stepwise == cls.from_dict(model)
