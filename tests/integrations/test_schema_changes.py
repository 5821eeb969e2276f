"""Changing a schema, with a real git, protoc and type checkers."""

import importlib
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import text_format
from support.schemas import descriptor_set
from support.versions import compiled
from tritonclient.grpc import model_config_pb2

from optproto import gencode_v1
from optproto._tools.project.checkout import checked_out
from optproto._tools.project.project import Project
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
    who += ["-c", "protocol.file.allow=always"]  # For a submodule in a folder.
    return subprocess.check_output(["git", *who, *words], text=True)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def tmp_path(tmp_path):
    """With room beside it, for what lies outside the repository."""
    (tmp_path / "repo").mkdir()
    return tmp_path / "repo"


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


RUNS = 'protos = ["train.proto"]\n[[files]]\nmatch = "runs/*"\ntype = "acme.Train"\n'


def test_a_file_that_drops_what_has_become_the_default_keeps_its_meaning(commit):
    commit({"optproto.toml": RUNS, "train.proto": TRAIN.format(0.1), "runs/a.yaml": "lr: 0.2\n"})
    write({"train.proto": TRAIN.format(0.2), "runs/a.yaml": "{}\n"})
    assert optproto("breaking", "--against", "HEAD") == (1, [f"train.proto: {CHANGED}"])
    assert optproto("migrate", "--against", "HEAD") == (0, [])


@pytest.mark.parametrize(
    ("before", "after", "migrated"),
    [
        ("[{name: a, lr: 0.2}, {name: b}]", "[{name: b}]", "[{name: b, lr: 0.1}]"),
        ("[{name: a, lr: 0.2}]", "[{name: z, lr: 9}, {name: a}]", "[{name: z, lr: 9}, {name: a}]"),
    ],
)
def test_an_item_is_compared_with_itself_though_its_index_changed(commit, before, after, migrated):
    schema = HEAD + "message Train {{ repeated Stage stages = 1; }} message Stage {{"
    schema += 'string name = 1; optional double lr = 2 [(optproto.v1.field).default = "{}"]; }}'
    files = {"optproto.toml": RUNS, "runs/a.yaml": f"stages: {before}"}
    commit({"train.proto": schema.format(0.1), **files})
    write({"train.proto": schema.format(0.2), "runs/a.yaml": f"stages: {after}"})
    assert optproto("migrate", "--against", "HEAD")[0] == 0
    assert Path("runs/a.yaml").read_text() == f"stages: {migrated}"


def test_a_file_is_compared_with_itself_over_the_bases_that_it_had(commit):
    files = {"optproto.toml": f'{RUNS}base = ["base.yaml"]', "base.yaml": "lr: 0.2"}
    commit({"train.proto": TRAIN.format(0.1), "runs/a.yaml": "{}", **files})
    Path("base.yaml").unlink()
    write({"train.proto": TRAIN.format(0.2), "optproto.toml": RUNS})
    assert optproto("breaking", "--against", "HEAD") == (1, [f"train.proto: {CHANGED}"])
    assert optproto("migrate", "--against", "HEAD") == (0, [])


def test_migrating_some_files_does_not_change_others_through_a_base(commit):
    others = '[[files]]\nmatch = "prod/*"\ntype = "acme.Train"\nbase = ["fast.yaml", "base.yaml"]\n'
    files = dict.fromkeys(["base.yaml", "runs/a.yaml", "prod/b.yaml"], "{}\n")
    files |= {"optproto.toml": f'{RUNS}base = ["base.yaml"]\n{others}', "fast.yaml": "lr: 9"}
    commit({"train.proto": TRAIN.format(0.1), **files})
    write({"train.proto": TRAIN.format(0.2)})
    status, lines = optproto("migrate", "--against", "HEAD", "runs")
    assert (status, Path("base.yaml").read_text()) == (1, "{}\n")
    assert lines[0].startswith("prod/b.yaml: lr: would be changed by migrating")


@pytest.mark.parametrize(
    ("fields", "value", "line"),
    [
        ("", "hunter2", " key: <secret>"),
        ("int32 key = 2;", "hunter2", "runs/a.yaml:2: key: expected an integer, got <secret>"),
        (
            'string key = 2 [deprecated = true, (optproto.v1.field).replaced_by = "db.key"];'
            "Db db = 3;",
            "<secret>",
            "runs/a.yaml: db.key: is <secret>, which would be lost; edit it by hand",
        ),
    ],
)
def test_migrate_neither_shows_an_old_secret_nor_drops_the_mark_of_one(commit, fields, value, line):
    key = "string key = 2 [debug_redact = true];"
    schema = HEAD + "message Db {{ {} }} message Train {{ {} }}"
    files = {"optproto.toml": RUNS, "runs/a.yaml": f"n: 1\nkey: {value}\n"}
    commit({"train.proto": schema.format(key, f"int32 n = 1; {key}"), **files})
    renamed = 'int32 size = 1 [(optproto.v1.field).formerly = "n"];'
    write({"train.proto": schema.format(key, renamed + fields)})
    _, lines = optproto("migrate", "--against", "HEAD", "--ignore-unknown", "--dry-run")
    assert (line in lines, "hunter2" in str(lines)) == (True, False)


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


def test_an_import_is_as_it_was_then_and_git_may_lack_one_that_no_field_uses(commit):
    top = HEAD + 'import "train.proto"; import "vendor/v.proto"; message Top { Train t = 1; }'
    write({"vendor/v.proto": HEAD, ".gitignore": "vendor"})
    commit({"top.proto": top, "train.proto": TRAIN.format(0.1)})
    write({"train.proto": TRAIN.format(0.2)})
    proto = str(Path("top.proto").absolute())
    _, [line] = optproto("breaking", "--against=HEAD", "--proto", proto, "--report=github")
    assert line.startswith("::error file=train.proto,line=5,title=changed-default::")


AGAINST = ("breaking", "--against=HEAD")
ENTRY = '\n[[files]]\nmatch = "*.yaml"\ntype = "acme.Train"\n'


@pytest.mark.parametrize("old_file", ["optproto.toml", "pyproject.toml"])
def test_the_old_side_is_read_with_the_old_project_file(commit, old_file):
    table = "[tool.optproto]\n" * (old_file == "pyproject.toml")
    old = table + 'protos = ["v1/train.proto", "v1/gone.proto"]\ninclude = ["v1"]'
    protos = {"v1/train.proto": TRAIN.format(0.1), "v1/gone.proto": HEAD + "message Gone {}"}
    commit({old_file: old, "a.yaml": "{}", **protos})
    git("rm", "-q", old_file, *protos)
    write({"optproto.toml": f'protos = ["run.proto"]{ENTRY}', "run.proto": TRAIN.format(0.2)})
    assert optproto(*AGAINST) == (
        1,
        [
            f"run.proto: {CHANGED}",
            "gone.proto: Gone: is gone",
            "a.yaml: lr: was 0.1, and would be 0.2",
        ],
    )


def test_a_descriptor_set_in_git_is_read_at_the_revision(commit):
    Path("set.binpb").write_bytes(train_set(0.1))
    commit({"optproto.toml": 'descriptors = ["set.binpb"]'})
    Path("set.binpb").write_bytes(train_set(0.2))
    assert optproto(*AGAINST) == (1, [f"a.proto: {CHANGED}"])


def train_set(default):
    return compiled(
        f'message Train: optional double lr = 1 default: "{default}"'
    ).SerializeToString()


TOP = HEAD + 'import "lib/train.proto"; message Top { Train t = 1; }'
# The ways in which a schema comes to have lib/train.proto.
REACHES = {
    "named": ["--proto=lib/train.proto"],
    "pattern": ["--proto=top.proto", "--proto=l*/*.proto"],
    "imported": ["--proto=top.proto"],
}


@pytest.mark.parametrize("reach", REACHES)
@pytest.mark.parametrize("is_absolute", [False, True])
@pytest.mark.parametrize("link", ["lib", "lib/train.proto"])
@pytest.mark.parametrize("real", ["shared", "../outside"])
def test_a_file_behind_a_link_is_never_compared_with_itself(commit, real, link, is_absolute, reach):
    write({f"{real}/train.proto": TRAIN.format(0.1)})
    target = Path(link.replace("lib", real)).resolve()
    Path(link).parent.mkdir(exist_ok=True)
    os.symlink(target if is_absolute else os.path.relpath(target, Path(link).parent), link)
    commit({"top.proto": TOP})
    write({f"{real}/train.proto": TRAIN.format(0.2)})
    status, [line] = optproto(*AGAINST, *REACHES[reach])
    if real == "shared":
        assert (status, line) == (1, f"lib/train.proto: {CHANGED}")
    else:
        assert (status, "outside/train.proto: is not in git" in line) == (2, True)


def test_a_link_leads_where_it_led_then(commit):
    os.symlink("v1", "lib")
    commit({"v1/train.proto": TRAIN.format(0.1), "v2/train.proto": TRAIN.format(0.2)})
    os.remove("lib"), os.symlink("v2", "lib")
    assert optproto(*AGAINST, "--proto=lib/*.proto") == (1, [f"lib/train.proto: {CHANGED}"])


@pytest.mark.parametrize("reach", REACHES)
@pytest.mark.parametrize("hidden", ["lib", "lib/train.proto"])
def test_a_schema_that_git_ignores_is_refused_unless_that_is_allowed(commit, hidden, reach):
    commit({"top.proto": TOP, "lib/train.proto": TRAIN.format(0.1), ".gitignore": hidden})
    flags = [*AGAINST, "--proto=top.proto", *REACHES[reach]]
    status, [line] = optproto(*flags)
    assert (status, "lib/train.proto: is not in git" in line) == (2, True)
    assert optproto(*flags, "--allow=not-in-git") == (0, [])


@pytest.mark.parametrize("reach", REACHES)
def test_a_submodule_is_read_at_the_commit_that_it_had(commit, reach):
    git("init", "-q", "../library")
    write({"../library/train.proto": TRAIN.format(0.1)})
    git("-C", "../library", "add", "."), git("-C", "../library", "commit", "-qm", "One")
    git("submodule", "-q", "add", str(Path("../library").resolve()), "lib")
    commit({"top.proto": TOP})
    write({"lib/train.proto": TRAIN.format(0.2)})
    git("-C", "lib", "commit", "-qam", "Two")
    assert optproto(*AGAINST, *REACHES[reach]) == (1, [f"lib/train.proto: {CHANGED}"])
    os.remove("lib/.git")  # It lacks the old commit, as a shallow clone does.
    status, [line] = optproto(*AGAINST, *REACHES[reach])
    assert (status, "the submodule lib lacks the commit" in line) == (2, True)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("optproto.toml", 'protos = ["app/t.proto"]\ninclude = ["app"]'),
        ("app/optproto.toml", 'protos = ["t.proto"]'),
    ],
)
def test_a_type_that_is_gone_is_reported_at_the_path_of_its_file(commit, name, settings):
    commit({name: settings, "app/t.proto": TRAIN.format(0.1)})
    write({"app/t.proto": HEAD})
    done = optproto("breaking", "--against=HEAD", "--project", name)
    assert done == (1, ["app/t.proto: Train: is gone"])


@pytest.mark.parametrize("folder", [".", "../linked"])
def test_it_works_from_a_hook_in_any_worktree(commit, folder):
    commit({"app/optproto.toml": 'protos = ["t.proto"]', "app/t.proto": TRAIN.format(0.1)})
    git("worktree", "add", "-q", "../linked")
    command = f"cd app && '{sys.executable}' -m optproto breaking --against HEAD"
    write({".git/hooks/pre-commit": f"#!/bin/sh\n{command} > said 2>&1; echo $? >> said"})
    os.chmod(".git/hooks/pre-commit", 0o755)
    write({f"{folder}/app/t.proto": TRAIN.format(0.2)})
    git("-C", folder, "commit", "-qam", "Changed")
    assert Path(folder, "app/said").read_text() == f"t.proto: {CHANGED}\n1\n"


def test_a_checkout_gives_the_configs_and_bases_of_its_revision(commit):
    old = {"base.yml": "lr: 1", "a.yaml": "lr: 2", "gone.yaml": "lr: 3"}
    commit({"optproto.toml": f'{ENTRY}base = ["base.yml"]', **old})
    git("rm", "-q", "base.yml", "gone.yaml")
    write({"optproto.toml": ENTRY, "a.yaml": "lr: 4", "new.yaml": ""})
    with checked_out("HEAD", Project("optproto.toml")) as then:
        matched = sorted(os.path.relpath(x) for x in then.files if then.project.entry_for(x))
        (config,) = then.project.configs(["gone.yaml"])
        assert (matched, config.bases[0].name) == (sorted(old), "base.yml")
        assert then.read([*matched, "new.yaml"]) == {x: text.encode() for x, text in old.items()}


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
    assert optproto("migrate", *flags, "--allow=placeholder", *texts)[0] == 0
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


def test_a_wrapper_of_a_newer_release_fails_at_import(generate, monkeypatch):
    assert generate("newer.proto", f"{HEAD}message Newer {{ int32 x = 1; }}").returncode == 0
    monkeypatch.setattr(gencode_v1, "LEVEL", gencode_v1.LEVEL - 1)
    with pytest.raises(ImportError, match="need a newer optproto"):
        importlib.import_module("newer_opt")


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
