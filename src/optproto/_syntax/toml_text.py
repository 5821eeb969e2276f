"""TOML text to a document. The syntax is left to tomli, since tomllib's varies with Python.

Spans come from a second pass, over text that has already parsed.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import date, time
from typing import Any, NamedTuple

import tomli

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_LEVELS, TOO_DEEP
from optproto._base.paths import Path
from optproto._base.spans import Source, Span
from optproto._syntax.nodes import Items, Node, Numeral, Pairs, Text
from optproto._syntax.source import check_brackets, structure_of, syntax_error, without_escapes

_KEY_BYTES = b" \t_-" + bytes(byte for byte in range(128) if chr(byte).isalnum())
STRINGS_AND_COMMENTS = (
    r'''(?s)""".*?(?:"{3,5}|\Z)|\'\'\'.*?(?:'{3,5}|\Z)|"[^"\n]*"?|'[^'\n]*'?|#[^\n]*'''
)
_FINE_TIME = r":[0-9]{2}\.[0-9]{6}0{0,9}[1-9][0-9]*"
# A date, a time, or an integer that is not just its digits.
_RESPELT = r"[=\[,]\s*(?:[0-9]{4}-|[0-9]{2}:|\+|-0|0[xob]|-?[0-9]+_)"
# A time is one token, with its dot and its space. Any other value ends at the next mark.
_TOKEN = STRINGS_AND_COMMENTS + r"|[\d-]{10} \d\d:[\w:+-]+|[\w:+-]+|\S"
_Table = dict[str, Any]


def loses_spelling(text: str) -> bool:
    """Whether the text may have a value that its parser gives in another spelling."""
    return re.search(_RESPELT, text) is not None


def parse_toml(source: Source) -> tuple[dict[str, Any], list[Span]]:
    """The document, and each time in it that tomli has cut to microseconds."""
    structure = structure_of(source.text, STRINGS_AND_COMMENTS)
    check_brackets(structure)
    _check_key_depth(structure.translate(None, _KEY_BYTES))
    try:
        document = tomli.loads(source.text, parse_float=Numeral)
    except tomli.TOMLDecodeError as error:
        raise _explained(source, error) from None
    except ValueError:
        raise OptionsError("holds a number with thousands of digits") from None
    cut = []
    if re.search(_FINE_TIME.encode(), structure):
        found = re.finditer(f"{STRINGS_AND_COMMENTS}|({_FINE_TIME})", without_escapes(source.text))
        cut = [Span(source, *match.span()) for match in found if match[1]]
    # Typed by a person, as in YAML, and so not to be taken for ProtoJSON's enum numbers.
    return map_integers(document, lambda n: Numeral(n) if n.bit_length() <= 64 else n), cut


def _check_key_depth(structure: bytes) -> None:
    """Refuses deep keys before tomli, which is slow, and quadratic in one key's length."""
    if b"." * MAX_LEVELS in structure:
        raise OptionsError(TOO_DEEP)
    if b"." * (MAX_LEVELS // 2 - 1) in structure:  # A header and a key under it add up.
        _, *parts = re.split(rb"(?m)^\[\[?(\.*)\]\]?\r?$", structure)
        for header, body in zip(parts[::2], parts[1::2], strict=True):
            if b"." * (MAX_LEVELS - 1 - len(header)) + b"=" in body:
                raise OptionsError(TOO_DEEP)


def _explained(source: Source, error: tomli.TOMLDecodeError) -> OptionsError:
    cause, lines = error.msg, source.text.rstrip().split("\n")
    number, column = min(error.lineno, len(lines)), error.colno - 1
    if error.lineno > len(lines):
        column = len(lines[-1])
    key = r"\(.*\)|'[^']{3,}'"
    template, quoted = re.sub(key, "{}", cause), re.findall(key, cause)
    if cause.endswith("not overwrite a value"):
        key = lines[number - 1].partition("=")[0]
        template, quoted, column = "{} is given twice", [key.strip()], len(key) - len(key.lstrip())
    elif cause == "Invalid value":
        template = (
            "invalid value; text and enum names need quotes, and true and false are lower case"
        )
    offset = sum(len(line) + 1 for line in lines[: number - 1]) + column
    return syntax_error(source, offset, f"not valid TOML: {template}", *quoted)


def map_integers(value: Any, convert: Callable[[int], object], level: int = 1) -> Any:
    """`value` with its integers converted, and its keys as text."""
    if isinstance(value, (dict, list)) and level > MAX_LEVELS:
        raise OptionsError(TOO_DEEP)
    if isinstance(value, dict):
        keys = (str(key).lower() if isinstance(key, bool) else str(key) for key in value)
        items = [map_integers(item, convert, level + 1) for item in value.values()]
        return dict(zip(keys, items, strict=True))
    if isinstance(value, list):
        return [map_integers(item, convert, level + 1) for item in value]
    if value is None:
        raise OptionsError("TOML has no null; use JSON or YAML")
    return convert(value) if type(value) is int else value


class Statement(NamedTuple):
    """A header, or a `key = value` that is not inside braces."""

    # The path in the document of what it gives, and of the header that it stands under or is.
    path: Path
    table: Path
    start: int
    end: int

    @property
    def is_header(self) -> bool:
        return self.path == self.table


class TomlDocument(Pairs):
    """The top table. The parts of a table may lie anywhere, so it keeps the file's order too."""

    __slots__ = ("statements",)
    statements: list[Statement]


def with_toml_spans(source: Source, document: _Table) -> TomlDocument:
    """The same document, as nodes that know their spans. A table has that of its first name."""
    top = TomlDocument([])
    top.statements = [*_Scanner(source, document, top).statements()]
    return top


class _Scanner:
    """Follows the tokens through the document, and makes a node for each value that it meets."""

    def __init__(self, source: Source, document: _Table, top: Pairs) -> None:
        self._source, self._document = source, document
        # The node of each table and each list of tables, by the `id` of that in the document.
        self._nodes: dict[int, Any] = {id(document): top}
        found = map(re.Match.span, re.finditer(_TOKEN, without_escapes(source.text)))
        text = source.text
        # The first character of each token, its start and its end. The next token is the last.
        tokens = [(mark, start, end) for start, end in found if (mark := text[start]) != "#"]
        self._tokens = [("", 0, 0), *reversed(tokens)]

    def statements(self) -> Iterator[Statement]:
        tokens, table = self._tokens, self._document
        header: Path = ()
        while tokens[-1][0]:
            start = tokens[-1][1]
            if tokens[-1][0] != "[":
                path, end = self._pair(table)
                yield Statement(header + path, header, start, end)
                continue
            brackets = 1 + (tokens[-2][0] == "[")
            del tokens[-brackets:]
            table, header, key = self._key(self._document)
            table, steps = self._enter(table, key, is_new_item=brackets == 2)
            header += steps
            yield Statement(header, header, start, tokens[-brackets][2])
            del tokens[-brackets:]

    def _key(self, table: _Table) -> tuple[_Table, Path, Text]:
        """The last name of a dotted key, the table that has it, and the path to that."""
        path: Path = ()
        while True:
            _, start, end = self._tokens.pop()
            token = self._source.text[start:end]
            key = Text(next(iter(tomli.loads(f"{token} = 0"))) if token[0] in "\"'" else token)
            key.source, key.start, key.end = self._source, start, end
            if self._tokens[-1][0] != ".":
                return table, path, key
            self._tokens.pop()
            table, steps = self._enter(table, key, is_new_item=False)
            path += steps

    def _enter(self, table: _Table, key: Text, is_new_item: bool) -> tuple[_Table, Path]:
        """The table under a name. Of a list of tables, that is the latest."""
        inner = table[key]
        if id(inner) not in self._nodes:
            node = self._node(inner, key.start, key.end)
            self._nodes[id(table)].pairs.append((key, node))
        if isinstance(inner, dict):
            return inner, (key,)
        items = self._nodes[id(inner)]
        if is_new_item:
            items.append(self._node(inner[len(items)], key.start, key.end))
        return inner[len(items) - 1], (key, len(items) - 1)

    def _node(self, value: object, start: int, end: int) -> Any:
        node: Any = Items() if type(value) is list else Pairs([])
        node.source, node.start, node.end = self._source, start, end
        self._nodes[id(value)] = node
        return node

    def _pair(self, table: _Table) -> tuple[Path, int]:
        """Its path from `table`, and its end."""
        table, path, key = self._key(table)
        self._tokens.pop()
        node, start, end = self._value(table[key])
        if not isinstance(node, Node):
            key.value_span = Span(self._source, start, end)
        self._nodes[id(table)].pairs.append((key, node))
        return (*path, key), end

    def _value(self, value: Any) -> tuple[object, int, int]:
        tokens = self._tokens
        mark, start, end = tokens.pop()
        if mark in "[{":
            node = self._node(value, start, end)
            while tokens[-1][0] not in "]}":
                if mark == "{":
                    self._pair(value)
                else:
                    self._item(node, value[len(node)])
                if tokens[-1][0] == ",":
                    tokens.pop()
            node.end = end = tokens.pop()[2]
            return node, start, end
        if tokens[-1][0] == ".":  # A fraction.
            end = tokens[-2][2]
            del tokens[-2:]
        if isinstance(value, (date, time)):  # Its field decides what it means.
            value = self._source.text[start:end]
        if isinstance(value, str):
            value = Text(value) if type(value) is str else value
            value.source, value.start, value.end = self._source, start, end
        return value, start, end

    def _item(self, items: Items, value: object) -> None:
        node, start, end = self._value(value)
        if not isinstance(node, Node):
            items.note_span(len(items), Span(self._source, start, end))
        items.append(node)
