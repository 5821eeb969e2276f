"""JSON that is a whole message, as on the wire, and no layer."""

from __future__ import annotations

from google.protobuf.message import Message

from optproto._base.errors import report
from optproto._base.findings import problems_in
from optproto._layers.reader import Reader
from optproto._layers.record import Layer, Record
from optproto._model import Schema
from optproto._syntax.json_spans import with_json_spans
from optproto._syntax.json_text import parse_json
from optproto._syntax.source import to_source


def read_json(schema: Schema, text: str | bytes, ignore_unknown: bool) -> Message:
    """The message, which is not validated."""
    document = parse_json(source := to_source(text))
    message: Message = schema.message_class()
    Reader(schema, record := Record(), ignore_unknown, True).read(message, document)
    if record.findings:  # Once more, for their positions.
        record = Record(Layer(located := with_json_spans(source, document), source))
        Reader(schema, record, ignore_unknown, True).read(schema.message_class(), located)
        report(problems_in(record.findings, schema.secret_keys))
    if schema.has_defaults:
        schema.fill_defaults(message)
    return message
