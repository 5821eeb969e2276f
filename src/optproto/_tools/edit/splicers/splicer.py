"""Replacing, adding and removing slots, whether they share a line or have lines of their own."""

from __future__ import annotations

from collections.abc import Iterator

from optproto._tools.edit.outline import Group, New, Slot
from optproto._tools.edit.splicers.lines import SPACES
from optproto._tools.edit.splicers.printer import Printer
from optproto._tools.edit.splices import Splice, merged, spliced


class Splicer(Printer):
    def splices(self) -> list[Splice]:
        """Carries out the marks on the outline."""
        # Where two groups end together, what is added to the inner one must come first.
        groups = sorted(self.root.marked, key=lambda group: -group.depth)
        return self.finish([splice for group in groups for splice in self.rearrange(group)])

    def finish(self, splices: list[Splice]) -> list[Splice]:
        return self.lines.restored(merged(splices))

    def rearrange(self, group: Group) -> Iterator[Splice]:
        order = [*self._spread_out(group)]
        kept = [each for each in order if isinstance(each, Slot)]
        removed = [slot for slot in group.slots if slot.is_removed]
        if not group.slots:
            yield from self.fill(group, [each for each in order if isinstance(each, New)])
            return
        if not order:
            yield from self.empty(group)
            return
        if not kept:  # The first new slot takes the place of an old one, and so its layout.
            kept = [removed.pop(0)]
            yield from self._overwrite(kept[0], order[0])  # type: ignore[arg-type]
            order[0] = kept[0]
        added: dict[Slot | None, list[New]] = {}
        anchor = None
        for each in order:
            if isinstance(each, Slot):
                anchor = each
            else:
                added.setdefault(anchor, []).append(each)
        if None in added:
            yield self.insert_before(kept[0], added[None])
        for slot in kept:
            if slot.new:
                yield from self.replace(slot, slot.new.value)
            if slot in added:
                yield from self._insert_after(slot, added[slot], slot is kept[-1])
        last = kept[-1]
        if last.separator is not None and not self._ends_with_comma(group):
            is_needed = last in added and self.is_alone(last)
            yield from [] if is_needed else [Splice(last.separator, last.separator + 1)]
        yield from self.remove(removed)

    def _spread_out(self, group: Group) -> Iterator[Slot | New]:
        for each in group.arranged():
            is_entry = isinstance(each, New) and each.key is not None
            yield from self.spread(each, group) if is_entry else [each]  # type: ignore[arg-type]

    # How a slot stands.

    def is_alone(self, slot: Slot) -> bool:
        """Whether it has its lines to itself."""
        return self.lines.is_first(slot.start) and self.lines.is_last(slot.after)

    def indent(self, slot: Slot) -> str | None:
        """For the later lines of what takes its place, or stands beside it."""
        is_tall = self.is_alone(slot) or self.lines.is_broken(slot.start, slot.end)
        return self.lines.indent(slot.start) if is_tall else None

    def top(self, slot: Slot) -> int:
        """Where the lines of a slot that is alone start."""
        if slot.takes_comments and self.lines.is_first(slot.start):
            return self.lines.above_blank(self.lines.above_comments(slot.start, slot.floor))
        return self.lines.start(slot.start)

    def _ends_with_comma(self, group: Group) -> bool:
        return group.slots[-1].separator is not None

    def _comma_after(self, slot: Slot) -> str:
        if slot.separator is not None:
            return self.text[slot.separator]
        return self.comma_in(slot.group, slot.group.is_list)

    def _beside(self, slot: Slot, new: New) -> str:
        if (source := new.source) and bool(source.key) == bool(slot.key):
            return self.text[source.start : source.end]
        if source:  # Text format's items may stand in brackets, or each under the key.
            key = f"{slot.key}{self.gap(new.value, slot)}" if slot.key else ""
            return key + self.text[source.value_start : source.end]
        is_alike = slot.key == new.key and self.shape(slot.node) == self.shape(new.value)
        like = slot if is_alike and not slot.is_alias else self.like(slot.group, new)
        return self.entry(new, like, self.indent(slot), slot.group)

    def _spacing(self, slot: Slot, new: New) -> str:
        """A blank line, if the last of its like is set apart by one."""
        like = new.source or self.like(slot.group, new)
        if not (like and like.group is slot.group and self.is_alone(like)):
            return ""
        is_block = like is new.source or self.lines.is_broken(like.start, like.end)
        top = self.lines.above_comments(like.start, like.floor)
        return "\n" * (is_block and self.lines.above_blank(top) < top)

    # Replacing.

    def replace(self, slot: Slot, value: object) -> Iterator[Splice]:
        is_alike = not isinstance(value, (dict, list)) or self.shape(slot.node) == self.shape(value)
        like = slot if is_alike else self.like(slot.group, New(slot.key, value))
        text = self.value(value, like, self.indent(slot))
        yield Splice(slot.value_start, slot.end, text)

    def _overwrite(self, slot: Slot, new: New) -> Iterator[Splice]:
        yield Splice(slot.start, slot.end, self._beside(slot, new))
        if self.is_alone(slot):
            end = self.lines.end(slot.after) - 1
            yield Splice(slot.after, end - (self.text[end - 1] == "\r"))

    # Adding.

    def _insert_after(self, slot: Slot, added: list[New], is_last: bool) -> Iterator[Splice]:
        comma = self._comma_after(slot)
        if not self.is_alone(slot):
            lead = comma + (self.space_in(slot.group) if comma else " ")
            yield Splice(slot.end, slot.end, "".join(lead + self._beside(slot, n) for n in added))
            return
        if slot.separator is None and comma:
            yield Splice(slot.end, slot.end, comma)
        commas = [comma] * len(added)
        if is_last and not self._ends_with_comma(slot.group):
            commas[-1] = ""
        lines = (
            self._spacing(slot, new) + self._line(slot, new, comma)
            for new, comma in zip(added, commas, strict=True)
        )
        end = self.lines.end(slot.after)
        yield Splice(end, end, "".join(lines))

    def _line(self, slot: Slot, new: New, comma: str) -> str:
        """For a slot that has its lines to itself. One that moves brings its comments."""
        above, rest = "", "\n"
        if (source := new.source) and self.is_alone(source):
            source.takes_comments = source.group is slot.group
            above = self.text[self.top(source) : self.lines.start(source.start)].lstrip("\r\n")
            rest = self.text[source.after : self.lines.end(source.after)]
        return f"{above}{self.indent(slot)}{self._beside(slot, new)}{comma}{rest}"

    def insert_before(self, slot: Slot, added: list[New]) -> Splice:
        """Before the first slot that stays, and before the comments that describe it."""
        comma, group = self._comma_after(slot), slot.group
        if not self.is_alone(slot):
            tail = comma + (self.space_in(group) if comma else " ")
            text = "".join(self._beside(slot, new) + tail for new in added)
            return Splice(slot.start, slot.start, text)
        lines = [self._line(slot, new, comma) + self._spacing(slot, new) for new in added]
        top = self.lines.above_comments(slot.start, slot.floor)
        return Splice(top, top, "".join(lines))

    def fill(self, group: Group, added: list[New]) -> Iterator[Splice]:
        """For a group that has no slots."""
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
        """Removes every slot. The brackets close up, unless comments stay between them."""
        splices = merged(self.remove(group.slots))
        if self.is_bracketed(group):
            start, end = group.node.start + 1, group.node.end - 1
            inside = [Splice(each.start - start, each.end - start) for each in splices]
            if not spliced(self.text[start:end], inside).strip():
                splices = [Splice(start, end)]
        yield from splices

    def remove(self, slots: list[Slot]) -> Iterator[Splice]:
        """Each takes its comma. Those with a line to themselves take that, comment and all."""
        runs: list[Splice] = []
        for slot in slots:
            start, end = slot.start, slot.after
            if slot.takes_comments:
                yield Splice(self.top(slot), self.lines.start(start))
            if self.lines.is_broken(slot.end, end):  # A comma that starts a later line.
                yield Splice(end - 1, self.lines.skip(SPACES, end))
                end = slot.end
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
