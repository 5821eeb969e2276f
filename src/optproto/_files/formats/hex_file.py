"""The bare encoding in hex, first byte first. It is also read from a pasted string or list."""

from __future__ import annotations

from optproto._classes.options import Options
from optproto._files.formats import pb_file
from optproto._files.formats.interface import Parsed
from optproto._syntax.hex_text import parse_bytes
from optproto._syntax.source import to_source


def read(data: str | bytes, file: str | None) -> Parsed:
    source = to_source(data, file)
    return pb_file.from_payload(source, parse_bytes(source.text))


def write(options: Options) -> str:
    return pb_file.write(options).hex()
