"""Every class, with any values, comes back whole from every form."""

import copy
import importlib
import json
import math
import pickle

import jsonschema
import pytest
from awkward.known_opt import Known
from awkward.names_opt import Names
from awkward.old_opt import Old
from google.protobuf import json_format, text_format
from hypothesis import assume, given
from hypothesis import strategies as st
from support.strategies import EVERY_CLASS, arguments, class_id, instances, python_names, seeded

import optproto
from optproto._inspect.unknown import unknown_enum_numbers
from optproto._model import python_module_of

FORMATS = ("json", "yaml", "toml", "text", "binpb", "pb", "hex")
# Random text may happen to look like a mistake, such as ".\r0" for a Windows path. Without the
# mark of a whole value that is an error, and so is an enum's number from a newer schema.
pytestmark = pytest.mark.filterwarnings("ignore:.*(Windows path|nothing fills in)")
UNMARKED = {"validate": False, "allow": ["newer-schema", "path-escapes", "placeholder"]}
each_class = pytest.mark.parametrize("cls", EVERY_CLASS, ids=class_id)


def copies_of(options):
    cls = type(options)
    for name in FORMATS:
        yield name, optproto.loads(optproto.dumps(options, name), name, type=cls, validate=False)
    yield "bytes", cls.from_bytes(options.to_bytes())
    yield "proto", cls.from_proto(options.to_proto())
    yield "any", optproto.from_any(options.to_any())
    yield "to_json", cls.from_json(options.to_json())
    yield "dict", cls.from_dict(options.to_dict())
    yield "pickle", pickle.loads(pickle.dumps(options))
    yield "deepcopy", copy.deepcopy(options)
    yield "flat", cls.from_dict(options.to_dict(flat=True))
    for name in ("json", "yaml"):
        text = optproto.dumps(options, name, standard=True)
        yield f"standard {name}", optproto.loads(text, name, type=cls, **UNMARKED)
    # A repr names classes without their modules, so it can be run only where all are in one.
    if module := python_module_of(cls._schema.descriptor.file):
        yield (
            "repr",
            eval(repr(options), {**vars(importlib.import_module(module)), "inf": math.inf}),
        )


def check_copies(options):
    for route, other in copies_of(options):
        assert type(other) is type(options), route
        assert other == options, route
        assert other.diff(options) == [], route
        assert (hash(other), other.fingerprint()) == (hash(options), options.fingerprint()), route


@each_class
@seeded(12)
@given(data=st.data())
def test_any_mix_of_fields_round_trips(cls, data):
    check_copies(data.draw(instances(cls)))


@each_class
@seeded(3)
@given(data=st.data())
def test_every_single_field_round_trips(cls, data):
    for name in python_names(cls):
        check_copies(cls(**{name: data.draw(arguments(cls, name, 1))}))


@each_class
@seeded(12)
@given(data=st.data())
def test_json_and_text_agree_with_protobufs_own(cls, data):
    options = data.draw(instances(cls))
    message = options.to_proto()
    assert cls.from_proto(json_format.Parse(options.to_json(), type(message)())) == options
    assert cls.from_json(json_format.MessageToJson(message)) == options
    assert json.loads(options.to_json()).keys() == json_format.MessageToDict(message).keys()
    for style in (
        {},
        {"as_one_line": True, "pointy_brackets": True, "use_short_repeated_primitives": True},
    ):
        text = text_format.MessageToString(message, **style)
        assert optproto.loads(text, "text", type=cls, **UNMARKED) == options


@each_class
@seeded(6)
@given(data=st.data())
def test_what_we_write_passes_the_json_schema(cls, data):
    options = data.draw(instances(cls))
    assume(not list(unknown_enum_numbers(cls._schema, options.to_proto())))
    validator = jsonschema.Draft202012Validator(optproto.json_schema(cls))
    validator.validate(json.loads(optproto.dumps(options, "json")))
    validator.validate(options.to_dict())
    if not any("required" in str(p) or "minimum" in str(p) for p in optproto.check(options)):
        complete = jsonschema.Draft202012Validator(optproto.json_schema(cls, complete=True))
        complete.validate(json.loads(options.to_json()))


@pytest.mark.parametrize("cls", [Known, Names, Old], ids=class_id)
@seeded(60)
@given(data=st.data())
def test_to_json_is_what_json_format_writes(cls, data):
    options = data.draw(instances(cls).filter(lambda each: "ratio" not in each.to_dict()))
    assert json.loads(options.to_json()) == json_format.MessageToDict(options.to_proto())


@each_class
@seeded(8)
@given(data=st.data())
def test_the_path_of_every_change_can_be_set(cls, data):
    old, new = data.draw(instances(cls)), data.draw(instances(cls))
    for path, _, value in old.diff(new):
        if path == "anything" and value is None:
            continue  # For a Value, null is a value.
        if path.endswith(("adam", "epochs")) and value is None:
            continue  # A default member goes only when another is set.
        try:
            changed = old.updated({path: value})
        except optproto.OptionsError as error:
            [problem] = error.problems
            # An unset field reads as a zero, which may be out of its bounds.
            assert problem.code == "oneof-dropped" or not value
            changed = old.updated({path: value, problem.path: None})
        assert path not in [change.path for change in changed.diff(new)]
