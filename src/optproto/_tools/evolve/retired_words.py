"""Where a file's text has an old name, or the key of a field that has moved.

The reader warns once for each field. Its name can stand in many places, as a repeated key of text
format or in several of TOML's headers, so this goes through the syntax tree itself.
"""

from __future__ import annotations

import contextlib
from collections.abc import Set

from optproto._base.paths import split_step
from optproto._base.wording import fold
from optproto._files.formats.spelling import enum_name, yaml_scalar
from optproto._files.formats.table import format_of
from optproto._files.reading import Input, parse
from optproto._model import EnumKind, Field, Kind, Schema, StepError, follow
from optproto._syntax.nodes import Pairs, Text
from optproto._tools.edit.splicers import SPLICERS
from optproto._tools.edit.splices import Splice, merged
from optproto._tools.edit.targets import KeyTarget, repeated_keys, type_name_in

RETIRED_CODES = ("old-name", "moved")


class RetiredWords:
    def __init__(self, file: Input, schema: Schema) -> None:
        parsed = parse(file, schema.cls)
        assert parsed.tree
        self.text, self._tree = parsed.source.text, parsed.tree()
        self._format = file.format or format_of(file.name or "")
        self._repeats = repeated_keys(self._tree)
        self._respellings: set[Splice] = set()  # An alias repeats those of its anchor.
        # The starts of the keys whose entries must go, since their values belong elsewhere.
        self.moved: set[int] = set()
        self._value(KeyTarget(self._format, schema), self._tree)
        self.respellings = merged(self._respellings)

    def without_moved(self) -> tuple[str, list[Splice]]:
        """The text without those entries, and where they were."""
        splicer = SPLICERS[self._format](self.text, self._tree, is_wary=self._format == "yaml")
        for element in splicer.root.walk():
            if element.key is not None and element.key.start in self.moved:
                element.remove()
        return splicer.spliced(removals := splicer.splices()), removals

    def _value(self, target: KeyTarget, node: object) -> None:
        kind = target.kind
        if isinstance(node, list):
            for item in node:
                self._value(target, item)
        elif isinstance(node, Pairs):
            owner = target.message(type_name := type_name_in(node))
            beside = {owner.find(str(split_step(key)[0])) for key, _ in node.pairs if owner}
            for key, value in node.pairs:
                if owner and isinstance(key, Text):
                    with contextlib.suppress(StepError):  # As for "@type".
                        self._path(owner, key, key, len(key), beside)
                if inner := target.under(key, type_name):
                    self._value(inner, value)
        elif target.choice and isinstance(node, Text):
            for name, member in target.choice.members.items():
                if fold(node) in member.former_names:
                    self._respellings.add(respelt_word(node, name, self._format))
        elif isinstance(kind, EnumKind) and isinstance(node, Text) and kind.is_former_name(node):
            name = enum_name(kind, kind.numbers.find(node) or 0, self._format, like=node)
            self._respellings.add(respelt_word(node, name, self._format))

    def _path(self, kind: Kind, key: Text, path: str, left: int, beside: Set[Field | None]) -> None:
        """`path` is the key or a selector in it, and starts `left` characters before its end."""
        for step in follow(kind, path):
            if step.role == "field":
                self._field(step.value, key, step.name, left - path.startswith("."), beside)
            elif step.role == "match":
                selector = step.value[0]
                self._path(step.kind, key, selector, left - path.index(selector), beside)
            left, path = left - len(path) + len(step.rest), step.rest

    def _field(
        self, field: Field, key: Text, name: str, left: int, beside: Set[Field | None]
    ) -> None:
        if way := field.replaced_by:
            # Where a new key is enough, the entry keeps its place and its comments.
            if key != name or (len(way) == 1 and way[0] not in beside):
                self._rename(key, left, name, *way)
            else:
                self.moved.add(key.start)
        elif fold(name) in field.former_names:
            self._rename(key, left, name, field)

    def _rename(self, key: Text, left: int, name: str, *way: Field) -> None:
        """In the style of the old name. One word shows none, and then JSON gets its usual one."""
        is_camel = name != name.lower() or (self._format == "json" and name.isalnum())
        new = ".".join(x.json_name if is_camel and self._format != "text" else x.name for x in way)
        new = new.replace("_", "-") if "-" in name else new
        for each in self._repeats.get(key.start, [key]):
            is_quoted = self.text[each.start] in "\"'"
            end = each.end - is_quoted
            span = (
                (each.start + is_quoted, end)
                if key == name
                else (end - left, end - left + len(name))
            )
            self._respellings.add(Splice(*span, new))


def respelt_word(word: Text, name: str, format: str) -> Splice:
    """Puts the name of an enum's value or a oneof's member in the place of another. Quotes stay."""
    typed = word.source.text[word.start : word.end]
    quotes = len(typed) - len(typed.lstrip("\"'"))
    is_bare_yaml = format == "yaml" and not quotes
    return Splice(
        word.start + quotes, word.end - quotes, yaml_scalar(name) if is_bare_yaml else name
    )
