"""Marks on a file's outline the least that makes it load as the wanted options."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from optproto._base.errors import OptionsError
from optproto._base.paths import Path, key_step, print_path
from optproto._inspect.walk import Part
from optproto._layers.record import Place, Record
from optproto._model import AnyKind, EnumKind, Field, ListField, MapField, Schema
from optproto._syntax.nodes import Pairs
from optproto._tools.edit.alignment import aligned, staying
from optproto._tools.edit.outline import Group, Moved, Slot
from optproto._tools.edit.sides import Sides, is_same, unpacked
from optproto._tools.edit.sites import (
    EntriesSite,
    ItemSpot,
    Site,
    Spot,
    append,
    field_splitter,
    items_of,
    key_splitter,
)
from optproto._tools.edit.spelling import Spelling


class History(NamedTuple):
    """The records of the bases, of the file, and of a change that is made of layers."""

    bases: Sequence[Record]
    file: Record
    changes: Sequence[Record]


class Planner:
    def __init__(self, format: str, spelling: Spelling, history: History) -> None:
        self._spelling, self._history = spelling, history
        self._is_text, self._has_null = format == "text", format in ("json", "yaml")
        self._format_name = "text format" if self._is_text else format.upper()
        # What the file gives that could not be read, and all that holds such a value.
        self._failed = {*history.file.failed}
        self._damaged = {path[:n] for path in self._failed for n in range(len(path) + 1)}
        # What each node must become, and the aliases, which wait to see if their anchor does.
        self._edited: dict[int, Part | None] = {}
        self._aliases: list[tuple[Spot, Sides]] = []

    def plan(self, root: Group, sides: Sides) -> None:
        assert sides.wanted
        assert sides.wanted.kind.schema
        self._message(sides.wanted.kind.schema, Site(root), sides)
        for spot, shared in self._aliases:
            node = id(spot.slot.node if spot.slot else spot.inherited)
            if not is_same(self._edited.get(node, shared.old), shared.wanted):
                self._rewrite(spot, shared)

    # One value.

    def _update(self, spot: Spot, sides: Sides) -> None:
        if spot.slot and not spot.is_shared:
            self._edited[id(spot.slot.node)] = sides.wanted
        if sides.wanted is None or sides.is_reset:
            self._reset(spot, sides)
        elif spot.is_shared and not spot.dotted:
            self._aliases.append((spot, sides))
        elif not self._update_inside(spot, sides) and not self._says(spot, sides):
            self._rewrite(spot, sides)

    def _is_settled(self, sides: Sides) -> bool:
        return (
            not sides.named and sides.path not in self._damaged and is_same(sides.old, sides.wanted)
        )

    def _says(self, spot: Spot, sides: Sides) -> bool:
        """Whether the file can stay as it is typed."""
        if not is_same(sides.old, sides.wanted) or sides.path in self._damaged:
            return False
        assert sides.wanted
        kind, node = sides.wanted.kind, spot.slot.node if spot.slot else None
        is_given = node is not None or spot.dotted or (spot.own and kind.takes_null)
        return not sides.is_asked_for or bool(is_given and not _is_unknown_name(sides, node))

    def _rewrite(self, spot: Spot, sides: Sides) -> None:
        node = spot.slot.node if spot.slot else None
        value = self._whole(sides, node)
        is_implied = value == {} and sides.under and not spot.is_mentioned and not spot.is_inherited
        if not is_implied or sides.is_asked_for or not sides.old:
            spot.write(value)

    def _reset(self, spot: Spot, sides: Sides, *, is_pushed_out: bool = False) -> None:
        """Where removing the entry would let another value show, it is overridden."""
        shows = not is_same(sides.under, sides.wanted)
        if self._has_null:
            is_needed = shows or spot.is_inherited or (sides.is_reset and self._is_in_base(sides))
            is_null = spot.slot and spot.slot.node is None and not spot.dotted
            if is_needed and not is_null:
                spot.write(None)
            elif not is_needed and not (is_null and is_same(sides.old, sides.wanted)):
                spot.drop()
        elif not shows or is_pushed_out:
            spot.drop()
        elif sides.wanted and not isinstance(sides.wanted.container, MapField):
            self._update(spot, sides._replace(named=None, old=sides.old if spot.own else None))
        else:
            cause = f"a base sets it, and {self._format_name} has no null to reset it with"
            raise OptionsError(cause).under(print_path(sides.path))

    def _is_in_base(self, sides: Sides) -> bool:
        if any(isinstance(step, int) for step in sides.path):  # A list replaces the base's.
            return False
        places = (_place_at(record, sides.path[:-1]) for record in self._history.bases)
        return any(place and sides.path[-1] in place.entries for place in places)

    def _opened(self, sides: Sides) -> Sides:
        """As the file has it: in a document, plain data is a map or a list."""
        assert sides.wanted
        if sides.wanted.container:
            return sides
        is_any = isinstance(sides.wanted.kind, AnyKind)
        if sides.wanted.kind.is_atomic:  # It is not merged with a base's.
            sides = sides._replace(under=None)
        return sides if self._is_text or is_any else sides.opened(Part.inside)

    def _has_fields(self, part: Part) -> bool:
        return not part.container and bool(
            part.kind.schema if self._is_text else part.kind.has_fields
        )

    # A value that the file has.

    def _update_inside(self, spot: Spot, sides: Sides) -> bool:
        """Changes the parts of a value. False if it has to be written whole."""
        if not spot.is_mentioned or spot.is_shared or sides.path in self._failed:
            return False
        sides, slot = self._opened(sides), spot.slot
        wanted, group = sides.wanted, slot.inner if slot and isinstance(slot.node, Pairs) else None
        assert wanted
        if sides.old is None or (slot and slot.node is None and not spot.dotted):
            return False
        if isinstance(wanted.container, ListField):
            return self._list(spot, sides)
        if isinstance(wanted.container, MapField):
            site = (
                EntriesSite(wanted.container.key_kind, spot)
                if self._is_text
                else spot.inside(group)
            )
            self._map(wanted.container, site, sides)
        elif isinstance(wanted.kind, AnyKind) and not _shows_bytes(group):
            return self._packed(spot, group, sides)
        elif not (self._has_fields(wanted) or (group and wanted.kind.reads_fields)):
            return False
        elif group or not (
            wanted.kind.is_atomic or self._spelling.short_form(sides, slot and slot.node)
        ):
            if slot and not group:  # A short form or a null, which dotted keys then refine.
                sides = sides._replace(under=None if slot.node is None else sides.old)
            assert wanted.kind.schema
            self._message(wanted.kind.schema, site := spot.inside(group), sides)
        else:
            return False
        is_gone = not slot and not site.new and all(each.is_removed for _, each in spot.dotted)
        if is_gone and not wanted.container and not sides.under:
            spot.add({})
        return True

    def _packed(self, spot: Spot, group: Group | None, sides: Sides) -> bool:
        held = sides.opened(unpacked)
        assert held.wanted
        if held.old is None or isinstance(held.wanted.kind, AnyKind):
            return False
        if self._is_text:
            group = group.slots[0].inner if group and group.slots else None
        elif not held.wanted.kind.has_fields:  # A well-known type stands under the key "value".
            values = [slot for slot in group.slots if slot.key == "value"] if group else []
            if values and not spot.dotted:
                self._update(ItemSpot(values[0]), held.inner("value", lambda part: part))
            return bool(values) and not spot.dotted
        if not (group or spot.dotted):
            return False
        assert held.wanted.kind.schema
        self._message(held.wanted.kind.schema, spot.inside(group), self._opened(held))
        return True

    def _message(self, schema: Schema, site: Site, sides: Sides) -> None:
        assert sides.wanted
        spots, message = site.spots(field_splitter(schema)), sides.wanted.raw
        for field in _fields_at_stake(schema, sides, spots):
            inner, spot = sides.field(schema, field), spots.get(field) or site.spot()
            neighbours = site.group.node if site.group else None
            spot.new_key = partial(self._spelling.key, field, schema, neighbours)
            if field.oneof and inner.wanted is None:
                has_rival = message.WhichOneof(field.oneof) is not None
                # Once the file's own member goes, the base's would come back.
                is_uncovered = inner.under and not has_rival and not spot.is_mentioned
                if is_uncovered or not self._is_settled(inner):
                    self._reset(spot, inner, is_pushed_out=has_rival)
            elif not self._is_settled(inner):
                is_dropped = not inner.named and self._is_left_out(field, inner)
                (self._reset if is_dropped else self._update)(spot, inner)

    def _is_left_out(self, field: Field, sides: Sides) -> bool:
        """Whether a default that nobody named is better left out than written over the old."""
        if not sides.wanted or not field.is_default(sides.wanted.raw):
            return False
        return bool(self._history.changes) or sides.wanted.raw in ("", b"")

    def _map(self, field: MapField, site: Site, sides: Sides) -> None:
        under, old, wanted = (part.items() if part else {} for part in sides[1:4])
        spots, named = site.spots(key_splitter(field)), sides.named.inner if sides.named else {}
        for key in under | old | wanted:
            step = key_step(key)
            parts = under.get(key), old.get(key), wanted.get(key)
            inner = Sides((*sides.path, step), *parts, named.get(step))
            if not self._is_settled(inner):
                spot = spots.get(key) or site.spot()
                spot.new_key = partial(self._spelling.map_key, key)
                if inner.wanted is None and field.kind.takes_null and not self._is_text:
                    self._remove_from_data(spot, inner)
                else:
                    self._update(spot, inner)

    def _remove_from_data(self, spot: Spot, sides: Sides) -> None:
        if sides.under or spot.is_inherited:
            giver = "a base" if sides.under else "<<"
            cause = f"{giver} gives this key, and in plain data null is a value and not a removal"
            raise OptionsError(cause).under(print_path(sides.path))
        spot.drop()

    def _list(self, spot: Spot, sides: Sides) -> bool:
        assert sides.old
        assert sides.wanted
        old, wanted = [*sides.old.items().values()], [*sides.wanted.items().values()]
        items = [each for each in items_of(spot) if not _is_unknown_name(sides, each.node)]
        # Outside text format, a list that is written as its one item cannot take a second.
        is_lone = not self._is_text and spot.slot and not isinstance(spot.slot.node, list)
        if spot.dotted or len(items) != len(old) or (is_lone and len(wanted) != 1):
            return False
        if self._is_text and not wanted and not any(isinstance(s.node, list) for s in spot.own):
            is_needed = sides.is_asked_for and sides.named and sides.named.replaced
            if is_needed or not is_same(sides.under, sides.wanted):
                spot.own[-1].insert([])
        sources = self._sources(sides, old, wanted)
        stays, named = staying(sources), sides.named.inner if sides.named else {}
        for index in {*range(len(old))} - {*stays.values()}:
            items[index].remove()
        previous: Slot | None = None
        for index, part in enumerate(wanted):
            source = sources.get(index)
            inner = Sides((*sides.path, index), None, None, part, named.get(index))
            if source is not None:
                inner = inner._replace(path=(*sides.path, source), old=old[source])
            if index in stays:
                previous = items[stays[index]]
                if not self._is_settled(inner):
                    self._update(ItemSpot(previous), inner)
                continue
            like = previous or (items[0] if items else None)
            value = self._whole(inner, like and like.node)
            value = value if source is None else Moved(items[source], value)
            if like:
                like.insert(value, before=previous is None)
            else:
                append(spot, [], value)
        return True

    def _sources(self, sides: Sides, old: list[Part], wanted: list[Part]) -> dict[int, int]:
        """For each wanted item that was there before, its old index."""
        if not sides.named or sides.named.replaced:
            return aligned(old, wanted)
        # Layers say which items they remove, and so can tell equal ones apart.
        survivors: list[int] = [*range(len(old))]
        path: Path | None = sides.path
        for record in self._history.changes:
            place = _place_at(record, path or ())
            removed = {*place.removed} if place else ()
            survivors = [each for index, each in enumerate(survivors) if index not in removed]
            path = record.after_removals(path or ())
        return dict(enumerate(survivors))

    # A value that is written anew.

    def _whole(self, sides: Sides, like: object = None) -> object:
        """What to write, over the bases alone. `like` is the node that it replaces or follows."""
        if (short := self._spelling.short_form(sides, like)) is not None:
            return short
        sides = self._opened(sides._replace(old=sides.under))
        sides, wanted = sides._replace(old=sides.under), sides.wanted
        assert wanted
        if isinstance(wanted.container, ListField):
            named = sides.named.inner if sides.named else {}
            like = like[0] if isinstance(like, list) and like else like
            return [
                self._whole(Sides((*sides.path, index), None, None, item, named.get(index)), like)
                for index, item in wanted.items().items()
            ]
        if isinstance(wanted.container, MapField):
            site = EntriesSite(wanted.container.key_kind) if self._is_text else Site()
            self._map(wanted.container, site, sides)
            return site.value()
        if isinstance(wanted.kind, AnyKind) and wanted.kind.unpack(wanted.raw):
            return self._whole_packed(wanted.raw.type_url, sides.opened(unpacked))
        if wanted.kind.schema and self._has_fields(wanted):
            self._message(wanted.kind.schema, site := Site(), sides)
            return site.value()
        try:
            value = self._spelling.whole(sides, like)
            if value is None and not self._has_null:
                raise OptionsError(f"is null, which {self._format_name} cannot write")
        except OptionsError as error:
            raise error.under(print_path(sides.path)) from None
        return value

    def _whole_packed(self, type_url: str, held: Sides) -> object:
        assert held.wanted
        if self._is_text:
            return {f"[{type_url}]": self._whole(held)}
        if not held.wanted.kind.has_fields:
            return {"@type": type_url, "value": self._whole(held.inner("value", lambda part: part))}
        assert held.wanted.kind.schema
        self._message(held.wanted.kind.schema, site := Site(), held)
        return {"@type": type_url, **site.new}


def _fields_at_stake(schema: Schema, sides: Sides, spots: dict[object, Spot]) -> list[Field]:
    """Those that any side sets or names, in the schema's order."""
    parts = filter(None, (sides.under, sides.old, sides.wanted))
    fields = {schema.by_descriptor.get(each) for part in parts for each, _ in part.raw.ListFields()}
    fields |= {schema.fields.get(str(name)) for name in (sides.named.inner if sides.named else ())}
    fields |= {field for field in spots if isinstance(field, Field)}
    return sorted(filter(None, fields), key=lambda field: field.number)


def _place_at(record: Record, path: Path) -> Place | None:
    place: Place | None = record.top
    for step in path:
        place = place.inner.get(step) if place else None
    return place


def _shows_bytes(group: Group | None) -> bool:
    """Whether an `Any` is written as its own two fields, which text format allows."""
    keys = {slot.key for slot in group.slots} if group else ()
    return "type_url" in keys and "@type" not in keys


def _is_unknown_name(sides: Sides, node: object) -> bool:
    """Whether it is the name of an enum's value that `ignore_unknown` passed over."""
    kind = sides.wanted.kind if sides.wanted else None
    is_name = isinstance(node, str) and node[:1].isalpha()
    return isinstance(kind, EnumKind) and is_name and kind.numbers.find(str(node)) is None
