"""Our messages beside TensorFlow's own."""

import subprocess
import sys

import pytest
import tensorflow as tf
from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import DescriptorProto
from tensorflow.core.protobuf import saved_object_graph_pb2

from optproto.tensorflow import ConfigProto, ExperimentalCompile, FunctionSpec, TensorShapeProto


def local_name(descriptor):
    return descriptor and descriptor.full_name.removeprefix(descriptor.file.package + ".")


def closure(message, found):
    """Collects what decides the bytes and the text of a message and all that it can hold."""
    if local_name(message) in found:
        return found
    source = DescriptorProto()
    message.CopyToProto(source)
    labels = {field.name: field.label for field in source.field}
    fields = found[local_name(message)] = {}
    for field in message.fields:
        oneof = field.containing_oneof  # `optional` makes one of a single field.
        fields[field.name] = {
            "number": field.number,
            "json_name": field.json_name,
            "label": labels[field.name],
            "type": (field.type, local_name(field.message_type or field.enum_type)),
            "presence": field.has_presence,
            "packed": field.is_packed,
            "oneof": oneof.name if oneof and len(oneof.fields) > 1 else None,
        }
        if enum := field.enum_type:
            found[local_name(enum)] = {value.name: value.number for value in enum.values}
        if field.message_type:
            closure(field.message_type, found)
    return found


OURS = closure(ConfigProto().to_proto().DESCRIPTOR, {})
THEIRS = closure(tf.compat.v1.ConfigProto.DESCRIPTOR, {})


@pytest.mark.parametrize("name", sorted(OURS.keys() | THEIRS.keys()))
def test_the_config_schema_equals_tensorflows(name):
    assert OURS[name] == THEIRS[name]


@pytest.mark.parametrize(
    "modules", ["tensorflow, optproto.tensorflow", "optproto.tensorflow, tensorflow"]
)
def test_either_import_order_works(modules):
    script = f"""import {modules}
config = optproto.tensorflow.ConfigProto(allow_soft_placement=True)
print(config.to_tensorflow() == tensorflow.compat.v1.ConfigProto(allow_soft_placement=True))"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout == "True\n"


def test_a_session_obeys_the_config():
    config = ConfigProto(device_count={"CPU": 3}).to_tensorflow()
    with tf.compat.v1.Session(graph=tf.Graph(), config=config) as session:
        assert len(session.list_devices()) == 3


def test_fields_from_a_newer_tensorflow_pass_both_ways():
    data = b"\x10\x04\xf8\x07\x01"  # Four threads, and field 127.
    config = ConfigProto.from_tensorflow(tf.compat.v1.ConfigProto.FromString(data))
    assert config.intra_op_parallelism_threads == 4
    assert config.to_tensorflow().SerializeToString() == data


def test_another_message_of_tensorflows_is_not_a_config():
    with pytest.raises(TypeError, match="RunOptions"):
        ConfigProto.from_tensorflow(tf.compat.v1.RunOptions())


def test_the_corpus_configs_convert_both_ways(corpus):
    files = sorted((corpus / "tensorflow/configs").glob("*.txtpb"))
    assert files
    for file in files:
        theirs = text_format.Parse(file.read_text(), tf.compat.v1.ConfigProto())
        ours = ConfigProto.from_tensorflow(theirs)
        assert ours.to_tensorflow() == theirs
        assert text_format.MessageToString(ours.to_proto()) == text_format.MessageToString(theirs)


@pytest.mark.parametrize("sizes", [None, (), (0,), (None, 224, 3)])
def test_shapes_have_tensorflows_bytes(sizes):
    shape = TensorShapeProto.from_bytes(tf.TensorShape(sizes).as_proto().SerializeToString())
    assert shape.sizes == sizes


@pytest.mark.parametrize("choice", ["DEFAULT", "ON", "OFF"])
def test_tensorflow_reads_a_function_spec(choice):
    data = FunctionSpec(experimental_compile=ExperimentalCompile[choice]).to_bytes()
    theirs = saved_object_graph_pb2.FunctionSpec.FromString(data)
    assert theirs.JitCompile.Name(theirs.jit_compile) == choice
