"""The function behind each keyword constructor, compiled on first use as `dataclasses` does.

A loop over the fields would cost more than protobuf's own work. So a value that plainly passes its
check is stored in line, and any other takes the way that a setter takes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from google.protobuf.message import Message

from optproto._core.enums import EnumKind
from optproto._core.fields import Field, MessageField
from optproto._core.scalars import BoolKind, IntKind, TextKind


def compile_builder(message_class: type[Message], fields: Iterable[Field]) -> Callable[..., Any]:
    """A function from one value for each field, None for unset, to a new message."""
    scope: dict[str, Any] = {"new": message_class, "refuse_rivals": refuse_rivals}
    values, members, body = [], [], ["message = new()"]
    for field in fields:
        value = f"value{field.number}"
        scope[f"field_of_{value}"] = field
        scope[f"class_of_{value}"] = getattr(field.kind, "cls", None)
        values.append(value)
        members += [f"field_of_{value}: {value}"] if field.oneof else []
        setter = f"field_of_{value}.set(message, {value})"
        body += [
            f"if {_shortcut(field, value)}",
            f"elif {value} is not None: {setter}" if field.default is None else f"else: {setter}",
        ]
    if members:
        body.insert(0, f"refuse_rivals({{{', '.join(members)}}})")
    exec("\n    ".join([f"def build({', '.join(values)}):", *body, "return message"]), scope)
    return scope["build"]  # type: ignore[no-any-return]


def _shortcut(field: Field, value: str) -> str:
    """When the value plainly passes, and how it is then stored."""
    kind, store = field.kind, f"message.{field.name} = {value}"
    if isinstance(field, MessageField) and not field.schema.is_unbounded:
        return f"type({value}) is class_of_{value}: message.{field.name}.CopyFrom({value}._pb)"
    if field.is_scalar:
        if isinstance(kind, BoolKind):
            return f"{value} is True or {value} is False: {store}"
        if isinstance(kind, IntKind):
            return f"type({value}) is int and {kind.low} <= {value} <= {kind.high}: {store}"
        if isinstance(kind, TextKind) and not kind.form:
            return f"type({value}) is str and {value}.isascii(): {store}"
        if isinstance(kind, EnumKind):
            return f"type({value}) is class_of_{value}: {store}._value_"
    return "False: pass"


def refuse_rivals(given: Mapping[Field, Any]) -> None:
    """Given two members of a oneof, protobuf would keep the last."""
    chosen: dict[str, Field] = {}
    for field, value in given.items():
        if value is not None:
            field.claim_oneof(chosen, field.name)
