"""The command that serves an editor."""

from __future__ import annotations

import importlib.util
import os
from argparse import ArgumentParser, Namespace
from typing import BinaryIO

from optproto._base.errors import OptionsError
from optproto._tools.cli import flags
from optproto._tools.project.settings import find_project_file


def declare_lsp(parser: ArgumentParser) -> None:
    flags.add_example(parser, "--project configs/optproto.toml")
    flags.add_own_types(parser)
    flags.add(parser, "--allow")
    meaning = "run the project file's imports; only for repositories that you trust"
    parser.add_argument("--allow-imports", action="store_true", help=meaning)
    parser.add_argument("--stdio", action="store_true", help="the default; many editors pass it")
    # It loads them itself, since it must outlive a mistake in the project file or a schema.
    parser.set_defaults(loads_types=False)


def lsp(arguments: Namespace) -> None:
    if importlib.util.find_spec("pygls") is None:
        raise OptionsError("the language server needs pygls; install optproto[lsp]")
    from optproto._tools.lsp.server import Server
    from optproto._tools.lsp.workspace import Workspace

    def project_file(folder: str) -> str | None:
        is_given = arguments.no_project or arguments.project_file is not None
        return flags.project_file_of(arguments) if is_given else find_project_file(folder)

    sources = flags.type_sources_of(arguments)
    files = Workspace(project_file, sources, arguments.allow, arguments.allow_imports)
    Server(files).start_io(*_private_streams())


def _private_streams() -> tuple[BinaryIO, BinaryIO]:
    """Standard input and output, out of the reach of users' code. What that prints is logged."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return streams
