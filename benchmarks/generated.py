"""Classes that are generated as the benchmark runs, into a folder that goes when it ends."""

import importlib
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import optproto

HERE = Path(__file__).resolve().parent
_folder = tempfile.TemporaryDirectory()
FOLDER = _folder.name
sys.path.insert(0, FOLDER)


def names_in(*modules):
    return SimpleNamespace(**{k: v for module in modules for k, v in vars(module).items()})


@cache
def wrappers(name):
    """The module that a user would get for a .proto file in this folder."""
    _run("optproto", "generate", f"{name}.proto", f"-I{HERE}", "-o", ".")
    return importlib.import_module(f"{name}_opt")


def by_plugin(plugin, package, modules):
    """A peer's classes for the same schemas, from its protoc plugin."""
    root = optproto.proto_path()
    parts = ("v1", "tensil", "lamp")
    files = [file for part in parts for file in (root / "optproto" / part).rglob("*.proto")]
    Path(_folder.name, package).mkdir()
    flags = (f"-I{root}", f"-I{HERE}", f"--{plugin}_out={package}")
    _run("grpc_tools.protoc", *flags, *files, HERE / "deployment.proto")
    return names_in(*(importlib.import_module(f"{package}.{name}") for name in modules))


def _run(module, *arguments):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "-m", module, *arguments],
        cwd=_folder.name,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    importlib.invalidate_caches()
