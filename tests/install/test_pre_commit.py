"""pre-commit installs the hook from the last commit, and runs it in a user's repository."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROTO = 'syntax = "proto3"; message Job { int32 workers = 1; }'
PROJECT = 'protos = ["job.proto"]\n[[files]]\nmatch = "jobs/*.yaml"\ntype = "Job"\n'
# A descriptor set with e.Port, whose number is at most 65535 by a buf.validate rule.
PORT = (
    b'\nY\n\x07e.proto\x12\x01e"!\n\x04Port\x12\x19\n\x06number\x18\x01 \x01(\rB\t\xbaH\x06*\x04'
    b"\x18\xff\xff\x03b\x08editionsp\xe9\x07z\x1bbuf/validate/validate.proto"
)
PORTS = 'descriptors = ["port.binpb"]\n[[files]]\nmatch = "port.yaml"\ntype = "e.Port"\n'


def test_a_commit_is_refused_for_a_new_schema_or_by_a_buf_validate_rule(tmp_path):
    repository = tmp_path / "user"
    (repository / "jobs").mkdir(parents=True)
    env = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "cache")}

    def run(*command):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(command, cwd=repository, env=env, **output)

    def commit(files):
        for name, text in files.items():
            (repository / name).write_text(text)
        run("git", "add", ".")
        return run("git", "-c", "user.name=a", "-c", "user.email=a@a.example", "commit", "-m", "a")

    revision = run("git", "-C", ROOT, "rev-parse", "HEAD").stdout.strip()
    hooks = f"repos: [{{repo: '{ROOT}', rev: '{revision}', hooks: [{{id: optproto-check}}]}}]"
    run("git", "init")
    assert run(sys.executable, "-m", "pre_commit", "install").returncode == 0
    first = commit(
        {
            ".pre-commit-config.yaml": hooks,
            "optproto.toml": PROJECT,
            "job.proto": PROTO,
            "jobs/a.yaml": "workers: 2\n",
        }
    )
    assert first.returncode == 0, first.stdout
    assert "Passed" in first.stdout
    second = commit({"job.proto": PROTO.replace("workers", "threads")})
    assert second.returncode == 1
    assert "jobs/a.yaml:1: workers: unknown field" in second.stdout
    (repository / "port.binpb").write_bytes(PORT)
    third = commit({"optproto.toml": PORTS, "port.yaml": "number: 70000\n"})
    assert "port.yaml:1: number: must be less than or equal to 65535" in third.stdout
