"""The bare protobuf encoding, which does not say what type it is."""

from __future__ import annotations

from optproto._formats.interface import Parsed, require_bytes
from optproto._options import Options


def read(data: str | bytes, file: str | None) -> Parsed:
    payload = require_bytes(data)
    return Parsed(None, lambda schema: schema.cls.from_bytes(payload))


def write(options: Options) -> bytes:
    # Sorts maps, so that the same options give the same file from run to run.
    data: bytes = options._pb.SerializePartialToString(deterministic=True)
    return data
