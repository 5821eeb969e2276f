"""How the cost of `optproto breaking` grows, when one dimension of a schema or its files does."""

import contextlib
import gc
import io
import json
import os
import tempfile
import time
from pathlib import Path

from google.protobuf import descriptor_pb2, text_format
from harness import command_line, figure, print_table, require_same

from optproto._tools.cli import main
from optproto.v1 import annotations_pb2

INT, RULES = "type: TYPE_INT32 label: LABEL_OPTIONAL", "[optproto.v1.field]"


def field(name, number, facts=INT):
    return f'field {{ name: "{name}" number: {number} {facts} }}'


def holding(name, number, type, label="OPTIONAL", sort="MESSAGE"):
    return field(name, number, f'type: TYPE_{sort} type_name: ".{type}" label: LABEL_{label}')


def message(name, *members):
    return f'message_type {{ name: "{name}" {" ".join(members)} }}'


def enum(name, values):
    members = (f'value {{ name: "{each}" number: {n} }}' for n, each in enumerate(values))
    return f'enum_type {{ name: "{name}" {" ".join(members)} }}'


def default(is_new):
    return field("n", 1, f'{INT} options {{ {RULES} {{ default: "{1 + is_new}" }} }}')


# Each takes a size, and whether it is the new version. It gives the declarations of each .proto
# file, and each config of the type Top.


def enum_values(size, is_new):
    top = message("Top", holding("e", 1, "E", sort="ENUM"))
    return [top + enum("E", (f"V{n}" for n in range(size)))], [{"e": "V1"}]


def renamed_values(size, is_new):
    return [message("Top") + enum("E", (f"{'VW'[is_new]}{n}" for n in range(size)))], [{}]


def enums(size, is_new):
    return [message("Top") + "".join(enum(f"E{n}", [f"V{n}"]) for n in range(size))], [{}]


def fields(size, is_new):
    members = (field(f"f{n}", n + 1) for n in range(size))
    return [message("Top", *members)], [{f"f{n}": n for n in range(size)}]


def renamed_fields(size, is_new):
    facts = f'{INT} options {{{{ {RULES} {{{{ formerly: "f{{}}" }}}} }}}}' if is_new else INT
    members = (field(f"{'fg'[is_new]}{n}", n + 1, facts.format(n)) for n in range(size))
    return [message("Top", *members)], [{f"f{n}": n for n in range(size)}]


def replaced_fields(size, is_new):
    facts = f'{INT} options {{{{ deprecated: true {RULES} {{{{ replaced_by: "g{{}}" }}}} }}}}'
    members = [field(f"f{n}", n + 1, facts.format(n) if is_new else INT) for n in range(size)]
    members += [field(f"g{n}", size + n + 1) for n in range(size)]
    return [message("Top", *members)], [{"f1": 1}]


def oneof_members(size, is_new):
    members = (field(f"f{n}", n + 1, f"{INT} oneof_index: 0") for n in range(size))
    return [message("Top", *members, 'oneof_decl { name: "o" }')], [{"f1": 1}]


def reservations(size, is_new):
    reserved = 'reserved_name: "r{0}" reserved_range {{ start: {0} end: {1} }}'
    members = (
        field(f"f{n}", 2 * n + 1) + reserved.format(2 * n + 2, 2 * n + 3) for n in range(size)
    )
    return [message("Top", *members)], [{}]


def messages(size, is_new):
    return [message("Top") + "".join(message(f"M{n}", default(is_new)) for n in range(size))], [{}]


def chained_messages(size, is_new):
    """The last comes first, since protobuf recurses from a type to all that it has not yet met."""
    links = (message(f"M{n}", holding("m", 1, f"M{n + 1}")) for n in reversed(range(size)))
    last = message(f"M{size}", field("n", 1, f'{INT} default_value: "{int(is_new)}"'))
    return [last + "".join(links) + message("Top", holding("m", 1, "M0"))], [{}]


def proto_files(size, is_new):
    return [message("Top"), *(message(f"M{n}", default(is_new)) for n in range(size))], [{}]


def configs(size, is_new):
    return [message("Top", default(is_new))], [{}] * size


def list_items(size, is_new):
    top = message("Top", default(is_new), holding("items", 2, "Top", "REPEATED"))
    return [top], [{"items": [{}] * size}]


def items_that_move(size, is_new):
    moved = f'{INT} options {{ deprecated: true {RULES} {{ replaced_by: "b" }} }}'
    members = field("a", 1, moved if is_new else INT), field("b", 2), field("c", 4)
    top = message("Top", *members, holding("items", 3, "Top", "REPEATED"))
    return [top], [{"items": [{"a": 1}] * size}]


DIMENSIONS = {
    each.__name__: each
    for each in (
        *(enum_values, renamed_values, enums, fields, renamed_fields, replaced_fields),
        *(oneof_members, reservations, messages, chained_messages, proto_files),
        *(configs, list_items, items_that_move),
    )
}
SIZE = 500


def write_case(dimension, size):
    for name, is_new in (("old.binpb", False), ("new.binpb", True)):
        protos, documents = dimension(size, is_new)
        found = descriptor_pb2.FileDescriptorSet()
        for imported in (descriptor_pb2, annotations_pb2):
            imported.DESCRIPTOR.CopyToProto(found.file.add())
        for index, text in enumerate(protos):
            file = found.file.add(
                name=f"{index}.proto", dependency=[annotations_pb2.DESCRIPTOR.name]
            )
            text_format.Parse(text, file)
        Path(name).write_bytes(found.SerializeToString())
    for index, document in enumerate(documents):
        Path(f"{index}.json").write_text(json.dumps(document))
    return [f"{index}.json" for index in range(len(documents))]


def seconds(files):
    """Of the command, without starting Python. Each run loads the schemas again."""
    flags = ["--against=old.binpb", "--descriptors=new.binpb", "--type=Top", "--no-project"]
    gc.collect()
    gc.freeze()  # What earlier runs have left must not slow this one.
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        start = time.process_time()
        status = main(["breaking", *flags, *files])
        taken = time.process_time() - start
    require_same("breaking", {"a comparison": True, "optproto": status in (0, 1)})
    return taken


def row(name, rounds):
    cases = (write_case(DIMENSIONS[name], size) for size in (SIZE, 10 * SIZE))
    small, large = (min(seconds(files) for _ in range(rounds)) for files in cases)
    return [name.replace("_", " ").capitalize(), figure(small * 1e3), figure(large / small)]


if __name__ == "__main__":
    arguments = command_line(__doc__, DIMENSIONS, rounds=3)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        rows = [row(name, arguments.rounds) for name in arguments.parts]
    print_table(["`breaking`, by", "500, ms", "5,000 against 500"], rows)
