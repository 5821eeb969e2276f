"""From text format's syntax tree to a document, in which each field comes once."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from google.protobuf import text_format

from optproto._base.errors import MAX_PROBLEMS, Doubt, OptionsError, Problem
from optproto._base.findings import Finding
from optproto._base.paths import Path, Step, key_step
from optproto._base.spans import Span
from optproto._base.wording import Bare, fold, quoting, worded
from optproto._files.formats.spelling import enum_name, text_scalar
from optproto._layers import Layer, read_whole
from optproto._model import (
    AnyKind,
    BoolKind,
    BytesKind,
    EnumKind,
    Field,
    FloatKind,
    IntKind,
    Kind,
    ListField,
    MapField,
    MessageField,
    Schema,
    TextKind,
    proto_of,
)
from optproto._syntax.nodes import (
    Fields,
    Items,
    Pairs,
    Text,
    Unquoted,
    Unreadable,
    at,
    respelt,
    span_of,
)
from optproto._syntax.text_format import Escaped

_BOOLS = {"t": "true", "f": "false"}
_STANDARD_BOOLS = frozenset({"true", "false", "True", "False", *_BOOLS})
_IS_FLOAT = re.compile(
    r"-?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?[fF]?|(?i:inf|infinity|nan))"
).fullmatch
_IS_INTEGER = re.compile(
    r"-?(?:([1-9][0-9]{0,19}|0)|0[0-7]{1,32}|0([xX])[0-9a-fA-F]{1,32})"
).fullmatch
_Pair = tuple[str, object]


def to_layer(tree: Pairs, doubts: Sequence[Finding], schema: Schema) -> Layer:
    converter = _Converter([*doubts])
    return Layer(converter.message(schema, tree, ()), tree.source, converter.doubts)


class _Converter:
    """What does not fit its field is left for the reader, which reports it with all the rest."""

    def __init__(self, doubts: list[Finding]) -> None:
        self.doubts = doubts

    def _doubt(self, path: Path, message: str, node: object, *, code: str) -> None:
        if len(self.doubts) < MAX_PROBLEMS:
            self.doubts.append(Finding(path, Doubt("", message, code=code), span_of(node)))

    def _not_standard(self, path: Path, node: object, advice: str, value: str = "") -> None:
        message = f"protoc would not read this; {advice}"
        wording = quoting(message + "{}", Bare(value)) if value else worded(message)
        self._doubt(path, wording, node, code="not-standard")

    def message(self, schema: Schema, tree: Pairs, path: Path) -> Pairs:
        pairs: list[_Pair] = []
        lists: dict[Field, Items] = {}
        maps: dict[Field, _Entries] = {}
        shortcuts, spellings = _shortcuts(schema), schema.spellings
        for pair in tree.pairs:
            key, node = pair
            # Fast path: most keys name a scalar, which is spelt as a document has it too.
            if (is_plain := shortcuts.get((key, type(node)))) and is_plain(node):
                pairs.append(pair)
                continue
            field = spellings.get(key) or schema.find(key)
            if field is None:
                pairs += self._other(schema, key, node, path)
                continue
            is_respelt = key != field.name and key != field.text_name and not field.extension
            if is_respelt and fold(key) not in field.former_names:  # An old name warns already.
                self._not_standard((*path, field.name), key, f"write {field.name}")
            if field.is_scalar or isinstance(field, MessageField):
                pairs.append((key, self._value(field.kind, key, node, path, field.name)))
            elif isinstance(field, ListField):
                if field not in lists:
                    lists[field] = items = Items()
                    items.keys = {}
                    pairs.append((key, items))
                self._add_items(field, key, node, lists[field], (*path, field.name))
            elif isinstance(field, MapField):
                if field not in maps:
                    pairs.append((key, maps.setdefault(field, _Entries())))
                for entry in node if isinstance(node, Items) else [node]:
                    self._add_entry(field, entry, maps[field], (*path, field.name))
        document = Fields(pairs) if schema.is_well_known else Pairs(pairs)
        document.source, document.start, document.end = tree.source, tree.start, tree.end
        return document

    def _other(self, schema: Schema, key: str, node: object, path: Path) -> list[_Pair]:
        if isinstance(schema.kind, AnyKind) and "/" in key and isinstance(node, Pairs):
            held = schema.kind.type_named(key[1:-1])
            if held and key != f"[{held.type_url}]" and not key.startswith("[type.googleprod.com/"):
                self._not_standard(path, key, f"write [{held.type_url}]")
            named = (respelt("@type", key), key[1:-1])
            if held and held.is_well_known:
                return [named, (respelt("value", key), self.message(held, node, path))]
            return [named, *(self.message(held, node, path).pairs if held else [])]
        if key in _reserved_names(schema):
            left_out = worded("is a reserved name, so it is left out")
            self._doubt((*path, key), left_out, key, code="reserved-name")
            return []
        return [(key, node)]

    def _add_items(self, field: Field, key: Any, node: Any, items: Items, path: Path) -> None:
        """An item that is written on its own has its key. One in brackets has none."""
        is_bare_list = type(node) is Items and not field.schema
        if is_bare_list and ":" not in key.source.text[key.end : node.start]:
            self._not_standard(path, key, "put a colon before the list")
        node_class, is_plain = _plain_spelling(field.kind)
        for item in node if isinstance(node, Items) else [node]:
            if item is not node and type(item) is node_class and is_plain(item):
                items.append(item)
            elif item is not node and type(item) is Pairs and field.schema:
                items.append(self.message(field.schema, item, (*path, len(items))))
            else:
                items.keys[len(items)] = own = key if item is node and type(key) is Text else Text()
                items.append(self._value(field.kind, own, item, path, len(items)))

    def _add_entry(self, field: MapField, node: object, entries: _Entries, path: Path) -> None:
        parts = dict(node.pairs) if isinstance(node, Pairs) else {}
        is_entry = isinstance(node, Pairs) and len(parts) == len(node.pairs)
        if not is_entry or not parts.keys() <= {"key", "value"}:
            cause = "expected an entry such as { key: ... value: ... }"
            entries.pairs.append((at(Unreadable(worded(cause)), span_of(node)), node))  # type: ignore[arg-type]
            return
        written = parts["key"] if "key" in parts else _zero(field.key_kind, span_of(node))
        name = same = self._value(field.key_kind, Text(), written, path, "key")
        try:  # noqa: SIM105 - `suppress` would take as long as all the rest.
            same = field.key_kind.read(name)
        except OptionsError:
            pass  # The reader reports a bad key.
        # As text, a key can carry its span, and that of its value.
        key = respelt(str(name), written, Unquoted) if type(name) is int else name
        value = parts["value"] if "value" in parts else _zero(field.kind, span_of(node))
        pair = (key, self._value(field.kind, key, value, path, key_step(same)))
        position = entries.positions.setdefault(repr(same), len(entries.pairs))
        if position < len(entries.pairs) and _words(entries.pairs[position][1]) != _words(pair[1]):
            twice = Problem("", worded("given twice; keep one of the entries"), code="repeated-key")
            self.doubts.append(Finding((*path, key_step(same)), twice, span_of(node), True))
        entries.pairs[position : position + 1] = [pair]  # type: ignore[list-item]

    def _value(self, kind: Kind, key: object, node: object, path: Path, step: Step) -> object:
        if isinstance(node, Pairs):
            return self.message(kind.schema, node, (*path, step)) if kind.schema else node
        node_class, is_plain = _plain_spelling(kind)
        if type(node) is node_class and is_plain(node):
            return node
        value = self._respelt(kind, key, node)
        if not _is_standard(kind, node) and (standard := _standard_value(kind, value)):
            self._not_standard((*path, step), node, "write ", standard)
        return value

    def _respelt(self, kind: Kind, key: object, node: object) -> object:
        """A value as documents spell it."""
        if type(node) is Text:
            if isinstance(kind, BytesKind):
                return at(Escaped(node.encode(errors="surrogatepass")), span_of(node))
        elif type(node) is Unquoted:
            value = _word(kind, node)
            if type(value) is int and isinstance(key, Text):
                key.value_span = Span(node.source, node.start, node.end)
            return value
        elif isinstance(node, Escaped) and not isinstance(kind, BytesKind):
            try:
                return respelt(node.decode(), node)
            except UnicodeDecodeError:
                return at(Unreadable(worded("a string is not UTF-8")), span_of(node))
        return node


class _Entries(Pairs):
    __slots__ = ("positions",)

    def __init__(self) -> None:
        super().__init__([])
        self.positions: dict[str, int] = {}


def _words(node: object) -> object:
    """What two values that are written alike share."""
    if isinstance(node, Pairs):
        return [(key, _words(value)) for key, value in node.pairs]
    return [*map(_words, node)] if isinstance(node, list) else node


@cache
def _plain_spelling(kind: Kind) -> tuple[type | None, Callable[[Any], object]]:
    """The class of node, and a test of it, for a value that is standard and needs no respelling."""
    if isinstance(kind, EnumKind):
        return Unquoted, kind.values.__contains__
    if isinstance(kind, BoolKind):
        return Unquoted, {"true", "false"}.__contains__
    if isinstance(kind, (IntKind, FloatKind)):
        sign = "-?" * (not kind.name.startswith("uint"))
        fraction = r"(?:\.[0-9]+)?" * isinstance(kind, FloatKind)
        return Unquoted, re.compile(rf"{sign}(?:0|[1-9][0-9]{{0,18}}){fraction}").fullmatch
    return Text if isinstance(kind, TextKind) else None, type


@cache
def _shortcuts(schema: Schema) -> dict[tuple[str, type | None], Callable[[Any], object]]:
    spellings = {f.name: _plain_spelling(f.kind) for f in schema.fields.values() if f.is_scalar}
    return {(name, node_class): test for name, (node_class, test) in spellings.items()}


@cache
def _reserved_names(schema: Schema) -> list[str]:
    return list(proto_of(schema.descriptor).reserved_name)


def _zero(kind: Kind, entry: Span | None) -> object:
    """What an entry of a map means by a key or a value that it leaves out."""
    if kind.schema:
        return at(Pairs([]), entry)
    if isinstance(kind, (TextKind, BytesKind)):
        return at(Text(), entry)
    return at(Unquoted(next(iter(kind.values)) if isinstance(kind, EnumKind) else "0"), entry)


def _word(kind: Kind, word: Unquoted) -> object:
    if word[0] == "$":
        return at(Unreadable(quoting("{} is an unfilled template", word)), span_of(word))
    if isinstance(kind, (TextKind, BytesKind)):
        return at(Unreadable(quoting("{} needs quotes", word)), span_of(word))
    if isinstance(kind, FloatKind):
        has_suffix = word[-1] in "fF" and word[-2:-1] in tuple("0123456789.")
        return respelt(word[:-1], word, Unquoted) if has_suffix else word
    if integer := _IS_INTEGER(word):
        # The format defines 010 as octal, and an enum's number is the schema's.
        number = int(word, 10 if integer[1] else 16 if integer[2] else 8)
        is_named = isinstance(kind, EnumKind) and kind.zero_is_unset and number in kind.proto_names
        return respelt(kind.to_protojson(number), word) if is_named else number
    return respelt(_BOOLS[word], word) if word in _BOOLS and isinstance(kind, BoolKind) else word


def _is_standard(kind: Kind, word: object) -> bool:
    """Whether protoc reads it. Not for a message in braces."""
    if isinstance(kind, (TextKind, BytesKind)):
        return True
    if type(word) is not Unquoted or kind.schema:
        return False
    # An old name has a warning of its own.
    if isinstance(kind, EnumKind) and (word in kind.values or kind.is_former_name(word)):
        return True
    if isinstance(kind, FloatKind):
        return bool(_IS_FLOAT(word))
    if isinstance(kind, BoolKind) and word in _STANDARD_BOOLS:
        return True
    is_unsigned = isinstance(kind, BoolKind) or kind.name.startswith("uint")
    return bool(_IS_INTEGER(word)) and not (is_unsigned and word[0] == "-")


def _standard_value(kind: Kind, value: object) -> str | None:
    """As protoc would have it. None if it cannot be read at all, which the reader will say."""
    try:
        raw = read_whole(kind, value) if isinstance(kind, Schema) else kind.read(value)
    except OptionsError:
        return None
    if kind.schema:
        return f"{{ {text_format.MessageToString(raw, as_one_line=True)} }}".replace("{  }", "{}")
    if isinstance(kind, EnumKind):
        return enum_name(kind, raw, "text") if raw in kind.proto_names else str(raw)
    is_word = isinstance(kind, (BoolKind, IntKind, FloatKind))
    return text_scalar(kind.to_python(raw)) if is_word else None
