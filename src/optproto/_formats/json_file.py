"""JSON. It is written as the ProtoJSON of an Any, which every language's protobuf reads."""

from __future__ import annotations

import json

from optproto._core import Options, parse_json, to_text
from optproto._core.limits import check_nesting
from optproto._core.writer import to_protojson
from optproto._formats.table import Parsed, layer


def read(data: str | bytes, file: str | None) -> Parsed:
    text = to_text(data)
    return layer(parse_json(text) if text.strip() else None)


def write(options: Options) -> str:
    schema = options._schema
    document = {"@type": schema.type_url, **to_protojson(schema, options._pb)}
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    check_nesting(text)
    return text
