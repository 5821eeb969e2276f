"""argparse takes any unique start of a flag, so a new flag can break an old script."""

import argparse
import gc
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import optproto
from optproto._tools.cli.arguments import build_parser


def released_flags():
    """Each command's long flags, as each release had them."""
    top = Path(__file__).parents[2] / "compatibility"
    later = [path for path in top.glob("*/api.txt") if path.parent.name != optproto.__version__]
    later.sort(key=lambda path: [*map(int, path.parent.name.split("."))])
    flags = defaultdict(set)
    for path in [top / "api.txt", *later]:
        for command, flag in re.findall(r"(?m)^command optproto (\S+) (--\S+)", path.read_text()):
            flags[command].add(flag)
        for command, so_far in flags.items():
            yield pytest.param(command, {*so_far}, id=f"{command}-{path.parent.name}")


def flag_meant(word, flags):
    started = [flag for flag in flags if flag.startswith(word)]
    return word if word in flags else started[0] if len(started) == 1 else None


@pytest.mark.parametrize(("command", "released"), [*released_flags()])
def test_every_abbreviation_means_what_it_meant(command, released):
    [commands] = [
        action
        for action in build_parser([command])._actions
        if isinstance(action, argparse._SubParsersAction)
    ]
    actions = commands.choices[command]._option_string_actions
    words = {flag[:length] for flag in released for length in range(3, len(flag) + 1)}
    meant = {word: flag for word in words if (flag := flag_meant(word, released))}
    assert "--h" in meant
    for word, flag in meant.items():
        assert (now := flag_meant(word, actions)), f"{word} has become ambiguous"
        assert actions[now].dest == actions[flag].dest, word


def test_check_imports_no_other_command_and_no_compiler(write):
    code = "import sys; from optproto._tools.cli import main; main(); print(*sys.modules)"
    command = [
        sys.executable,
        "-c",
        code,
        "check",
        write("a.json", '{"@type": "lamp.STenOptions"}'),
    ]
    loaded = set(subprocess.check_output(command, text=True).split())
    tools = {name.split(".", 2)[2] for name in loaded if name.startswith("optproto._tools.")}
    assert {name for name in tools if not name.startswith("project")} == {
        "cli",
        "cli.arguments",
        "cli.check",
        "cli.console",
        "cli.flags",
        "cli.running",
    }
    assert not tools & {"project.own_types", "project.pools", "project.project_file"}
    assert not loaded & {"subprocess", "shutil", "tomllib", "tomli", "yaml"}


def test_a_caller_gets_its_garbage_collector_back(run):
    before = gc.get_threshold(), gc.get_freeze_count()
    assert run("check", "--no-such-flag").status == 2
    assert (gc.get_threshold(), gc.get_freeze_count()) == before
