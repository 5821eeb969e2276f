"""What release 0.3.0 stored, where opening it takes protoc."""

import shutil
import subprocess
import sys
from pathlib import Path

STORED = Path(__file__).parents[1] / "conformance/stored/0.3.0"


def python(folder, *arguments):
    return subprocess.check_output([sys.executable, *arguments], cwd=folder, text=True)


def test_a_project_file_compiles_its_schema_and_checks_its_configs():
    project = STORED / "project"
    assert python(project, "-m", "optproto", "check", "--strict", "--project=optproto.toml") == ""
    converted = python(project, "-m", "optproto", "convert", "configs/edited.conf", "--to=yaml")
    assert "attempts: 5" in converted


def test_a_field_that_is_marked_optional_keeps_its_absence(tmp_path):
    shutil.copytree(
        STORED / "nested", tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["__pycache__"]
    )
    schema = tmp_path / "client.proto"
    schema.write_text(schema.read_text().replace("  Tls tls", "  optional Tls tls"))
    python(tmp_path, "-m", "optproto", "generate", "client.proto", "-o", ".")
    script = """
import optproto, pathlib, pickle
for name, client in pickle.loads(pathlib.Path("clients.pickle").read_bytes()).items():
    assert {optproto.load(file) for file in pathlib.Path().glob(name + ".*")} == {client}
    print(name, client.tls and client.tls.verify)
"""
    assert python(tmp_path, "-c", script) == "absent None\npresent False\nempty True\n"
