"""The three programs of docs/coming-from.md describe one config."""

import subprocess
import sys

import pytest
from support.manual import ROOT, run_in_new_process


@pytest.fixture(scope="module")
def run_program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coming-from")
    run_in_new_process(ROOT / "docs/coming-from.md", folder)

    def run(library, words):
        command = [sys.executable, f"with_{library}.py", *words.split()]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("tyro", "hydra", "optproto", "expected"),
    [
        ("", "", "", "32 0.001 None"),
        ("optimizer:sgd", "optimizer=sgd", "--optimizer sgd", "32 0.1 0.9"),
        (
            "optimizer:adam --optimizer.lr 3e-4",
            "optimizer.lr=3e-4",
            "--adam.lr 3e-4",
            "32 0.0003 None",
        ),
    ],
)
def test_each_program_gives_the_same_values(run_program, tyro, hydra, optproto, expected):
    for library, words in {"tyro": tyro, "hydra": hydra, "optproto": optproto}.items():
        done = run_program(library, words)
        assert (done.stdout.strip(), done.returncode) == (expected, 0), done.stderr


@pytest.mark.parametrize(
    ("library", "cause"),
    [("tyro", "greater than or equal to 1"), ("optproto", "0 is below the minimum, 1")],
)
def test_both_schemas_with_a_bound_refuse_a_value_outside_it(run_program, library, cause):
    done = run_program(library, "--batch-size 0")
    assert done.returncode != 0
    assert cause in done.stderr
