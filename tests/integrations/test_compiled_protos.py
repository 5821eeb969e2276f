"""--proto, -I and `protos`: schemas that are compiled on the spot."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import optproto
from optproto._classes.binding import binder
from optproto._classes.type_names import find_type
from optproto._tools.cli import main
from optproto._tools.project import protoc
from optproto._tools.project.patterns import ImportRoot
from optproto._tools.project.pools import load_pool
from optproto._tools.project.project import Project

JOB = """syntax = "proto2";
package acme;
import "acme/limits.proto";
// One run of the trainer.
message Job {
  // How many processes
  // read the data.
  optional int32 workers = 1;
  optional Limits limits = 2;  // What it may use.
  extensions 100 to 200;
}
"""
LIMITS = """syntax = "proto3";
package acme;
import "optproto/v1/annotations.proto";
message Limits { optional int32 gpus = 1 [(optproto.v1.field) = {max: 8}]; }
"""
NOTE = """syntax = "proto2";
package acme;
import "acme/job.proto";
extend Job { optional string note = 100; }
"""
PROJECT = """protos = ["proto/acme/*.proto"]
include = ["proto"]
[[files]]
match = "jobs/*"
type = "acme.Job"
"""
HEADER = "# proto-file: acme/job.proto\n# proto-message: Job\n"


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (root := tmp_path / "my [repo]").mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setattr(binder, "by_name", dict(binder.by_name))
    for name, text in {"job": JOB, "limits": LIMITS, "note": NOTE}.items():
        write(f"proto/acme/{name}.proto", text)
    return root


@pytest.fixture
def run(capsys):
    def run_command(*argv):
        known = dict(binder.by_name)
        status = main(argv)
        binder.by_name = known  # Each command is a new process, for a user.
        out, errors = capsys.readouterr()
        return status, out, errors.splitlines()

    return run_command


@pytest.fixture
def compilations(monkeypatch):
    calls, run_protoc = [], protoc.run_protoc
    monkeypatch.setattr(protoc, "run_protoc", lambda *a: calls.append(a) or run_protoc(*a))
    return calls


@pytest.mark.parametrize(
    "flags",
    [
        ("--proto", "proto/acme/job.proto", "-I", "proto"),
        ("--proto", "acme/job.proto", "-I./proto/"),
        ("--proto", "proto/**/j*.proto", "-I", "../my [repo]/proto"),
        ("--proto", "acme/job.proto", "-I", "acme=proto/acme"),
    ],
)
def test_a_file_is_checked_against_a_proto_and_its_rules(run, flags):
    file = write("a.yaml", "workers: 2\nlimits: {gpus: 9}")
    status, _, errors = run("check", file, "--type", "acme.Job", *flags)
    assert (status, errors) == (1, ["a.yaml:2: limits.gpus: 9 is above the maximum, 8"])


def test_a_proto_outside_the_working_folder_needs_no_include(run, repository, monkeypatch):
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    assert (
        run("describe", "acme.Limits", "--proto", f"{repository}/proto/acme/limits.proto")[0] == 0
    )


def test_flags_add_to_the_project_file(run):
    write("optproto.toml", 'protos = ["own.proto"]')
    write("own.proto", 'syntax = "proto3"; message Own {}')
    assert {"Own", "acme.Job"} < {
        *run("describe", "--proto", "acme/job.proto", "-Iproto")[1].split()
    }


def test_a_stray_module_in_the_working_folder_is_not_run(run):
    write("grpc_tools/__init__.py", "raise SystemExit('it ran')")
    assert run("describe", "--proto", "proto/acme/limits.proto")[::2] == (0, [])


def test_comments_reach_describe_and_schema(run):
    write("optproto.toml", PROJECT)
    described = run("describe", "acme.Job")[1]
    assert "acme.Job\n    One run of the trainer.\n" in described
    assert "workers: int32\n    How many processes read the data.\n" in described
    assert "    What it may use.\n" in described
    assert "How many processes read the data." in json.dumps(
        json.loads(run("schema", "acme.Job")[1])
    )


def test_an_error_in_a_proto_has_its_file_and_line(run):
    write("optproto.toml", PROJECT)
    write("proto/acme/note.proto", NOTE.replace("string", "strng"))
    status, out, _ = run("check", "--report", "json")
    [found] = json.loads(out)
    assert (status, found["message"]) == (1, '"strng" is not defined.')
    assert (found["file"], found["line"], found["column"]) == ("proto/acme/note.proto", 4, 23)
    write("optproto.toml", PROJECT.replace('proto"]', 'proto", "!**/note.proto"]', 1))
    assert run("describe", "acme.Job")[0] == 0


@pytest.mark.parametrize("backend", ["upb", "python"])
@pytest.mark.parametrize("comment", [b"// caf\xe9\n", b"// caf\xe9\n\n"], ids=["leading", "apart"])
@pytest.mark.parametrize("command", ["generate a.proto -o out", "describe --proto a.proto"])
def test_a_latin_1_comment_gives_one_line(command, comment, backend):
    write("a.proto", b'syntax = "proto3";\n\n' + comment + b"message A {}")
    env = os.environ | {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": backend}
    done = subprocess.run(
        [sys.executable, "-m", "optproto", *command.split()],
        env=env,
        capture_output=True,
        text=True,
    )
    assert done.stderr == "a.proto:3: not UTF-8 text (byte 0xe9); save it as UTF-8\n"
    assert done.returncode == 1


def test_the_plugin_alone_names_a_latin_1_comment():
    write("a.proto", b'syntax = "proto3";\n// caf\xe9\nmessage A {}')
    with pytest.raises(optproto.OptionsError) as raised:
        protoc.run_protoc(["--optproto_out=.", "a.proto"], [ImportRoot(".")])
    assert str(raised.value) == "a.proto:3: its comment is not UTF-8 text; save the file as UTF-8"


def test_a_thousand_files_compile_the_schema_once(run, compilations):
    write("optproto.toml", PROJECT + f"base = [{write('base.txtpb', 'workers: 1')!r}]")
    for number in range(1000):
        write(f"jobs/{number}.txtpb", f"limits {{ gpus: {9 if number == 777 else 1} }}")
    assert run("check")[2] == ["jobs/777.txtpb:1: limits.gpus: 9 is above the maximum, 8"]
    assert len(compilations) == 1


def test_a_header_is_looked_up_once_under_the_include_folders(run, compilations):
    files = [write(f"{n}.txtpb", HEADER + f"limits {{ gpus: {n} }}") for n in (7, 8, 9)]
    errors = run("check", *files, "-I", "proto")[2]
    assert errors == ["9.txtpb:3: limits.gpus: 9 is above the maximum, 8"]
    assert len(compilations) == 1
    assert run("diff", *files[:2], "-I", "proto")[1] == "limits.gpus: 7 -> 8\n"


def test_a_header_can_import_extensions(run):
    file = write("a.txtpb", HEADER + '# proto-import: acme/note.proto\n[acme.note]: "hi"')
    assert run("explain", file, "-I", "proto") == (0, '[acme.note]: "hi"  # a.txtpb:4\n', [])


def test_a_header_alone_compiles_nothing(run, compilations):
    file = write("a.txtpb", HEADER.replace("acme/job", "proto/acme/limits"))
    assert "unknown type 'Job'" in run("check", file)[2][0]
    assert run("check", write("b.txtpb", HEADER), "-I", "proto", "--type", "lamp.Device")[0] == 1
    assert not compilations


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (HEADER.replace("acme/", "proto/acme/"), "1: proto/acme/job.proto is not in the folders"),
        (HEADER.replace("acme/", "../proto/acme/"), "1: ../proto/acme/job.proto is not in the"),
        (
            HEADER.replace("Job", "Jobs"),
            "2: acme/job.proto has no message 'Jobs'; did you mean Job?",
        ),
        ("# proto-file: acme/job.proto", "1: add a `# proto-message:` line"),
    ],
)
def test_a_bad_header_stops_only_its_own_file(run, header, expected):
    files = write("a.txtpb", header), write("b.txtpb", HEADER + "x: 1")
    first, second = run("check", *files, "-I", "proto")[2]
    assert first.startswith(f"a.txtpb:{expected}")
    assert second.startswith("b.txtpb:3: x: unknown field")


def test_a_project_knows_where_its_types_are_defined(repository):
    project = Project(os.path.abspath(write("optproto.toml", PROJECT)))
    project.load_types()
    assert project.types.definitions["acme.Job.limits"] == (
        "What it may use.",
        str(repository / "proto/acme/job.proto"),
        9,
    )


def test_another_revision_is_compiled_without_becoming_known():
    os.rename("proto", "old")
    files = protoc.find_protos("acme/*.proto", [], "old")
    old = load_pool([(None, protoc.compile_protos(files, [ImportRoot("old")]))])
    assert {message.full_name for message in old.messages()} == {"acme.Job", "acme.Limits"}
    assert find_type("acme.Job") is None


def test_a_proto_whose_name_is_not_ascii_is_compiled_in_any_locale():
    write("é.proto", 'syntax = "proto3"; message E { int32 n = 1; }')
    env = os.environ | {"LC_ALL": "POSIX", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "optproto", "describe", "E", "--proto", "é.proto"]
    assert b"n: int32" in subprocess.check_output(command, env=env)
