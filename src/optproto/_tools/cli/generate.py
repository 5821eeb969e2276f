"""The command that writes stubs and wrappers for users' .proto files."""

from __future__ import annotations

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from argparse import Namespace

from optproto._base.errors import OptionsError, Problem
from optproto._base.wording import cause_of
from optproto._proto_path import proto_path
from optproto._tools.cli.console import print_problems


def generate(arguments: Namespace) -> None:
    if not all(map(importlib.util.find_spec, ("grpc_tools", "mypy_protobuf"))):
        raise OptionsError("generating needs protoc; install the extra optproto[generate]")
    includes = [f"-I{folder}" for folder in (*(arguments.includes or ["."]), proto_path())]
    # protoc looks for its plugins on the PATH, and the environment may not be activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    with tempfile.TemporaryDirectory() as stage:
        outputs = [f"--python_out={stage}", f"--mypy_out=quiet:{stage}", f"--optproto_out={stage}"]
        done = subprocess.run(
            [sys.executable, "-m", "grpc_tools.protoc", *includes, *outputs, *arguments.protos],
            env=os.environ | {"PATH": path},
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
        lines = done.stderr.replace("--optproto_out: ", "").splitlines()
        if done.returncode:
            errors = [line for line in lines if ": warning: " not in line]
            raise OptionsError(Problem("", line) for line in errors or ["protoc failed"])
        print_problems(Problem("", line) for line in lines)
        _copy_files(stage, arguments.out)


def _copy_files(source: str, destination: str) -> None:
    """Not `copytree`, which would give the destination a temporary folder's permissions."""
    try:
        for folder, _, names in os.walk(source):
            target = os.path.join(destination, os.path.relpath(folder, source))
            os.makedirs(os.path.normpath(target), exist_ok=True)
            for name in names:
                shutil.copyfile(os.path.join(folder, name), os.path.join(target, name))
    except OSError as error:
        raise OptionsError(f"cannot be written: {cause_of(error)}").in_file(destination) from error
