"""The messages that are TensorFlow's own wire formats, against facts recorded from it."""

import json

import pytest
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto

import optproto.tensorflow
from optproto import OptionsError
from optproto.tensorflow import DataType, DtypeAndPartialTensorShape, InstantiateOptions

PACKAGE = "optproto.tensorflow.v1."


def type_name(field):
    if named := field.message_type or field.enum_type:
        return named.full_name.removeprefix(PACKAGE)
    return FieldDescriptorProto.Type.Name(field.type).removeprefix("TYPE_").lower()


def facts_of(message):
    source = DescriptorProto()
    message.CopyToProto(source)
    repeated = {field.name for field in source.field if field.label == field.LABEL_REPEATED}
    for field in message.fields:
        facts = {"number": field.number, "name": field.name, "type": type_name(field)}
        if field.message_type and field.message_type.GetOptions().map_entry:
            facts["type"] = f"map<{','.join(map(type_name, field.message_type.fields))}>"
        elif field.name in repeated:
            facts["type"] = f"rep {facts['type']}"
        if field.containing_oneof and len(field.containing_oneof.fields) > 1:  # Not `optional`.
            facts["oneof"] = field.containing_oneof.name
        yield facts


def by_number(fields):
    return {field["number"]: field for field in fields}


@pytest.fixture
def facts(corpus):
    return json.loads((corpus / "tensorflow/schema_facts.json").read_text())


def test_the_config_messages_have_tensorflows_fields(facts):
    names = list(facts["messages"])
    closure = names[: names.index("tensorflow.FunctionSpec")]
    assert len(closure) == 29
    for name in closure:
        ours = descriptor_pool.Default().FindMessageTypeByName(name.replace("tensorflow.", PACKAGE))
        assert by_number(facts_of(ours)) == by_number(facts["messages"][name]["fields"])


def test_the_enums_have_tensorflows_values(facts):
    enums = facts["enums"]
    del enums["tensorflow.TypeSpecProto.TypeSpecClass"]  # Inside the bytes of a FunctionSpec.
    enums["tensorflow.FunctionSpec.ExperimentalCompile"] = enums.pop(
        "tensorflow.FunctionSpec.JitCompile"
    )
    for name, values in enums.items():
        ours = descriptor_pool.Default().FindEnumTypeByName(name.replace("tensorflow.", PACKAGE))
        assert {value.name: value.number for value in ours.values} == values


def test_every_top_level_message_and_enum_is_exported():
    pending, names = [InstantiateOptions().to_proto().DESCRIPTOR.file], {"FunctionSpec"}
    for file in pending:
        if file.package + "." == PACKAGE:
            names.update(file.message_types_by_name, file.enum_types_by_name)
            pending.extend(file.dependencies)
    assert {"InstantiateOptions", "DataType", "JobDef"} < names < set(optproto.tensorflow.__all__)


@pytest.mark.parametrize(
    ("name", "number"),
    [("DT_FLOAT", 1), ("float", 1), ("float32", 1), ("float64", 2), ("int32", 3), ("float16", 19)],
)
def test_a_dtype_goes_by_its_proto_cpp_or_python_name(name, number):
    assert DtypeAndPartialTensorShape(dtype=name).dtype is DataType(number)


def test_an_unknown_dtype_is_refused():
    with pytest.raises(OptionsError, match="float33"):
        DtypeAndPartialTensorShape(dtype="float33")


def test_every_name_that_tensorflow_gives_a_dtype_is_read(corpus):
    for row in json.loads((corpus / "tensorflow/dtypes.json").read_text())[1:]:
        names = {row["enum"], row["cpp_name"]}
        if row["number"] < 100:  # Python has no use for the reference types.
            names.add(row["python_name"])
        assert {DtypeAndPartialTensorShape(dtype=name).dtype for name in names} == {row["number"]}
