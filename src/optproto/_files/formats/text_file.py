"""Protobuf text format.

protobuf's own parser keeps no lines for the values that it has read, lets a repeated zero pass, and
turns a float that is too large into infinity. So the text becomes a document, like any other.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

from google.protobuf import text_format
from google.protobuf.text_encoding import CEscape

from optproto._base.errors import MAX_PROBLEMS, Doubt, OptionsError, Problem
from optproto._base.findings import Finding
from optproto._base.paths import Path, Step, key_step
from optproto._base.spans import Source, Span
from optproto._base.wording import Bare, fold, quoting, worded
from optproto._classes.options import Options
from optproto._files.formats.spelling import enum_name, text_scalar
from optproto._files.formats.table import Parsed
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
from optproto._syntax.comments import headers_in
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
from optproto._syntax.source import check_nesting, to_source
from optproto._syntax.text_format import Escaped, parse_text

_UNSEEN = r"\0|[^\S\0-\x7f]"
_BOOLS = {"t": "true", "f": "false"}
_STANDARD_BOOLS = frozenset({"true", "false", "True", "False", *_BOOLS})
_IS_FLOAT = re.compile(
    r"-?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?[fF]?|(?i:inf|infinity|nan))"
).fullmatch
_IS_INTEGER = re.compile(
    r"-?(?:([1-9][0-9]{0,19}|0)|0[0-7]{1,32}|0([xX])[0-9a-fA-F]{1,32})"
).fullmatch
_Pair = tuple[str, object]


def read(data: str | bytes, file: str | None) -> Parsed:
    source = to_source(data, file)
    tree, doubts = parse_text(source), [*_hidden_by_lone_cr(source)] if "\r" in source.text else []
    if not data.isascii() or "\0" in source.text:
        doubts += _odd_characters(source, data[:3] == b"\xef\xbb\xbf" or data[:1] == "\ufeff")
    parsed = Parsed(source, partial(_to_layer, tree, doubts), doubts, tree=lambda: tree)
    if headers := headers_in(source, "message"):
        header = headers[0]
        return parsed._replace(
            type_name=header.value.removeprefix("."),
            type_span=lambda: header.span,
            is_type_a_hint=not header.is_at_top,
        )
    return parsed


def write(options: Options) -> str:
    body = text_format.MessageToString(
        options._pb,
        as_utf8=True,
        descriptor_pool=options._schema.descriptor.file.pool,
        message_formatter=_any_of_another_host if options._schema.is_open else None,
    )
    body = body.replace("\0", "\\000")  # protobuf 4.25 writes a NUL as it is, which protoc refuses.
    check_nesting(body)
    return f"# proto-message: {options._schema.full_name}\n{body}"


def _any_of_another_host(message: Any, indent: int, as_one_line: bool) -> str | None:
    """protoc reads `[url] {...}` only for Google's two hosts, so any other keeps its two fields."""
    if message.DESCRIPTOR.full_name != "google.protobuf.Any" or not message.type_url:
        return None
    if message.type_url.rpartition("/")[0] in ("type.googleapis.com", "type.googleprod.com"):
        return None
    url, value = (CEscape(part, False) for part in (message.type_url.encode(), message.value))
    return f'type_url: "{url}"\n{" " * indent}value: "{value}"'


def _odd_characters(source: Source, has_mark: bool) -> Iterator[Finding]:
    """Those that nobody can see, and protoc stops at."""
    if has_mark:
        yield _not_standard("save the file without a byte order mark", Span(source, 0, 0))
    if re.search(_UNSEEN, source.text):
        plain = re.sub(r"\\.", "__", source.text)
        for found in re.finditer(rf"""#.*|"[^"\n\0]*"|'[^'\n\0]*'|({_UNSEEN})""", plain):
            if found[1]:
                span = Span(source, *found.span())
                yield _not_standard(f"remove the character {found[1]!a}", span)
                return


def _not_standard(advice: str, span: Span | None, path: Path = (), value: str = "") -> Finding:
    message = f"protoc would not read this; {advice}"
    wording = quoting(message + "{}", Bare(value)) if value else worded(message)
    return Finding(path, Doubt("", wording, code="not-standard"), span)


def _hidden_by_lone_cr(source: Source) -> Iterator[Finding]:
    """For protoc only LF ends a comment."""
    if "\n" not in source.text or source.text.count("\r") == source.text.count("\r\n"):
        return
    for line in re.finditer(r".+", source.text):
        if "#" in line[0]:
            outside = re.sub(r"""\\.|"[^"]*"|'[^']*'""", "", line[0])
            hidden = outside.partition("#")[2].partition("\r")[2]
            if re.search(r"(?:^|\r)\s*\w+\s*[:{<]", hidden):
                cause = "a lone CR does not end a comment, so the field after it is not read"
                problem = Problem("", f"{cause}; make it LF, or remove it", code="lone-cr")
                yield Finding((), problem, Span(source, *line.span()))


def _to_layer(tree: Pairs, doubts: Sequence[Finding], schema: Schema) -> Layer:
    converter = _Converter([*doubts])
    return Layer(converter.message(schema, tree, ()), tree.source, converter.doubts)


class _Converter:
    """From the syntax tree to a document, in which each field comes once.

    What does not fit its field is left for the reader, which reports it with all the rest.
    """

    def __init__(self, doubts: list[Finding]) -> None:
        self.doubts = doubts

    def _doubt(self, finding: Finding) -> None:
        if len(self.doubts) < MAX_PROBLEMS:
            self.doubts.append(finding)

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
                self._doubt(_not_standard(f"write {field.name}", span_of(key), (*path, field.name)))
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
                self._doubt(_not_standard(f"write [{held.type_url}]", span_of(key), path))
            named = (respelt("@type", key), key[1:-1])
            if held and held.is_well_known:
                return [named, (respelt("value", key), self.message(held, node, path))]
            return [named, *(self.message(held, node, path).pairs if held else [])]
        if key in _reserved_names(schema):
            left_out = Doubt(
                "", worded("is a reserved name, so it is left out"), code="reserved-name"
            )
            self._doubt(Finding((*path, key), left_out, span_of(key)))
            return []
        return [(key, node)]

    def _add_items(self, field: Field, key: Any, node: Any, items: Items, path: Path) -> None:
        """An item that is written on its own has its key. One in brackets has none."""
        is_bare_list = type(node) is Items and not field.schema
        if is_bare_list and ":" not in key.source.text[key.end : node.start]:
            self._doubt(_not_standard("put a colon before the list", span_of(key), path))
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
            self._doubt(_not_standard("write ", span_of(node), (*path, step), standard))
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
