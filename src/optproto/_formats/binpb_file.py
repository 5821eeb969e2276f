"""A google.protobuf.Any. The type is written last, so that no truncated file parses."""

from __future__ import annotations

from google.protobuf.any_pb2 import Any
from google.protobuf.unknown_fields import UnknownFieldSet

from optproto._errors import OptionsError
from optproto._formats import pb_file
from optproto._formats.interface import Parsed, require_bytes
from optproto._limits import MAX_BINARY_BYTES, check_size
from optproto._model import DECODE_ERRORS
from optproto._options import Options


def read(data: str | bytes, file: str | None) -> Parsed:
    check_size(len(data), MAX_BINARY_BYTES)
    try:
        packed = Any.FromString(require_bytes(data))
    except DECODE_ERRORS:
        packed = Any()
    if "/" not in packed.type_url or len(UnknownFieldSet(packed)):
        raise OptionsError(
            "not a whole binpb file: it is corrupt, cut short, or a bare message (the pb format)"
        )
    return Parsed(packed.type_url, pb_file.read(packed.value, file).content)


def write(options: Options) -> bytes:
    value, type_url = Any(value=pb_file.write(options)), Any(type_url=options._schema.type_url)
    return value.SerializeToString() + type_url.SerializeToString()
