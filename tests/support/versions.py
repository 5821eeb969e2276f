"""Versions of a schema, written much as a .proto file has them, and made without protoc."""

import re
from pathlib import Path

from google.protobuf import message_factory, text_format
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from support.schemas import _IMPORTS, descriptor_set

import optproto
from optproto._tools.project.pools import load_pool
from optproto.v1 import annotations_pb2

_FIELD = r"(optional |repeated |required |oneof \w+ )?(map<\w+, [\w.]+>|[\w.]+) (\w+) = (\d+)"
_OF_ONEOF = r"\[oneof (default|required)\]"
_BUILT_IN = r"\b(deprecated|debug_redact|json_name): (\S+)"


def compiled(text, syntax="proto3"):
    """A descriptor set for acme/a.proto.

    `text` has a `message Name:` or `enum Name:` before each type's members, and a `;` after each
    member. Options follow a member, ours in text format: `optional int32 n = 1 default: "3";`.
    After a member of a oneof, `[oneof default]` or `[oneof required]` annotates that oneof.
    """
    file = FileDescriptorProto(name="a.proto", package="acme", syntax=syntax)
    file.dependency.extend(each.name for each in _IMPORTS)
    types = re.findall(r"(?s)(message|enum) (\w+):(.*?)(?=(?:message|enum) \w+:|\Z)", text)
    enums = {name for sort, name, _ in types if sort == "enum"}
    for sort, name, body in types:
        members = filter(None, map(str.strip, body.split(";")))
        if sort == "enum":
            _add_values(file.enum_type.add(name=name), members)
        else:
            _add_fields(file.message_type.add(name=name), members, enums, syntax)
    found = descriptor_set(*_IMPORTS)
    found.file.append(file)
    return found


def write_schema(name, text, syntax="proto3"):
    Path(name).write_bytes(compiled(text, syntax).SerializeToString())


def top_class(text, syntax="proto3"):
    pool = load_pool([(None, compiled(text, syntax))]).pool
    messages = pool.FindFileByName("a.proto").message_types_by_name
    # Each is wrapped, so that a misused annotation in any is refused.
    classes = {x: optproto.wrap(message_factory.GetMessageClass(messages[x])) for x in messages}
    return classes["Top"]


def _reserve(owner, member, past_the_end):
    words = member.split()
    if words[1].isdigit():
        owner.reserved_range.add(start=int(words[1]), end=int(words[-1]) + past_the_end)
    else:
        owner.reserved_name.append(words[1])


def _add_values(enum, members):
    for member in members:
        if member.startswith("reserved "):
            _reserve(enum, member, past_the_end=0)
            continue
        name, number, options = re.fullmatch(r"(?s)(\w+) = (\d+)(.*)", member).groups()
        _annotate(enum.value.add(name=name, number=int(number)), options, "enum_value")


def _add_fields(message, members, enums, syntax):
    optional = []
    for member in members:
        if member.startswith("reserved "):
            _reserve(message, member, past_the_end=1)
            continue
        label, type, name, number, options = re.fullmatch(f"(?s){_FIELD}(.*)", member).groups("")
        if entry_types := re.findall(r"map<(\w+), ([\w.]+)>", type):
            entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
            entry.options.map_entry = True
            _add_fields(entry, map("{} {} = {}".format, *entry_types, _ENTRY, "12"), enums, syntax)
            label, type = "repeated ", f"{message.name}.{entry.name}"
        field = message.field.add(name=name, number=int(number), label="LABEL_OPTIONAL")
        if f"TYPE_{type.upper()}" in FieldDescriptorProto.Type.keys():  # noqa: SIM118
            field.type = FieldDescriptorProto.Type.Value(f"TYPE_{type.upper()}")
        else:
            field.type = field.TYPE_ENUM if type in enums else field.TYPE_MESSAGE
            field.type_name = f".{type}" if type.startswith("google.") else f".acme.{type}"
        if label.startswith("oneof"):
            if (oneof := label.split()[1]) not in [each.name for each in message.oneof_decl]:
                message.oneof_decl.add(name=oneof)
            field.oneof_index = [each.name for each in message.oneof_decl].index(oneof)
        elif label == "optional " and syntax == "proto3":
            optional.append(field)
        elif label:
            field.label = FieldDescriptorProto.Label.Value(f"LABEL_{label.strip().upper()}")
        for mark in re.findall(_OF_ONEOF, options) if label.startswith("oneof") else ():
            rules = message.oneof_decl[field.oneof_index].options.Extensions[annotations_pb2.oneof]
            setattr(rules, *(("default", name) if mark == "default" else ("required", True)))
        _annotate(field, re.sub(_OF_ONEOF, "", options), "field")
    for field in optional:
        field.proto3_optional, field.oneof_index = True, len(message.oneof_decl)
        message.oneof_decl.add(name=f"_{field.name}")


_ENTRY = ("key", "value")


def _annotate(member, options, extension):
    for name, value in re.findall(_BUILT_IN, options):
        if name == "json_name":
            member.json_name = value
        else:
            setattr(member.options, name, True)
    for value in re.findall(r"\[default = (\w+)\]", options):
        member.default_value = value
    if ours := re.sub(rf"{_BUILT_IN}|\[default = \w+\]", "", options).strip():
        text_format.Parse(ours, member.options.Extensions[getattr(annotations_pb2, extension)])
