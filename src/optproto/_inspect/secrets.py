"""Keeping the values of fields marked `debug_redact` out of what is printed."""

from __future__ import annotations

import contextlib
from typing import Any, ClassVar, TypeVar

from google.protobuf.message import Message

from optproto._base.paths import Path, hidden_path, is_in_secret, print_hidden, print_path
from optproto._base.spans import Attributed
from optproto._base.wording import SECRET
from optproto._inspect.walk import messages
from optproto._model import AnyKind, Field, Kind, MapField, Schema, StepError, follow, stated

_S = TypeVar("_S", bound="MayBeSecret")


def with_secrets_marked(schema: Schema, path: Path) -> Path:
    """For a path that was not built from the names of this schema's fields."""
    marked = [*path]
    with contextlib.suppress(StepError):
        for depth, step in enumerate(follow(schema, print_path(path, whole=True))):
            if step.role == "field" and step.value.is_secret:
                marked[depth] = step.value.name
    return tuple(marked)


def safe_path(schema: Schema, path: Path) -> str:
    """Printed, without the keys inside a secret."""
    return print_hidden(with_secrets_marked(schema, path))


def is_missing_secret(schema: Schema, message: Message, path: Path) -> bool:
    """Whether `path` names a secret that has no value."""
    for its_path, owner, inner in messages(schema.kind, message) if schema.has_secrets else ():
        if path and its_path == path[:-1] and (field := owner.field_at(path[-1])):
            return field.is_secret and not field.is_set(field.holder(inner))
    return False


def holds_secret(schema: Schema, message: Message) -> bool:
    found = messages(schema.kind, message) if schema.has_secrets or schema.is_open else ()
    fields = ((field, inner) for _, owner, inner in found for field in owner.fields_in(inner))
    return any(field.is_secret and field.is_set(field.holder(inner)) for field, inner in fields)


def secret_scalars(schema: Schema, message: Message) -> dict[tuple[Field, Any], Path]:
    """Each scalar that is a secret or lies in one, by its field and its value. No default is."""
    return {
        (field, raw): path + steps
        for path, owner, inner in messages(schema.kind, message)
        for field, _ in stated(owner.by_descriptor, inner)
        if not field.schema and is_in_secret((*path, field.name))
        for steps, raw in field.items(field.holder(inner))
    }


def redacted(kind: Kind, document: Any, standard: bool = False) -> Any:
    """A value's plain data, or if `standard` its ProtoJSON, with `<secret>` for each secret."""
    if not isinstance(document, dict):
        return document
    held = kind.type_named(document.get("@type", "")) if isinstance(kind, AnyKind) else kind
    if not isinstance(held, Schema):
        return document
    if held.is_well_known and held is not kind:
        return document | {"value": redacted(held.kind, document["value"], standard)}
    # One field's json_name may be another's name.
    in_json = {field.json_name: field for field in held.fields.values()} if standard else {}
    fields = {key: in_json.get(key) or held.field_at(key) or held.find(key) for key in document}
    return {
        key: _redacted_field(field, document[key], standard) if field else document[key]
        for key, field in fields.items()
    }


def redacted_at(schema: Schema, path: str, document: Any) -> Any:
    """The same for the value at `path`, if this schema has one there."""
    with contextlib.suppress(StepError):
        for step in (each for each in follow(schema, path) if not each.rest):
            if step.container:
                return _redacted_field(step.container, document, standard=False)
            return redacted(step.kind, document)
    return document


def _redacted_field(field: Field, value: Any, standard: bool) -> Any:
    if field.is_secret:
        return SECRET
    if isinstance(field, MapField) and isinstance(value, dict):
        return {key: redacted(field.kind, item, standard) for key, item in value.items()}
    if isinstance(value, list):
        return [redacted(field.kind, item, standard) for item in value]
    return redacted(field.kind, value, standard)


class MayBeSecret(Attributed):
    """For a named tuple that starts with a path and its values: a `repr` that hides a secret's."""

    _value_fields: ClassVar[tuple[str, ...]]
    # For a secret, the path as it may be printed.
    _hidden_path: str | None = None

    def _hiding(self: _S, path: Path) -> _S:
        if is_in_secret(path):
            self._hidden_path = print_path(hidden_path(path), whole=True)
        return self

    def __repr__(self) -> str:
        if self._hidden_path is None:
            return super().__repr__()
        values = self._asdict()  # type: ignore[attr-defined]
        shown = {name: repr(value) for name, value in values.items()}
        shown |= {name: SECRET for name in self._value_fields if values[name] is not None}
        shown["path"] = repr(self._hidden_path)
        return f"{type(self).__name__}({', '.join(map('='.join, shown.items()))})"
