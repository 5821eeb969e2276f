"""The protobuf encoding: bare (pb), in hex, and with its type in a google.protobuf.Any (binpb)."""

from __future__ import annotations

import re

from google.protobuf.any_pb2 import Any
from google.protobuf.empty_pb2 import Empty

from optproto._base.errors import OptionsError, Problem
from optproto._base.findings import Finding
from optproto._base.limits import MAX_BINARY_BYTES, check_size
from optproto._base.spans import Source, Span
from optproto._base.wording import worded
from optproto._classes.options import Options
from optproto._files.formats.table import Codec, Parsed
from optproto._inspect.unknown import unknown_values
from optproto._layers import Layer
from optproto._model import DECODE_ERRORS, Schema, bytes_of
from optproto._syntax.source import to_source

_IS_TEXT = worded(
    "looks like text format, not bytes; read it so with --from text, "
    'format="text" or an entry in the project file'
)


def _read_pb(data: str | bytes, file: str | None) -> Parsed:
    return _from_payload(Source(file), _require_bytes(data))


def _read_hex(data: str | bytes, file: str | None) -> Parsed:
    from optproto._syntax.hex_text import parse_bytes  # It brings text format's parser.

    source = to_source(data, file)
    return _from_payload(source, parse_bytes(source.text))


def _read_binpb(data: str | bytes, file: str | None) -> Parsed:
    check_size(len(data), MAX_BINARY_BYTES)
    payload = _require_bytes(data)
    try:
        packed = Any.FromString(payload)
    except DECODE_ERRORS:
        packed = Any()
    if "/" not in packed.type_url or unknown_values(packed):
        _refuse_text(payload)
        raise OptionsError(
            "not a whole binpb file: it is corrupt, cut short, or a bare message (the pb format)"
        )
    # To an Empty every field is unknown, so it keeps a repeated one, where an Any would not.
    if any(len(each) > 1 for each in unknown_values(Empty.FromString(payload)).values()):
        raise OptionsError(
            "holds more than one message, as when binpb files are joined; keep each in its own file"
        )
    return _from_payload(Source(file), packed.value)._replace(type_name=packed.type_url)


def _require_bytes(data: str | bytes) -> bytes:
    if not isinstance(data, (bytes, bytearray, memoryview)):
        raise TypeError(f"expected bytes, got {type(data).__name__}")
    return bytes(data)


def _from_payload(source: Source, payload: bytes) -> Parsed:
    def layer(schema: Schema) -> Layer:
        try:
            options = schema.cls.from_bytes(payload)
        except OptionsError:
            _refuse_text(payload)
            raise
        # Now and then, text passes for the bytes of fields that nobody knows.
        if unknown_values(options._pb) and _looks_like_text(payload):
            cause = worded(f"{_IS_TEXT}; if it is bytes, allow looks-like-text")
            problem = Problem("", cause, code="looks-like-text")
            return Layer(options, source, [Finding((), problem, Span(source))])
        return Layer(options, source)

    return Parsed(source, layer)


def _refuse_text(data: bytes) -> None:
    if _looks_like_text(data):
        raise OptionsError(_IS_TEXT)


def _looks_like_text(data: bytes) -> bool:
    start = data[:4096].removeprefix(b"\xef\xbb\xbf")
    has_field = re.match(rb"\s*(?:#|[A-Za-z_]\w* *[:{<])", start)
    return bool(has_field) and not re.search(rb"[\0-\x08\x0e-\x1f]", start)


def _write_pb(options: Options) -> bytes:
    return bytes_of(options._pb)


def _write_binpb(options: Options) -> bytes:
    """The type is written last, so that no truncated file parses."""
    value, type_url = Any(value=_write_pb(options)), Any(type_url=options._schema.type_url)
    return value.SerializeToString() + type_url.SerializeToString()


CODECS = {
    "pb": Codec(_read_pb, _write_pb),
    "hex": Codec(_read_hex, lambda options: _write_pb(options).hex()),
    "binpb": Codec(_read_binpb, _write_binpb),
}
