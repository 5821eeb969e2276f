"""What `protoc --encode` takes, we read as the same message."""

import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from awkward import Tree
from awkward.known_opt import Known
from awkward.old_opt import Old

import optproto

PROTOS = Path(__file__).parents[1] / "schemas/proto"


@pytest.mark.parametrize(
    ("cls", "text"),
    [
        (Old, "retired: 1 retired { a: [1, 2] } size: 2"),
        (Old, 'counts { key: "a" value: 1 } counts { key: "b" } counts { key: "a" value: 2 }'),
        (Old, "size: - 1 ratio: - 2.5f"),
        (Old, "size: -\n# a comment\n0x10"),
        (Old, "flag: 0x1 level: 0x1 top: 05"),
        (Old, "flag: False ratio: nan"),
        (Old, "flag: 00 ratio: - inf"),
        (Old, "ratio: -Infinity Part { id: 1 } Part: < id: 2 >"),
        (Old, "ratio: .5e1F"),
        (Old, "# one\rline size: 1\nflag: t"),
        (Old, "# one\rsize: 1\nflag: t"),
        (Old, 'note: "a\rb"\rsize: 1\n'),
        (Tree, "weight: -0"),
        (Tree, "index { counts { key: t value: 0xFFFFFFFFFFFFFFFF } counts [{ value: 1 }] }"),
        (Known, 'timeout { seconds: 1 nanos: 5 } count {} extra { fields { key: "a" value {} } }'),
        (Known, "plugin { [type.googleapis.com/google.protobuf.Duration] { seconds: 1 } }"),
        (Known, 'plugin { type_url: "a/google.protobuf.Duration" value: "\\010\\001" }'),
    ],
)
def test_against_protoc(cls, text):
    descriptor = cls().to_proto().DESCRIPTOR
    protoc = [
        sys.executable,
        "-m",
        "grpc_tools.protoc",
        f"-I{PROTOS}",
        f"-I{optproto.proto_path()}",
    ]
    command = [*protoc, f"--encode={descriptor.full_name}", descriptor.file.name]
    expected = cls.from_bytes(subprocess.check_output(command, input=text.encode()))
    allow = ["lone-cr", "repeated-key", "reserved-name"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", optproto.OptionsWarning)
        assert optproto.loads(text, "text", type=cls, validate=False, allow=allow) == expected
