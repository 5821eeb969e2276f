import importlib
import subprocess
import sys

import pytest


@pytest.fixture
def generate(tmp_path, monkeypatch):
    """Runs `optproto generate` on a file's text. What it writes can be imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "out")

    def run(name, text):
        (tmp_path / name).write_text(text)
        command = [sys.executable, "-m", "optproto", "generate", name, "-o", "out"]
        done = subprocess.run(command, capture_output=True, text=True)
        importlib.invalidate_caches()
        return done

    return run
