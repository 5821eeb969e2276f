"""Where a file speaks of a field or a map's key, however it spells that.

A *site* is a message or a map as the file has it: a mapping, some dotted keys, both, or nothing
yet. A *spot* is one of its fields or keys.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.paths import print_path, split_step
from optproto._layers.keys import APPEND, key_marks
from optproto._model import Field, Kind, MapField, Schema
from optproto._syntax.nodes import Inherited
from optproto._tools.edit.outline import Group, Slot

# A slot, and the part of its key that is still to be followed.
Mention = tuple[str, Slot]


class Spot:
    def __init__(self, site: Site) -> None:
        self.site = site
        # The slots that give it, of which only text format has several; and keys that reach in.
        self.own: list[Slot] = []
        self.dotted: list[Mention] = []
        # Whether YAML's `<<` gives it too, and as what.
        self.is_inherited = False
        self.inherited: object = None
        # The key that it gets if it is added.
        self.new_key: Callable[[], str] = str

    @property
    def slot(self) -> Slot | None:
        return self.own[0] if self.own else None

    @property
    def is_mentioned(self) -> bool:
        return bool(self.own or self.dotted)

    @property
    def is_shared(self) -> bool:
        """Whether its value is written elsewhere, under an anchor."""
        return self.own[0].is_alias if self.own else self.is_inherited

    @property
    def node(self) -> object:
        return self.own[0].node if self.own else self.inherited

    def items(self) -> list[Slot]:
        """Those in brackets, and those that stand for a list of one."""
        items: list[Slot] = []
        for slot in self.own:
            items += slot.inner.slots if slot.inner and slot.inner.is_list else [slot]
        return items

    def append(self, value: object) -> None:
        """Adds an item between its brackets."""
        assert self.own[0].inner
        self.own[0].inner.add(None, value)

    def add(self, value: object) -> None:
        self.site.add(self.new_key(), value)

    def write(self, value: object) -> None:
        """Makes `value` all that the file says here."""
        self.drop(keep=1)
        if self.own:
            self.own[0].replace(value)
        else:
            self.add(value)

    def drop(self, keep: int = 0) -> None:
        for slot in (*self.own[keep:], *(slot for _, slot in self.dotted)):
            slot.remove()

    def inside(self, group: Group | None) -> Site:
        """With no mapping of its own, it gets new keys with dots, beside those that it has."""
        dotted = [(rest.removeprefix("."), slot) for rest, slot in self.dotted]
        if group:
            return Site(group, dotted)
        for rest, slot in (*self.dotted[::-1], *(("", slot) for slot in self.own)):
            if (key := str(slot.key)).endswith(rest):
                return Site(None, dotted, partial(_add_dotted, slot, key.removesuffix(rest)))
        # Only fields that this one replaces lead here, so it needs a mapping at last.
        site = Site(None, dotted, lambda *_: self.add(site.new) if len(site.new) == 1 else None)
        return site


class ItemSpot(Spot):
    def __init__(self, slot: Slot) -> None:
        super().__init__(Site())
        self.own = [slot]


class Site:
    def __init__(
        self,
        group: Group | None = None,
        dotted: Iterable[Mention] = (),
        add: Callable[[str, object], None] | None = None,
    ) -> None:
        self.group, self.dotted = group, [*dotted]
        self._add = group.add if group else add
        # What has been added. For a site that is not in the file, that is its new value.
        self.new: dict[str, object] = {}

    def add(self, key: str, value: object) -> None:
        self.new[key] = value
        if self._add:
            self._add(key, value)

    def value(self) -> object:
        return self.new

    def spot(self) -> Spot:
        return Spot(self)

    def spots(self, split: Callable[[str, bool], tuple[object, str]]) -> dict[object, Spot]:
        """`split` takes a key and whether it is part of a dotted one. It gives what the key
        starts with, or None if that is unknown, and the rest.
        """
        spots: dict[object, Spot] = {}
        written = [(slot.key, slot, False) for slot in (self.group.slots if self.group else ())]
        for key, slot, is_part in (*written, *((*each, True) for each in self.dotted)):
            name, rest = split(key or "", is_part)
            spot = spots.get(name) or spots.setdefault(name, self.spot())
            if rest:
                spot.dotted.append((rest, slot))
            else:
                spot.own.append(slot)
        if self.group and hasattr(self.group.node, "written"):
            for key, node in getattr(self.group.node, "pairs", ())[::-1]:  # The first one wins.
                if isinstance(key, Inherited):
                    spot = spots.setdefault(split(key, False)[0], self.spot())
                    spot.is_inherited, spot.inherited = True, node
        return spots


class EntrySpot(Spot):
    """In text format a map's entry is a message, with the fields `key` and `value`."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.entries: list[Slot] = []

    def add(self, value: object) -> None:
        if self.entries and (last := self.entries[-1].inner):
            last.add("value", value)
        else:
            super().add(value)

    def drop(self, keep: int = 0) -> None:
        for entry in () if keep else self.entries:
            entry.remove()


class EntriesSite(Site):
    """A map in text format. `spot` is the field that holds it, if the file has that."""

    def __init__(self, key_kind: Kind, spot: Spot | None = None) -> None:
        super().__init__()
        self._key_kind, self._spot = key_kind, spot
        self._entries = spot.items() if spot else []

    def add(self, key: Any, value: object) -> None:
        self.new[key] = value
        if self._entries:
            self._entries[-1].insert({"key": key, "value": value})
        elif self._spot:
            self._spot.append({"key": key, "value": value})

    def value(self) -> object:
        return [{"key": key, "value": value} for key, value in self.new.items()]

    def spot(self) -> EntrySpot:
        return EntrySpot(self)

    def spots(self, split: Callable[[str, bool], tuple[object, str]]) -> dict[object, Spot]:
        spots: dict[object, EntrySpot] = {}
        for entry in self._entries:
            parts = {str(slot.key): slot for slot in entry.inner.slots} if entry.inner else {}
            key: Any = parts["key"].node if "key" in parts else self._key_kind.read("0")
            if isinstance(key, bytes):
                key = key.decode(errors="replace")
            name = "" if "key" not in parts and isinstance(key, str) else split(key, False)[0]
            spot = spots.setdefault(name, self.spot())
            spot.entries.append(entry)  # Of several with one key, the last wins.
            spot.own = [parts["value"]] if "value" in parts else []
        return {**spots}


def _add_dotted(beside: Slot, start: str, key: str, value: object) -> None:
    beside.insert(value, key=f"{start}.{print_path((key,), whole=True)}")


def field_splitter(schema: Schema) -> Callable[[str, bool], tuple[Field | None, str]]:
    def split(key: str, is_part: bool) -> tuple[Field | None, str]:
        field, rest = schema.find(key), ""
        if field is None:
            name, rest = map(str, split_step(key, in_message=True))
            if not rest and name.endswith(APPEND):
                name, rest = name[:-1], APPEND
            field = schema.find(name)
        if field and field.replaced_by:  # It is read as a dotted key for the new field.
            field, *further = field.replaced_by
            rest = "".join(f".{each.name}" for each in further) + rest
        return field, rest

    return split


def key_splitter(field: MapField) -> Callable[[str, bool], tuple[object, str]]:
    def split(key: str, is_part: bool) -> tuple[object, str]:
        name, rest = split_step(key, key_marks(field.kind)) if is_part else (key, "")
        with suppress(OptionsError):
            return field.key_kind.read(name), rest
        return None, ""

    return split
