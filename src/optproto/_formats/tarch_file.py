"""Tensil's .tarch, and the architecture in a .tmodel."""

from __future__ import annotations

from optproto._formats.interface import Parsed, require_class
from optproto._options import Options
from optproto.tensil import Architecture
from optproto.tensil._tarch import parse_tarch, write_tarch


def read(data: str | bytes, file: str | None) -> Parsed:
    document = parse_tarch(data, file)
    return Parsed(Architecture._schema.short_name, lambda _: document)


def write(options: Options) -> str:
    return write_tarch(require_class(options, Architecture, "tarch"))
