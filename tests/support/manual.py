"""Runs the examples on a page of the manual, in order, in the working directory.

A `python` block must print the `text` block after it. In a `console` block, a line that starts
with `$ ` must print the lines after it. A block that starts with `# name.yaml` is saved so.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNTIME_PAGES = [ROOT / "docs" / name for name in ("pytorch.md", "tensorflow.md")]
# These two pages also show other languages, which tests/interop checks.
_INTEROP_PAGES = ("other-languages.md", "services.md")


def run_examples(page):
    blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"))[::-1]
    namespace = {"__name__": "manual"}
    while blocks:
        language, code = blocks.pop()
        if language == "python":
            expected = blocks.pop()[1] if blocks and blocks[-1][0] == "text" else ""
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, namespace)
            assert printed.getvalue() == expected, f"{code}\nprinted:\n{printed.getvalue()}"
        elif language == "console":
            for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", code):
                output = _shell(command)
                assert output == expected, f"{command}\nprinted:\n{output}"
        elif file := re.match(r"# (\S+\.(?:yaml|toml|txtpb))\n", code):
            Path(file[1]).write_text(code, encoding="utf-8")
        elif language != "mermaid" and page.name not in _INTEROP_PAGES:
            # `.ci/run` runs the make targets, and tests/install the installation.
            assert re.fullmatch(r"((make|pip install) .*\n)+", code), f"nothing runs:\n{code}"


def _shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["sh", "-c", command],
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ).stdout
