import json
import re

import jsonschema
import pytest
from support.schemas import class_from, wrapped
from support.strategies import CLASSES, class_id

import optproto
from optproto._inspect.describe import template


def is_valid(type_name, document):
    return jsonschema.Draft202012Validator(optproto.json_schema(type_name)).is_valid(document)


@pytest.mark.parametrize("cls", CLASSES, ids=class_id)
def test_every_schema_is_sound_and_describes_every_field(cls):
    schema = optproto.json_schema(cls)
    jsonschema.Draft202012Validator.check_schema(schema)
    assert all(len(schema["properties"][name]["description"]) > 10 for name in cls._fields)


@pytest.mark.parametrize(
    ("type_name", "key", "good", "bad"),
    [
        ("tensil.CompilerOptions", "input_batch_size", 1, 0),
        ("tensil.CompilerOptions", "inputBatchSize", None, 2**31),
        ("tensil.CompilerOptions", "arch", {"array_size": 8}, {"aray_size": 8}),
        ("tensil.CompilerOptions", "arch", {"localDepth": "1"}, {"localDepth": "0"}),
        ("tensil.CompilerOptions", "arch", "pynqz1", "pynqz2"),
        ("tensil.CompilerOptions", "strategy", "local_vars", "local_var"),
        ("tensil.CompilerOptions", "@type", "tensil.CompilerOptions", "lamp.Device"),
        ("lamp.STenOptions", "device", "cuda:127", "cuda:128"),
        ("lamp.STenOptions", "device", "cuda", "gpu"),
        ("lamp.STenOptions", "dtype", "bf16", "bf17"),
        ("armnn.DelegateOptions", "backends", ["CpuAcc"], []),
        ("tensorflow.FunctionSpec", "jit_compile", False, "OF"),
        ("tensorflow.InstantiateOptions", "input_tensor_shapes", {"0": [None]}, {"x": [None]}),
        ("tensorflow.InstantiateOptions", "input_tensor_shapes", {"0": "unknown"}, {"0": [-2]}),
    ],
)
def test_typos_and_values_out_of_range_fail(type_name, key, good, bad):
    assert is_valid(type_name, {key: good})
    assert not is_valid(type_name, {key: bad})
    assert not is_valid(type_name, {key + "x": good})


Job = optproto.wrap(
    class_from(
        """name: "job.proto" package: "choices" syntax: "proto3"
        enum_type { name: "Mode" value { name: "MODE_FAST" number: 0 }
          value { name: "MODE_SAFE" number: 5
                  options { [optproto.v1.enum_value] { aliases: "c++" formerly: "MODE_SURE" } } } }
        message_type { name: "Adam" field { name: "rate" number: 1 type: TYPE_DOUBLE } }
        message_type { name: "Job" oneof_decl { name: "optimizer" } oneof_decl { name: "login" }
          field { name: "adam_w" number: 1 type_name: ".choices.Adam" type: TYPE_MESSAGE
                  oneof_index: 0 options { [optproto.v1.field] { formerly: "adam" } } }
          field { name: "by_number" number: 2 type: TYPE_INT32 oneof_index: 0
                  options { [optproto.v1.field] { min: 3 } } }
          field { name: "by_mode" number: 3 type_name: ".choices.Mode" type: TYPE_ENUM
                  oneof_index: 0 }
          field { name: "wait" number: 4 type_name: ".google.protobuf.Duration"
                  type: TYPE_MESSAGE oneof_index: 0 }
          field { name: "extra" number: 5 type_name: ".google.protobuf.Struct"
                  type: TYPE_MESSAGE oneof_index: 0 }
          field { name: "user" number: 6 type: TYPE_STRING oneof_index: 1 }
          field { name: "key" number: 7 type: TYPE_BYTES oneof_index: 1
                  options { debug_redact: true } }
          field { name: "run_mode" number: 8 type_name: ".choices.Mode" type: TYPE_ENUM }
          field { name: "modes" number: 9 type_name: ".choices.Mode" type: TYPE_ENUM
                  label: LABEL_REPEATED }
          field { name: "inner" number: 10 type_name: ".choices.Job" type: TYPE_MESSAGE } }""",
        "choices.Job",
    )
)


@pytest.mark.filterwarnings("ignore::optproto.OptionsWarning")
@pytest.mark.parametrize(
    "document",
    [
        {"runMode": "SAFE", "modes": ["safe", "MODE_SAFE", 5, 0, "c++", "SURE", "MODE_SURE"]},
        *({"run_mode": value} for value in ("fast", "MODE_FAST", 5, "c++", None)),
        {"modes": "safe"},
        {"modes": None},
        {"adamW": {}, "by_number": None, "byMode": None, "wait": None},
        {"adam_w": None, "byNumber": 3},
        {"adam": {}, "user": "a", "inner": {"by_number": 3}},
        {"wait": "1h30m"},
        {"wait": {"seconds": "5"}},
    ],
    ids=json.dumps,
)
def test_what_loads_and_passed_in_earlier_releases_still_passes(document):
    Job.from_dict(document)
    assert is_valid(Job, document)


@pytest.mark.parametrize(
    "document",
    [
        {"adam_w": {}, "by_number": 3},
        {"byMode": "FAST", "adam": {}},
        {"wait": "1s", "extra": {}},
        {"inner": {"user": "", "key": ""}},
        *({"run_mode": value} for value in ("SAVE", "", "cc", True, 0.5, [], {})),
        {"modes": [None]},
    ],
    ids=json.dumps,
)
def test_two_members_of_a_oneof_fail_and_so_does_what_is_no_value_of_an_enum(document):
    with pytest.raises(optproto.OptionsError):
        Job.from_dict(document)
    assert not is_valid(Job, document)


def test_the_complete_schema_knows_oneofs_and_has_only_standard_keywords():
    schema = optproto.json_schema(Job, complete=True)
    validator = jsonschema.Draft202012Validator(schema)
    assert validator.is_valid({"adamW": {}, "user": "a"})
    assert not validator.is_valid({"adamW": {}, "byNumber": 3})
    assert not re.search("doNotSuggest|rrorMessage", json.dumps(schema))


def test_an_editor_is_offered_one_spelling_and_told_the_rules():
    properties = optproto.json_schema(Job)["properties"]
    offered = [key for key, each in properties.items() if not each.get("doNotSuggest")]
    assert offered == [*Job._schema.fields, *Job._schema.choices, "$schema", "@type"]
    assert [form.get("enum") for form in properties["run_mode"]["anyOf"]] == [
        ["FAST", "SAFE"],
        None,
    ]
    assert "such as 30s" in json.dumps(properties["wait"])
    batch = optproto.json_schema("tensil.CompilerOptions")["properties"]["inputBatchSize"]
    assert batch["description"].endswith(" (int32, default 1, min 1)")


@pytest.mark.parametrize("name", [name for name, f in Job._schema.fields.items() if f.oneof])
def test_switching_on_a_member_of_a_oneof_in_a_template_chooses_it(name):
    text = "\n".join(template(Job._schema)).replace(f"\n# {name}:", f"\n{name}:")
    assert optproto.loads(text, "yaml", type=Job).has(name)


@pytest.mark.parametrize(
    ("low", "high"), [(0, 100), (7, 1090), (-250, 9), (-250, -19), (1, 1), (-1, 0)]
)
def test_the_json_schema_bounds_a_quoted_number(low, high):
    rules = f"options {{ [optproto.v1.field] {{ min: {low} max: {high} }} }}"
    cls = wrapped(f'field {{ name: "n" number: 1 type: TYPE_INT64 {rules} }}')
    is_valid = jsonschema.Draft202012Validator(optproto.json_schema(cls, complete=True)).is_valid
    tried = {*range(-260, 120), *range(990, 1110), 5000}
    assert {n for n in tried if is_valid({"n": str(n)})} == {n for n in tried if low <= n <= high}


def test_a_default_cannot_leave_its_comment_in_a_template():
    rules = r'options { [optproto.v1.field] { default: "a\342\200\250n: 1 \033[2J" } }'
    cls = wrapped(f'field {{ name: "s" number: 1 type: TYPE_STRING {rules} }}')
    text = "\n".join(template(cls._schema))
    assert text.replace("\n", "").isprintable()
    assert optproto.loads(text, "yaml", type=cls) == cls()


def test_a_secret_that_was_left_out_sets_no_member():
    assert is_valid(Job, {"user": "a", "key": "<secret>"})
