"""What a document may abbreviate: a message as its short form, and a list as one item."""

from __future__ import annotations

import re
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.paths import Path
from optproto._model import IntKind, Kind, ListField, Schema, TextKind
from optproto._syntax.nodes import Assigned, Items, Pairs, Unquoted, is_list

_TEXT, _INTEGER = TextKind(), IntKind(64, signed=True)


def read_whole(schema: Schema, value: Any) -> Any:
    """The raw message for an options object or a short form."""
    form = schema.short_form
    is_runtimes = form and form.from_runtime and form.from_runtime(schema.cls, value)
    if is_runtimes or not (form and form.from_list and is_list(value)):
        return schema.read(value)
    items: list[Any] = []
    kind = _TEXT if form.items == "text" else _INTEGER
    for item in value:
        try:
            items.append(None if _is_none(item) else kind.read(item))
        except OptionsError as error:
            raise error.under(f"[{len(items)}]") from None
    return schema.read(items)


def resolved(value: object, kind: Kind, path: Path, *, is_list: bool = False) -> object:
    return value.resolve(kind, is_list, path) if type(value) is Assigned else value


def as_items(field: ListField, value: Any) -> list[Any]:
    # Fast path: a parser's list of messages, or of scalars.
    if type(value) in (list, Items) and (not field.schema or (value and type(value[0]) is Pairs)):
        return value  # type: ignore[no-any-return]
    if isinstance(value, str) and field.kind.split:
        return [item for item in field.kind.split(value) if item.strip()]
    if not is_list(value):
        return [value]
    items = list(value)
    form = field.schema and field.schema.short_form
    if form and form.from_list:
        # Where each item may be a list of numbers, a list of numbers is one item.
        numbers = [item for item in items if not _is_none(item)]
        return [items] if numbers and all(map(_is_int, numbers)) else items
    return items


def _is_int(item: object) -> bool:
    if isinstance(item, str):
        return re.fullmatch(r"-?[0-9]+", item) is not None
    return hasattr(item, "__index__") and not is_list(item)


def _is_none(item: object) -> bool:
    """People write [None, 224, 224, 3] in YAML too."""
    return item is None or (isinstance(item, Unquoted) and item == "None")
