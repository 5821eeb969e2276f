"""JSON. It is written as the ProtoJSON of an Any, which every language's protobuf reads."""

from __future__ import annotations

import json
from functools import partial

from optproto._classes.options import Options
from optproto._files.formats.table import Parsed, from_document, to_document
from optproto._model import TextKind
from optproto._syntax.json_text import parse_json, with_json_spans
from optproto._syntax.source import check_nesting, to_source


def read(data: str | bytes, file: str | None) -> Parsed:
    source = to_source(data, file)
    if not source.text.strip():
        return from_document(source, None)
    document = parse_json(source)
    return from_document(source, document, partial(with_json_spans, source, document))


def write(options: Options, *, standard: bool = False, redact: bool = False) -> str:
    schema, document = options._schema, to_document(options, standard=True, redact=redact)
    if not standard:
        document = {
            "@type": schema.type_url,
            **({"value": document} if schema.is_struct else document),
        }
    # Only a string that is not UTF-8 reaches `default`, which refuses it.
    text = json.dumps(document, indent=2, ensure_ascii=False, default=TextKind().to_plain) + "\n"
    check_nesting(text)
    return text
