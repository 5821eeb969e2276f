"""Keys that reach into a field, such as `a.b` and `a[0].b`, and keys that name no field."""

from __future__ import annotations

import re
from collections.abc import Iterator

from optproto._errors import OptionsError
from optproto._model import MessageField, Schema
from optproto._paths import split_quoted
from optproto._syntax import Pairs, Text, line_of, text_at
from optproto._wording import closest, fold, show

_VERY_CLOSE = 0.85


class Edits(Pairs):
    """The rest of some dotted keys. They change single parts, even of an atomic message."""

    __slots__ = ()

    def add(self, key: str, rest: str, value: object) -> Edits:
        """`rest` is what is left of `key`, and keeps its line and its class."""
        kind = type(key) if isinstance(key, Text) else Text
        self.pairs.append((text_at(rest.removeprefix("."), line_of(key), kind), value))
        return self

    def only_reset(self) -> bool:
        return all(value is None for _, value in self.pairs)


def split_key(key: str, separators: str = ".[") -> tuple[str, str]:
    """The first step, and the rest with its dot or bracket."""
    if quoted := split_quoted(key):
        return quoted
    end = min((key.index(mark) for mark in separators if mark in key), default=len(key))
    return key[:end], key[end:]


def split_index(key: str, length: int) -> tuple[int, str]:
    """The index that a key starts with, as `[0]` or `0`, and the rest."""
    bracketed = re.match(r"\[([^\]]*)\](?=[.\[]|\Z)", key)
    step, rest = (bracketed[1], key[bracketed.end() :]) if bracketed else split_key(key)
    if not re.fullmatch(r"0|[1-9][0-9]{0,17}", step):
        raise OptionsError(f"is a list, so expected an index such as [0], got {show(str(key))}")
    if int(step) >= length:
        raise OptionsError(
            f"index {step} is past the end: the list has {length} item" + "s" * (length != 1)
        )
    return int(step), rest


def meant_by(name: str, schema: Schema, top: Schema) -> tuple[str | None, bool]:
    """The path that an unknown key in `schema` probably means, and whether it starts at `top`."""
    if name.startswith("@"):
        return closest(name, ["@type"]), False
    if meant := closest(name, schema.fields, _VERY_CLOSE):
        return meant, False
    for start in dict.fromkeys((schema, top)):
        for path, last in _paths_in(start):
            if fold(name) in (fold(last), fold(path.replace(".", ""))):
                return path, start is not schema
    return closest(name, schema.fields), False


def _paths_in(start: Schema) -> Iterator[tuple[str, str]]:
    """Each path that a dotted key can name, shortest first, and its last step."""
    queue, seen = [("", start)], {start}
    for prefix, schema in queue:
        for name, field in schema.fields.items():
            yield prefix + name, name
            if (
                isinstance(field, MessageField)
                and field.takes_function
                and field.schema not in seen
            ):
                seen.add(field.schema)
                queue.append((f"{prefix}{name}.", field.schema))
