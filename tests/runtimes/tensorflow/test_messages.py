"""Our messages beside TensorFlow's own."""

import subprocess
import sys

import pytest
import tensorflow as tf
from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import DescriptorProto
from tensorflow.core.protobuf import saved_object_graph_pb2

from optproto import UnsupportedOptionError
from optproto.tensorflow import (
    ConfigProto,
    ExperimentalCompile,
    FunctionSpec,
    InstantiateOptions,
    TensorShapeProto,
)


def local_name(descriptor):
    return descriptor and descriptor.full_name.removeprefix(descriptor.file.package + ".")


def closure(message, found):
    """Collects what decides the bytes and the text of a message and all that it can hold."""
    if local_name(message) in found:
        return found
    source = DescriptorProto()
    message.CopyToProto(source)
    sources = {field.name: field for field in source.field}
    fields = found[local_name(message)] = {}
    for field in message.fields:
        options = sources[field.name].options
        oneof = field.containing_oneof  # `optional` makes one of a single field.
        fields[field.name] = {
            "number": field.number,
            "json_name": field.json_name,
            "label": sources[field.name].label,
            "type": (field.type, local_name(field.message_type or field.enum_type)),
            "presence": field.has_presence,
            "packed": options.packed or not options.HasField("packed"),
            "oneof": oneof.name if oneof and len(oneof.fields) > 1 else None,
        }
        if enum := field.enum_type:
            found[local_name(enum)] = {value.name: value.number for value in enum.values}
        if field.message_type:
            closure(field.message_type, found)
    return found


OURS = closure(ConfigProto().to_proto().DESCRIPTOR, {})
THEIRS = closure(tf.compat.v1.ConfigProto.DESCRIPTOR, {})
# Ours can tell false from unset, which changes no reading of TensorFlow's.
THEIRS["ConfigProto"]["allow_soft_placement"]["presence"] = True
IS_OLDEST = tf.__version__.startswith("2.15.")


@pytest.mark.parametrize("name", sorted(THEIRS))
def test_the_config_schema_has_all_of_tensorflows(name):
    assert {key: OURS[name].get(key) for key in THEIRS[name]} == THEIRS[name]


def test_the_config_schema_has_no_more_than_the_newest_tensorflows():
    assert (OURS == THEIRS) is not IS_OLDEST


@pytest.mark.parametrize("value", [None, False, True])
def test_tensorflow_reads_soft_placement_as_it_would_its_own(value):
    ours, cls = ConfigProto(allow_soft_placement=value), tf.compat.v1.ConfigProto
    theirs = cls(allow_soft_placement=value)
    assert cls.FromString(ours.to_bytes()) == ours.to_tensorflow() == theirs
    assert text_format.Parse(text_format.MessageToString(ours.to_proto()), cls()) == theirs


def refused(hand_over):
    try:
        hand_over()
    except UnsupportedOptionError as error:
        return error.problems
    return ()


def everything(cls, depth=0):
    """A message of class `cls` in which every field is set, of each oneof the last."""
    message = cls()
    for field in cls.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.message_type is None:
            one = {field.TYPE_STRING: "x", field.TYPE_BYTES: b"x", field.TYPE_BOOL: True}
            item = one.get(field.type, 2)
            value.append(item) if hasattr(value, "append") else setattr(message, field.name, item)
        elif depth < 4 and not field.message_type.GetOptions().map_entry:
            child = value.add() if hasattr(value, "add") else value
            child.MergeFrom(everything(type(child), depth + 1))
    return message


def test_each_field_that_this_release_lacks_is_named():
    config = ConfigProto.from_proto(everything(type(ConfigProto().to_proto())))
    problems = refused(config.to_tensorflow)
    native = config.to_tensorflow(ignore=[problem.path for problem in problems])
    named = {problem.path for problem in problems if "no such field" in problem.message}

    native.DiscardUnknownFields()
    assert all(config.updated({path: None}) != config for path in named)
    assert config.updated(dict.fromkeys(named)) == ConfigProto.from_tensorflow(native)
    assert ("pluggable_device_options" in named) is IS_OLDEST


def test_instantiate_names_such_a_field_too():
    path = "config_proto.experimental.online_cost_analysis"
    options = InstantiateOptions().updated({path: True})
    options.instantiate(abs, ignore=[path])
    problems = refused(lambda: options.instantiate(abs))
    assert [problem.path for problem in problems] == [path] * IS_OLDEST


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
