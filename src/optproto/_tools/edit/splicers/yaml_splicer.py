"""YAML. What is in brackets is edited as in the other formats; this adds blocks."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from optproto._files.formats.spelling import Word, is_plain_yaml, yaml_block, yaml_key, yaml_scalar
from optproto._syntax.nodes import Node, Pairs, Text, Unquoted
from optproto._tools.edit.outline import Base64, Element, Group, Name, New
from optproto._tools.edit.splicers.splicer import Splicer, entries_of
from optproto._tools.edit.splices import Splice, merged

# What comes between a key and its value, on the key's line: the colon, an anchor and a tag.
_HEAD = re.compile(r"(?:\s*:|-)(?:[ \t]+[&!]\S*)*")
_BLOCK_HEADER = re.compile(r"[|>][-+0-9]*")
_KEEPS_BLANKS = re.compile(r"[|>][0-9]?\+")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*(?=[ \t]*\r?\n)")
_WHITE_SPACE = re.compile(r"\s*")


class YamlSplicer(Splicer):
    def separators(self, group: Group) -> str:
        return "," if self.is_bracketed(group) else ""

    def comma_in(self, group: Group | None, is_list: bool) -> str:
        return "" if self._is_block(group) else ","

    def _is_block(self, group: Group | None) -> bool:
        if group is None or self.is_bracketed(group):
            return False
        return group.holder is None or self._is_block(group.holder.group)

    def read(self, group: Group) -> Iterator[Element]:
        for element in super().read(group):
            element.end = self._kept_blanks.get(element.end, element.end)
            yield element

    @cached_property
    def _kept_blanks(self) -> dict[int, int]:
        """From the end of each `|+` block to that of the blank lines that are part of its text."""
        nodes: list[Any] = [self.root.node] if _KEEPS_BLANKS.search(self.text) else []
        for node in nodes:
            nodes += () if isinstance(node, str | None) else (x for _, x in entries_of(node))
        blocks = (
            x for x in nodes if isinstance(x, Text) and _KEEPS_BLANKS.match(self.text, x.start)
        )
        return {block.end: self.lines.skip(_BLANK_LINES, block.end) for block in blocks}

    def shape(self, value: object) -> str | None:
        """Only text that could go either way shows whether the writer likes quotes."""
        if isinstance(value, str) and not isinstance(value, (Word, Name)):
            return "text" if is_plain_yaml(value) or type(value) is str else "scalar"
        return super().shape(value)

    def is_alone(self, element: Element) -> bool:
        return self._is_block(element.group) or super().is_alone(element)

    def indent(self, element: Element) -> str | None:
        if not self._is_block(element.group):
            return super().indent(element)
        return " " * self._column(element)

    def _column(self, element: Element) -> int:
        return element.start - self.lines.start(element.start)

    # Printing.

    def scalar(self, value: Any, like: Element | None) -> str:
        return yaml_scalar(value, self._quote(value, like), in_brackets=True)

    def _quote(self, value: object, like: Element | None) -> str:
        """Text that replaces another keeps its quotes, even those that it no longer needs."""
        is_model = like and (like.new or self.shape(like.node) == "text")
        mark = self.written(like)[:1] if is_model else ""
        return mark if mark in ("'", '"') else '"' * isinstance(value, Base64)

    def key(self, key: str, like: Element | None, indent: str | None = None) -> str:
        model = like.key if like else None
        is_quoted = model and not isinstance(model, Unquoted) and is_plain_yaml(model, True)
        mark = self.text[model.start] if model and is_quoted else ""
        return yaml_key(key, mark if mark in ("'", '"') else "", indent)

    def gap(self, value: object, like: Element | None) -> str:
        return super().gap(value, like).removesuffix(" ") + " "

    def wants_lines(self, parts: list[New]) -> bool:
        return False

    def entry(
        self, new: New, like: Element | None, indent: str | None, group: Group | None = None
    ) -> str:
        if indent is None or not self._is_block(group):
            return super().entry(new, like, indent, group)
        return self._block_entry(new, like, indent)

    def _block_entry(self, new: New, like: Element | None, indent: str) -> str:
        """Its first line has no indentation."""
        is_block = self._goes_in_block(new.value, like)
        if new.key is None:
            dash = self.text[like.start : like.value_start] if like and like.group.is_list else ""
            head = dash if re.fullmatch(r"- +", dash) else "- "
            if is_block:
                return head + self._block(new.value, like, indent + " " * len(head)).lstrip()
        else:
            head = self.key(new.key, like, indent) + self.gap(new.value, like)
            if is_block:
                inner = indent + self._step(new.value, like)
                return f"{head.rstrip()}\n{self._block(new.value, like, inner)}"
        if block := self._block_text(new.value, None, indent):
            return head + "\n".join(block)[:-1]
        return head + self._beside_key(new.value, like, indent)

    def _beside_key(self, value: object, like: Element | None, indent: str) -> str:
        """Outside brackets, more text can do without quotes."""
        if isinstance(value, str):
            return yaml_scalar(value, self._quote(value, like))
        return self.value(value, like, indent)

    def _block(self, value: Any, like: Element | None, indent: str) -> str:
        model = like.inner if like else None
        parts = value.items() if isinstance(value, dict) else [(None, item) for item in value]
        return "\n".join(
            indent + self._block_entry(New(*part), self.like(model, New(*part)), indent)
            for part in parts
        )

    def _goes_in_block(self, value: object, like: Element | None) -> bool:
        if not (isinstance(value, (dict, list)) and value):
            return False
        if like and like.inner and like.inner.elements:
            return not self.is_bracketed(like.inner)
        return isinstance(value, dict) or not all(isinstance(item, (int, float)) for item in value)

    def _step(self, value: object, like: Element | None) -> str:
        """How much deeper than its key a block stands. For a list that may be nothing."""
        for element in (like, *self.sample):
            inner = element.inner if element and element.key else None
            is_alike = inner and inner.is_list == isinstance(value, list)
            if element and inner and is_alike and self._is_block(inner):
                return " " * (self._column(inner.elements[0]) - self._column(element))
        return self._step({}, None) if isinstance(value, list) else "  "

    # Splicing.

    def replace(self, element: Element, value: object) -> Iterator[Splice]:
        if not self._is_block(element.group):
            for start, end, text in super().replace(element, value):
                yield Splice(start, end, " " * (self.text[start - 1] == ":") + text)
            return
        indent, head = self.indent(element) or "", self._head(element)
        like = self.model(element, value)
        end, is_block = self.lines.end(element.end), self._goes_in_block(value, like)
        text_block = self._block_text(value, element, indent)
        is_empty = element.value_start == element.end
        if header := _BLOCK_HEADER.match(self.text, element.value_start, element.end):
            body = self.lines.end(element.value_start)
            if text_block:
                yield from (Splice(*header.span(), text_block[0]), Splice(body, end, text_block[1]))
                return
            yield from (Splice(head, header.end()), Splice(body, end))
        elif not (is_block or text_block or self._is_block(element.inner) or is_empty):
            yield Splice(element.value_start, element.end, self._beside_key(value, like, indent))
            return
        elif self.lines.is_broken(head, element.value_start):
            yield Splice(self.lines.start(element.value_start), end)
        else:
            yield Splice(head, element.end)
        if is_block:
            step = self._step(value, like) if element.key else "  "
            block = self._block(value, like, indent + step)
            has_comment = "#" in self.text[element.start : end]
            if element.key or not self.lines.is_last(element.end) or has_comment:
                yield Splice(end, end, block + "\n")
            else:
                yield Splice(head, head, " " + block.lstrip())
        elif text_block:
            yield from (Splice(head, head, " " + text_block[0]), Splice(end, end, text_block[1]))
        else:
            yield Splice(head, head, " " + self._beside_key(value, like, indent))

    def _head(self, element: Element) -> int:
        """The end of its colon or dash, and of an anchor after that."""
        return self.lines.skip(_HEAD, element.start if element.key is None else element.key.end)

    def _block_text(
        self, value: object, old: Element | None, indent: str
    ) -> tuple[str, str] | None:
        """For text that has several lines, or that replaces a block: its header and its lines."""
        if self.is_wary or not isinstance(value, str):
            return None
        if old and _BLOCK_HEADER.match(self.text, old.value_start, old.end):
            first = self.lines.skip(_WHITE_SPACE, self.lines.end(old.value_start))
            if first < old.end:
                return yaml_block(value, self.lines.indent(first), self.text[old.value_start])
        return yaml_block(value, indent + self._step({}, None)) if "\n" in value[:-1] else None

    def written_out(self, splices: list[Splice]) -> str:
        """With each alias replaced by its value, if `splices` touch it or its anchor."""
        ends = [each.end for each in splices]

        def is_touched(start: int, end: int) -> bool:
            index = bisect_left(ends, start)
            return index < len(ends) and splices[index].start <= end

        for alias in (element for element in self.root.walk() if element.is_alias):
            node, spans = alias.node, [(alias.value_start, alias.end)]
            if isinstance(node, Node):  # A null has no span, so it is always written out.
                end = node.end if isinstance(node, Text) else self.lines.end(node.end)
                spans.append((node.start, end))
            if node is None or any(is_touched(*span) for span in spans):
                alias.replace(self._as_typed(node))
        return self.spliced(self.splices())

    def _as_typed(self, node: Any) -> Any:
        if isinstance(node, Pairs):
            return {self._as_typed(key): self._as_typed(value) for key, value in entries_of(node)}
        if not isinstance(node, Text):
            return node and [*map(self._as_typed, node)]
        typed = self.text[node.start : node.end]
        fits_anywhere = "\n" not in typed and (
            typed[:1] in "\"'" or not re.search(r"[][{},|>]", typed)
        )
        return Word(typed) if fits_anywhere else str(node)

    def insert_before(self, element: Element, added: list[New]) -> Splice:
        if not self._is_block(element.group) or self.lines.is_first(element.start):
            return super().insert_before(element, added)
        texts = (f"{self._beside(element, new)}\n{self.indent(element)}" for new in added)
        return Splice(element.start, element.start, "".join(texts))

    def fill(self, group: Group, added: list[New]) -> Iterator[Splice]:
        """`{}` and `[]` are only how a block says that it is empty."""
        holder, value = group.holder, group.value_of(added)
        node = group.node
        is_bare = self.is_bracketed(group) and "#" not in self.text[node.start : node.end]
        if is_bare and holder is None and self.lines.is_first(node.start):
            yield Splice(node.start, node.end, self._block(value, None, ""))
        elif is_bare and holder and self._is_block(holder.group):
            yield from self.replace(holder, value)
        else:
            yield from super().fill(group, added)

    def empty(self, group: Group) -> Iterator[Splice]:
        if not self._is_block(group):
            yield from super().empty(group)
            return
        nothing, (first, *others) = "[]" if group.is_list else "{}", group.elements
        if group.holder and self.lines.is_first(first.start):
            head = self._head(group.holder)
            yield Splice(head, head, " " + nothing)
            yield from self.remove(group.elements)
        else:
            yield Splice(first.start, self.lines.end(first.end), nothing + "\n")
            yield from self.remove(others)

    def remove(self, elements: list[Element]) -> Iterator[Splice]:
        if not elements or not self._is_block(elements[0].group):
            yield from super().remove(elements)
            return
        first, *others = merged(
            Splice(self.top(element), self.lines.end(element.end)) for element in elements
        )
        if not self.lines.is_first(elements[0].start):  # What follows moves up beside the dash.
            end = self.lines.skip(_WHITE_SPACE, first.end)
            while others and others[0].start <= end:
                end = self.lines.skip(_WHITE_SPACE, others.pop(0).end)
            first = Splice(elements[0].start, end)
        yield from (first, *others)

    def finish(self, changes: list[Splice]) -> list[Splice]:
        splices, ends = [], {*map(self.lines.end, self._kept_blanks.values())}
        for start, end, text in merged(changes):
            # A blank line that came to follow a `|+` block would join its text.
            if start in ends and not (text := text.lstrip("\r\n")):
                end = self.lines.start(self.lines.skip(_WHITE_SPACE, end))
            splices.append(Splice(start, end, text))
        if self.lines.lacks_last_newline and splices and splices[-1].start == len(self.text):
            splices += self._stripping(self.root)
        return merged(splices)

    def _stripping(self, group: Group | None) -> Iterator[Splice]:
        """A block of text that ended the file without a newline must not gain one."""
        for last in group.elements[-1:] if group else ():
            header = _BLOCK_HEADER.match(self.text, last.value_start, last.end)
            if header and not last.new and self.lines.end(last.end) == len(self.text):
                yield Splice(*header.span(), re.sub("[-+]", "", header[0]) + "-")
            yield from self._stripping(last.inner)
