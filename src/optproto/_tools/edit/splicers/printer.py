"""Reading a file's elements, and printing new text in brackets that looks like theirs."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from optproto._files.formats.spelling import Word
from optproto._syntax.nodes import Items, Pairs, Text, Unquoted
from optproto._tools.edit.outline import Element, Group, Name, New
from optproto._tools.edit.splices import TRIVIA, Lines

# How many elements are looked at for the habits of a whole file.
_SAMPLE = 300
_GAP: Callable[[str, int], Any] = re.compile(f"({TRIVIA.pattern})([,;]?){TRIVIA.pattern}").match
_Examples = dict[tuple[str | None, str | None], Element]


class Printer:
    """Methods take `like`, an element to imitate, and `indent`, which is None for one line.
    Where the formats differ, this does as JSON.
    """

    # What stands between a key and its value, and between two entries, where nothing shows how.
    colon = ": "
    comma = ","
    # What stands inside the braces of a mapping on one line.
    padding = ""

    def __init__(self, text: str, tree: object, is_wary: bool = False) -> None:
        """YAML's blocks of text take in what follows. `is_wary` writes none, and ends each line."""
        self.lines, self.is_wary = Lines(text), is_wary
        self.text = self.lines.text
        top = tree if isinstance(tree, Pairs) else Pairs([])
        self.root = Group(self.text, top, None, self.read)
        self._examples: dict[Group | None, _Examples] = {}

    # The outline.

    def is_bracketed(self, group: Group) -> bool:
        start = getattr(group.node, "start", None)
        return start is not None and self.text[start] in "[{"

    def separators(self, group: Group) -> str:
        return ","

    def read(self, group: Group) -> Iterator[Element]:
        position = getattr(group.node, "start", 0) + self.is_bracketed(group)
        separators, start = self.separators(group), self.lines.skip(TRIVIA, position)
        for key, node in entries_of(group.node):
            span: Any = getattr(key, "value_span", node)
            element = Element(group, key, node, start, span.start, span.end)
            gap = _GAP(self.text, span.end)
            start = gap.end(1)
            if gap[2] and gap[2] in separators:
                element.separator, start = start, gap.end()
            yield element

    # Finding what to imitate.

    def shape(self, value: object) -> str | None:
        """The same for a node and for a new value that are laid out alike."""
        if isinstance(value, (Pairs, dict)):
            return "mapping" if getattr(value, "pairs", value) else None
        if isinstance(value, list):
            holds_mappings = value and isinstance(value[0], (Pairs, dict))
            return "mappings" if holds_mappings else "list" if value else None
        is_text = isinstance(value, (str, bytes)) and not isinstance(value, (Unquoted, Word, Name))
        return "text" if is_text else "scalar"

    def like(self, group: Group | None, new: New) -> Element | None:
        """The last neighbour with that key and shape, or that shape; or else one from afar."""
        shape = self.shape(new.value)
        for examples in map(self._examples_in, (group, None)):
            if found := examples.get((new.key, shape)) or examples.get((None, shape)):
                return found
        return None

    def _examples_in(self, group: Group | None) -> _Examples:
        if group not in self._examples:
            examples = self._examples[group] = {}
            for element in group.elements if group else self.sample[::-1]:
                if not element.is_alias and (shape := self.shape(element.node)):
                    examples[element.key, shape] = examples[None, shape] = element
        return self._examples[group]

    @cached_property
    def sample(self) -> list[Element]:
        return [*islice(self.root.walk(), _SAMPLE)]

    def is_tall(self, group: Group) -> bool:
        """Whether its elements have lines of their own."""
        return bool(group.elements) and self.lines.is_first(group.elements[0].start)

    def step(self, model: Group | None) -> str:
        """One level of indentation."""
        for group in [model] if model else [self.root, *(element.inner for element in self.sample)]:
            if group and self.is_bracketed(group) and self.is_tall(group):
                outer, inner = map(self.lines.indent, (group.node.start, group.elements[0].start))
                if len(inner) > len(outer):
                    return inner[len(outer) :]
        return self.step(None) if model else "  "

    def written(self, element: Element | None) -> str:
        """The start of an element's value as it was typed, which shows its quotes."""
        start, end = (element.value_start, element.end) if element else (0, 0)
        return self.text[start : min(end, start + 3)]

    # Printing.

    def scalar(self, value: Any, like: Element | None) -> str:
        return json.dumps(value, ensure_ascii=False)

    def key(self, key: str, like: Element | None) -> str:
        return self.scalar(key, None)

    def spread(self, new: New, group: Group | None) -> list[New]:
        """The entries that stand for one. `group` is what to imitate."""
        return [new]

    def gap(self, value: object, like: Element | None) -> str:
        """What stands between a key and its value."""
        like = like if like and like.key else next(iter(self.root.elements), None)
        between = self.text[like.key.end : like.value_start] if like and like.key else ""
        is_plain = re.fullmatch(rf"[ \t]*{self.colon.strip()}[ \t]*", between)
        return re.sub(r"[ \t]+", " ", between) if is_plain else self.colon

    def entry(
        self, new: New, like: Element | None, indent: str | None, group: Group | None = None
    ) -> str:
        """`group` is where it will stand, unless that is new too."""
        value = self.value(new.value, like, indent)
        if new.key is None:
            return value
        return self.key(new.key, like) + self.gap(new.value, like) + value

    def value(self, value: object, like: Element | None, indent: str | None) -> str:
        if isinstance(value, dict):
            return self.brackets([New(*pair) for pair in value.items()], False, like, indent)
        if isinstance(value, list):
            return self.brackets([New(None, item) for item in value], True, like, indent)
        return self.scalar(value, like)

    def brackets(
        self, parts: list[New], is_list: bool, like: Element | None, indent: str | None
    ) -> str:
        model = like.inner if like else None
        if not (model and model.elements and model.is_list == is_list and self.is_bracketed(model)):
            model = None
        opener, closer = "[]" if is_list else "{}"
        if model:
            opener, closer = self.text[model.node.start], self.text[model.node.end - 1]
        if not is_list:
            parts = [each for part in parts for each in self.spread(part, model)]
        if not parts:
            return opener + closer
        comma = self.comma_in(model, is_list)
        if indent is not None and (self.is_tall(model) if model else self.wants_lines(parts)):
            inner = indent + self.step(model)
            texts = [inner + self.entry(each, self.like(model, each), inner) for each in parts]
            last = comma if model and model.elements[-1].separator is not None else ""
            return f"{opener}\n" + f"{comma}\n".join(texts) + f"{last}\n{indent}{closer}"
        if not (model and self.lines.is_broken(model.node.start, model.node.end)):
            indent = None
        texts = [self.entry(each, self.like(model, each), indent) for each in parts]
        padding = "" if is_list else self.padding
        if model:
            padding = " " * (self.text[model.node.start + 1] == " ")
        return opener + padding + (comma + self.space_in(model)).join(texts) + padding + closer

    def wants_lines(self, parts: list[New]) -> bool:
        """For a mapping or a list that has nothing to imitate."""
        return parts[0].key is not None or isinstance(parts[0].value, dict)

    def comma_in(self, group: Group | None, is_list: bool) -> str:
        return self.comma

    def space_in(self, group: Group | None) -> str:
        """What follows a comma on its line."""
        if group and len(group.elements) > 1 and group.elements[0].separator is not None:
            return "" if group.elements[0].after == group.elements[1].start else " "
        return " " if self.gap(None, None).endswith(" ") else ""


def entries_of(node: Pairs | Items) -> Iterable[tuple[Text | None, object]]:
    """What is written in a node, in order. An item may have a key that stands in for its span."""
    if isinstance(node, Items):
        keys = getattr(node, "keys", {})
        return ((keys.get(index), item) for index, item in enumerate(node))
    return getattr(node, "written", node.pairs)
