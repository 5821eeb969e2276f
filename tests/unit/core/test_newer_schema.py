"""An old reader, and a sender whose schema has grown."""

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from support.problems import problems_of

import optproto
from optproto._classes.binding import catalog
from optproto._model import Schema
from optproto.tensil import CompilerOptions


def newer_class():
    """CompilerOptions with a new field, a new field in `arch`, and a new strategy."""
    pool, added = descriptor_pool.DescriptorPool(), set()

    def add(file):
        for dependency in file.dependencies:
            add(dependency)
        if file.name not in added:
            added.add(file.name)
            proto = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
            for message in proto.message_type:
                if message.name in ("CompilerOptions", "Architecture"):
                    message.field.add(
                        name="note", number=50, type="TYPE_STRING", label="LABEL_OPTIONAL"
                    )
            for enum in proto.enum_type:
                if enum.name == "Strategy":
                    enum.value.add(name="STRATEGY_NEW", number=5)
            pool.Add(proto)

    descriptor = CompilerOptions().to_proto().DESCRIPTOR
    add(descriptor.file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(descriptor.full_name))


def test_a_relay_changes_one_field_and_passes_on_the_rest():
    sent = newer_class().FromString(CompilerOptions(arch="pynqz1").to_bytes())
    sent.note, sent.arch.note, sent.strategy = "top", "nested", 5
    relay = optproto.loads(sent.SerializeToString(), "pb", type=CompilerOptions)
    received = type(sent).FromString(relay.with_input_batch_size(4).to_bytes())
    sent.input_batch_size = 4
    assert received == sent
    problems = problems_of(relay.to_args, "a.tarch", error=optproto.UnsupportedOptionError)
    assert [problem.partition(":")[0] for problem in problems] == ["#50", "arch.#50", "strategy"]
    assert relay.to_args("a", ignore=["#50", "arch.#50", "strategy"]) == ["-a", "a", "-v", "true"]


def test_a_new_field_that_is_left_unset_changes_no_fingerprint():
    options = CompilerOptions(arch="pynqz1", input_batch_size=4)
    message = newer_class().FromString(options.to_bytes())
    newer, to_canonical = catalog.kind_of(message.DESCRIPTOR), Schema.to_canonical
    today = to_canonical(options._schema, options.to_proto())
    assert to_canonical(newer, message) == today
    message.arch.note = "set"
    assert to_canonical(newer, message) != today
