"""A buf.validate rule inside a nested message gets one verdict, in Python and in TypeScript."""

import json

from google.protobuf import descriptor_pb2, duration_pb2, field_mask_pb2, timestamp_pb2
from protovalidate._gen.buf.validate import validate_pb
from support.schemas import descriptor_set

SCHEMA = """
syntax = "proto3";
import "buf/validate/validate.proto";
import "optproto/v1/annotations.proto";

message Proxy {
  Tls tls = 1;
  string ca_file = 2 [deprecated = true, (optproto.v1.field).replaced_by = "tls.ca_file"];
}

message Tls {
  option (buf.validate.message).cel = {
    id: "ca", message: "needs ca_file", expression: "!this.verify || this.ca_file != ''"
  };
  optional bool verify = 1 [(optproto.v1.field).default = "true"];
  string ca_file = 2;
}
"""
# Each message as a writer that knows no defaults sends it, with the paths that break the rule.
MESSAGES = {
    "absent": (b"", ["tls"]),
    "empty": (b"\x0a\x00", ["tls"]),
    "not_verified": (b"\x0a\x02\x08\x00", []),
    "replaced": (b"\x12\x06ca.pem", []),
}
IN_PYTHON = """
import json, pathlib, sys, optproto, proxy_opt
messages = [proxy_opt.Proxy.from_bytes(pathlib.Path(file).read_bytes()) for file in sys.argv[1:]]
print(json.dumps([[f.path for f in optproto.check(m) if f.severity == "error"] for m in messages]))
"""
BUILD = """
protoc() {
    python -m grpc_tools.protoc --descriptor_set_in=imports.binpb \\
        -I . -I "$(optproto proto-path)" "$@"
}
npm install --ignore-scripts --no-audit --no-fund @bufbuild/protobuf@2.11.0 \\
    @bufbuild/protoc-gen-es@2.11.0 @bufbuild/protovalidate@1.1.1 >&2
mkdir gen
protoc --plugin=node_modules/.bin/protoc-gen-es \\
    --es_out=gen --es_opt=target=ts,import_extension=js \\
    proxy.proto buf/validate/validate.proto optproto/v1/annotations.proto
protoc --python_out=. buf/validate/validate.proto
protoc --python_out=. --optproto_out=. proxy.proto
PYTHONPATH=. optproto export Proxy --import proxy_opt --lang typescript -o rules.ts
$TSC buf_verdicts.ts
"""


def test_a_resolved_message_gets_pythons_verdict(project):
    program = project("typescript")
    # buf.validate's own schema comes from the Python library.
    stubs = (descriptor_pb2, duration_pb2, field_mask_pb2, timestamp_pb2)
    imports = descriptor_set(*(stub.DESCRIPTOR for stub in stubs))
    imports.file.add().ParseFromString(validate_pb.desc().proto.to_binary())
    files = {name: data for name, (data, _) in MESSAGES.items()}
    files |= {"imports.binpb": imports.SerializeToString()}
    files |= {"proxy.proto": SCHEMA.encode(), "verdicts.py": IN_PYTHON.encode()}
    for name, data in files.items():
        (program.folder / name).write_bytes(data)
    program.bash(BUILD)

    names, expected = " ".join(MESSAGES), [paths for _, paths in MESSAGES.values()]
    assert json.loads(program.bash(f"python verdicts.py {names}")) == expected
    as_sent, resolved = zip(*json.loads(program.bash(f"node buf_verdicts.js {names}")), strict=True)
    assert [*resolved] == expected
    assert as_sent[0] == []  # Without `resolve`, the rule in the absent message is never run.
