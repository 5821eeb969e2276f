"""Reading a document that is all there is, such as a dict or JSON from the wire. It is no layer."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import filterfalse
from typing import Any

from google.protobuf.message import Message

from optproto._base.errors import report
from optproto._base.findings import problems_in
from optproto._base.limits import MAX_LEVELS
from optproto._base.wording import SECRET
from optproto._layers.compiled import GIVING_UP, UnusualError, reader_if_worthwhile
from optproto._layers.reader import Reader
from optproto._layers.record import Layer, Record
from optproto._model import Field, Schema
from optproto._syntax.json_text import parse_json, with_json_spans
from optproto._syntax.nodes import Entry, Pairs, pairs_of
from optproto._syntax.source import to_source


class _Filling:
    """How a compiled reader reads into a message that starts out with its defaults."""

    def __init__(self, top: Schema, ignore_unknown: bool, is_wire: bool) -> None:
        self._top, self._ignore_unknown, self._is_wire = top, ignore_unknown, is_wire
        self.fills, self.may_mislead = True, False

    def read_field(self, field: Field, message: Message, entry: Entry, level: int) -> None:
        value = entry[1]
        asks_what_is_set = value is None or (isinstance(value, str) and value == SECRET)
        if asks_what_is_set or not (self._is_wire or _can_be_read_twice(value, level)):
            raise UnusualError
        reader = Reader(self._top, record := Record(), self._ignore_unknown, self._is_wire)
        reader.read_field(field, message, entry, level)
        if record.findings or record.passed_over:
            raise UnusualError
        reader.opened.pack_all()
        if field.default is not None and not field.is_set(message):
            field.set(message, None)
        elif field.schema and field.schema.has_defaults:
            for child in field.values(message):
                field.schema.fill_defaults(child)


def _can_be_read_twice(value: object, level: int) -> bool:
    if isinstance(value, (Mapping, list, tuple)):
        items = value.values() if isinstance(value, Mapping) else value
        return level < MAX_LEVELS and all(_can_be_read_twice(item, level + 1) for item in items)
    return not isinstance(value, Iterator)


_filling = cache(_Filling)


def _read_compiled(schema: Schema, pairs: Any, ignore_unknown: bool, is_wire: bool) -> Any:
    """None if the general reader must do it."""
    if read := reader_if_worthwhile(schema):
        message = schema.empty.__deepcopy__()
        try:
            read(message, pairs, 1, _filling(schema, ignore_unknown, is_wire))
            return message
        except GIVING_UP:
            pass
    return None


def read_dict(schema: Schema, document: Any, ignore_unknown: bool) -> Any:
    is_dict = type(document) is dict
    message = _read_compiled(schema, document.items(), ignore_unknown, False) if is_dict else None
    if message is None:
        return update(schema, schema.message_class(), document, ignore_unknown, is_update=False)
    return message


def update(
    schema: Schema,
    message: Message,
    document: object,
    ignore_unknown: bool = False,
    is_update: bool = True,
) -> Message:
    """Applies a document to `message`. No other layer can fix it."""
    if pairs_of(document) is None:
        raise TypeError(f"expected a mapping, got {type(document).__name__}")
    reader = Reader(schema, record := Record(), ignore_unknown, False)
    reader.is_update = is_update
    reader.read(message, document)
    if record.findings:
        report(problems_in(filterfalse(record.is_meant, record.findings), schema.secret_keys))
    if schema.has_defaults:
        schema.fill_defaults(message)
    return message


def read_json(schema: Schema, text: str | bytes, ignore_unknown: bool) -> Any:
    document = parse_json(source := to_source(text))
    is_mapping = type(document) is Pairs
    message = _read_compiled(schema, document.pairs, ignore_unknown, True) if is_mapping else None  # type: ignore[attr-defined]
    if message is not None:
        return message
    message = schema.message_class()
    Reader(schema, record := Record(), ignore_unknown, True).read(message, document)
    if record.findings:  # Once more, for their positions.
        record = Record(Layer(located := with_json_spans(source, document), source))
        Reader(schema, record, ignore_unknown, True).read(schema.message_class(), located)
        report(problems_in(record.findings, schema.secret_keys))
    if schema.has_defaults:
        schema.fill_defaults(message)
    return message
