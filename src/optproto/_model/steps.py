"""The one reading of a typed path, such as `jobs.*.ports[name=http].number`, against a schema.

What a step may be depends on what the step before it led to. In an `Any` that depends on the value,
so `follow` stops there, and a caller that has the value goes on with `next_step`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, NamedTuple

from optproto._base.errors import OptionsError, Problem
from optproto._base.paths import Path, key_step, split_step
from optproto._base.wording import Bare, did_you_mean, quoting, worded
from optproto._model.fields import ListField, MapField
from optproto._model.kinds.kind import Kind
from optproto._model.kinds.text import TextKind
from optproto._model.packed import AnyKind
from optproto._model.schema import Schema
from optproto._syntax.nodes import Variable

Container = ListField | MapField | None
APPEND, REMOVE = "+", "-"
_MEMBER_NAME = TextKind()


class TypedStep(NamedTuple):
    role: Literal["field", "choice", "key", "index", "every", "match", "append", "remove"]
    # The `Field` or `Choice`; the raw key; the index, which may be negative; or a match's path and
    # value.
    value: Any
    # As it was typed, without quotes or brackets; and the rest, with its dot or bracket.
    name: str
    rest: str
    # What it leads to: one value of that kind, or a list or a map of them.
    kind: Kind
    container: Container = None


class StepError(OptionsError):
    """`at` leads from where the step starts to what is at fault."""

    at: Path = ()


class UnknownFieldError(StepError):
    """Most callers only note the name. The search for a close one is slow, so it waits."""

    def __init__(self, schema: Schema, name: str) -> None:
        self._schema, self.name, self.at = schema, name, (name,)

    @cached_property
    def problems(self) -> tuple[Problem, ...]:  # type: ignore[override]
        schema, name = self._schema, self.name
        hint = extension_hint(schema, name) or did_you_mean(name, [*schema.fields, *schema.choices])
        return (Problem("", worded(f"unknown field{hint}")),)


def follow(kind: Kind, text: str, container: Container = None) -> Iterator[TypedStep]:
    """Every step, as far as the first `Any`. Raises StepError."""
    while text and (container or not isinstance(kind, AnyKind)):
        yield (step := next_step(kind, container, text))
        kind, container, text = step.kind, step.container, step.rest


def next_step(kind: Kind, container: Container, text: str) -> TypedStep:
    """The first step into a value of `kind`, or into a list or a map of those. Raises StepError."""
    is_variable, text = type(text) is Variable, text.removeprefix(".")
    is_into_list = text.startswith("[") or text in (APPEND, REMOVE)
    if container is None and (parts := kind.parts_field(is_list=is_into_list)):
        kind, container = parts.kind, parts  # type: ignore[assignment]
    if isinstance(container, ListField):
        step = _into_list(kind, text)
    elif container:
        step = _into_map(container, text, is_variable)
    else:
        assert kind.schema
        step = _into_message(kind.schema, text, is_variable)
    if step.rest and (cause := _why_it_ends(step)):
        at = step.value.name if step.role == "field" else step.value
        raise _error(worded(cause), *([key_step(at)] if step.role in ("field", "key") else []))
    return step


def _error(message: str, *at: str) -> StepError:
    (error := StepError(message)).at = at
    return error


def _into_message(schema: Schema, text: str, is_variable: bool) -> TypedStep:
    name, rest = split_step(text, in_message=True)
    if not rest and name.endswith((APPEND, REMOVE)):
        name, rest = name[:-1], name[-1]
    # A variable is in upper case by custom, so there that is no loose spelling.
    field = schema.find(name) or (schema.fields.get(name.lower()) if is_variable else None)
    if field is None and (choice := schema.find_choice(name)):
        if rest:
            advice = f"takes {choice.listed()}; a member's own path starts with its name"
            raise _error(worded(advice), choice.name)
        return TypedStep("choice", choice, name, "", _MEMBER_NAME)
    if field is None:
        raise UnknownFieldError(schema, name or text)
    container = field if isinstance(field, (ListField, MapField)) else None
    return TypedStep("field", field, name, rest, field.kind, container)


def extension_hint(schema: Schema, name: str) -> str:
    """The end of the message about a key that names no field; empty unless it is an extension's."""
    advice = "; if it is an extension, import the module that defines it (--import, or --proto)"
    return advice if schema.is_extensible and name.startswith("[") else ""


def _into_list(kind: Kind, text: str) -> TypedStep:
    if text in (APPEND, REMOVE):
        return TypedStep("append" if text == APPEND else "remove", None, text, "", kind)
    name, rest = split_step(text, in_list=True)
    if name == "*":
        return TypedStep("every", None, name, rest, kind)
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name):
        return TypedStep("index", int(name), name, rest, kind)
    path, equals, value = map(str.strip, name.partition("="))
    if equals and text.startswith("["):
        return TypedStep("match", (path, value), name, rest, kind)
    raise _error(quoting("is a list, so expected an index such as [0], got {}", name or text))


def _into_map(field: MapField, text: str, is_variable: bool) -> TypedStep:
    kind = field.kind
    if "*" in text and (every := re.match(r"(?:\*|\[\*\])(?=[.\[]|\Z)", text)):
        return TypedStep("every", None, "*", text[every.end() :], kind)
    # Where a value has no parts, a dot belongs to the key.
    marks = ".[" if kind.takes_null else "." * (kind.has_fields or not kind.is_atomic)
    name, rest = split_step(text, marks)
    if rest == text and rest.startswith("["):
        raise _error(quoting("is not a list, so it has no {}", Bare(re.sub("=.*", "=...]", text))))
    if ("\\" in name or "`" in name) and name + rest == text:
        advice = "a path has no escapes or backticks; put the key in quotes, as {}"
        raise _error(quoting(advice, _key_meant(text, has_parts=bool(marks))))
    if kind.takes_null and name == text and name.endswith((APPEND, REMOVE)):
        name, rest = name[:-1], name[-1]
        if not name:
            raise _error(worded(_not_a_list(rest, is_key=True)))
    if is_variable and name == text:
        name = name.replace(".", "__")
    try:
        return TypedStep("key", field.key_kind.read(name), name, rest, kind)
    except OptionsError as error:
        (failure := StepError(error.problems)).at = (name,)
        raise failure from None


def _key_meant(text: str, has_parts: bool) -> str:
    """By someone who escapes a dot as for Helm, or quotes as in a field mask."""
    if quoted := re.match("`([^`]*)`|'([^']*)'|\"([^\"]*)\"", text):
        return quoted[quoted.lastindex or 0]
    return (re.split(r"(?<!\\)\.", text)[0] if has_parts else text).replace("\\.", ".")


def _not_a_list(sign: str, is_key: bool) -> str:
    cannot = "append to it" if sign == APPEND else "remove from it"
    advice = "; to remove or reset a value, give it null" * (sign == REMOVE)
    advice += f"; put a key that ends in {sign} in quotes" * is_key
    return f"is not a list, so {sign} cannot {cannot}{advice}"


def _why_it_ends(step: TypedStep) -> str | None:
    """Why the rest of the path cannot follow this step, if it cannot."""
    kind, rest = step.kind, step.rest
    if isinstance(step.container, ListField):
        return None
    if rest in (APPEND, REMOVE):
        may_be_list = not step.container and kind.parts_field(is_list=True)
        return None if isinstance(may_be_list, ListField) else _not_a_list(rest, step.role == "key")
    if step.container:
        is_key = not rest.startswith("[") or rest.startswith("[*]")
        return None if is_key else "takes its keys after a dot"
    is_data = not (kind.is_atomic or kind.has_fields)
    if kind.schema is None or (rest.startswith("[") and not is_data):
        advice = "; put a key that starts with * in quotes" * (step.role == "every")
        return f"is one value, so a path cannot go on into it{advice}"
    return None
