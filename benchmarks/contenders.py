"""Each library's classes for the same schemas, and the ways in which it can do each step."""

import dataclasses
import json
from types import SimpleNamespace
from typing import NamedTuple

import generated
from google.protobuf import json_format, message_factory
from spellings import with_assignments, with_classes, with_dicts
from workload import optproto_types, proto_files

BASELINE = "raw"
# What an idiom may name, beside the classes, `cls`, `options`, `data` and `text`.
HELPERS = {"dataclasses": dataclasses, "json": json, "json_format": json_format}
_IN_PLACE = "options.{field} = {value}"


class Idioms(NamedTuple):
    """The candidates for each step. The benchmark tries them all, and uses the fastest."""

    construct: list
    # Leaves `options` as it is, and the result in `changed`.
    copy_and_set: list[str]
    # Leaves the result in `options`, and may change it in place.
    set: list[str]
    encode: list[str]
    decode: list[str]
    from_json: list[str]
    to_json: list[str]


def without_peers():
    raw = Idioms(
        [with_assignments, with_dicts, with_classes],
        [
            "changed = options.__deepcopy__(); changed.{field} = {value}",
            "changed = cls(); changed.CopyFrom(options); changed.{field} = {value}",
        ],
        [_IN_PLACE],
        ["options.SerializeToString()", "options.SerializePartialToString()"],
        ["cls.FromString(data)"],
        ["json_format.Parse(text, cls())", "json_format.ParseDict(json.loads(text), cls())"],
        [
            "json_format.MessageToJson(options, indent=None)",
            "json.dumps(json_format.MessageToDict(options))",
        ],
    )
    # The fastest that uses a constructor call and json_format's own entry points.
    usual = raw._replace(
        construct=[with_dicts], from_json=raw.from_json[:1], to_json=raw.to_json[:1]
    )
    ours = Idioms(
        [with_classes],
        ["changed = options.with_{field}({value})"],
        ["options = options.with_{field}({value})"],
        ["options.to_bytes()"],
        ["cls.from_bytes(data)"],
        ["cls.from_json(text)"],
        ["options.to_json()"],
    )
    return {
        BASELINE: (_raw_types(), raw),
        "optproto": (optproto_types(), ours),
        "raw, usual style": (_raw_types(), usual),
    }


def peers():
    import declared_peers  # Slow to import, and --no-peers does without it.

    proto_plus = Idioms(
        [with_dicts, with_classes],
        [
            "changed = cls(options, {field}={value})",
            "changed = cls.wrap(cls.pb(options).__deepcopy__()); changed.{field} = {value}",
        ],
        [_IN_PLACE],
        ["cls.serialize(options)"],
        ["cls.deserialize(data)"],
        ["cls.from_json(text)"],
        ["cls.to_json(options, indent=None)"],
    )
    betterproto2 = Idioms(
        [with_classes],
        [
            "changed = dataclasses.replace(options, {field}={value})",
            "changed = options.__copy__(); changed.{field} = {value}",
        ],
        [_IN_PLACE],
        ["bytes(options)"],
        ["cls.parse(data)"],
        ["cls.from_json(text)"],
        ["options.to_json()"],
    )
    protobuf_py = Idioms(
        [with_classes],
        [
            "changed = options.__copy__(); changed.{field} = {value}",
            "changed = options.__replace__({field}={value})",
        ],
        [_IN_PLACE],
        ["options.to_binary()"],
        ["cls.from_binary(data)"],
        ["cls.from_json(text)"],
        ["options.to_json()"],
    )
    # pydantic has no binary form, so it encodes JSON.
    pydantic = Idioms(
        [with_dicts, with_classes],
        ["changed = options.model_copy(update={{'{field}': {value}}})"],
        ["options = options.model_copy(update={{'{field}': {value}}})"],
        ["options.model_dump_json()"],
        ["cls.model_validate_json(data)"],
        ["cls.model_validate_json(text)"],
        ["options.model_dump_json()"],
    )
    packages = ["optproto.tensil.v1", "optproto.lamp.v1", "acme.deploy.v1"]
    modules = [file.name.replace("/", ".").removesuffix(".proto") + "_pb" for file in proto_files()]
    better_types = generated.by_plugin("python_betterproto2", "better", packages)
    return {
        "proto-plus": (declared_peers.proto_plus_classes(proto_files()), proto_plus),
        "betterproto2": (better_types, betterproto2),
        "protobuf-py": (generated.by_plugin("py", "buf", modules), protobuf_py),
        "pydantic": (declared_peers.pydantic_classes(proto_files()), pydantic),
    }


def _raw_types():
    types = {}
    for file in proto_files():
        types |= dict.fromkeys(file.enum_types_by_name, int)
        for name, message in file.message_types_by_name.items():
            types[name] = message_factory.GetMessageClass(message)
    return SimpleNamespace(**types)
