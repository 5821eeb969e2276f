"""From a message to its written forms. Each kind writes its own values."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from google.protobuf.message import Message

from optproto._model.fields import Field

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
