"""Two functions that are compiled for each message type on first use, as `dataclasses` does.

A loop over the fields would cost more than protobuf's own work. In the constructor, a value that
passes its kind's fast test is stored in line, and any other goes the way of a setter. For a message
with a bounded integer that has a default, and a sub-message, they are:

    def init(options, value1, value2):
        message = new()
        if value1 is None: message.size = default1
        elif type(value1) is int and 1 <= value1 <= 100: message.size = value1
        else: field1.set(message, value1)
        if value2 is None: pass
        elif type(value2) in classes2: message.child.CopyFrom(value2._pb)
        else: field2.set(message, value2)
        options._pb = message

    def fill_defaults(message):
        if not message.size and not message.HasField("size"): field1.set(message, None)
        if message.HasField("child"): schema2.fill_defaults(message.child)
"""

from __future__ import annotations

import keyword
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from google.protobuf.message import Message

from optproto._model.fields import Field, ListField, MapField, MessageField


def compile_init(message_class: type[Message], fields: Iterable[Field]) -> Callable[..., None]:
    """A function that gives new options a message, from one value for each field; None is unset."""
    scope: dict[str, Any] = {"new": message_class, "check_oneofs": check_oneofs}
    values, members, body = ["options"], [], ["message = new()"]
    for field in fields:
        number, value = field.number, f"value{field.number}"
        scope[f"field{number}"] = field
        scope[f"classes{number}"] = getattr(field.kind, "classes", None)
        values.append(value)
        members += [f"field{number}: {value}"] if field.oneof else []
        scope[f"default{number}"] = field.default
        body += [line.format(value=value, classes=f"classes{number}") for line in _lines(field)]
    if members:
        body.insert(0, f"check_oneofs({{{', '.join(members)}}})")
    return _compile(f"init({', '.join(values)})", [*body, "options._pb = message"], scope)


def compile_fill_defaults(fields: Iterable[Field]) -> Callable[[Message], None]:
    """A function that writes the defaults into a message, and into every message in it."""
    scope: dict[str, Any] = {}
    body = ["pass"]
    for field in fields:
        number, name = field.number, field.name
        scope[f"field{number}"], scope[f"schema{number}"] = field, field.schema
        value = f'getattr(message, "{name}")' if keyword.iskeyword(name) else f"message.{name}"
        is_present, fill = f'message.HasField("{name}")', f"schema{number}.fill_defaults"
        if field.default is not None:
            is_unset = f"not field{number}.is_set(message)"
            if field.is_scalar:  # Reading a value is quicker than asking whether it is there.
                is_unset = f"not {value}" + f" and not {is_present}" * (not field.zero_is_unset)
            body.append(f"if {is_unset}: field{number}.set(message, None)")
        elif field.schema and field.schema.has_defaults:
            body.append(
                f"if {is_present}: {fill}({value})"
                if isinstance(field, MessageField)
                else f"for child in field{number}.values(message): {fill}(child)"
            )
    return _compile("fill_defaults(message)", body, scope)


def _compile(head: str, body: list[str], scope: dict[str, Any]) -> Callable[..., None]:
    exec("\n    ".join([f"def {head}:", *body]), scope)
    return scope[head.partition("(")[0]]  # type: ignore[no-any-return]


def _lines(field: Field) -> list[str]:
    number, test, raw = field.number, field.kind.fast_test, field.kind.fast_raw
    setter, target = f"field{number}.set(message, {{value}})", f"message.{field.name}"
    if keyword.iskeyword(field.name) or isinstance(field, MapField):
        fast = "if False: pass"
    elif isinstance(field, ListField):
        test, raw = (part.replace("{value}", "item") for part in (test, raw))
        add = f"items.add().CopyFrom({raw})" if field.schema else f"items.append({raw})"
        # At the first item that is not plainly good, the setter starts over.
        fast = (
            "if type({value}) is list and {value}:\n"
            f"        items = {target}\n"
            "        for item in {value}:\n"
            f"            if {test}: {add}\n"
            f"            else: {setter}; break"
        )
    else:
        fast = f"if {test}: {target}" + (f".CopyFrom({raw})" if field.schema else f" = {raw}")
    unset = f"field{number}.set(message, None)"
    if field.is_scalar and not keyword.iskeyword(field.name):
        unset = f"{target} = default{number}"
    return [
        f"if {{value}} is None: {'pass' if field.default is None else unset}",
        "el" + fast,
        f"else: {setter}",
    ]


def check_oneofs(given: Mapping[Field, Any]) -> None:
    """Refuses two members of a oneof, of which protobuf would keep the last."""
    chosen: dict[str, Field] = {}
    for field, value in given.items():
        if value is not None:
            field.claim_oneof(chosen, field.name)
