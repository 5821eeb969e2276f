"""What a newer schema sent and this one does not know."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from optproto._errors import OptionsError, Problem
from optproto._model import EnumKind, Schema
from optproto._paths import join_path


def unknown_values(message: Message) -> dict[str, list[Any]]:
    """The unknown fields of this one message, by their step in a path: #99 for number 99."""
    return _by_number(UnknownFieldSet(message))


def _by_number(fields: Any) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for field in fields:
        data = field.data if isinstance(field.data, (int, bytes)) else _by_number(field.data)
        values.setdefault(f"#{field.field_number}", []).append(data)
    return values


def unknown_fields(schema: Schema, message: Message) -> Iterator[Problem]:
    for path, owner, child in schema.walk(message):
        for step in unknown_values(child):
            yield Problem(
                join_path(path, step),
                f"not a field of {owner.short_name}; it comes from a newer schema or another type",
            )


def unknown_enum_numbers(schema: Schema, message: Message) -> Iterator[Problem]:
    for path, owner, child in schema.walk(message):
        for field in owner.fields.values():
            if isinstance(kind := field.kind, EnumKind):
                for step, number in field.items(child):
                    if number not in kind.proto_names:
                        yield Problem(join_path(path, step), f"{number} is not a known {kind.name}")


def refuse_unknown_fields(schema: Schema, message: Message, consequence: str) -> None:
    known = message.__deepcopy__()
    known.DiscardUnknownFields()
    # Comparing is far quicker than asking each message in turn.
    if known != message and (problems := list(unknown_fields(schema, message))):
        raise OptionsError(p._replace(message=f"{p.message}, and {consequence}") for p in problems)


def refuse_lossy_text(schema: Schema, message: Message) -> None:
    refuse_unknown_fields(schema, message, "only a binary format or hex can keep it")
