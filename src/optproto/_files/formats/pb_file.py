"""The bare protobuf encoding, which does not say what type it is."""

from __future__ import annotations

import re

from optproto._base.errors import OptionsError, Problem
from optproto._base.findings import Finding
from optproto._base.spans import Source, Span
from optproto._base.wording import worded
from optproto._classes.options import Options
from optproto._files.formats.interface import Parsed, require_bytes
from optproto._inspect.unknown import unknown_values
from optproto._layers import Layer
from optproto._model import Schema

_IS_TEXT = worded(
    "looks like text format, not bytes; read it so with --from text, "
    'format="text" or an entry in the project file'
)


def read(data: str | bytes, file: str | None) -> Parsed:
    return from_payload(Source(file), require_bytes(data))


def from_payload(source: Source, payload: bytes) -> Parsed:
    def layer(schema: Schema) -> Layer:
        try:
            options = schema.cls.from_bytes(payload)
        except OptionsError:
            refuse_text(payload)
            raise
        # Now and then, text passes for the bytes of fields that nobody knows.
        if unknown_values(options._pb) and _looks_like_text(payload):
            cause = worded(f"{_IS_TEXT}; if it is bytes, allow looks-like-text")
            problem = Problem("", cause, code="looks-like-text")
            return Layer(options, source, [Finding((), problem, Span(source))])
        return Layer(options, source)

    return Parsed(source, layer)


def refuse_text(data: bytes) -> None:
    if _looks_like_text(data):
        raise OptionsError(_IS_TEXT)


def _looks_like_text(data: bytes) -> bool:
    start = data[:4096].removeprefix(b"\xef\xbb\xbf")
    has_field = re.match(rb"\s*(?:#|[A-Za-z_]\w* *[:{<])", start)
    return bool(has_field) and not re.search(rb"[\0-\x08\x0e-\x1f]", start)


def write(options: Options) -> bytes:
    # Sorts maps, so that the same options give the same file from run to run.
    data: bytes = options._pb.SerializePartialToString(deterministic=True)
    return data
