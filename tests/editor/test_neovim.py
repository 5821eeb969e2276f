"""The manual's set-up lines and its example, in Neovim."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from support.manual import ROOT

PAGE = (ROOT / "docs/editors.md").read_text(encoding="utf-8")


def test_a_session_in_neovim(tmp_path):
    for text, name in re.findall(r"(?ms)^```\w+\n((?:#|//) (\S+)\n.*?)^```$", PAGE):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    (tmp_path / "init.lua").write_text(re.search(r"(?s)```lua\n(.*?)```", PAGE)[1])
    own = {
        f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "STATE", "CACHE")
    }
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    nvim, session = os.environ.get("NVIM", "nvim"), Path(__file__).with_name("session.lua")
    done = subprocess.run(
        [nvim, "--headless", "-u", "init.lua", "-S", session, "-c", "cquit"],
        cwd=tmp_path,
        env=os.environ | own | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=100,
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        "diagnostics": [
            [2, 10, "replicas: 80 is above the maximum, 50"],
            [3, 0, "use_gup: unknown field; did you mean use_gpu?"],
        ],
        "hover": [
            "replicas: int32, default 1, max 50",
            "",
            "Copies that run at once.",
            "",
            "Overrides replicas = 2 (base.yaml:2)",
        ],
        "fixed": "use_gpu: true",
        "menu": ["false", "true"],
        "completed": "use_gpu: false",
        "definition": ["job.proto", "replicas"],
        "after_saving_the_schema": [],
        "text_format": [  # Neovim counts bytes.
            [3, 10, "replicas: expected an integer, got '😀'"],
            [3, 17, "use_gup: unknown field; did you mean use_gpu?"],
        ],
    }
