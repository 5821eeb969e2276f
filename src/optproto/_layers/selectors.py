"""Which items of a list a step means: `[2]`, `[-1]`, `[*]` or `[name=conv1]`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.paths import Step, split_step
from optproto._base.wording import SECRET, did_you_mean, show, worded
from optproto._inspect.walk import Part
from optproto._model import AnyKind, Field, Kind, ListField, MapField, Schema
from optproto._syntax.nodes import Unquoted


class Selector:
    """Sees the list as it is when first asked, so ask before changing it."""

    def __init__(self, kind: Kind, items: Sequence[Any]) -> None:
        self._kind, self._items = kind, items
        # For each name that was asked for: the items' indices, by their field and its value.
        self._tables: dict[str, dict[Field, dict[bytes, list[int]]]] = {}

    def indices(self, step: Step) -> Sequence[int] | None:
        """None if the step is no selector. Raises OptionsError if it means no item."""
        count = len(self._items)
        has = f"the list has {count} item" + "s" * (count != 1)
        if isinstance(step, int) or re.fullmatch(r"-[1-9][0-9]{0,17}", step):
            if not -count <= (index := int(step)) < count:
                side = "start" if index < 0 else "end"
                raise OptionsError(f"index {index} is past the {side}: {has}")
            return [index % count]
        if step == "*":
            if not count:
                raise OptionsError(f"[*] means no item: {has}")
            return range(count)
        name, equals, value = step.partition("=")
        return self._matching(name.strip(), value.strip()) if equals else None

    def _matching(self, name: str, text: str) -> list[int]:
        value, _ = split_step(text, marks="")
        found: list[int] = []
        is_secret = False
        for field, by_value in self._table(name).items():
            is_secret |= field.is_secret
            try:
                raw = field.kind.read(value if value != text else Unquoted(text))
            except OptionsError:
                if not is_secret:
                    raise
                continue
            found += by_value.get(field.kind.to_canonical(raw), ())
        if not found:
            cause = f"no item has the {name} {SECRET if is_secret else show(value)}"
            raise OptionsError(worded(cause, f"no item has that {name}"))
        return sorted(found)

    def _table(self, name: str) -> dict[Field, dict[bytes, list[int]]]:
        if isinstance(self._kind, Schema):
            if not _single_field(self._kind, name):
                hint = did_you_mean(name, self._kind.fields.keys() - {name})
                raise OptionsError(f"its items have no field {show(name)} of one value{hint}")
        elif not isinstance(self._kind, AnyKind):
            raise OptionsError("its items have no fields; give an index such as [0]")
        if name not in self._tables:
            table = self._tables[name] = {}
            for index, item in enumerate(self._items):
                kind, message, _ = Part(self._kind, item).inside()
                field = _single_field(kind, name) if isinstance(kind, Schema) else None
                if field and (raw := _in_force(field, message)) is not None:
                    by_value = table.setdefault(field, {})
                    by_value.setdefault(field.kind.to_canonical(raw), []).append(index)
        return self._tables[name]


def _single_field(schema: Schema, name: str) -> Field | None:
    field = schema.find(name)
    is_single = field and field.kind.is_atomic and not isinstance(field, (ListField, MapField))
    return field if is_single else None


def _in_force(field: Field, message: Any) -> Any:
    """Defaults are not written in until the last layer is read."""
    if field.is_set(message) or (field.default is None and not field.unset_is_none):
        return getattr(message, field.name)
    return field.default
