"""How a file spells its keys and its single values."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from optproto._base.errors import OptionsError
from optproto._inspect.walk import Part
from optproto._model import EnumKind, Field, FloatKind, IntKind, MapField, Schema
from optproto._syntax.nodes import Pairs, Text, Unquoted
from optproto._tools.edit.outline import Word
from optproto._tools.edit.sides import Sides, is_same

# Past this, a reader that holds numbers as doubles would round an integer.
_EXACT = 2**53


class Spelling:
    """For JSON, YAML and TOML."""

    def __init__(self, schema: Schema, tree: object, format: str, names_type: bool) -> None:
        self._schema, self._tree = schema, tree
        # A file with no "@type" probably has a reader without optproto.
        self._is_standard = not names_type or format == "json"
        self._usual_style = "camel" if format == "json" else "snake"

    def key(self, field: Field, schema: Schema, neighbours: object) -> str:
        style = next(_styles(schema, neighbours, deep=False), None) or self._style
        spelt = _spellings(field)[style]
        return spelt if schema.find(spelt) is field else field.name

    @cached_property
    def _style(self) -> str:
        return next(_styles(self._schema, self._tree, deep=True), self._usual_style)

    def map_key(self, key: object) -> Any:
        return key if isinstance(key, str) else Word(str(key).lower())

    def whole(self, sides: Sides, like: object) -> object:
        """A value that is written in one piece. `like` is the node that it replaces or follows."""
        assert sides.wanted
        kind, raw = sides.wanted.kind, sides.wanted.raw
        scalar = getattr(kind, "scalar", kind)
        if isinstance(scalar, IntKind):
            number = kind.to_plain(raw)
            is_quoted = type(like) is Text or abs(number) > _EXACT
            return str(number) if is_quoted else number
        if isinstance(kind, EnumKind) and raw in kind.proto_names and not kind.takes_null:
            return Word(self._enum(kind, raw, like))
        if isinstance(scalar, FloatKind) or kind.takes_null or self._is_standard:
            return kind.to_protojson(raw)
        return self.as_typed(sides) or kind.to_plain(raw)

    def _enum(self, kind: EnumKind, number: int, like: object) -> str:
        full = kind.proto_names[number]
        short = kind.names.get(number, full)
        if not isinstance(like, str) or self._is_standard:
            return full if self._is_standard else short
        if like in kind.values and like not in kind.names.values():
            return full
        is_lower = like.islower() and kind.numbers.find(short.lower()) == number
        return short.lower() if is_lower else short

    def as_typed(self, sides: Sides) -> str | None:
        """The change's own text for a message, such as `48h` or a board's name."""
        typed = sides.named.named.entry[1] if sides.named and not sides.named.inner else None
        if sides.wanted and sides.wanted.kind.schema and isinstance(typed, str):
            with suppress(OptionsError):
                if is_same(Part(sides.wanted.kind, sides.wanted.kind.read(typed)), sides.wanted):
                    return str.__str__(typed)
        return None

    def short_form(self, sides: Sides, like: object) -> object:
        """None unless the message has one, and the file's reader knows it."""
        assert sides.wanted
        kind = sides.wanted.kind
        if sides.wanted.container or not (isinstance(kind, Schema) and kind.short_form):
            return None
        if self._is_standard and not isinstance(like, (str, list)):
            return None
        short = kind.to_short_form(sides.wanted.raw)
        return self.as_typed(sides) if short is None else short


class TextSpelling(Spelling):
    """For text format, which has one spelling of each thing."""

    def key(self, field: Field, schema: Schema, neighbours: object) -> str:
        group = field.schema.descriptor.name if field.schema else ""
        described = schema.descriptor.fields_by_name.get(field.name)
        is_group = described and described.type == described.TYPE_GROUP
        return group if is_group and group.lower() == field.name else field.name

    def map_key(self, key: object) -> Any:
        return key

    def whole(self, sides: Sides, like: object) -> object:
        assert sides.wanted
        kind, raw = sides.wanted.kind, sides.wanted.raw
        if isinstance(kind, EnumKind):
            return Word(kind.proto_names.get(raw, raw))
        if isinstance(kind, FloatKind):
            is_whole = isinstance(like, Unquoted) and like.isdigit() and 0 < abs(raw) < _EXACT
            return int(raw) if is_whole and raw == math.floor(raw) else kind.to_python(raw)
        return raw

    def short_form(self, sides: Sides, like: object) -> object:
        return None


def _spellings(field: Field) -> dict[str, str]:
    return {"snake": field.name, "camel": field.json_name, "kebab": field.name.replace("_", "-")}


def _styles(schema: Schema, node: object, *, deep: bool) -> Iterator[str]:
    """The style of each key that shows one."""
    pairs = node.pairs if isinstance(node, Pairs) else ()
    known = [(field, key, value) for key, value in pairs if (field := schema.find(key))]
    for field, key, _ in known:
        fitting = [style for style, spelt in _spellings(field).items() if spelt == key]
        yield from fitting if len(fitting) == 1 else ()
    for field, _, value in known if deep else ():
        if isinstance(field, MapField) and isinstance(value, Pairs):
            value = [item for _, item in value.pairs]
        for item in value if isinstance(value, list) else [value]:
            yield from (
                _styles(field.kind, item, deep=True) if isinstance(field.kind, Schema) else ()
            )
