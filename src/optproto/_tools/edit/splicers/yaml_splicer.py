"""YAML. What is in brackets is edited as in the other formats; this adds blocks."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from optproto._syntax.nodes import Unquoted
from optproto._tools.edit.outline import Group, New, Slot, Word
from optproto._tools.edit.splicers.splicer import Splicer
from optproto._tools.edit.splices import Splice, merged

# What comes between a key and its value, on the key's line: the colon, an anchor and a tag.
_HEAD = re.compile(r"(?:\s*:|-)(?:[ \t]+[&!]\S*)*")
_BLOCK_HEADER = re.compile(r"[|>][-+0-9]*")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*(?=[ \t]*\r?\n)")
_WHITE_SPACE = re.compile(r"\s*")
_PLAIN = re.compile(r"(?![-?:,\[\]{}#&*!|>'\"%@` ]|\.\.\.)(?:[^:#]|:(?=[^ ])|(?<! )#)+(?<! )")
# Text that PyYAML leaves alone, but that YAML 1.2 or our own reader takes for something else.
_UNCLEAR = re.compile(r"[-+]?(\.?[0-9][0-9_]*\.?[0-9]*([eE][-+]?[0-9]+)?|0o[0-7]+)|None|[yYnN]")
_RESOLVER: Any = yaml.resolver.Resolver()


class YamlSplicer(Splicer):
    def separators(self, group: Group) -> str:
        return "," if self.is_bracketed(group) else ""

    def comma_in(self, group: Group | None, is_list: bool) -> str:
        return "" if self._is_block(group) else ","

    def _is_block(self, group: Group | None) -> bool:
        if group is None or self.is_bracketed(group):
            return False
        return group.holder is None or self._is_block(group.holder.group)

    def read(self, group: Group) -> Iterator[Slot]:
        for slot in super().read(group):
            header = _BLOCK_HEADER.match(self.text, slot.value_start, slot.end)
            if header and "+" in header[0]:  # The blank lines that follow are part of the text.
                slot.end = self.lines.skip(_BLANK_LINES, slot.end)
            yield slot

    def shape(self, value: object) -> str | None:
        """Only text that could go either way shows whether the writer likes quotes."""
        if isinstance(value, str) and not isinstance(value, Word):
            return "text" if _is_plain(value, False) or type(value) is str else "scalar"
        return super().shape(value)

    def is_alone(self, slot: Slot) -> bool:
        return self._is_block(slot.group) or super().is_alone(slot)

    def indent(self, slot: Slot) -> str | None:
        if not self._is_block(slot.group):
            return super().indent(slot)
        return " " * (slot.start - self.lines.start(slot.start))

    # Printing.

    def scalar(self, value: Any, like: Slot | None) -> str:
        if isinstance(value, float):  # YAML 1.1 takes 1e-05 for text.
            return re.sub(r"^(-?[0-9]+)e", r"\1.0e", repr(value))
        if not isinstance(value, str):
            return json.dumps(value)
        return _text(value, self._quote(like), is_in_brackets=True)

    def _quote(self, like: Slot | None) -> str:
        """Text that replaces another keeps its quotes, even those that it no longer needs."""
        is_model = like and (like.new or self.shape(like.node) == "text")
        return self.written(like)[:1] if is_model else ""

    def key(self, key: str, like: Slot | None) -> str:
        return self._key(key, like, is_in_brackets=True)

    def _key(self, key: str, like: Slot | None, is_in_brackets: bool) -> str:
        if isinstance(key, Word):
            return key
        model = like.key if like else None
        is_quoted = model and not isinstance(model, Unquoted) and _is_plain(model, True)
        return _text(key, self.text[model.start] if model and is_quoted else "", is_in_brackets)

    def gap(self, value: object, like: Slot | None) -> str:
        return super().gap(value, like).removesuffix(" ") + " "

    def wants_lines(self, parts: list[New]) -> bool:
        return False

    def entry(
        self, new: New, like: Slot | None, indent: str | None, group: Group | None = None
    ) -> str:
        if indent is None or not self._is_block(group):
            return super().entry(new, like, indent, group)
        return self._block_entry(new, like, indent)

    def _block_entry(self, new: New, like: Slot | None, indent: str) -> str:
        """Its first line has no indentation."""
        is_block = self._goes_in_block(new.value, like)
        if new.key is None:
            dash = self.text[like.start : like.value_start] if like and like.group.is_list else ""
            head = dash if re.fullmatch(r"- +", dash) else "- "
            if is_block:
                return head + self._block(new.value, like, indent + " " * len(head)).lstrip()
        else:
            head = self._key(new.key, like, False) + self.gap(new.value, like)
            if is_block:
                inner = indent + self._step(new.value, like)
                return f"{head.rstrip()}\n{self._block(new.value, like, inner)}"
        return head + self._beside_key(new.value, like, indent)

    def _beside_key(self, value: object, like: Slot | None, indent: str) -> str:
        """Outside brackets, more text can do without quotes."""
        if isinstance(value, str):
            return _text(value, self._quote(like), is_in_brackets=False)
        return self.value(value, like, indent)

    def _block(self, value: Any, like: Slot | None, indent: str) -> str:
        model = like.inner if like else None
        parts = value.items() if isinstance(value, dict) else [(None, item) for item in value]
        return "\n".join(
            indent + self._block_entry(New(*part), self.like(model, New(*part)), indent)
            for part in parts
        )

    def _goes_in_block(self, value: object, like: Slot | None) -> bool:
        if not (isinstance(value, (dict, list)) and value):
            return False
        if like and like.inner and like.inner.slots:
            return not self.is_bracketed(like.inner)
        return isinstance(value, dict) or not all(isinstance(item, (int, float)) for item in value)

    def _step(self, value: object, like: Slot | None) -> str:
        """How much deeper than its key a block stands. For a list that may be nothing."""
        for slot in (like, *self.sample):
            inner = slot.inner if slot and slot.key else None
            is_alike = inner and inner.is_list == isinstance(value, list)
            if slot and inner and is_alike and self._is_block(inner):
                return " " * (len(self.indent(inner.slots[0]) or "") - len(self.indent(slot) or ""))
        return self._step({}, None) if isinstance(value, list) else "  "

    # Splicing.

    def replace(self, slot: Slot, value: object) -> Iterator[Splice]:
        if not self._is_block(slot.group):
            for start, end, text in super().replace(slot, value):
                yield Splice(start, end, " " * (self.text[start - 1] == ":") + text)
            return
        indent, head = self.indent(slot) or "", self._head(slot)
        is_alike = not isinstance(value, (dict, list)) or self.shape(slot.node) == self.shape(value)
        is_model = is_alike and not slot.is_alias
        like = slot if is_model else self.like(slot.group, New(slot.key, value))
        end, is_block = self.lines.end(slot.end), self._goes_in_block(value, like)
        if header := _BLOCK_HEADER.match(self.text, slot.value_start, slot.end):
            body = self.lines.end(slot.value_start)
            if isinstance(value, str) and (block := self._block_text(value, slot)):
                yield from (Splice(*header.span(), block[0]), Splice(body, end, block[1]))
                return
            yield from (Splice(head, header.end()), Splice(body, end))
        elif not (is_block or self._is_block(slot.inner) or slot.value_start == slot.end):
            yield Splice(slot.value_start, slot.end, self._beside_key(value, like, indent))
            return
        elif self.lines.is_broken(head, slot.value_start):
            yield Splice(self.lines.start(slot.value_start), end)
        else:
            yield Splice(head, slot.end)
        if is_block:
            step = self._step(value, like) if slot.key else "  "
            if slot.key or not self.lines.is_last(slot.end) or "#" in self.text[slot.start : end]:
                yield Splice(end, end, self._block(value, like, indent + step) + "\n")
            else:
                yield Splice(head, head, " " + self._block(value, like, indent + step).lstrip())
        else:
            yield Splice(head, head, " " + self._beside_key(value, like, indent))

    def _head(self, slot: Slot) -> int:
        """The end of its colon or dash, and of an anchor after that."""
        return self.lines.skip(_HEAD, slot.start if slot.key is None else slot.key.end)

    def _block_text(self, text: str, slot: Slot) -> tuple[str, str] | None:
        """The header and the lines of `text` as a block like the slot's, if one can hold it."""
        lines = text.removesuffix("\n").split("\n")
        header = _BLOCK_HEADER.match(self.text, slot.value_start)
        first = self.lines.skip(_WHITE_SPACE, self.lines.end(slot.value_start))
        is_usual = header and header[0][1:] in ("", "-") and first < slot.end
        is_printable = all(line.replace("\t", "").isprintable() for line in lines)
        if not (is_usual and is_printable and lines[0][:1].strip() and lines[-1].strip()):
            return None
        has_newline = text.endswith("\n")
        if has_newline and self.lines.lacks_last_newline and slot.end + 1 >= len(self.text):
            return None
        style = self.text[slot.value_start] if len(lines) == 1 else "|"
        indent = self.lines.indent(first)
        body = "".join(f"{indent}{line}\n" if line else "\n" for line in lines)
        return style + "-" * (not has_newline), body

    def insert_before(self, slot: Slot, added: list[New]) -> Splice:
        if not self._is_block(slot.group) or self.lines.is_first(slot.start):
            return super().insert_before(slot, added)
        texts = (f"{self._beside(slot, new)}\n{self.indent(slot)}" for new in added)
        return Splice(slot.start, slot.start, "".join(texts))

    def fill(self, group: Group, added: list[New]) -> Iterator[Splice]:
        """`{}` and `[]` are only how a block says that it is empty."""
        holder, value = group.holder, group.value_of(added)
        if not self.is_bracketed(group) or "#" in self.text[group.node.start : group.node.end]:
            yield from super().fill(group, added)
        elif holder is None and self.lines.is_first(group.node.start):
            yield Splice(group.node.start, group.node.end, self._block(value, None, ""))
        elif holder and self._is_block(holder.group):
            yield from self.replace(holder, value)
        else:
            yield from super().fill(group, added)

    def empty(self, group: Group) -> Iterator[Splice]:
        if not self._is_block(group):
            yield from super().empty(group)
            return
        nothing, (first, *others) = "[]" if group.is_list else "{}", group.slots
        if group.holder and self.lines.is_first(first.start):
            head = self._head(group.holder)
            yield Splice(head, head, " " + nothing)
            yield from self.remove(group.slots)
        else:
            yield Splice(first.start, self.lines.end(first.end), nothing + "\n")
            yield from self.remove(others)

    def remove(self, slots: list[Slot]) -> Iterator[Splice]:
        if not slots or not self._is_block(slots[0].group):
            yield from super().remove(slots)
            return
        first, *others = merged(Splice(self.top(slot), self.lines.end(slot.end)) for slot in slots)
        if not self.lines.is_first(slots[0].start):  # What follows moves up beside the dash.
            end = self.lines.skip(_WHITE_SPACE, first.end)
            while others and others[0].start <= end:
                end = self.lines.skip(_WHITE_SPACE, others.pop(0).end)
            first = Splice(slots[0].start, end)
        yield from (first, *others)

    def finish(self, splices: list[Splice]) -> list[Splice]:
        """A block of text that ends a file holds the last newline, or its lack."""
        splices = merged(splices)
        if not (self.lines.lacks_last_newline and splices and splices[-1].end == len(self.text)):
            return super().finish(splices)
        start, _, text = splices[-1]
        slot = None
        group: Group | None = self.root
        while inside := [each for each in group.slots if each.start < start] if group else []:
            slot, group = inside[-1], inside[-1].inner
        header = slot and _BLOCK_HEADER.match(self.text, slot.value_start, slot.end)
        if not (slot and header) or slot.new or "-" in header[0]:
            return super().finish(splices)
        if start == len(self.text) == self.lines.end(slot.end):
            stripping = Splice(*header.span(), header[0].replace("+", "") + "-")
            return super().finish([*splices, stripping])
        return self.lines.restored(splices, ends_with_newline=not text)


def _is_plain(text: str, is_in_brackets: bool) -> bool:
    """Whether every reader takes it for text without quotes."""
    if not (text.isprintable() and _PLAIN.fullmatch(text)) or _UNCLEAR.fullmatch(text):
        return False
    if is_in_brackets and re.search(r"[,\[\]{}?:]", text):
        return False
    return bool(_RESOLVER.resolve(yaml.ScalarNode, text, (True, False)).endswith(":str"))


def _text(text: str, quote: str, is_in_brackets: bool) -> str:
    if quote not in ("'", '"') and _is_plain(text, is_in_brackets):
        return text
    if quote == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return "".join(
        each if each.isprintable() else each.encode("unicode_escape").decode()
        for each in json.dumps(text, ensure_ascii=False)
    )
