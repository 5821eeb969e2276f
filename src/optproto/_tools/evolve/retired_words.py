"""Where a file's text has an old name, or the key of a field that has moved.

The reader warns once for each field. Its name can stand in many places, as a repeated key of text
format or in several of TOML's headers, so this goes through the syntax tree itself.
"""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Set
from typing import Any

from optproto._base.paths import split_step
from optproto._base.wording import fold
from optproto._files.formats.spelling import enum_name, yaml_scalar
from optproto._files.formats.table import format_of
from optproto._files.reading import Input, parse
from optproto._model import (
    AnyKind,
    EnumKind,
    Field,
    Kind,
    MapField,
    Schema,
    StepError,
    TypedStep,
    follow,
)
from optproto._syntax.nodes import Pairs, Text, Unquoted
from optproto._syntax.toml_spans import TomlDocument
from optproto._tools.edit import Splice, remove_entries, respell

RETIRED_CODES = ("old-name", "moved")
_TOML_KEY = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|[\w-]+""")


class RetiredWords:
    def __init__(self, file: Input, schema: Schema) -> None:
        self._parsed = parse(file, schema.cls)
        assert self._parsed.tree
        self._text, tree = self._parsed.source.text, self._parsed.tree()
        self._format = file.format or format_of(file.name or "")
        self._repeats = _toml_keys(tree, self._text) if isinstance(tree, TomlDocument) else {}
        # The word that takes the place of each start and end.
        self._names: dict[tuple[int, int], str] = {}
        # The starts of the keys whose entries must go, since their values belong elsewhere.
        self._moved: set[int] = set()
        self._value(schema, tree)
        self.respellings = respell(self._text, self._names)

    def removals(self) -> list[Splice]:
        return remove_entries(self._parsed, self._format, self._moved) if self._moved else []

    def _value(self, kind: Kind, node: object) -> None:
        if isinstance(kind, EnumKind) and isinstance(node, Text) and kind.is_former_name(node):
            if (number := kind.numbers.find(node)) is not None:
                name = enum_name(kind, number, self._format, like=node)
                is_bare_yaml = self._format == "yaml" and isinstance(node, Unquoted)
                self._names[node.start, node.end] = yaml_scalar(name) if is_bare_yaml else name
        elif isinstance(kind, AnyKind) and isinstance(node, Pairs):
            for key, value in node.pairs:
                if key == "@type" and (held := kind.type_named(str(value).strip())):
                    self._value(held, node)
                elif "/" in str(key) and (held := kind.type_named(key[1:-1])):  # Text format.
                    self._value(held, value)
        elif isinstance(kind, Schema) and isinstance(node, Pairs):
            beside = {kind.find(str(split_step(str(key))[0])) for key, _ in node.pairs}
            for key, value in node.pairs:
                if isinstance(key, Text):
                    self._entry(kind, key, value, beside)

    def _entry(self, schema: Schema, key: Text, value: object, beside: Set[Field | None]) -> None:
        with contextlib.suppress(StepError):  # As for "@type".
            last = self._path(schema, key, key, len(key), beside)
            if last and not last.rest:  # Else it goes on into an Any, whose type a base gives.
                for each in self._values(last, value):
                    self._value(last.kind, each)

    def _path(
        self, kind: Kind, key: Text, path: str, left: int, beside: Set[Field | None]
    ) -> TypedStep | None:
        """`path` is the key or a selector in it, and starts `left` characters before its end."""
        step = None
        for step in follow(kind, path):
            if step.role == "field":
                self._field(step.value, key, step.name, left - path.startswith("."), beside)
            elif step.role == "match":
                selector = step.value[0]
                self._path(step.kind, key, selector, left - path.index(selector), beside)
            left, path = left - len(path) + len(step.rest), step.rest
        return step

    def _field(
        self, field: Field, key: Text, name: str, left: int, beside: Set[Field | None]
    ) -> None:
        if way := field.replaced_by:
            # Where a new key is enough, the entry keeps its place and its comments.
            if key != name or (len(way) == 1 and way[0] not in beside):
                self._rename(key, left, name, *way)
            else:
                self._moved.add(key.start)
        elif fold(name) in field.former_names:
            self._rename(key, left, name, field)

    def _values(self, step: TypedStep, node: object) -> Iterator[object]:
        for item in node if isinstance(node, list) else [node]:
            if isinstance(step.container, MapField) and isinstance(item, Pairs):
                is_entry = self._format == "text"
                yield from (value for key, value in item.pairs if key == "value" or not is_entry)
            else:
                yield item

    def _rename(self, key: Text, left: int, name: str, *way: Field) -> None:
        """In the style of the old name. One word shows none, and then JSON gets its usual one."""
        is_camel = name != name.lower() or (self._format == "json" and name.isalnum())
        new = ".".join(x.json_name if is_camel and self._format != "text" else x.name for x in way)
        new = new.replace("_", "-") if "-" in name else new
        for start, end in self._repeats.get(key.start, [(key.start, key.end)]):
            first = end - (self._text[start] in "\"'") - left
            self._names[(start, end) if key == name else (first, first + len(name))] = new


def _toml_keys(document: TomlDocument, text: str) -> dict[int, list[tuple[int, int]]]:
    """Each place where a key is written, by the start of the first, which is all its node has."""
    places: dict[int, list[tuple[int, int]]] = {}
    for statement in document.statements:
        words = _TOML_KEY.finditer(text, statement.start)
        node: Any = document
        for depth, step in enumerate(statement.path):
            if isinstance(step, int):
                node = node[step]
                continue
            key, node = next(pair for pair in node.pairs if pair[0] == step)
            if statement.is_header or depth >= len(statement.table):
                places.setdefault(key.start, []).append(next(words).span())
    return places
