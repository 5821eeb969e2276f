"""Small schemas for one test, made without protoc."""

from google.protobuf import (
    any_pb2,
    descriptor_pb2,
    descriptor_pool,
    duration_pb2,
    message_factory,
    struct_pb2,
    text_format,
    wrappers_pb2,
)

import optproto
from optproto.v1 import annotations_pb2

_IMPORTS = [
    module.DESCRIPTOR
    for module in (annotations_pb2, any_pb2, duration_pb2, struct_pb2, wrappers_pb2)
]


def descriptor_set(*files):
    found = {}

    def add(each):
        for dependency in each.dependencies:
            add(dependency)
        found[each.name] = descriptor_pb2.FileDescriptorProto.FromString(each.serialized_pb)

    for file in files:
        add(file)
    return descriptor_pb2.FileDescriptorSet(file=found.values())


def class_from(file, name):
    """A class in a pool of its own, as from reflection. `file` is a descriptor, or its text."""
    pool = descriptor_pool.DescriptorPool()
    for imported in descriptor_set(*_IMPORTS).file:
        pool.Add(imported)
    if isinstance(file, str):
        file = text_format.Parse(file, descriptor_pb2.FileDescriptorProto())
    file.dependency.extend(each.name for each in _IMPORTS if each.name not in file.dependency)
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def wrapped(fields, more=""):
    """The options class of a proto2 message A that has these fields."""
    text = f'name: "a.proto" message_type {{ name: "A" {fields} }} {more}'
    return optproto.wrap(class_from(text, "A"))
