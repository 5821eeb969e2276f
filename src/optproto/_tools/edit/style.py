"""Which of the spellings of a key or a value fits a file, by its format and its habits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from optproto._base.errors import OptionsError
from optproto._files.formats.spelling import LARGEST_EXACT, Word, enum_name
from optproto._inspect.compare import is_same
from optproto._inspect.walk import Part
from optproto._model import (
    AnyKind,
    BytesKind,
    EnumKind,
    Field,
    FloatKind,
    IntKind,
    Kind,
    MapField,
    Schema,
)
from optproto._syntax.nodes import Pairs, Text, Unquoted
from optproto._tools.edit.given import GivenMapping, GivenValue, TextMap
from optproto._tools.edit.outline import Base64, Group, Name, RefusalError
from optproto._tools.edit.sides import Sides


class Style:
    """For JSON, YAML and TOML."""

    # Whether each item of a list may stand under a key of its own.
    repeats_keys = False

    def __init__(self, format: str, schema: Schema, tree: object, names_type: bool) -> None:
        self.name = "text format" if format == "text" else format.upper()
        self.has_null = format in ("json", "yaml")
        self._format, self._schema, self._tree = format, schema, tree
        # A file with no "@type" probably has a reader without optproto.
        self._is_standard = not names_type or format == "json"

    # Values with parts.

    def has_fields(self, kind: Kind) -> bool:
        return kind.has_fields

    def opened(self, sides: Sides) -> Sides:
        """With plain data as the map or the list that it is written as."""
        if sides.new.container or isinstance(sides.kind, AnyKind):
            return sides
        return sides.unmerged().opened(Part.inside)

    def given_map(
        self, field: MapField, given: GivenValue | None, group: Group | None
    ) -> GivenMapping:
        return given.inside(group) if given else GivenMapping()

    def held_in(self, packed: Group | None) -> Group | None:
        """Where the fields of what an `Any` holds are."""
        return packed

    def packed(self, type_url: str, kind: Kind, held: Any) -> object:
        return {"@type": type_url, **(held if kind.has_fields else {"value": held})}

    # Keys.

    def key(self, field: Field, schema: Schema, neighbours: object) -> str:
        style = next(_styles(schema, neighbours, deep=False), None) or self._style
        spelt = _spellings(field)[style]
        return spelt if not field.extension and schema.find(spelt) is field else field.name

    @cached_property
    def _style(self) -> str:
        usual = "camel" if self._format == "json" else "snake"
        return next(_styles(self._schema, self._tree, deep=True), usual)

    def map_key(self, key: Any) -> Any:
        is_text = isinstance(key, str) or abs(key) > LARGEST_EXACT
        return str(key) if is_text else Word(str(key).lower())

    # Single values. `like` is the node that one replaces or follows.

    def single(self, sides: Sides, like: object) -> object:
        try:
            value = self._single(sides, like)
        except OptionsError as error:
            raise RefusalError(sides.path, error.problems[0].message) from None
        if value is None and not self.has_null:
            raise RefusalError(sides.path, f"is null, which {self.name} cannot write")
        return value

    def null(self, sides: Sides, like: object) -> object:
        """A number's default is written out, since a null that gives one is warned about."""
        is_number = sides.wanted and isinstance(sides.kind.scalar, (IntKind, FloatKind))
        has_default = is_number and not sides.new.container and sides.new.raw
        return self.single(sides, like) if has_default else None

    def _single(self, sides: Sides, like: object) -> object:
        kind, scalar, raw = sides.kind, sides.kind.scalar, sides.new.raw
        if isinstance(scalar, IntKind):
            number = kind.to_plain(raw)
            return str(number) if type(like) is Text or abs(number) > LARGEST_EXACT else number
        if isinstance(kind, EnumKind) and raw in kind.proto_names and not kind.takes_null:
            return Name(enum_name(kind, raw, self._format, standard=self._is_standard, like=like))
        if isinstance(scalar, FloatKind):
            return _number(kind.to_protojson(raw), like)
        if isinstance(scalar, BytesKind) and (text := kind.to_plain(raw)).isalnum():
            return Base64(text)
        if kind.takes_null or self._is_standard:
            return kind.to_protojson(raw)
        return (kind is scalar and self._as_typed(sides)) or kind.to_plain(raw)

    def _as_typed(self, sides: Sides) -> str | None:
        """The change's own text for a message, such as `48h` or a board's name."""
        typed = sides.named.named.entry[1] if sides.named and not sides.named.inner else None
        if sides.kind.schema and isinstance(typed, str):
            with suppress(OptionsError):
                if is_same(Part(sides.kind, sides.kind.read(typed)), sides.wanted):
                    return str.__str__(typed)
        return None

    def short_form(self, sides: Sides, like: object) -> object:
        """None unless the message has one, and the file's reader knows it."""
        kind = sides.kind
        if sides.new.container or not (isinstance(kind, Schema) and kind.short_form):
            return None
        if self._is_standard and not isinstance(like, (str, list)):
            return None
        short = kind.to_short_form(sides.new.raw)
        return self._as_typed(sides) if short is None else short


class TextStyle(Style):
    """For text format, which has one spelling of each thing, and no well-known types."""

    repeats_keys = True

    def has_fields(self, kind: Kind) -> bool:
        return kind.schema is not None

    def opened(self, sides: Sides) -> Sides:
        return sides.unmerged()

    def given_map(
        self, field: MapField, given: GivenValue | None, group: Group | None
    ) -> GivenMapping:
        return TextMap(field.key_kind, given)

    def held_in(self, packed: Group | None) -> Group | None:
        return packed.elements[0].inner if packed and packed.elements else None

    def packed(self, type_url: str, kind: Kind, held: Any) -> object:
        return {f"[{type_url}]": held}

    def key(self, field: Field, schema: Schema, neighbours: object) -> str:
        return field.text_name

    def map_key(self, key: Any) -> Any:
        return key

    def _single(self, sides: Sides, like: object) -> object:
        kind, raw = sides.kind, sides.new.raw
        if isinstance(kind, EnumKind):
            return Word(enum_name(kind, raw, "text")) if raw in kind.proto_names else raw
        return _number(kind.to_python(raw), like) if isinstance(kind, FloatKind) else raw

    def short_form(self, sides: Sides, like: object) -> object:
        return None


def _number(value: object, like: object) -> object:
    """A whole float has no point, where the one before it had none."""
    is_whole = isinstance(value, float) and re.fullmatch(r"(?!-0)-?[0-9]+\.0", repr(value))
    has_no_point = type(like) is int or (isinstance(like, Unquoted) and like.lstrip("-").isdigit())
    return int(repr(value)[:-2]) if is_whole and has_no_point else value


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
        if isinstance(field.kind, Schema):
            for item in value if isinstance(value, list) else [value]:
                yield from _styles(field.kind, item, deep=True)
