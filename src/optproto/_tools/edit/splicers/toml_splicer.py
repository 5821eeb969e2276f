"""TOML. What is in brackets is edited as in the other formats; this adds tables.

A table's parts may lie anywhere in the file, so tables are edited through their statements.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from optproto._base.paths import Path, starts_of
from optproto._files.formats.spelling import toml_key, toml_scalar
from optproto._syntax.nodes import Pairs
from optproto._syntax.toml_text import TomlDocument
from optproto._tools.edit.outline import Element, Group, New, RefusalError
from optproto._tools.edit.splicers.splicer import Splicer, entries_of
from optproto._tools.edit.splices import Splice, merged

# One that TOML's own type holds whole.
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:]{8}(\.\d{1,6})?(Z|[-+]\d\d:\d\d)")
_LICENCE = re.compile(r"(?i)copyright|licen[cs]e")


class TomlSplicer(Splicer):
    colon, padding = " = ", " "

    def __init__(self, text: str, tree: object, is_wary: bool = False) -> None:
        super().__init__(text, tree)
        assert isinstance(tree, TomlDocument)
        self._statements = tree.statements
        # The positions of the statements that give a path, or something in it.
        self._within: dict[Path, list[int]] = {(): []}
        for position, statement in enumerate(tree.statements):
            for start in starts_of(statement.path):
                self._within.setdefault(start, []).append(position)
        self._new_tables: list[Splice] = []
        self._moved: list[Splice] = []

    def is_bracketed(self, group: Group) -> bool:
        return group.holder is not None and super().is_bracketed(group)

    def read(self, group: Group) -> Iterator[Element]:
        if self.is_bracketed(group) and not self._has_dotted_keys(group):
            yield from super().read(group)
            return
        for key, node in entries_of(group.node):
            span: Any = getattr(key, "value_span", node)
            start = key.start if key is not None and not group.is_list else span.start
            yield Element(group, key, node, start, span.start, span.end)

    def _has_dotted_keys(self, group: Group) -> bool:
        """Whether a table in braces has keys such as `a.b`."""
        nodes = [] if group.is_list else [node for _, node in entries_of(group.node)]
        return any(isinstance(node, Pairs) and self.text[node.start] != "{" for node in nodes)

    # Printing.

    def scalar(self, value: Any, like: Element | None) -> str:
        was_time = like and like.new and _TIME.match(self.text, like.value_start)
        if was_time and _TIME.fullmatch(str(value)):
            return str(value)
        written = self.written(like)
        is_long = written in ('"""', "'''") and "\r" not in self.text
        return toml_scalar(value, written if is_long else written[:1])

    def key(self, key: str, like: Element | None) -> str:
        return toml_key(key)

    def wants_lines(self, parts: list[New]) -> bool:
        return parts[0].key is None and isinstance(parts[0].value, dict)

    def is_tall(self, group: Group) -> bool:
        return group.is_list and super().is_tall(group)

    def _dotted(self, path: Path) -> str:
        return ".".join(toml_key(step) for step in path if isinstance(step, str))

    def _goes_in_table(self, value: object, like: Element | None) -> bool:
        is_tables = isinstance(value, list) and value and all(type(v) is dict for v in value)
        is_inline = like and like.inner and self.is_bracketed(like.inner)
        return bool(is_tables or (isinstance(value, dict) and value)) and not is_inline

    def _table(self, path: Path, value: Any, like: Element | None, indent: str) -> str:
        """A table, or an item if the path ends in a number, or a list of those."""
        model = like.inner if like else None
        if isinstance(value, list):
            return "".join(
                self._table((*path, 0), item, self.like(model, New(None, item)), indent)
                for item in value
            )
        pairs = tables = ""
        for new in (New(*pair) for pair in value.items()):
            its_like = self.like(model, new)
            if self._goes_in_table(new.value, its_like):
                tables += self._table((*path, str(new.key)), new.value, its_like, indent)
            else:
                pairs += f"{indent}{self.entry(new, its_like, indent)}\n"
        if isinstance(path[-1], int):
            return f"\n{indent}[[{self._dotted(path)}]]\n{pairs}{tables}"
        header = f"\n{indent}[{self._dotted(path)}]\n" if pairs or not tables else ""
        return header + pairs + tables

    # Splicing.

    def finish(self, splices: list[Splice]) -> list[Splice]:
        """At one place, keys go before headers, which would claim them."""
        tables = self._new_tables
        if tables and not self.text and not splices:
            tables[0] = tables[0]._replace(text=tables[0].text.lstrip("\n"))
        return merged(splices + tables + self._moved)

    def rearrange(self, group: Group) -> Iterator[Splice]:
        if self.is_bracketed(group) and not self._has_dotted_keys(group):
            yield from super().rearrange(group)
        elif self.is_bracketed(group) or group.path not in self._within:
            yield from self._rearrange_dotted_in_braces(group)
        elif group.is_list:
            yield from self._rearrange_items(group)
        else:
            yield from self._rearrange_table(group)

    def _rearrange_dotted_in_braces(self, group: Group) -> Iterator[Splice]:
        for element in group.elements:
            is_table = element.inner and not self.is_bracketed(element.inner)
            if group.added or element.is_removed or group.following or (element.new and is_table):
                cause = "is in braces with dotted keys, where only a value can be changed"
                raise RefusalError(group.path, cause)
            if element.new:
                yield from self.replace(element, element.new.value)

    def _rearrange_table(self, group: Group) -> Iterator[Splice]:
        added, stays = [], False
        for each in group.arranged():
            if isinstance(each, New):
                added.append(each)
            elif each.new and each.inner and not self.is_bracketed(each.inner):
                each.is_removed = True
                added.append(each.new)
            else:
                stays = True
                yield from self.replace(each, each.new.value) if each.new else ()
        for element in group.elements:
            yield from self._erase(element.path) if element.is_removed else ()
        yield from self._add(group, added)
        own = (self._statements[position].path for position in self._within[group.path])
        if group.holder and not stays and not added and group.path not in own:
            yield from self._add(group.holder.group, [New(group.holder.key, {})])

    def _rearrange_items(self, group: Group) -> Iterator[Splice]:
        assert group.holder
        for element in group.elements:
            within = self._within[element.path]
            indent = self.lines.indent(self._statements[within[0]].start)
            before = [*group.before.get(element, ()), *([element.new] if element.new else [])]
            if text := "".join(self._item(element, new, indent) for new in before):
                top = self._above(within[0])
                self._new_tables.append(Splice(top, top, text[1:] + "\n"))
            after = group.following.get(element, []) + group.added * (element is group.elements[-1])
            if text := "".join(self._item(element, new, indent) for new in after):
                self._new_tables.append(self._after(within[-1], text))
            if element.is_removed or element.new:
                yield from self._erase(element.path)
        if not any(group.arranged()):
            yield from self._add(group.holder.group, [New(group.holder.key, [])])

    def _item(self, like: Element, new: New, indent: str) -> str:
        """It starts with a blank line. One that moves keeps its text."""
        if not isinstance(new.value, dict):
            cause = "is written as [[tables]], so it can hold only mappings"
            raise RefusalError(like.group.path, cause)
        if not new.source:
            return self._table(like.path, new.value, like, indent)
        lines = merged(self._erase(new.source.path, moves=True))
        self._moved += lines
        return "\n" + "".join(self.text[start:end] for start, end, _ in lines).lstrip("\r\n")

    def _above(self, position: int) -> int:
        """The start of a statement's line, or of the comments right above it."""
        floor = self._statements[position - 1].end if position else 0
        start = self._statements[position].start
        has_licence = not position and _LICENCE.search(self.text, 0, start)
        return self.lines.above_comments(start, floor, from_top=not has_licence)

    def _erase(self, path: Path, *, moves: bool = False) -> Iterator[Splice]:
        """The lines that give `path`, and all that lies between a header and its last key."""
        start = 0
        for position in self._within[path]:
            statement = self._statements[position]
            if statement.is_header or len(statement.table) < len(path):
                start = self._above(position) if moves else self.lines.start(statement.start)
                start = self.lines.above_blank(start) if statement.is_header else start
            yield Splice(start, self.lines.end(statement.end))

    def _after(self, position: int, text: str) -> Splice:
        """After the last key under the same header as the statement at `position`."""
        statements = self._statements
        while position + 1 < len(statements) and not statements[position + 1].is_header:
            position += 1
        end = self.lines.end(statements[position].end) if statements else len(self.text)
        return Splice(end, end, text)

    def _add(self, group: Group, added: list[New]) -> Iterator[Splice]:
        path, within = group.path, self._within[group.path]
        own = [s for p in within if len((s := self._statements[p]).table) <= len(path)]
        last = own[-1] if own else None
        indent = self.lines.indent(last.start) if last else ""
        prefix = self._dotted(path[len(last.table) :]) if last else ""
        pairs = tables = ""
        for new in added:
            like = self.like(group, new)
            if not prefix and self._goes_in_table(new.value, like):
                tables += self._table((*path, str(new.key)), new.value, like, "")
            else:
                entry = self.entry(new, like, indent, group)
                pairs += f"{indent}{prefix and prefix + '.'}{entry}\n"
        if pairs and last:
            yield Splice(end := self.lines.end(last.end), end, pairs)
        elif pairs:
            yield from self._first_pairs(path, pairs)
        if tables:
            self._new_tables.append(self._after(within[-1] if within else 0, tables))

    def _first_pairs(self, path: Path, pairs: str) -> Iterator[Splice]:
        """For a table that so far only holds other tables."""
        if not self._statements:
            yield Splice(len(self.text), len(self.text), pairs)
            return
        top = self._above(self._within[path][0])
        if path:
            self._new_tables.append(Splice(top, top, f"[{self._dotted(path)}]\n{pairs}\n"))
        else:
            yield Splice(top, top, pairs + "\n")
