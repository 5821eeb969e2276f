"""diff --against: what a change to a repository does to each of its configs."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.manual import ROOT

from optproto._classes.binding import binder
from optproto._tools.cli import main
from optproto._tools.project import protoc

SCHEMA = """syntax = "proto2";
package acme;
import "optproto/v1/annotations.proto";
enum Tier { FREE = 0; PAID = 1; }
message Port { optional string name = 1; optional int32 number = 2 [default = 80]; }
message Job {
  optional int32 replicas = 1;
  repeated string hosts = 2;
  optional int32 retries = 3 [(optproto.v1.field).default = "1"];
  optional Tier tier = 4;
  repeated Port ports = 5;
  optional string token = 6 [debug_redact = true];
  optional Job next = 7;
}
"""
PROJECT = """protos = ["job.proto"]
[[files]]
match = "jobs/*.yaml"
type = "acme.Job"
base = ["base.yaml"]
"""


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def change(name, old, new):
    assert old in Path(name).read_text()
    write(name, Path(name).read_text().replace(old, new))


def commit():
    subprocess.run(["git", "add", "--all"], check=True)
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *who, "commit", "--quiet", "--message=a"], check=True)


def diff(*words, against="HEAD"):
    command = [sys.executable, "-m", "optproto", "diff", "--against", against, *words]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, done.stdout.splitlines(), done.stderr.splitlines()


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run(["git", "init", "--quiet"], check=True)
    write("job.proto", SCHEMA)
    write("optproto.toml", PROJECT)
    write("base.yaml", "replicas: 2\nhosts: [a.example, b.example]\n")
    write("jobs/eu.yaml", "tier: PAID\nports: [{name: http}]\ntoken: hunter2\n")
    write("jobs/asia.yaml", "replicas: 9\nhosts: []\nretries: 5\n")
    commit()


def test_a_change_that_means_nothing_shows_nothing():
    change("jobs/eu.yaml", "tier: PAID", "replicas: 2  # As in the base.\ntier: paid")
    change("job.proto", "= 7;", "= 7; optional string zone = 8;")
    change("job.proto", "replicas = 1", 'count = 1 [(optproto.v1.field).formerly = "replicas"]')
    assert diff() == (0, [], [])


def test_a_base_changes_the_files_that_do_not_override_it(monkeypatch):
    write("base.yaml", "replicas: 4\nhosts: [a.example, b.example, c.example]\n")
    write("jobs/us.yaml", "")
    expected = [
        "jobs/eu.yaml: replicas: 2 -> 4",
        'jobs/eu.yaml: hosts[2]: added "c.example"',
        "jobs/us.yaml: added",
    ]
    assert diff() == diff("jobs") == (1, expected, [])
    assert diff("jobs/asia.yaml", "jobs/eu.yaml", "jobs/us.yaml") == (1, expected, [])
    assert diff("jobs/asia.yaml") == (0, [], [])
    assert [[*each.values()] for each in json.loads("".join(diff("--report", "json")[1]))] == [
        ["jobs/eu.yaml", "replicas", "changed", 2, 4],
        ["jobs/eu.yaml", "hosts[2]", "added", None, "c.example"],
        ["jobs/us.yaml", None, "added", None, None],
    ]
    monkeypatch.chdir("jobs")
    assert diff()[1] == [line.removeprefix("jobs/") for line in expected]


def test_each_side_has_its_own_schema():
    change("job.proto", 'default = "1"', 'default = "3"')
    change("job.proto", "default = 80", "default = 443")
    change("job.proto", "optional Tier tier = 4;", "")
    change("jobs/eu.yaml", "tier: PAID\n", "")
    assert diff()[1] == [
        "jobs/eu.yaml: retries: 1 -> 3",
        "jobs/eu.yaml: ports[0].number: 80 -> 443",
        "jobs/eu.yaml: tier: PAID -> null",
    ]


@pytest.mark.parametrize(
    ("file", "text", "project"),
    [
        ("a.yaml", "'@type': acme.Job", 'protos = ["job.proto"]'),
        ("a.txtpb", "# proto-file: job.proto\n# proto-message: Job\n", 'include = ["."]'),
    ],
)
def test_a_file_that_names_its_type_has_the_old_one_too(file, text, project):
    write(file, text)
    write("optproto.toml", f'{project}\n[[files]]\nmatch = "a.*"')
    commit()
    change("job.proto", 'default = "1"', 'default = "3"')
    assert diff() == (1, [f"{file}: retries: 1 -> 3"], [])


def test_each_side_has_its_own_project_file():
    os.remove("base.yaml")
    os.remove("jobs/asia.yaml")
    write("common.yaml", "replicas: 3\nhosts: [b.example]\n")
    change("optproto.toml", "base.yaml", "common.yaml")
    assert diff()[1] == [
        "jobs/asia.yaml: removed",
        "jobs/eu.yaml: replicas: 2 -> 3",
        'jobs/eu.yaml: hosts[0]: removed "a.example"',
    ]
    assert diff("jobs/asia.yaml") == (1, ["jobs/asia.yaml: removed"], [])


def test_a_folder_that_is_gone_stands_for_the_files_that_it_had():
    shutil.rmtree("jobs")
    assert diff("jobs") == (1, ["jobs/asia.yaml: removed", "jobs/eu.yaml: removed"], [])


def test_a_file_that_is_gone_from_a_linked_folder_is_named():
    os.rename("jobs", "prod")
    os.symlink("prod", "jobs")
    commit()
    os.remove("jobs/asia.yaml")
    assert diff() == (1, ["jobs/asia.yaml: removed"], [])


def test_an_error_hides_what_was_a_secret():
    change("job.proto", "string token = 6 [debug_redact = true]", "int32 token = 6")
    assert diff()[2] == ["jobs/eu.yaml:3: token: expected an integer, got <secret>"]


def test_an_item_that_is_shown_whole_hides_what_either_side_has_as_a_secret():
    change("job.proto", "name = 1;", "name = 1 [debug_redact = true];")
    change("job.proto", "Port", "Socket")
    change("jobs/eu.yaml", "[{name: http}]", "[]")
    assert diff()[1] == ['jobs/eu.yaml: ports[0]: removed {"name": "<secret>"}']
    commit()
    change("job.proto", "name = 1 [debug_redact = true];", "name = 1;")
    change("jobs/eu.yaml", "[]", "[{name: http}]")
    assert diff()[1] == ['jobs/eu.yaml: ports[0]: added {"name": "<secret>"}']
    assert diff("--reveal")[1] == ['jobs/eu.yaml: ports[0]: added {"name": "http"}']


def test_an_error_at_the_revision_hides_what_is_a_secret_today():
    change("jobs/asia.yaml", "replicas: 9", "replicas: hunter2")
    commit()
    change("job.proto", "int32 replicas = 1", "string replicas = 1 [debug_redact = true]")
    assert diff()[2] == ["HEAD:jobs/asia.yaml:1: replicas: expected an integer, got <secret>"]


def test_a_value_is_hidden_if_either_side_has_it_as_a_secret():
    change("jobs/eu.yaml", "hunter2", "hunter3")
    change("job.proto", " [debug_redact = true]", "")
    assert diff()[1] == ["jobs/eu.yaml: token: <secret> -> <secret>"]
    assert "hunter" not in str(diff("--report", "json"))
    assert diff("--reveal")[1] == ['jobs/eu.yaml: token: "hunter2" -> "hunter3"']


@pytest.mark.parametrize("name", ["name", "key"])
def test_a_removed_item_does_not_show_what_has_become_a_secret(name):
    rules = ', (optproto.v1.field).formerly = "name"' * (name == "key")
    change("job.proto", "name = 1", f"{name} = 1 [debug_redact = true{rules}]")
    change("jobs/eu.yaml", "ports: [{name: http}]\n", "")
    assert diff()[1] == ['jobs/eu.yaml: ports[0]: removed {"name": "<secret>"}']
    assert "http" not in str(diff("--report", "json"))
    assert diff("--reveal")[1] == ['jobs/eu.yaml: ports[0]: removed {"name": "http"}']


@pytest.mark.parametrize(
    ("old", "new", "value", "lines"),
    [
        ("optional float", "optional double", "0.1", []),
        ("optional int32", "optional double", "2", []),
        ("optional int32", "optional bool", "1", ["extra: 1 -> true"]),
        ("optional int32", "optional string", "1", ['extra: 1 -> "1"']),
        ("map<int32, int32>", "map<string, bool>", "{7: 1}", ["extra.7: 1 -> true"]),
    ],
)
def test_a_field_that_changes_its_type_differs_only_if_it_reads_otherwise(old, new, value, lines):
    change("job.proto", "= 7;", f"= 7; {old} extra = 8;")
    change("jobs/eu.yaml", "tier:", f"extra: {value}\ntier:")
    commit()
    change("job.proto", f"{old} extra", f"{new} extra")
    assert diff()[1:] == ([f"jobs/eu.yaml: {line}" for line in lines], [])


def test_trouble_is_named_and_the_other_files_are_still_compared():
    status, lines, [error] = diff(against="mian")
    assert (status, lines) == (2, [])
    assert error.startswith("mian: is not a git revision; git says: ")
    assert diff("jobs/none.yaml")[::2] == (
        2,
        ["jobs/none.yaml: cannot be read: no such file or directory"],
    )
    change("jobs/asia.yaml", "9", "many")
    change("base.yaml", "2", "3")
    cause = "jobs/asia.yaml:1: replicas: expected an integer, got many"
    assert diff() == (2, ["jobs/eu.yaml: replicas: 2 -> 3"], [cause])
    commit()
    change("jobs/asia.yaml", "many", "9")
    assert diff() == (2, [], [f"HEAD:{cause}"])


def test_an_imported_type_serves_for_both_sides_only_while_it_is_unchanged():
    subprocess.run(["optproto", "generate", "job.proto", "-o", "."], check=True)
    change("optproto.toml", 'protos = ["job.proto"]', 'imports = ["job_opt"]')
    commit()
    change("base.yaml", "2", "3")
    assert diff() == (1, ["jobs/eu.yaml: replicas: 2 -> 3"], [])
    change("job.proto", 'default = "1"', 'default = "3"')
    status, _, [error] = diff()
    assert status == 2
    assert error.startswith("job.proto: has changed since HEAD")


def test_protoc_runs_once_for_each_side(monkeypatch):
    calls, run_protoc = [], protoc.run_protoc
    monkeypatch.setattr(protoc, "run_protoc", lambda *a: calls.append(a) or run_protoc(*a))
    monkeypatch.setattr(binder, "by_name", dict(binder.by_name))
    assert (main(["diff", "--against", "HEAD"]), len(calls)) == (0, 2)


def workflow():
    """Commits, and runs it. In place of GitHub's own command, a script keeps the comment."""
    page = (ROOT / "docs/repositories.md").read_text()
    jobs = yaml.safe_load(re.search(r"(?s)# \.github/workflows/.*?(?=```)", page)[0])["jobs"]
    steps = [step.get("run", "") for step in jobs["configs"]["steps"]]
    script = "\n".join(["gh() { cat > comment; }", *(x for x in steps if "pip install" not in x)])
    commit()
    write("comment", "")
    return subprocess.run(["bash", "-ec", script]).returncode, Path("comment").read_text()


@pytest.mark.parametrize(
    ("new", "status", "comment"),
    [("4", 0, "    jobs/eu.yaml: replicas: 2 -> 4\n"), ("0x2", 0, ""), ("many", 1, "")],
)
def test_the_manuals_workflow_posts_the_changes(new, status, comment):
    change("base.yaml", "2", new)
    assert workflow() == (status, comment)


def test_the_manuals_workflow_passes_a_change_that_fixes_a_file():
    change("base.yaml", "2", "many")
    commit()
    change("base.yaml", "many", "2")
    assert workflow() == (0, "    HEAD^:base.yaml:1: replicas: expected an integer, got many\n")
