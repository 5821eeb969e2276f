"""What a command costs before it starts."""

import gc
import subprocess
import sys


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
    }
    assert not tools & {"project.protoc", "project.checkout"}
    assert not loaded & {"subprocess", "shutil", "tomllib", "tomli", "yaml"}


def test_a_caller_gets_its_garbage_collector_back(run):
    before = gc.get_threshold(), gc.get_freeze_count()
    assert run("check", "--no-such-flag").status == 2
    assert (gc.get_threshold(), gc.get_freeze_count()) == before
