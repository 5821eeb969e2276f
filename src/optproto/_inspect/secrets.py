"""Keeping the values of fields marked `debug_redact` out of what is printed."""

from __future__ import annotations

import re
from typing import Any, ClassVar, TypeVar

from optproto._base.errors import without_value
from optproto._base.findings import Finding
from optproto._base.paths import Extension, Path, Step, print_path
from optproto._base.spans import Attributed
from optproto._base.wording import SECRET
from optproto._model import AnyKind, Field, Kind, ListField, MapField, Schema

_S = TypeVar("_S", bound="MayBeSecret")
# A secret field that a value lies in, and how many steps of the value's path lead to it.
InSecret = tuple[Field, int] | None


def secret_in(path: Path, *fields: Field | None) -> InSecret:
    """The first secret among the fields that the last step of `path` names."""
    return next(((field, len(path)) for field in fields if field and field.is_secret), None)


def hidden_path(path: Path, secret: InSecret) -> Path:
    """`path` without the keys inside the secret."""
    if not secret:
        return path
    field, depth = secret
    schemas = (field.schema, *field.schema.held_types) if field.schema else ()
    names = {"@type", *(name for schema in schemas for name in schema.fields)}

    def is_schemas(step: Step) -> bool:
        return (
            isinstance(step, (int, Extension)) or step in names or bool(re.fullmatch(r"#\d+", step))
        )

    return (*path[:depth], *(step if is_schemas(step) else SECRET for step in path[depth:]))


def secret_on(schema: Schema, path: Path) -> InSecret:
    """The first secret field on a path, as far as that can be told without a message."""
    field, is_item = None, False
    for depth, step in enumerate(path, 1):
        if not is_item:
            holder = field.schema if field else schema
            if not (field := holder and holder.field_at(step)):
                return None
            if field.is_secret:
                return field, depth
        is_item = not is_item and bool(field and field.is_container)
    return None


def safe_path(schema: Schema, path: Path) -> str:
    """Printed, without the keys inside a secret."""
    return print_path(hidden_path(path, secret_on(schema, path)))


def hidden_finding(finding: Finding, field: Field, depth: int) -> Finding:
    """A finding inside the secret `field`, as it may be printed."""
    path = finding.path
    problem = without_value(finding.problem) if finding.is_ours else finding.problem
    printed = hidden_path(path, (field, depth))
    return finding._replace(under=path, problem=problem._replace(path=""), printed=printed)


def redacted(kind: Kind, document: Any) -> Any:
    """A value's plain data or ProtoJSON, with `<secret>` in place of each secret."""
    if not isinstance(document, dict):
        return document
    held = kind.type_named(document.get("@type", "")) if isinstance(kind, AnyKind) else kind
    if not isinstance(held, Schema):
        return document
    if held.is_well_known and held is not kind:
        return document | {"value": redacted(held.kind, document["value"])}
    in_json = {field.json_name: field for field in held.fields.values()}
    fields = {key: held.field_at(key) or in_json.get(key) for key in document}
    return {
        key: redacted_field(field, document[key]) if field else document[key]
        for key, field in fields.items()
    }


def redacted_field(field: Field, value: Any) -> Any:
    if field.is_secret:
        return SECRET
    if isinstance(field, MapField):
        return {key: redacted(field.kind, item) for key, item in value.items()}
    if isinstance(field, ListField):
        return [redacted(field.kind, item) for item in value]
    return redacted(field.kind, value)


class MayBeSecret(Attributed):
    """For a named tuple that starts with a path and its values: a `repr` that hides a secret's."""

    _value_fields: ClassVar[tuple[str, ...]]
    # For a secret, the path as it may be printed.
    _hidden_path: str | None = None

    def _hiding(self: _S, path: Path, secret: InSecret) -> _S:
        if secret:
            self._hidden_path = print_path(hidden_path(path, secret), whole=True)
        return self

    def __repr__(self) -> str:
        if self._hidden_path is None:
            return super().__repr__()
        values = self._asdict()  # type: ignore[attr-defined]
        shown = {name: repr(value) for name, value in values.items()}
        shown |= {name: SECRET for name in self._value_fields if values[name] is not None}
        shown["path"] = repr(self._hidden_path)
        return f"{type(self).__name__}({', '.join(map('='.join, shown.items()))})"
