import jsonschema
import pytest
from support.strategies import CLASSES, class_id

import optproto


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
