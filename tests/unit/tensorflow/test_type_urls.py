"""An Any that TensorFlow packed, which names the type as TensorFlow does."""

import pytest
from google.protobuf.any_pb2 import Any

import optproto
from optproto import OptionsError
from optproto.tensorflow import ConfigProto, FunctionSpec, GPUOptions, TensorShapeProto


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("ConfigProto", ConfigProto(allow_soft_placement=True)),
        ("ConfigProto.Experimental", ConfigProto.Experimental(collective_nccl=True)),
        ("GPUOptions", GPUOptions(allow_growth=True)),
        ("FunctionSpec", FunctionSpec(experimental_compile=True)),
        ("TensorShapeProto", TensorShapeProto.from_sizes([2])),
    ],
)
def test_from_any_takes_it_as_loads_does(name, options):
    packed = Any(type_url=f"type.googleapis.com/tensorflow.{name}", value=options.to_bytes())
    assert optproto.loads(packed.SerializeToString(), "binpb") == options
    assert type(options).from_any(packed) == options


@pytest.mark.parametrize("name", ["tensorflow.RunOptions", "acme.ConfigProto", "ConfigProto"])
def test_another_type_is_refused(name):
    with pytest.raises(OptionsError, match=name):
        ConfigProto.from_any(Any(type_url=f"type.googleapis.com/{name}"))
