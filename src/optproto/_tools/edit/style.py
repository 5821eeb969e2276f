"""How a file spells things: what it gives for a field, and which new spellings fit its habits."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.limits import LARGEST_EXACT
from optproto._base.paths import print_path
from optproto._files.formats.spelling import Word, enum_name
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
    UnknownFieldError,
    next_step,
)
from optproto._syntax.nodes import Inherited, Pairs, Text, Unquoted
from optproto._tools.edit.outline import Base64, Element, Group, Name, New, RefusalError
from optproto._tools.edit.sides import Sides

# An element, and the part of its key that is still to be followed.
DottedKey = tuple[str, Element]


class GivenValue:
    """All that the file says about one field or key, which may be nothing."""

    def __init__(self, mapping: GivenMapping | None = None, *own: Element) -> None:
        self.mapping = mapping
        # The elements that give it, of which only text format has several; and keys that reach in.
        self.own = [*own]
        self.dotted: list[DottedKey] = []
        # Whether YAML's `<<` gives it too, and as what.
        self.is_inherited = False
        self.inherited: object = None
        # The key that it gets if it is added.
        self.new_key: Callable[[], str] = str

    @property
    def element(self) -> Element | None:
        return self.own[0] if self.own else None

    @property
    def is_mentioned(self) -> bool:
        return bool(self.own or self.dotted)

    @property
    def is_null(self) -> bool:
        return bool(self.own) and self.node is None and not self.dotted

    @property
    def is_shared(self) -> bool:
        """Whether its value is written elsewhere, under an anchor."""
        return self.own[0].is_alias if self.own else self.is_inherited

    @property
    def node(self) -> object:
        return self.own[0].node if self.own else self.inherited

    def items(self) -> list[Element]:
        """Those in brackets, and those that stand for a list of one."""
        lists = (x.inner.elements if x.inner and x.inner.is_list else [x] for x in self.own)
        return [item for items in lists for item in items]

    def append(self, value: object) -> None:
        """Adds an item between its brackets."""
        assert self.own[0].inner
        self.own[0].inner.add(None, value)

    def add(self, value: object) -> None:
        assert self.mapping  # A list's item has none, but is always there.
        self.mapping.add(self.new_key(), value)

    def write(self, value: object) -> None:
        """Makes `value` all that the file says here."""
        self.drop(keep=1)
        if self.own:
            self.own[0].replace(value)
        else:
            self.add(value)

    def drop(self, keep: int = 0) -> None:
        for element in (*self.own[keep:], *(element for _, element in self.dotted)):
            element.remove()

    def inside(self, group: Group | None) -> GivenMapping:
        """With no mapping of its own, it gets new keys with dots, beside those that it has."""
        dotted = [(rest.removeprefix("."), element) for rest, element in self.dotted]
        if group:
            return GivenMapping(group, dotted)
        for rest, element in (*self.dotted[::-1], *(("", element) for element in self.own)):
            if (key := str(element.key)).endswith(rest):
                return GivenMapping(
                    None, dotted, partial(_add_dotted, element, key.removesuffix(rest))
                )
        # Only fields that this one replaces lead here, so it needs a mapping at last.
        mapping = GivenMapping(
            None, dotted, lambda *_: self.add(mapping.new) if len(mapping.new) == 1 else None
        )
        return mapping


class GivenMapping:
    """A message or a map as the file has it: a group, some dotted keys, both, or nothing yet."""

    def __init__(
        self,
        group: Group | None = None,
        dotted: Iterable[DottedKey] = (),
        add: Callable[[str, object], None] | None = None,
    ) -> None:
        self.group, self.dotted = group, [*dotted]
        self._add = group.add if group else add
        # What has been added. For a mapping that is not in the file, that is its new value.
        self.new: dict[str, object] = {}

    def add(self, key: str, value: object) -> None:
        self.new[key] = value
        if self._add:
            self._add(key, value)

    def whole(self) -> object:
        return self.new

    def blank(self) -> GivenValue:
        return GivenValue(self)

    def by_name(self, holder: Schema | MapField) -> dict[object, GivenValue]:
        """By field, oneof, raw key or unknown name. What names no single one is under None."""
        found: dict[object, GivenValue] = {}
        written = [(each.key, each, False) for each in self.group.elements] if self.group else []
        for key, element, is_part in (*written, *((*each, True) for each in self.dotted)):
            name, rest = _first_step(holder, key or "", is_part)
            given = found.get(name) or found.setdefault(name, self.blank())
            if rest:
                given.dotted.append((rest, element))
            else:
                given.own.append(element)
        if self.group and hasattr(self.group.node, "written"):
            for key, node in getattr(self.group.node, "pairs", ())[::-1]:  # The first one wins.
                if isinstance(key, Inherited):
                    given = found.setdefault(_first_step(holder, key)[0], self.blank())
                    given.is_inherited, given.inherited = True, node
        return found


class TextMapValue(GivenValue):
    """In text format a map's entry is a message, with the fields `key` and `value`."""

    def __init__(self, mapping: GivenMapping) -> None:
        super().__init__(mapping)
        self.entries: list[Element] = []

    def add(self, value: object) -> None:
        if self.entries and (last := self.entries[-1].inner):
            last.add("value", value)
        else:
            super().add(value)

    def drop(self, keep: int = 0) -> None:
        for entry in () if keep else self.entries:
            entry.remove()


class TextMap(GivenMapping):
    """A map in text format. `given` is the field that holds it, if the file has that."""

    def __init__(self, key_kind: Kind, given: GivenValue | None = None) -> None:
        super().__init__()
        self._key_kind, self._given = key_kind, given
        self._entries = given.items() if given else []

    def add(self, key: Any, value: object) -> None:
        self.new[key] = value
        if self._entries:
            self._entries[-1].insert(New(None, {"key": key, "value": value}))
        elif self._given:
            self._given.append({"key": key, "value": value})

    def whole(self) -> object:
        return [{"key": key, "value": value} for key, value in self.new.items()]

    def blank(self) -> TextMapValue:
        return TextMapValue(self)

    def by_name(self, holder: Schema | MapField) -> dict[object, GivenValue]:
        found: dict[object, TextMapValue] = {}
        for entry in self._entries:
            parts = {str(each.key): each for each in entry.inner.elements} if entry.inner else {}
            key: Any = parts["key"].node if "key" in parts else self._key_kind.read("0")
            if isinstance(key, bytes):
                key = key.decode(errors="replace")
            name = (
                "" if "key" not in parts and isinstance(key, str) else _first_step(holder, key)[0]
            )
            given = found.setdefault(name, self.blank())
            given.entries.append(entry)  # Of several with one key, the last wins.
            given.own = [parts["value"]] if "value" in parts else []
        return {**found}


def _add_dotted(beside: Element, start: str, key: str, value: object) -> None:
    beside.insert(New(f"{start}.{print_path((key,), whole=True)}", value))


def _first_step(holder: Schema | MapField, key: str, is_part: bool = False) -> tuple[object, str]:
    """The field or the raw key that `key` starts with, and the rest. A map's key is literal, unless
    it `is_part` of a dotted one.
    """
    try:
        if isinstance(holder, Schema):
            field, rest = holder.find(key), ""
            if field is None:
                role, field, _, rest, *_ = next_step(holder, None, key)
                if role == "choice":
                    return field, ""
            field, *further = field.replaced_by or [field]  # As a dotted key for the new field.
            return field, "".join(f".{each.name}" for each in further) + rest
        if not is_part:
            return holder.key_kind.read(key), ""
        step = next_step(holder.kind, holder, key)
        return step.value, step.rest
    except OptionsError as error:
        return error.name if isinstance(error, UnknownFieldError) else None, ""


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
