"""What `get` and `diff --against` cost beside `check`, on 1,000 files over one base."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import command_line, cpu_seconds, figure, print_table, require_same

FILES = 1000
SCHEMA = """syntax = "proto3";
import "google/protobuf/duration.proto";
import "optproto/v1/annotations.proto";
message Port { string name = 1; int32 number = 2; }
message Job {
  string name = 1 [(optproto.v1.field).required = true];
  optional int32 replicas = 2 [(optproto.v1.field).min = 1];
  optional int32 retries = 3 [(optproto.v1.field).default = "3"];
  google.protobuf.Duration timeout = 4;
  repeated string hosts = 5;
  map<string, string> labels = 6;
  repeated Port ports = 7;
}
"""
PROJECT = """protos = ["job.proto"]
[[files]]
match = "jobs/*.yaml"
type = "Job"
base = ["base.yaml"]
"""
BASE = "replicas: {}\ntimeout: 30s\nhosts: [a.example, b.example]\nlabels: {{tier: web}}\n"
JOB = "name: job-{0}\nlabels: {{team: t{0}}}\nports:\n  - {{name: http, number: {0}}}\n"
# Each command, the lines that it prints, and the most that it may take against `check`.
COMMANDS = {
    "check": ("check", 0, 1),
    "get": ("get replicas", FILES, 1.3),
    "where": ("get name --where labels.team=t7", 1, 1.3),
    "diff": ("diff --against HEAD", FILES, 3),
}


def write_repository():
    """Since the commit, the base has changed, and so has every file in effect."""
    os.mkdir("jobs")
    files = {"job.proto": SCHEMA, "optproto.toml": PROJECT, "base.yaml": BASE.format(2)}
    for name, text in (files | {f"jobs/{n}.yaml": JOB.format(n) for n in range(FILES)}).items():
        Path(name).write_text(text)
    who = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    for command in (["init", "-q"], ["add", "."], [*who, "commit", "-qm", "a"]):
        subprocess.run(["git", *command], check=True)
    Path("base.yaml").write_text(BASE.format(4))
    Path("job.proto").write_text(SCHEMA + "message New {}")  # So each side has its own types.


def seconds(words, lines):
    """The CPU time of a new process, with its protoc and git. Waiting does not count."""
    start = cpu_seconds()
    done = subprocess.run([sys.executable, "-m", "optproto", *words.split()], capture_output=True)
    taken = cpu_seconds() - start
    printed = done.stdout.count(b"\n"), done.stderr
    require_same(words, {"the files": (lines, b""), "optproto": printed})
    return taken


if __name__ == "__main__":
    arguments = command_line(__doc__, COMMANDS, rounds=5)
    chosen = [COMMANDS[name] for name in dict.fromkeys(["check", *arguments.parts])]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_repository()
        rounds = [[seconds(*each[:2]) for each in chosen] for _ in range(arguments.rounds)]
    best = [*map(min, zip(*rounds, strict=True))]
    rows = [
        [f"`{words}`", figure(taken * 1e3), figure(taken / best[0]), target]
        for (words, _, target), taken in zip(chosen, best, strict=True)
    ]
    print_table(["On 1,000 files", "CPU ms", "Against `check`", "Target"], rows)
