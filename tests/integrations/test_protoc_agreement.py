"""Text format that we pass in silence, `protoc --encode` reads, and as the same message.

protoc has the C++ parser, which is also Triton's, TensorFlow's and MediaPipe's.
"""

import itertools
import subprocess
import sys

import pytest
from google.protobuf import message_factory

import optproto
from optproto._files.reading import Input, analyse
from optproto._tools.project.patterns import ImportRoot
from optproto._tools.project.pools import load_pool
from optproto._tools.project.protoc import compile_protos

BODY = """
package t;
import "google/protobuf/any.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
enum Kind { KIND_AUTO = 0; KIND_GPU = 1; }
message Inner { optional int32 a = 1; }
message Config {
  optional int32 max_size = 1;
  optional uint64 u = 2;
  optional double d = 3;
  optional bool b = 4;
  optional string s = 5;
  optional bytes raw = 6;
  optional Kind k = 7;
  optional Inner m = 8;
  repeated int32 ri = 9;
  repeated string rs = 10;
  repeated Kind rk = 11;
  repeated Inner rm = 12;
  map<string, int32> names = 13;
  map<int32, Kind> numbers = 14;
  optional google.protobuf.Duration dur = 15;
  optional google.protobuf.Timestamp time = 16;
  optional google.protobuf.Int32Value wrapped = 17;
  optional google.protobuf.Value value = 18;
  optional google.protobuf.Any any = 19;
  %s
}
message Batch { repeated Config item = 1; }
"""
SCHEMAS = {
    "proto2": BODY % "optional group Part = 20 { optional int32 a = 1; } extensions 100 to 200;"
    + "extend Config { optional int32 big_ext = 100; repeated Inner inner_ext = 101; }",
    "proto3": BODY % "",
}
KEYS = r"""
max_size u d b s raw k m ri rs rk rm names numbers dur time wrapped value any maxSize MAX_SIZE
max-size "max_size" m.a Part part 1 [t.big_ext] [t.bigExt] [t.inner_ext] [big_ext]
""".split()  # noqa: SIM905
WORDS = r"""
0 1 -1 +1 5 -0 010 08 0x1F 0X1f 0o7 0b1 1_000 1,000 1.0 1. .5 -.5 1e3 1E-3 1.5f 1f 1e 00.5 01e1 1L
1k inf -inf +inf Infinity .inf nan -nan NaN true True TRUE t T false f yes no on off null None GPU
gpu KIND_GPU kind_gpu Kind.KIND_GPU KIND-GPU AUTO word two.words 1s 48h 2026-01-02 "5" "1.5" "true"
"KIND_GPU" "GPU" "1s" "2026-01-02T03:04:05Z" "" 'a' "a""b" "é" "YQ==" "null" "\n" "\x41" "\X41"
"\101" "\777" "\u00e9" "\U0001F600" "\ud83d\ude00" "\?" "\/" "\d" "\e" "\8" [] [1] [1,2] [1,] [1;2]
[[1]] ["1"] ["a","b"] [a] [GPU] [KIND_GPU,0] [{}] [{a:1},<a:2>] [{a:1},] {} <> {a:1} {a:1,} {a:1;}
{a:1,,} {,} {A:1} {a=1} {"a":1} {a:"1"} {seconds:1} {value:1} {boolValue:t}
""".split()  # noqa: SIM905
PHRASES = [
    *("- 1", "- inf", "[1 2]", "[{} {}]", "1 2", '"a" "b"', "{a 1}", '"a\tb"'),
    *('{key: "a" value: 1}', "{key: a value: 1}", "{key: 1 value: 1}", '{key: "1" value: GPU}'),
    *("{key: 1 value: KIND_GPU}", '{Key: "a" Value: 1}', '[{key: "a"}, {key: "b"}]'),
    *("{[type.googleapis.com/t.Inner] {a: 1}}", "{[example.com/t.Inner] {}}", "{[t.Inner] {}}"),
    *("{[type.googleapis.com/t.inner] {}}", "{[type.googleapis.com/t.Inner]: {A: 1}}"),
]


class Oracle:
    def __init__(self, folder):
        self.folder = folder
        pool = load_pool(
            [(None, compile_protos([str(folder / "t.proto")], [ImportRoot(str(folder))]))]
        ).pool
        self.config, self.batch = (
            message_factory.GetMessageClass(pool.FindMessageTypeByName(f"t.{name}"))
            for name in ("Config", "Batch")
        )

    def silently_read(self, text):
        analysis = analyse([Input("a.txtpb", "text", text.encode())], self.config)
        return None if analysis.findings else analysis.options

    def encode(self, name, text):
        command = [
            sys.executable,
            "-m",
            "grpc_tools.protoc",
            "-I.",
            f"--encode=t.{name}",
            "t.proto",
        ]
        return subprocess.run(command, cwd=self.folder, input=text.encode(), capture_output=True)


@pytest.fixture(scope="module", params=SCHEMAS)
def oracle(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    (folder / "t.proto").write_text(f'syntax = "{request.param}";{SCHEMAS[request.param]}')
    return Oracle(folder)


def test_every_key_with_every_value(oracle):
    texts = map("".join, itertools.product(KEYS, (": ", " ", " = "), [*WORDS, *PHRASES]))
    passed = {text: read for text in texts if (read := oracle.silently_read(text)) is not None}
    assert len(passed) > 150
    # protoc stops at its first error, which has the number of that line.
    lines, refused = [*passed], []
    while (done := oracle.encode("Batch", "\n".join(f"item {{ {x} }}" for x in lines))).returncode:
        refused.append(lines.pop(int(done.stderr.partition(b"input:")[2].partition(b":")[0]) - 1))
    assert refused == []
    theirs = map(optproto.wrap(oracle.config).from_proto, oracle.batch.FromString(done.stdout).item)
    assert [x for x, read in zip(lines, theirs, strict=True) if passed[x] != read] == []


@pytest.mark.parametrize(
    "text",
    [
        *("k: GPU", "maxSize: 3", 'max_size: "5"', "b: yes", 'dur: "1s"', "ri [1,2]", "u: 1_000"),
        *(
            "\ufeffu: 1",
            "u:\xa01",
            "u: 1\u2028b: t",
            "u: 1 // why",
            "u: 1 /* why */",
        ),
        *("{ u: 1 }", "u: 1,, b: t", "u: 1b: t", "u: 1 u: 1", "m {} m {}", 's: "a\nb"', 's: "\0"'),
    ],
)
def test_what_protoc_refuses_gets_a_word_from_us(oracle, text):
    assert oracle.encode("Config", text).returncode
    assert oracle.silently_read(text) is None
