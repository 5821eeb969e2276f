"""A file that we write is a whole value, and no layer."""

import pytest
from awkward import Presence, Tree
from awkward.evolved_opt import Checkpoint
from support.problems import problems_of

import optproto

BASE = "keep: 5\nfolders: [base]\ntuning: {steps: 9}\n"
SUFFIXES = ["yaml", "toml", "json", "txtpb", "binpb"]


def run_of(*args):
    return optproto.parse_args(Checkpoint, args, files=["base.yaml"])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_saved_run_that_is_replayed_over_its_base_is_that_run(write, suffix):
    write("base.yaml", BASE)
    run = run_of("--keep", "3", "--folders", "[]", "--tuning.steps", "null")
    optproto.save(run, f"run.{suffix}")
    assert run_of("--config", f"run.{suffix}") == run == Checkpoint()
    assert run_of("--config", f"run.{suffix}", "--config", write("b.toml", "keep = 4")).keep == 4


def test_a_printed_config_is_replayed_too(write, capsys):
    write("base.yaml", BASE)
    with pytest.raises(SystemExit):
        run_of("--keep", "3", "--print-config")
    assert run_of("--config", write("run.yaml", capsys.readouterr().out)).keep == 3


@pytest.mark.parametrize("suffix", SUFFIXES[:4])
def test_it_can_only_come_first(write, suffix):
    optproto.save(Checkpoint(), name := f"run.{suffix}")
    [problem] = problems_of(optproto.load, write("base.yaml", BASE), name)
    assert problem.startswith(f"{name}:{2 if suffix == 'json' else 1}: is marked as a whole value")
    assert problem.endswith("makes the file a layer")


@pytest.mark.parametrize("top", ["\ufeff", "# A licence.\r\n\r\n", "---\n", "  "])
def test_the_mark_counts_below_other_comments(write, top):
    write("run.yaml", top + "# optproto: whole value\r\nkeep: 1\r\n")
    assert problems_of(optproto.load, write("base.yaml", BASE), "run.yaml", type=Checkpoint)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "'@type': awkward.Tree\nname: a\n"),
        ("a.yaml", "name: |\n  # optproto: whole value\n"),
        ("a.json", '{"@type": "awkward.Tree", "name": "a"}'),
        ("a.json", optproto.dumps(Tree(name="a"), "json", standard=True)),
        ("a.yaml", optproto.dumps(Tree(name="a"), "yaml", standard=True)),
    ],
)
def test_any_other_file_is_a_layer(write, name, text):
    tree = optproto.load(write("base.yaml", "presence: {flag: true}"), write(name, text), type=Tree)
    assert (bool(tree.name), tree.presence) == (True, Presence(flag=True))
