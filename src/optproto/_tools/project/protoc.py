"""Compiling .proto files, with the protoc in grpcio-tools."""

from __future__ import annotations

import importlib.util
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Sequence

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from optproto._base.errors import OptionsError, Problem
from optproto._model import DECODE_ERRORS
from optproto._proto_path import proto_path
from optproto._syntax.source import read_file, to_source
from optproto._tools.project.patterns import ImportRoot, expand, find_import, is_excluded
from optproto._tools.project.settings import TypeSources, blamed


def compile_protos(
    files: Sequence[str], roots: Iterable[ImportRoot], folder: str = "."
) -> FileDescriptorSet:
    """The files and all that they import, with comments.

    Raises OptionsError with each of protoc's errors, at its file and line. Those paths are absolute
    if `folder` is.
    """
    require_utf8(files)
    with tempfile.TemporaryDirectory() as stage:
        out = os.path.join(stage, "schema.binpb")
        flags = ["--include_imports", "--include_source_info", f"--descriptor_set_out={out}"]
        run_protoc([*flags, *map(os.path.abspath, files)], roots, folder)
        try:
            return FileDescriptorSet.FromString(read_file(out))
        except DECODE_ERRORS as error:  # The pure-Python backend, on an import that is not UTF-8.
            raise OptionsError(f"protoc's output cannot be read: {error}") from None


def require_utf8(files: Iterable[str]) -> None:
    """protoc passes other bytes on, in comments, to programs that cannot read them."""
    for file in files:
        try:
            to_source(read_file(file))
        except OptionsError as error:
            raise error.in_file(file) from None


def protos_of(
    sources: TypeSources, include: Sequence[ImportRoot]
) -> tuple[list[str], Sequence[ImportRoot]]:
    """The files that its patterns name, and where their imports start."""
    files = []
    for index, pattern in enumerate(sources.protos):
        files += (found := find_protos(pattern, include, sources.folder))
        if not (found or pattern.startswith("!")):
            with blamed(sources.locate, f"protos[{index}]"):
                raise OptionsError(f"no .proto file matches {pattern}")
    files = [file for file in files if not is_excluded(sources.protos, sources.folder, file)]
    return files, include or default_roots(files, sources.folder)


def find_protos(pattern: str, include: Sequence[ImportRoot], folder: str) -> list[str]:
    """Like protoc, it takes a path on disk, or else the name by which a file is imported."""
    file = find_import(pattern, [ImportRoot(folder), *include])
    return [file] if file else expand([pattern], folder)


def default_roots(files: Iterable[str], folder: str) -> list[ImportRoot]:
    """With no -I, imports start at `folder`, or beside a file that is outside it."""
    outside = [file for file in files if os.path.relpath(file, folder).startswith(os.pardir)]
    return [*map(ImportRoot, dict.fromkeys([folder, *map(os.path.dirname, outside)]))]


def run_protoc(
    arguments: Sequence[str], roots: Iterable[ImportRoot], folder: str = "."
) -> list[Problem]:
    """Gives protoc's warnings, and raises OptionsError with its errors."""
    package = importlib.util.find_spec("grpc_tools")
    if package is None or package.origin is None:
        raise OptionsError("reading .proto files needs protoc; install optproto[generate]")
    # Not `python -m`, which would import from the working folder before the standard library.
    script = os.path.join(os.path.dirname(package.origin), "protoc.py")
    # protoc looks for its plugins on the PATH, and the environment may not be activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    done = subprocess.run(
        [sys.executable, script, *(f"-I{root}" for root in (*roots, proto_path())), *arguments],
        env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    lines = [line for line in done.stderr.replace("--optproto_out: ", "").split("\n") if line]
    if done.returncode:
        errors = [line for line in lines if ": warning: " not in line]
        raise OptionsError(_placed(line, folder) for line in errors or ["protoc failed"])
    return [_placed(line, folder) for line in lines]


def _placed(line: str, folder: str) -> Problem:
    if not (found := re.fullmatch(r"(.+?):(\d+):(\d+): (.*)", line)):
        return Problem("", line)
    file = found[1] if os.path.isabs(folder) else os.path.relpath(found[1])
    problem = Problem("", found[4], file, int(found[2]))
    problem.column = int(found[3])
    return problem
