"""`optproto generate` with a current protoc: editions, buf.validate and misused annotations."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from protovalidate._gen.buf.validate import validate_pb
from support.problems import problems_of

import optproto

PROTO3 = 'syntax = "proto3";'
HEAD = """syntax = "proto3";
import "optproto/v1/annotations.proto";
"""


@pytest.mark.parametrize(
    ("field", "rules", "cause"),
    [
        ("double x = 1", "min: 1", "min and max are for integers, not double"),
        ("string x = 1", "max: 1", "min and max are for integers, not string"),
        ("int32 x = 1", "min: 2, max: 1", "min 2 and max 1 are not a range of int32"),
        ("uint32 x = 1", "min: -1", "min -1 and max 4294967295 are not a range of uint32"),
        (
            "int32 x = 1",
            'default: "1"',
            "a default needs `optional`, or a zero could not be told from unset",
        ),
        ("optional int32 x = 1", 'default: "0", min: 1', "the default: 0 is below the minimum, 1"),
        ("optional int32 x = 1", 'default: "many"', "the default: expected an integer, got 'many'"),
        (
            "optional int32 x = 1",
            'default: "1", required: true',
            "a field with a default cannot be required, or have a second default",
        ),
        ("M x = 1", 'default: "1"', "a message cannot have a default"),
        ("map<string, int32> x = 1", 'default: "1"', "a map cannot have a default"),
        ("int32 y = 2; int32 x = 1", 'aliases: "y"', "the alias y is taken by y"),
    ],
)
def test_a_misused_annotation_is_one_line_and_writes_nothing(generate, field, rules, cause):
    done = generate(
        "m.proto", f"{HEAD}message M {{ {field} [(optproto.v1.field) = {{{rules}}}]; }}"
    )
    assert (done.returncode, done.stderr, Path("out").exists()) == (1, f"M.x: {cause}\n", False)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (
            'enum E { A = 0; B = 1 [(optproto.v1.enum_value).aliases = "A"]; }',
            "E.B: the alias A is taken",
        ),
        (
            'option (optproto.v1.file).python_module = "a-b";',
            "m.proto: the python_module 'a-b' is not a module's name",
        ),
        (
            'message M { oneof o { bool y = 2; int32 x = 1 [(optproto.v1.field).default = "1"]; }}',
            "M.o: x has a default, but is not the oneof's own",
        ),
        ("message M { Gone x = 1; }", 'm.proto:3: "Gone" is not defined.'),
    ],
)
def test_other_errors_are_one_line_too(generate, text, error):
    done = generate("m.proto", HEAD + text)
    assert (done.returncode, done.stderr.strip(), Path("out").exists()) == (
        1,
        error,
        False,
    )


def test_the_awkward_schema_is_generated_and_type_checks(tmp_path):
    protos = Path(__file__).parents[1] / "schemas/proto"
    files = [file.relative_to(protos) for file in protos.rglob("*.proto")]
    subprocess.run(["optproto", "generate", *files, "-I", protos, "-o", tmp_path], check=True)
    (tmp_path / "awkward/__init__.py").write_text("from awkward.nesting_opt import *\n")
    wrappers = [file.relative_to(tmp_path) for file in tmp_path.rglob("*_opt.py")]
    assert len(wrappers) == len(files)
    imports = ", ".join(".".join(file.with_suffix("").parts) for file in wrappers)
    # mypy-protobuf's own stubs trip over fields named `list` and `self`, so only ours are judged.
    for command in (
        ("-c", f"import {imports}"),
        ("-m", "mypy", "--strict", "--follow-imports=silent", *wrappers),
        ("-m", "pyright", "--pythonpath", sys.executable, *wrappers),
    ):
        done = subprocess.run(
            [sys.executable, *command], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr


def test_edition_2023(generate):
    text = """edition = "2023";
    package editions;
    enum Level { option features.enum_type = CLOSED; LOW = 1; }
    message Job {
      int32 explicit = 1;
      int32 implicit = 2 [features.field_presence = IMPLICIT];
      int32 size = 3 [default = 8];
      string name = 4 [features.field_presence = LEGACY_REQUIRED];
      Level level = 5;
      Job next = 6 [features.message_encoding = DELIMITED];
    }"""
    assert generate("edition.proto", text).stderr == ""
    cls = importlib.import_module("edition_opt").Job
    job = cls()
    assert (job.explicit, job.implicit, job.size, job.level, job.next) == (None, 0, 8, None, job)
    assert problems_of(job.validate) == ["name: required, but not set"]
    assert problems_of(cls.from_json, '{"level": 2}') == [
        "line 1: level: unknown Level 2; use one of LOW"
    ]
    full = cls(explicit=0, name="a", level="LOW", next=cls(name=""))
    for format in ("json", "yaml", "toml", "text", "binpb"):
        assert optproto.loads(optproto.dumps(full, format), format) == full


def test_a_wrapper_is_stale_once_its_stub_has_changed(generate):
    generate("stale.proto", 'syntax = "proto3"; message Stale { int32 a = 1; }')
    before = Path("out/stale_opt.py").read_text()
    generate("stale.proto", 'syntax = "proto3"; message Stale { optional int32 a = 1; }')
    Path("out/stale_opt.py").write_text(before)
    with pytest.raises(ImportError, match=r"wrappers of stale\.proto do not match .* regenerate"):
        importlib.import_module("stale_opt")


CHECKED = """syntax = "proto3";
package checked;
import "buf/validate/validate.proto";
import "google/protobuf/any.proto";
message Port { uint32 number = 1 [(buf.validate.field).uint32.lte = 65535]; }
message Plain { int32 a = 1; }
message Login { string key = 1 [debug_redact = true, (buf.validate.field).string.min_len = 8]; }
message Service {
  option (buf.validate.message).cel = {
    id: "order", message: "low is above high", expression: "this.low <= this.high"
  };
  string name = 1 [(buf.validate.field).required = true];
  repeated Port ports = 2;
  map<string, Port> named = 3;
  google.protobuf.Any extra = 4;
  int32 low = 5;
  int32 high = 6;
}"""


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    """The wrappers of CHECKED. buf.validate's own schema comes from the library."""
    folder = tmp_path_factory.mktemp("checked")
    theirs = descriptor_pb2.FileDescriptorProto.FromString(validate_pb.desc().proto.to_binary())
    files = descriptor_pb2.FileDescriptorSet(file=[theirs])
    for name in [*theirs.dependency, "google/protobuf/any.proto"]:
        stub = importlib.import_module(name.removesuffix(".proto").replace("/", ".") + "_pb2")
        files.file.add().ParseFromString(stub.DESCRIPTOR.serialized_pb)
    (folder / "imports.binpb").write_bytes(files.SerializeToString())
    (folder / "checked.proto").write_text(CHECKED)
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "--descriptor_set_in=imports.binpb", "-I."]
    subprocess.run([*protoc, "--python_out=.", theirs.name], cwd=folder, check=True)
    subprocess.run(
        [*protoc, "--python_out=.", "--optproto_out=.", "checked.proto"], cwd=folder, check=True
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("checked_opt")


def test_each_buf_violation_has_its_path_and_line(checked):
    text = """\
low: 1
ports:
  - number: 80
  - number: 70000
named:
  a.b: {number: 70000}
extra: {"@type": checked.Port, number: 70000}
"""
    with pytest.raises(optproto.OptionsError) as caught:
        optproto.loads(text, "yaml", type=checked.Service)
    found = {problem.path: (problem.line, problem.message) for problem in caught.value.problems}
    assert {path: line for path, (line, _) in found.items()} == {
        "": None,
        "name": None,
        "ports[1].number": 4,
        "named.'a.b'.number": 6,
        "extra.number": 7,
    }
    assert (found[""][1], found["extra.number"][1][-5:]) == ("low is above high", "65535")
    assert checked.Service(name="a").validate().name == "a"


def test_a_buf_rule_on_a_secret_that_is_left_out_has_the_code_that_commands_allow(checked):
    found = [optproto.check(checked.Login(key=key)) for key in ("", "short")]
    assert [problem.code for [problem] in found] == ["missing-secret", None]


@pytest.mark.parametrize("name", ["a.yaml", "a.binpb"])
def test_save_refuses_a_value_outside_a_buf_bound_but_not_a_missing_one(checked, tmp_path, name):
    with pytest.raises(optproto.OptionsError, match="number: load would refuse it"):
        optproto.save(checked.Port(number=70000), tmp_path / name)
    optproto.save(checked.Service(), tmp_path / name)
    assert optproto.load(tmp_path / name, type=checked.Service, validate=False) == checked.Service()


def test_without_protovalidate_its_rules_are_not_passed_over(checked, monkeypatch):
    monkeypatch.setitem(sys.modules, "protovalidate", None)
    [problem] = problems_of(checked.Service().validate)
    assert problem.startswith("its buf.validate rules cannot be checked; install the extra")
    assert checked.Plain().validate() == checked.Plain()


def test_rules_that_come_by_an_import_option_are_run():
    """The descriptor is protoc 35's, for `import option "buf/validate/validate.proto"`."""
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(
        b'\n\x07e.proto\x12\x01e"!\n\x04Port\x12\x19\n\x06number\x18\x01 \x01(\rB\t\xbaH\x06*\x04'
        b"\x18\xff\xff\x03b\x08editionsp\xe9\x07z\x1bbuf/validate/validate.proto"
    )
    port = optproto.wrap(message_factory.GetMessageClass(pool.FindMessageTypeByName("e.Port")))
    assert optproto.check(port(number=80)) == []
    assert problems_of(port(number=70000).validate) == [
        "number: must be less than or equal to 65535"
    ]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Runs `optproto generate` in a project whose schema imports another team's."""
    monkeypatch.chdir(tmp_path)
    files = {
        "optproto.toml": 'protos = ["proto/a/*.proto"]\ninclude = ["proto"]\nout = "src"',
        "proto/a/job.proto": f'{PROTO3} import "b/size.proto"; message Job {{ Size size = 1; }}',
        "proto/a/note.proto": 'syntax = "proto3"; message Note {}',
        "proto/b/size.proto": HEAD + "message Size { int32 n = 1 [(optproto.v1.field).max = 8]; }",
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    def run(*flags, cwd="."):
        command = [sys.executable, "-m", "optproto", "generate", *flags]
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        return done.returncode, done.stderr.splitlines()

    return run


def wrappers_in(folder):
    return sorted(file.relative_to(folder).as_posix() for file in Path(folder).rglob("*_opt.py"))


def test_the_project_file_says_what_to_generate_and_where(project):
    assert project(cwd="proto/b") == (0, [])
    assert wrappers_in("src") == ["a/job_opt.py", "a/note_opt.py"]
    assert project("--include-imports", "-o", "all") == (0, [])
    assert wrappers_in("all") == ["a/job_opt.py", "a/note_opt.py", "b/size_opt.py"]
    assert project("--no-project")[0] == project("--no-project", "proto/a/note.proto")[0] == 2


def test_check_names_stale_output_and_writes_nothing(project):
    status, errors = project("--check")
    assert (status, errors[0]) == (1, "src/a/job_opt.py: is missing; run optproto generate")
    assert not Path("src").exists()
    project()
    assert project("--check") == (0, [])
    Path("proto/a/note.proto").write_text('syntax = "proto3"; message Note { bool a = 1; }')
    stale = [f"src/a/note_{end}" for end in ("opt.py", "pb2.py", "pb2.pyi")]
    assert project("--check") == (1, [f"{name}: is stale; run optproto generate" for name in stale])
    Path("proto/a/note.proto").unlink()
    assert project("--check")[1] == [
        "src/a/note_opt.py: a/note.proto is gone; delete this file and its stubs"
    ]


@pytest.mark.parametrize("rules", [(), ("--select", "ALL")])
def test_the_output_survives_ruff(project, rules):
    project("--include-imports")
    for command in (("check", "--fix", "--exit-zero", *rules), ("format",)):
        subprocess.run([sys.executable, "-m", "ruff", *command, "--isolated", "src"], check=True)
    assert project("--include-imports", "--check") == (0, [])
    code = "from a.job_opt import Job; Job.from_dict({'size': {'n': 8}})"
    subprocess.run([sys.executable, "-c", code], cwd="src", check=True)


def test_a_descriptor_set_can_be_piped_from_buf(tmp_path):
    (tmp_path / "a.proto").write_text('syntax = "proto3"; message A { int32 n = 1; }')
    (tmp_path / "a.yaml").write_text("n: 4")
    command = "buf build -o - | optproto get n a.yaml --type A --descriptors -"
    assert subprocess.check_output(command, shell=True, cwd=tmp_path) == b"4\n"
