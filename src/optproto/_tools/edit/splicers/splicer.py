"""Reading a file's elements, printing text that looks like theirs, and splicing that in."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from optproto._files.formats.spelling import Word
from optproto._syntax.json_text import parts_in
from optproto._syntax.nodes import Items, Pairs, Text, Unquoted
from optproto._tools.edit.outline import Element, Group, Name, New
from optproto._tools.edit.splices import SPACES, TRIVIA, Lines, Splice, merged, spliced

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


class Splicer(Printer):
    def splices(self) -> list[Splice]:
        """Carries out the marks on the outline."""
        # Where two groups end together, what is added to the inner one must come first.
        groups = sorted(self.root.marked, key=lambda group: -len(group.path))
        return self.finish([splice for group in groups for splice in self.rearrange(group)])

    def finish(self, splices: list[Splice]) -> list[Splice]:
        return merged(splices)

    def spliced(self, splices: list[Splice]) -> str:
        return self.lines.spliced(splices, ends_last_line=self.is_wary)

    def rearrange(self, group: Group) -> Iterator[Splice]:
        order = [part for each in group.arranged() for part in self._spread_out(each, group)]
        kept = [each for each in order if isinstance(each, Element)]
        removed = [element for element in group.elements if element.is_removed]
        if not group.elements:
            yield from self.fill(group, [each for each in order if isinstance(each, New)])
            return
        if not order:
            yield from self.empty(group)
            return
        if not kept:  # The first new element takes the place of an old one, and so its layout.
            kept = [removed.pop(0)]
            yield from self._overwrite(kept[0], order[0])  # type: ignore[arg-type]
            order[0] = kept[0]
        added: dict[Element | None, list[New]] = {}
        anchor = None
        for each in order:
            if isinstance(each, Element):
                anchor = each
            else:
                added.setdefault(anchor, []).append(each)
        if None in added:
            yield self.insert_before(kept[0], added[None])
        for element in kept:
            if element.new:
                yield from self.replace(element, element.new.value)
            if element in added:
                yield from self._insert_after(element, added[element], element is kept[-1])
        last = kept[-1]
        if last.separator is not None and not self._ends_with_comma(group):
            is_needed = last in added and self.is_alone(last)
            yield from [] if is_needed else [Splice(last.separator, last.separator + 1)]
        yield from self.remove(removed)

    def _spread_out(self, each: Element | New, group: Group) -> Sequence[Element | New]:
        is_entry = isinstance(each, New) and each.key is not None
        return self.spread(each, group) if is_entry else [each]  # type: ignore[arg-type]

    # How an element stands.

    def is_alone(self, element: Element) -> bool:
        """Whether it has its lines to itself."""
        return self.lines.is_first(element.start) and self.lines.is_last(element.after)

    def indent(self, element: Element) -> str | None:
        """For the later lines of what takes its place, or stands beside it."""
        is_tall = self.is_alone(element) or self.lines.is_broken(element.start, element.end)
        return self.lines.indent(element.start) if is_tall else None

    def top(self, element: Element) -> int:
        """Where the lines of an element that is alone start."""
        if element.takes_comments and self.lines.is_first(element.start):
            return self.lines.above_blank(self.lines.above_comments(element.start, element.floor))
        return self.lines.start(element.start)

    def _ends_with_comma(self, group: Group) -> bool:
        return group.elements[-1].separator is not None

    def _comma_after(self, element: Element) -> str:
        if element.separator is not None:
            return self.text[element.separator]
        return self.comma_in(element.group, element.group.is_list)

    def _beside(self, element: Element, new: New) -> str:
        if (source := new.source) and bool(source.key) == bool(element.key):
            return self.text[source.start : source.end]
        if source:  # Text format's items may stand in brackets, or each under the key.
            key = f"{element.key}{self.gap(new.value, element)}" if element.key else ""
            return key + self.text[source.value_start : source.end]
        is_alike = element.key == new.key and self.shape(element.node) == self.shape(new.value)
        like = element if is_alike and not element.is_alias else self.like(element.group, new)
        return self.entry(new, like, self.indent(element), element.group)

    def _spacing(self, element: Element, new: New) -> str:
        """A blank line, if the last of its like is set apart by one."""
        like = new.source or self.like(element.group, new)
        if not (like and like.group is element.group and self.is_alone(like)):
            return ""
        is_block = like is new.source or self.lines.is_broken(like.start, like.end)
        top = self.lines.above_comments(like.start, like.floor)
        return "\n" * (is_block and self.lines.above_blank(top) < top)

    # Replacing.

    def replace(self, element: Element, value: object) -> Iterator[Splice]:
        text = self.value(value, self.model(element, value), self.indent(element))
        yield Splice(element.value_start, element.end, text)

    def model(self, element: Element, value: object) -> Element | None:
        """What to imitate for its new value: itself, if that is laid out alike."""
        is_scalar = not isinstance(value, (dict, list))
        if (is_scalar or self.shape(element.node) == self.shape(value)) and not element.is_alias:
            return element
        return self.like(element.group, New(element.key, value))

    def _overwrite(self, element: Element, new: New) -> Iterator[Splice]:
        yield Splice(element.start, element.end, self._beside(element, new))
        if self.is_alone(element):
            end = self.lines.end(element.after) - 1
            yield Splice(element.after, end - (self.text[end - 1] == "\r"))

    # Adding.

    def _insert_after(self, element: Element, added: list[New], is_last: bool) -> Iterator[Splice]:
        comma = self._comma_after(element)
        if not self.is_alone(element):
            lead = comma + (self.space_in(element.group) if comma else " ")
            text = "".join(lead + self._beside(element, new) for new in added)
            yield Splice(element.end, element.end, text)
            return
        if element.separator is None and comma:
            yield Splice(element.end, element.end, comma)
        commas = [comma] * len(added)
        if is_last and not self._ends_with_comma(element.group):
            commas[-1] = ""
        lines = (
            self._spacing(element, new) + self._line(element, new, comma)
            for new, comma in zip(added, commas, strict=True)
        )
        end = self.lines.end(element.after)
        yield Splice(end, end, "".join(lines))

    def _line(self, element: Element, new: New, comma: str) -> str:
        """For an element that has its lines to itself. One that moves brings its comments."""
        above, rest = "", "\n"
        if (source := new.source) and self.is_alone(source):
            source.takes_comments = source.group is element.group
            above = self.text[self.top(source) : self.lines.start(source.start)].lstrip("\r\n")
            rest = self.text[source.after : self.lines.end(source.after)]
        return f"{above}{self.indent(element)}{self._beside(element, new)}{comma}{rest}"

    def insert_before(self, element: Element, added: list[New]) -> Splice:
        """Before the first element that stays, and before the comments that describe it."""
        comma, group = self._comma_after(element), element.group
        if not self.is_alone(element):
            tail = comma + (self.space_in(group) if comma else " ")
            text = "".join(self._beside(element, new) + tail for new in added)
            return Splice(element.start, element.start, text)
        lines = [self._line(element, new, comma) + self._spacing(element, new) for new in added]
        top = self.lines.above_comments(element.start, element.floor)
        return Splice(top, top, "".join(lines))

    def fill(self, group: Group, added: list[New]) -> Iterator[Splice]:
        """For a group that has no elements."""
        holder, indent = group.holder, ""
        if not self.is_bracketed(group):  # A file with at most comments in it.
            end = len(self.text)
        elif not self.text[group.node.start + 1 : group.node.end - 1].strip():
            value = group.value_of(added)
            like = self.like(holder.group, New(holder.key, value)) if holder else None
            is_open = self.lines.is_broken(group.node.start, group.node.end)
            own_indent = self.lines.indent(group.node.start)
            outer = self.indent(holder) if holder and not is_open else own_indent
            text = self.brackets(added, group.is_list, like, outer)
            yield Splice(group.node.start, group.node.end, text)
            return
        else:
            end = self.lines.start(group.node.end - 1)
            indent = self.lines.indent(group.node.start) + self.step(None)
        texts = [indent + self.entry(new, self.like(None, new), indent, group) for new in added]
        yield Splice(end, end, f"{self.comma_in(group, group.is_list)}\n".join(texts) + "\n")

    # Removing.

    def empty(self, group: Group) -> Iterator[Splice]:
        """Removes every element. The brackets close up, unless comments stay between them."""
        splices = merged(self.remove(group.elements))
        if self.is_bracketed(group):
            start, end = group.node.start + 1, group.node.end - 1
            inside = [Splice(each.start - start, each.end - start) for each in splices]
            if not spliced(self.text[start:end], inside).strip():
                splices = [Splice(start, end)]
        yield from splices

    def remove(self, elements: list[Element]) -> Iterator[Splice]:
        """Each takes its comma. Those with a line to themselves take that, comment and all."""
        runs: list[Splice] = []
        for element in elements:
            start, end = element.start, element.after
            if element.takes_comments:
                yield Splice(self.top(element), self.lines.start(start))
            if self.lines.is_broken(element.end, end):  # A comma that starts a later line.
                yield Splice(end - 1, self.lines.skip(SPACES, end))
                end = element.end
            if runs and self.lines.skip(SPACES, runs[-1].end) == start:
                start = runs.pop().start
            runs.append(Splice(start, end))
        for start, end, _ in runs:
            is_first, is_last = self.lines.is_first(start), self.lines.is_last(end)
            following = self.lines.skip(SPACES, end)
            if is_first and is_last:
                yield Splice(self.lines.start(start), self.lines.end(end))
            elif is_last or (self.text[following] in "]}>" and not is_first):
                yield Splice(self.lines.before_spaces(start), end)
            else:
                yield Splice(start, following)


class JsonSplicer(Splicer):
    def read(self, group: Group) -> Iterator[Element]:
        """Finding every span would cost more than a load, so a group gets its own on demand."""
        parts = parts_in(group.node) if self.is_bracketed(group) else ()
        for key, node, start, end, comma in parts:
            element = Element(group, key, node, start if key is None else key.start, start, end)
            element.separator = comma
            yield element

    def fill(self, group: Group, added: list[New]) -> Iterator[Splice]:
        if self.is_bracketed(group):
            yield from super().fill(group, added)
        else:  # An empty file.
            yield Splice(0, len(self.text), self.brackets(added, False, None, "") + "\n")
