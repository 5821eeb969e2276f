"""The bare protobuf encoding, which does not say what type it is."""

from __future__ import annotations

from collections.abc import Sequence

from optproto._base.findings import Finding
from optproto._base.spans import Source
from optproto._classes.options import Options
from optproto._files.formats.interface import Parsed, require_bytes
from optproto._layers import Layer


def read(data: str | bytes, file: str | None) -> Parsed:
    return from_payload(Source(file), require_bytes(data))


def from_payload(source: Source, payload: bytes, doubts: Sequence[Finding] = ()) -> Parsed:
    return Parsed(
        source, lambda schema: Layer(schema.cls.from_bytes(payload), source, doubts), doubts
    )


def write(options: Options) -> bytes:
    # Sorts maps, so that the same options give the same file from run to run.
    data: bytes = options._pb.SerializePartialToString(deterministic=True)
    return data
