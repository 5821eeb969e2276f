"""Tensil's .tarch, and the architecture in a .tmodel."""

from __future__ import annotations

from optproto._classes.options import Options
from optproto._files.formats.table import Parsed, require_class
from optproto._layers import Layer
from optproto._syntax.source import to_source
from optproto.tensil import Architecture
from optproto.tensil._tarch import parse_tarch, write_tarch


def read(data: str | bytes, file: str | None) -> Parsed:
    document, doubts = parse_tarch(source := to_source(data, file))
    layer = Layer(document, source, doubts)
    return Parsed(source, lambda _: layer, doubts, Architecture._schema.short_name)


def write(options: Options) -> str:
    return write_tarch(require_class(options, Architecture, "tarch"))
