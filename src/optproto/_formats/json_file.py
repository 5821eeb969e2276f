"""JSON. It is written as the ProtoJSON of an Any, which every language's protobuf reads."""

from __future__ import annotations

import json

from optproto._formats.interface import Parsed, layer
from optproto._limits import check_nesting
from optproto._model import TextKind
from optproto._options import Options
from optproto._syntax import parse_json, to_text


def read(data: str | bytes, file: str | None) -> Parsed:
    text = to_text(data)
    return layer(parse_json(text) if text.strip() else None)


def write(options: Options) -> str:
    schema = options._schema
    return _text({"@type": schema.type_url, **schema.to_protojson(options._pb)})


def write_standard(options: Options) -> str:
    return _text(options._schema.to_protojson(options._pb))


def _text(document: object) -> str:
    # Only a string that is not UTF-8 reaches `default`, which refuses it.
    text = json.dumps(document, indent=2, ensure_ascii=False, default=TextKind().to_plain) + "\n"
    check_nesting(text)
    return text
