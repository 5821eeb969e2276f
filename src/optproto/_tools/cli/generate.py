"""The command that writes stubs and wrappers for users' .proto files."""

from __future__ import annotations

import importlib.util
import os
import shutil
import tempfile
from argparse import ArgumentParser, Namespace

from optproto._base.errors import OptionsError, Problem
from optproto._files.atomic_write import blaming
from optproto._tools.cli import flags
from optproto._tools.cli.console import print_problems
from optproto._tools.project.patterns import ImportRoot, find_import
from optproto._tools.project.protoc import require_utf8, run_protoc


def declare_generate(parser: ArgumentParser) -> None:
    flags.add_example(parser, "acme/deploy/v1/deploy.proto -I proto -o src")
    parser.add_argument("protos", nargs="+", metavar="FILE", help="as protoc takes it")
    flags.add_list(parser, "-I", "includes", "DIR", "where imports are")
    parser.add_argument("-o", dest="out", required=True, metavar="DIR", help="where to write")
    parser.set_defaults(run=generate)


def generate(arguments: Namespace) -> None:
    if not all(map(importlib.util.find_spec, ("grpc_tools", "mypy_protobuf"))):
        raise OptionsError("generating needs protoc; install the extra optproto[generate]")
    with tempfile.TemporaryDirectory() as stage:
        outputs = [f"--python_out={stage}", f"--mypy_out=quiet:{stage}", f"--optproto_out={stage}"]
        include = arguments.includes or ["."]
        try:
            warnings = run_protoc([*outputs, *arguments.protos], include)
        except OptionsError:
            # A comment in another encoding stops mypy-protobuf with a traceback.
            roots = [ImportRoot.parse(root, ".") for root in (".", *include)]
            require_utf8(filter(None, (find_import(name, roots) for name in arguments.protos)))
            raise
        print_problems(Problem("", line) for line in warnings)
        _copy_files(stage, arguments.out)


def _copy_files(source: str, destination: str) -> None:
    """Not `copytree`, which would give the destination a temporary folder's permissions."""
    with blaming(destination):
        for folder, _, names in os.walk(source):
            target = os.path.join(destination, os.path.relpath(folder, source))
            os.makedirs(os.path.normpath(target), exist_ok=True)
            for name in names:
                shutil.copyfile(os.path.join(folder, name), os.path.join(target, name))
