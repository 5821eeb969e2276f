"""JSON. It is written as the ProtoJSON of an Any, which every language's protobuf reads."""

from __future__ import annotations

import json

from optproto._formats.interface import Parsed, layer
from optproto._limits import check_nesting
from optproto._options import Options
from optproto._syntax import parse_json, to_text


def read(data: str | bytes, file: str | None) -> Parsed:
    text = to_text(data)
    return layer(parse_json(text) if text.strip() else None)


def write(options: Options) -> str:
    schema = options._schema
    document = {"@type": schema.type_url, **schema.to_protojson(options._pb)}
    text = json.dumps(document, indent=2, ensure_ascii=False) + "\n"
    check_nesting(text)
    return text
