"""Changing a schema, with a real git, protoc and type checkers."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import text_format
from support.schemas import descriptor_set
from tritonclient.grpc import model_config_pb2

from optproto.v1 import annotations_pb2

HEAD = 'syntax = "proto3";\npackage acme;\nimport "optproto/v1/annotations.proto";\n'
TRAIN = (
    HEAD + 'message Train {{\n  optional double lr = 1 [(optproto.v1.field).default = "{}"];\n}}\n'
)
CHANGED = "Train.lr: the default changed from 0.1 to 0.2"


def optproto(*words, cwd=None):
    command = [sys.executable, "-m", "optproto", *words]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    return done.returncode, (done.stdout + done.stderr).splitlines()


def git(*words):
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *who, *words], text=True)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def commit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    git("init", "-q")

    def commit_files(files):
        write(files)
        git("add", ".")
        git("commit", "-q", "-m", "Files")

    return commit_files


def test_a_revision_has_the_files_that_matched_then_and_git_is_left_as_it_was(commit):
    project = 'protos = ["proto/**/*.proto", "new.proto"]\ninclude = ["proto", "."]\n'
    project += '[[files]]\nmatch = "my runs/*.yaml"\ntype = "acme.Train"\n'
    gone = {"app/proto/é/gone.proto": HEAD + "message Gone {}"}
    commit({"app/proto/train.proto": TRAIN.format(0.1), "app/my runs/a.yaml": "{}", **gone})
    git("rm", "-q", *gone)
    write({"app/proto/train.proto": TRAIN.format(0.2), "app/optproto.toml": project})
    write({"app/new.proto": HEAD + "message New {}"})
    status = git("status", "--porcelain")
    assert optproto("breaking", "--against", "HEAD", cwd="app/my runs") == (
        1,
        [
            f"../proto/train.proto: {CHANGED}",
            "é/gone.proto: Gone: is gone",
            "a.yaml: lr: was 0.1, and would be 0.2",
        ],
    )
    assert git("status", "--porcelain") == status


def test_an_import_is_as_it_was_then_unless_git_does_not_hold_it(commit):
    top = HEAD + 'import "train.proto"; import "vendor/v.proto"; message Top { Train t = 1; }'
    write({"vendor/v.proto": HEAD, ".gitignore": "vendor"})
    commit({"top.proto": top, "train.proto": TRAIN.format(0.1)})
    write({"train.proto": TRAIN.format(0.2)})
    proto = str(Path("top.proto").absolute())
    _, [line] = optproto("breaking", "--against=HEAD", "--proto", proto, "--report=github")
    assert line.startswith("::error file=train.proto,line=5,title=changed-default::")


@pytest.mark.parametrize(
    ("against", "error"),
    [
        ("mian", "mian: is neither a file nor a git revision; git says: "),
        ("--empty", "--empty: is neither a file nor a git revision; git says: "),
        ("HEAD~1", "HEAD~1: has none of the .proto files"),
        ("HEAD", 'HEAD:train.proto:4: "Gone" is not defined.'),
    ],
)
def test_a_revision_that_cannot_be_used(commit, against, error):
    commit({"README": ""})
    commit({"train.proto": HEAD + "message Train { Gone x = 1; }"})
    write({"train.proto": TRAIN.format(0.2)})
    status, [line] = optproto("breaking", f"--against={against}", "--proto", "train.proto")
    assert (status, line[: len(error)]) == (2, error)


def test_the_new_schema_may_be_a_generated_module(commit, generate):
    commit({"train.proto": TRAIN.format(0.1), "a.toml": '"@type" = "acme.Train"\n'})
    old = ["--include_imports", "-o", "old.binpb", f"-I{optproto('proto-path')[1][0]}", "-I."]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *old, "train.proto"], check=True)
    generate("train.proto", TRAIN.format(0.2))
    flags = ["--against", "../old.binpb", "--import", "train_opt", "../a.toml"]
    assert optproto("breaking", *flags, cwd="out")[1][0] == f"train.proto: {CHANGED}"
    assert optproto("migrate", *flags, cwd="out") == (0, ["migrated ../a.toml"])
    assert Path("a.toml").read_text() == '"@type" = "acme.Train"\nlr = 0.1\n'


def test_extensions_are_compared_and_migrated(commit):
    text = """syntax = "proto2"; package acme; import "optproto/v1/annotations.proto";
        message Node {{ extensions 9 to 99; }}
        message Blur {{ extend Node {{ optional Blur ext = {}; }} {} }}"""
    old = "optional int32 size = 1 [default = 3]; optional bool x = 2;"
    new = old.replace("= 3", "= 5").replace("x = 2", 'y = 2 [(optproto.v1.field).formerly = "x"]')
    commit({"n.proto": text.format(9, old), "a.pbtxt": "[acme.Blur.ext] {\n  x: true\n}\n"})
    write({"n.proto": text.format(10, new)})
    flags = ["--against=HEAD", "--proto=n.proto", "--type=acme.Node", "a.pbtxt"]
    assert optproto("breaking", *flags, "--allow=renamed")[1] == [
        "n.proto: Blur.size: the default changed from 3 to 5",
        "n.proto: Blur.ext: the number changed from 9 to 10",
        "a.pbtxt: [acme.Blur.ext].size: was 3, and would be 5",
    ]
    assert optproto("migrate", *flags)[0] == 0
    assert Path("a.pbtxt").read_text() == "[acme.Blur.ext] {\n  y: true\n  size: 3\n}\n"


def test_tritons_files_follow_a_rename_and_keep_a_default(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    schema = descriptor_set(annotations_pb2.DESCRIPTOR, model_config_pb2.DESCRIPTOR)
    Path("old.binpb").write_bytes(schema.SerializeToString())
    messages = {message.name: message for message in schema.file[-1].message_type}
    for field in (*messages["ModelConfig"].field, *messages["ModelInput"].field):
        rules = field.options.Extensions[annotations_pb2.field]
        if field.name in ("input", "dims", "parameters"):
            rules.formerly.append(field.name)
            field.name += "_v2"
            field.ClearField("json_name")
        elif field.name == "max_batch_size":
            oneofs = messages["ModelConfig"].oneof_decl
            rules.default, field.proto3_optional, field.oneof_index = "77", True, len(oneofs)
            oneofs.add(name="_max_batch_size")
    Path("new.binpb").write_bytes(schema.SerializeToString())
    texts = {path.name: path.read_text() for path in (corpus / "triton").glob("*.pbtxt")}
    flags = ["--against=old.binpb", "--descriptors=new.binpb", "--type=inference.ModelConfig"]
    write(texts)
    assert texts
    assert optproto("migrate", *flags, *texts)[0] == 0
    assert optproto("check", *flags[1:], "--strict", "--allow=placeholder", *texts) == (0, [])
    for name, old in texts.items():
        new, added = Path(name).read_text().replace("_v2", ""), "max_batch_size: 0"
        assert "max_batch_size" in new
        assert [x for x in new.split("\n") if x and x != added] == [
            x for x in old.split("\n") if x and x != added
        ]
        before, after = (text_format.Parse(x, model_config_pb2.ModelConfig()) for x in (old, new))
        assert before == after


@pytest.mark.parametrize(
    ("field", "rules", "cause"),
    [
        ("string x = 1", 'range: "[0, 1]"', "a range is for floats, integers and durations"),
        ("double x = 1", 'range: "0..1"', 'expected a range such as "(0, 1]"'),
        ("double x = 1", 'range: "(1, 1]"', "the range (1, 1] holds no value"),
        ("optional double x = 1", 'range: "(0, 1]", default: "0"', "the default: 0.0 is outside"),
        ("optional int32 x = 1", 'default_items: "1"', "default_items is for a list"),
        ("int32 y = 2; int32 x = 1", 'formerly: "y"', "the old name y is taken by y"),
        ("int32 y = 2; int32 x = 1", 'replaced_by: "y"', "replaced_by is for a deprecated field"),
        ("int32 x = 1", 'replaced_by: "y"}, deprecated = true', "replaced_by: there is no field"),
        ("bool y = 2; int32 x = 1", 'replaced_by: "y"}, deprecated = true', "replaced_by: y has"),
    ],
)
def test_a_misused_annotation_stops_generation_with_one_line(generate, field, rules, cause):
    options = f"(optproto.v1.field) = {{{rules}" + "}" * ("}" not in rules)
    done = generate("m.proto", f"{HEAD}message M {{ {field} [{options}]; }}")
    [line] = done.stderr.splitlines()
    assert line.startswith(f"acme.M.x: {cause}")
    assert (done.returncode, Path("out").exists()) == (1, False)


@pytest.mark.parametrize(
    ("member", "needs_0_3"),
    [
        ('double x = 1 [(optproto.v1.field).range = "[0, 1]"];', True),
        ('repeated int32 x = 1 [(optproto.v1.field).default_items = "1"];', True),
        ('int32 x = 1 [(optproto.v1.field).formerly = "y"];', True),
        ('enum E { A = 0 [(optproto.v1.enum_value).formerly = "B"]; }', True),
        (
            'bool y = 2; bool x = 1 [deprecated = true, (optproto.v1.field).replaced_by = "y"];',
            True,
        ),
        ("int32 x = 1 [(optproto.v1.field).max = 1];", False),
    ],
)
def test_a_wrapper_with_a_newer_annotation_imports_a_name_that_0_2_lacks(
    generate, member, needs_0_3
):
    assert generate("m.proto", f"{HEAD}message M {{ {member} }}").returncode == 0
    line = "from optproto.gencode_v1 import READS_RULES_OF_0_3"
    assert (line in Path("out/m_opt.py").read_text()) is needs_0_3


USER_CODE = """\
from m_opt import M

m = M(name="a").with_name("b").with_added_tags("c")
print(m.name, m.tags)
print(m.title)  # deprecated
m.with_title("a")  # deprecated
m.with_added_labels("a")  # deprecated
"""


def test_type_checkers_mark_what_is_deprecated_and_running_it_is_quiet(generate):
    fields = 'string title = 2 [deprecated = true, (optproto.v1.field).replaced_by = "name"];'
    fields += "string name = 1; repeated string labels = 3 [deprecated = true];"
    generate("m.proto", f"{HEAD}message M {{ {fields} repeated string tags = 4; }}")
    settings = '{"typeCheckingMode": "strict"}'
    write({"out/user.py": USER_CODE, "out/pyrightconfig.json": settings})

    def run(*words):
        command = [sys.executable, *words, "user.py"]
        return subprocess.run(command, cwd="out", capture_output=True, text=True)

    marked = [n for n, line in enumerate(USER_CODE.splitlines(), 1) if "# deprecated" in line]
    said = run("-m", "mypy", "--strict", "--enable-error-code", "deprecated").stdout
    errors = re.findall(r"(?m)^(.*?):(\d+): error: .*\[(\S+)\]$", said)
    assert errors == [("user.py", str(line), "deprecated") for line in marked], said
    assert "title is deprecated; use name" in said
    said = run("-m", "pyright", "--outputjson", "--pythonpath", sys.executable).stdout
    found = json.loads(said)["generalDiagnostics"]
    errors = [(each["range"]["start"]["line"] + 1, each["rule"]) for each in found]
    assert errors == [(line, "reportDeprecated") for line in marked], said
    done = run("-W", "error")
    assert (done.returncode, done.stderr) == (0, "")
