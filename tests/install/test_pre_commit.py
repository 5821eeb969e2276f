"""pre-commit installs the hook from the last commit, and runs it in a user's repository."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROTO = 'syntax = "proto3"; message Job { int32 workers = 1; }'
PROJECT = 'protos = ["job.proto"]\n[[files]]\nmatch = "jobs/*.yaml"\ntype = "Job"\n'


def test_a_commit_is_refused_when_a_new_schema_breaks_an_old_file(tmp_path):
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
