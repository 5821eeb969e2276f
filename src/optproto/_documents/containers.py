"""The part of the reader that reads lists and maps, whole or one item at a time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from google.protobuf.message import Message

from optproto._documents.keys import Edits, split_index, split_key
from optproto._documents.record import Place, Record
from optproto._documents.shorthand import as_items, read_whole
from optproto._errors import OptionsError, UnknownNameError
from optproto._model import Field, Kind, ListField, MapField, Schema, TextKind
from optproto._paths import path_step
from optproto._syntax import (
    Assigned,
    Pairs,
    Unquoted,
    Variable,
    line_of,
    pairs_of,
)
from optproto._wording import show


class ContainerReader:
    """Leaves the messages in them to `Reader`."""

    __slots__ = ("ignore_unknown", "is_whole", "record", "top")

    def __init__(self, top: Schema, record: Record, ignore_unknown: bool, is_whole: bool) -> None:
        self.top, self.record = top, record
        self.ignore_unknown, self.is_whole = ignore_unknown, is_whole

    def fields(
        self, schema: Schema, message: Message, pairs: Iterable[Any], place: Place, level: int
    ) -> None:
        raise NotImplementedError

    def message(
        self, kind: Any, message: Message, value: Any, place: Place, step: str, level: int
    ) -> None:
        raise NotImplementedError

    def refuse(self, error: OptionsError, place: Place, step: str, node: object) -> None:
        if not (self.ignore_unknown and isinstance(error, UnknownNameError)):
            self.record.refuse(error, place, step, node)

    def value(self, kind: Kind, value: Any, place: Place, step: str) -> Any:
        """The raw form of a value that is read as a whole."""
        raw = read_whole(kind, value) if isinstance(kind, Schema) else kind.read(value)
        if kind.doubt and isinstance(value, Unquoted):
            self.record.doubt(kind.doubt(value), place, step, value)
        return raw

    def container(
        self, field: Any, message: Message, value: Any, outer: Place, step: str, level: int
    ) -> None:
        if isinstance(field, MapField):
            self.entries(field, message, value, outer.enter(step, merges=True), level)
        elif type(value) is Edits:
            self.edit_items(field, message, value, outer, step, level)
        else:
            self.items(field, message, value, outer, step, level)

    def items(
        self, field: ListField, message: Message, value: Any, outer: Place, name: str, level: int
    ) -> None:
        items, kind = as_items(field, value), field.kind
        if not items and not self.is_whole:
            field.check_may_be_empty()
        if (
            isinstance(value, str)
            and "," in value
            and isinstance(kind, TextKind)
            and not kind.split
        ):
            several = ", ".join(item.strip() for item in value[:200].split(","))
            doubt = f"is read as one item; for several, write [{several}]"
            self.record.doubt(doubt, outer, name, outer.keys[name])
        message.ClearField(field.name)
        stored, place = getattr(message, field.name), outer.enter(name, merges=False)
        for index, item in enumerate(items):
            step = f"[{index}]"
            place.keys[step] = item
            try:
                if type(item) is Pairs and isinstance(kind, Schema):  # A new item is empty already.
                    self.fields(kind, stored.add(), item.pairs, place.enter(step, False), level + 1)
                elif field.schema:
                    self.message(kind, stored.add(), item, place, step, level)
                else:
                    stored.append(self.value(kind, item, place, step))
            except OptionsError as error:
                nodes = (item, value, outer.keys[name])
                self.refuse(error, place, step, next(filter(line_of, nodes), None))
                self.record.failed.append(place.path_to())

    def edit_items(
        self, field: ListField, message: Message, edits: Edits, outer: Place, name: str, level: int
    ) -> None:
        if not field.is_set(message):
            field.set(message, None)  # The default's item can be changed too.
        stored, place = getattr(message, field.name), outer.enter(name, merges=True)
        for key, item in edits.pairs:
            try:
                index, rest = split_index(key, len(stored))
                if item is None and not rest and not field.kind.takes_null:
                    raise OptionsError("an item cannot be null; to remove one, set the whole list")
            except OptionsError as error:
                self.refuse(error, outer, name, key)
            else:
                self.part(field, stored, index, f"[{index}]", key, rest, item, place, level)

    def entries(
        self, field: MapField, message: Message, value: Any, place: Place, level: int
    ) -> None:
        pairs, kind = pairs_of(value), field.kind
        if pairs is None:
            raise OptionsError(f"expected a mapping, got {show(value)}")
        stored, is_edit = getattr(message, field.name), type(value) is Edits
        # Where a value has no parts, a dot belongs to the key.
        has_parts = kind is kind.schema or not kind.is_atomic
        separators = ".[" if kind.takes_null else "." * has_parts
        for key, item in pairs:
            name, rest = split_key(key, separators) if is_edit else (key, "")
            if type(key) is Variable and name == key:
                name = name.replace(".", "__")
            if rest.startswith("[") and rest == key:
                self.refuse(OptionsError(f"is not a list, so it has no {key}"), place, "", key)
                continue
            try:
                raw_key = field.key_kind.read(name)
            except OptionsError as error:
                self.refuse(error, place, path_step(name), key)
                continue
            step = path_step(raw_key)
            # In plain data null is a value, so there only a dotted key can remove an entry.
            if item is not None or (kind.takes_null and not is_edit):
                self.part(field, stored, raw_key, step, key, rest, item, place, level)
            elif rest:
                # Nothing is created, but the key is checked.
                entries = stored if raw_key in stored else getattr(type(message)(), field.name)
                self.part(field, entries, raw_key, step, key, rest, item, place, level)
            elif not self.record.is_repeat(place, step, key):
                stored.pop(raw_key, None)
                place.note_reset(step)

    def part(
        self,
        field: Field,
        stored: Any,
        index: Any,
        step: str,
        key: Any,
        rest: str,
        item: Any,
        place: Place,
        level: int,
    ) -> None:
        """One item of a list or one entry of a map. `rest` is the part of `key` that goes on."""
        try:
            if rest and not field.schema:
                raise OptionsError(f"is one value, so {show(str(key))} cannot reach into it")
            if rest:
                item = Edits([], line_of(key)).add(key, rest, item)
                note_edit(place, step, item)
            elif self.record.is_repeat(place, step, key):
                return
            item = resolved(item, field.kind)
            if field.schema:
                self.message(field.kind, stored[index], item, place, step, level)
            else:
                stored[index] = self.value(field.kind, item, place, step)
        except OptionsError as error:
            self.refuse(error, place, step, key)


def resolved(value: Any, kind: Kind) -> Any:
    return value.resolve(kind, False) if type(value) is Assigned else value


def note_edit(place: Place, step: str, edit: Edits) -> None:
    if place.keys.setdefault(step, edit) is not edit:
        place.enter(step, merges=False)  # If this layer replaced the value, that still holds.
