"""Runs the examples on a page of the manual, in order, in the working directory.

A `python` block must print the `text` block after it. In a `console` block, a line that starts
with `$ ` must print the lines after it. A block whose first line is a comment with a file's
name, such as `# job.yaml`, is saved under that name.
"""

import contextlib
import importlib
import io
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
RUNTIME_PAGES = [ROOT / "docs" / name for name in ("pytorch.md", "tensorflow.md", "tutorial.md")]
# These need protoc, or other projects' packages.
INTEGRATION_PAGES = [
    ROOT / "README.md",
    *(
        ROOT / "docs" / name
        for name in (
            "coming-from.md",
            "deploying.md",
            "editors.md",
            "schema-changes.md",
            "other-projects.md",
            "programs.md",
            "repositories.md",
            "secrets.md",
            "your-messages.md",
        )
    ),
]
# These two pages also show other languages, which tests/interop checks.
_INTEROP_PAGES = ("other-languages.md", "services.md")


def run_examples(page):
    blocks = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"))[::-1]
    namespace = {"__name__": "manual"}
    while blocks:
        language, code = blocks.pop()
        if file := re.match(r"(?:#|//) (\S+\.(?:yaml|toml|txtpb|pbtxt|proto|py))\n", code):
            Path(file[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(file[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            importlib.invalidate_caches()
            expected = blocks.pop()[1] if blocks and blocks[-1][0] == "text" else ""
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(code, namespace)
            assert printed.getvalue() == expected, f"{code}\nprinted:\n{printed.getvalue()}"
        elif language == "console":
            for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", code):
                output = _shell(command)
                assert output == expected, f"{command}\nprinted:\n{output}"
        elif language not in ("mermaid", "lua") and page.name not in _INTEROP_PAGES:
            # `.ci/run` runs the make targets, and tests/install the installation.
            assert re.fullmatch(r"((make|pip install) .*\n)+", code), f"nothing runs:\n{code}"


def run_in_new_process(page, folder):
    """For a page that generates modules, whose names another page may use too."""
    subprocess.run(
        [sys.executable, "-W", "error::UserWarning", __file__, page], cwd=folder, check=True
    )


def _shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["sh", "-c", command],
        env=os.environ | {"PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ).stdout


if __name__ == "__main__":
    sys.path[0] = os.getcwd()
    run_examples(Path(sys.argv[1]))
