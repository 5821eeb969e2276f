import io
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from optproto._tools.cli import main


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file into an empty working directory, and gives its name."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, content):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write_file


@pytest.fixture
def run(write, capsysbinary, monkeypatch):
    """Runs the command line in that directory."""

    def run_command(*argv, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        try:
            status = main([str(word) for word in argv])
        except SystemExit as stop:
            status = stop.code
        out, err = capsysbinary.readouterr()
        text = out.decode(errors="replace")
        return SimpleNamespace(status=status, data=out, out=text, errors=err.decode().splitlines())

    return run_command
