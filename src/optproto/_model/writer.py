"""From a message to its written forms. Each kind writes its own values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from google.protobuf.message import Message

from optproto._model.fields import Field, ListField, MapField

# A message's fields, by their descriptors.
Fields = Mapping[Any, Field]


def listed(fields: Fields, message: Message) -> Iterator[tuple[Field, Any]]:
    """The fields that are set, by number, with their raw values."""
    for descriptor, raw in message.ListFields():
        field = fields.get(descriptor) or fields[descriptor]  # `get` is quicker.
        if not field.is_container or raw:  # protobuf 4 may list an empty repeated extension.
            yield field, raw


def stated(fields: Fields, message: Message) -> Iterator[tuple[Field, Any]]:
    """Those of them that are not at their default."""
    for field, raw in listed(fields, message):
        if not field.is_default(raw) or (type(raw) is float and str(raw) == "-0.0"):
            yield field, raw


def to_mapping(fields: Fields, message: Message) -> dict[str, Any]:
    """snake_case keys, short enum names and short forms."""
    return {f.key: f.to_plain(raw) for f, raw in listed(fields, message)}


def to_canonical(fields: Fields, message: Message, *, with_defaults: bool) -> bytes:
    """The known fields in a form that no backend or release affects; see docs/compatibility.md."""
    parts = [
        b"%d=%b" % (field.number, field.to_canonical(raw))
        for descriptor, raw in message.ListFields()
        for field in [fields.get(descriptor) or fields[descriptor]]
        # The backends list -0.0, which without presence is no more set than 0 is.
        if ((field.has_presence or raw) if with_defaults else not field.is_default(raw))
    ]
    return b"{%b}" % b";".join(parts)


def protojson_writer(fields: Fields) -> Callable[[Message], dict[str, Any]]:
    writers = {descriptor: _field_writer(field) for descriptor, field in fields.items()}

    def to_protojson(message: Message) -> dict[str, Any]:
        document = {}
        for descriptor, raw in message.ListFields():
            try:
                key, write = writers[descriptor]
            except KeyError:  # An extension.
                key, write = _field_writer(fields[descriptor])
            document[key] = write(raw) if write else raw
        return document

    return to_protojson


def _field_writer(field: Field) -> tuple[str, Callable[[Any], Any] | None]:
    """The field's key, and the function to its JSON value, unless that is its raw value."""
    key, each = str(field.json_name), field.kind.to_protojson
    if isinstance(field, MapField):
        return key, partial(_map_to_protojson, field)
    if isinstance(field, ListField):
        return key, partial(field.convert, each=each)
    return key, None if field.kind.raw_is_protojson else each


def _map_to_protojson(field: MapField, raw: Any) -> dict[str, Any]:
    entries = field.convert(raw, field.kind.to_protojson).items()
    return {key if isinstance(key, str) else str(key).lower(): value for key, value in entries}
