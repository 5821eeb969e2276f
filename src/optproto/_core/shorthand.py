"""What a document may abbreviate: a message as its short form, and a list as one item."""

from __future__ import annotations

import re
from typing import Any

from optproto._core.document import Bare, Pairs
from optproto._core.errors import OptionsError
from optproto._core.fields import ListField, is_list
from optproto._core.scalars import IntKind, TextKind
from optproto._core.schema import Schema

_ITEM_KINDS = {int: IntKind(64, signed=True), str: TextKind()}


def read_whole(schema: Schema, value: Any) -> Any:
    """The raw message for an options object or a short form."""
    form = schema.short_form
    if not (form and form.from_list and is_list(value)):
        return schema.read(value)
    items: list[Any] = []
    for item in value:
        try:
            items.append(None if _is_none(item) else _ITEM_KINDS[form.item_type].read(item))
        except OptionsError as error:
            raise error.under(f"[{len(items)}]") from None
    return schema.read(items)


def as_items(field: ListField, value: Any) -> list[Any]:
    if type(value) is list and value and type(value[0]) is Pairs:  # JSON's list of messages.
        return value
    form = field.schema.short_form if field.schema else getattr(field.kind, "form", None)
    if isinstance(value, str) and form and form.split:
        return [item for item in form.split(value) if item.strip()]
    if not is_list(value):
        return [value]
    items = list(value)
    sizes = [item for item in items if not _is_none(item)]
    is_one_shape = field.schema and form and form.from_list and sizes and all(map(_is_int, sizes))
    return [items] if is_one_shape else items


def _is_int(item: object) -> bool:
    if isinstance(item, str):
        return re.fullmatch(r"-?[0-9]+", item) is not None
    return hasattr(item, "__index__") and not is_list(item)


def _is_none(item: object) -> bool:
    """People write [None, 224, 224, 3] in YAML too."""
    return item is None or (isinstance(item, Bare) and item == "None")
