"""A google.protobuf.Any. The type is written last, so that no truncated file parses."""

from __future__ import annotations

from google.protobuf.any_pb2 import Any
from google.protobuf.unknown_fields import UnknownFieldSet

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_BINARY_BYTES, check_size
from optproto._classes.options import Options
from optproto._files.formats import pb_file
from optproto._files.formats.interface import Parsed, require_bytes
from optproto._model import DECODE_ERRORS


def read(data: str | bytes, file: str | None) -> Parsed:
    check_size(len(data), MAX_BINARY_BYTES)
    payload = require_bytes(data)
    try:
        packed = Any.FromString(payload)
    except DECODE_ERRORS:
        packed = Any()
    if "/" not in packed.type_url or len(UnknownFieldSet(packed)):
        pb_file.refuse_text(payload)
        raise OptionsError(
            "not a whole binpb file: it is corrupt, cut short, or a bare message (the pb format)"
        )
    if _repeats_a_field(payload):
        raise OptionsError(
            "holds more than one message, as when binpb files are joined; keep each in its own file"
        )
    return pb_file.read(packed.value, file)._replace(type_name=packed.type_url)


def _repeats_a_field(data: bytes) -> bool:
    """Protobuf would keep the last of each. `data` is a sound Any, so every field has a length."""
    tags, position = set(), 0
    while position < len(data):
        tag, position = _varint(data, position)
        length, position = _varint(data, position)
        if tag in tags:
            return True
        tags.add(tag)
        position += length
    return False


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """The number at `start`, and where it ends."""
    number = 0
    for count, byte in enumerate(data[start : start + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, start + count + 1
    return number, len(data)


def write(options: Options) -> bytes:
    value, type_url = Any(value=pb_file.write(options)), Any(type_url=options._schema.type_url)
    return value.SerializeToString() + type_url.SerializeToString()
