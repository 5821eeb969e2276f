"""What a newer schema sent and this one does not know."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from optproto._base.errors import OptionsError, Problem
from optproto._base.paths import print_hidden
from optproto._inspect.walk import messages
from optproto._model import AnyKind, EnumKind, Kind, Schema, bytes_of


def unknown_values(message: Message, *, with_extensions: bool = False) -> dict[str, list[Any]]:
    """The unknown fields of this one message, by their step in a path: #99 for number 99.

    `with_extensions` adds each of those as it would look if its module were not imported.
    """
    values = _by_number(UnknownFieldSet(message))
    listed = message.ListFields() if with_extensions else ()
    if steps := [f"#{field.number}" for field, _ in listed if field.is_extension]:
        from google.protobuf.empty_pb2 import Empty

        fields = unknown_values(Empty.FromString(bytes_of(message)))
        values |= {step: fields[step] for step in steps if step in fields}
    return values


def _by_number(fields: Any) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for field in fields:
        data = field.data if isinstance(field.data, (int, bytes)) else _by_number(field.data)
        values.setdefault(f"#{field.field_number}", []).append(data)
    return values


def unknown_fields(schema: Schema, message: Message) -> Iterator[Problem]:
    """Also each `Any` whose contents cannot be read."""
    for path, owner, child in messages(schema.kind, message):
        for step in unknown_values(child):
            why = "it comes from a newer schema or another type"
            printed = print_hidden((*path, step))
            yield Problem(printed, f"not a field of {owner.short_name}; {why}")
        if isinstance(owner.kind, AnyKind) and (cause := owner.kind.why_closed(child)):
            yield Problem(print_hidden(path), cause)


def drop_unknown_fields(kind: Kind, message: Any) -> None:
    """An `Any` of unknown type stays, since its field is known."""
    message.DiscardUnknownFields()
    if isinstance(kind, AnyKind) and (held := kind.unpack(message)):
        drop_unknown_fields(held[0].kind, held[1])
        message.CopyFrom(kind.pack(message.type_url, held[1]))
    assert kind.schema
    for field in (*kind.schema.nested, *kind.schema.extensions_in(message)):
        for child in field.values(field.holder(message)) if field.schema else ():
            drop_unknown_fields(field.kind, child)


def unknown_enum_numbers(schema: Schema, message: Message) -> Iterator[Problem]:
    for path, owner, child in messages(schema.kind, message):
        for field in owner.fields_in(child):
            if isinstance(kind := field.kind, EnumKind):
                for steps, number in field.items(field.holder(child)):
                    if number not in kind.proto_names:
                        cause = f"{number} is not a known {kind.name}"
                        yield Problem(print_hidden(path + steps), cause)


def refuse_unknown_fields(schema: Schema, message: Message, consequence: str) -> None:
    if not schema.is_open:
        known = message.__deepcopy__()
        known.DiscardUnknownFields()
        if known == message:  # Far quicker than asking each message in turn.
            return
    if problems := list(unknown_fields(schema, message)):
        raise OptionsError(p._replace(message=f"{p.message}, and {consequence}") for p in problems)


def refuse_lossy_text(schema: Schema, message: Message) -> None:
    refuse_unknown_fields(schema, message, "only a binary format or hex can keep it")
