"""Each library's classes for the same schema, and its own idiom for each operation."""

import copy
import dataclasses
import importlib
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import declared_peers
from google.protobuf import json_format

import optproto
from optproto import lamp, tensil
from optproto.lamp.v1 import sten_options_pb2
from optproto.tensil.v1 import architecture_pb2, compiler_options_pb2

# What the idioms below may name, beside `cls`, `options`, `data` and `text`.
HELPERS = {"copy": copy, "dataclasses": dataclasses, "json_format": json_format}
_RAW_MODULES = (architecture_pb2, compiler_options_pb2, sten_options_pb2)


class Contender(NamedTuple):
    types: SimpleNamespace
    # Leaves `options` as it is, and the result in `changed`.
    set: str
    encode: str
    decode: str
    from_json: str
    to_json: str


def _names_in(*modules):
    return SimpleNamespace(**{k: v for module in modules for k, v in vars(module).items()})


def _raw_types():
    types = _names_in(*_RAW_MODULES)
    for module in _RAW_MODULES:
        for enum in module.DESCRIPTOR.enum_types_by_name:
            setattr(types, enum, int)
    return types


def _generate(folder, plugin, package, modules):
    root = optproto.proto_path()
    files = [
        file
        for part in ("v1", "tensil", "lamp")
        for file in (root / "optproto" / part).rglob("*.proto")
    ]
    (folder / package).mkdir()
    subprocess.run(
        [
            sys.executable,
            "-m",
            "grpc_tools.protoc",
            f"-I{root}",
            f"--{plugin}_out={package}",
            *files,
        ],
        cwd=folder,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        check=True,
        capture_output=True,
    )
    importlib.invalidate_caches()
    return _names_in(*(importlib.import_module(f"{package}.optproto.{name}") for name in modules))


def contenders(folder):
    """The raw generated class comes first. Peers with a generator get their code in `folder`."""
    sys.path.insert(0, str(folder))
    buf_modules = [
        "tensil.v1.architecture_pb",
        "tensil.v1.compiler_options_pb",
        "lamp.v1.sten_options_pb",
    ]
    return {
        "raw": Contender(
            _raw_types(),
            "changed = cls(); changed.CopyFrom(options); changed.{field} = {value}",
            "options.SerializeToString()",
            "cls.FromString(data)",
            "json_format.Parse(text, cls())",
            "json_format.MessageToJson(options, indent=None)",
        ),
        "optproto": Contender(
            _names_in(tensil, lamp),
            "changed = options.with_{field}({value})",
            "options.to_bytes()",
            "cls.from_bytes(data)",
            "cls.from_json(text)",
            "options.to_json()",
        ),
        "proto-plus": Contender(
            _names_in(declared_peers.proto_plus),
            "changed = cls(options, {field}={value})",
            "cls.serialize(options)",
            "cls.deserialize(data)",
            "cls.from_json(text)",
            "cls.to_json(options, indent=None)",
        ),
        "betterproto2": Contender(
            _generate(folder, "python_betterproto2", "better", ["tensil.v1", "lamp.v1"]),
            "changed = dataclasses.replace(options, {field}={value})",
            "bytes(options)",
            "cls.parse(data)",
            "cls.from_json(text)",
            "options.to_json()",
        ),
        "protobuf-py": Contender(
            _generate(folder, "py", "buf", buf_modules),
            "changed = copy.copy(options); changed.{field} = {value}",
            "options.to_binary()",
            "cls.from_binary(data)",
            "cls.from_json(text)",
            "options.to_json()",
        ),
        # pydantic has no binary form, so it encodes JSON.
        "pydantic": Contender(
            _names_in(declared_peers.pydantic),
            "changed = options.model_copy(update={{'{field}': {value}}})",
            "options.model_dump_json()",
            "cls.model_validate_json(data)",
            "cls.model_validate_json(text)",
            "options.model_dump_json()",
        ),
    }
