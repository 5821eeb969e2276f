"""Reading lists and maps, whole or one item at a time."""

from __future__ import annotations

from typing import Any, Protocol

from google.protobuf.message import Message

from optproto._base.errors import Doubt, OptionsError
from optproto._base.paths import Step, key_step, split_step
from optproto._base.wording import show
from optproto._layers.keys import Edits
from optproto._layers.record import Place, Record
from optproto._layers.shorthand import as_items, resolved
from optproto._model import Kind, ListField, MapField, TextKind
from optproto._syntax.nodes import Entry, Unreadable, Variable, blamed_span, pairs_of, span_of


class ValueReader(Protocol):
    """What reads the values in a list or a map."""

    record: Record
    is_whole: bool

    def message(
        self, kind: Kind, message: Message, value: object, place: Place, step: Step
    ) -> None: ...
    def value(self, kind: Kind, value: object, place: Place, step: Step) -> Any: ...
    def refuse(self, error: OptionsError, place: Place, step: Step, entry: Entry) -> bool: ...


class _Container:
    """One list or map of a message, and the place that notes what a layer does to it."""

    def __init__(self, reader: ValueReader, kind: Kind, stored: Any, place: Place) -> None:
        self.reader, self.record = reader, reader.record
        self.kind, self.stored, self.place = kind, stored, place

    def put(self, index: object, step: Step, entry: tuple[Any, object], rest: str) -> None:
        """One item or entry. `rest` is the part of the key that goes on into it."""
        (key, item), kind, place = entry, self.kind, self.place
        if rest and not kind.schema:
            self.refuse_key(f"is one value, so {show(str(key))} cannot reach into it", key, step)
            return
        if rest:
            item = Edits(key).add(key, rest, item)
            item.note(place, step)
        elif self.record.is_repeat(place, step, entry):
            return
        try:
            item = resolved(item, kind)
            if kind.schema:
                self.reader.message(kind, self.stored[index], item, place, step)
            else:
                self.stored[index] = self.reader.value(kind, item, place, step)
        except OptionsError as error:
            self.reader.refuse(error, place, step, entry)

    def refuse_key(self, cause: str | OptionsError, key: object, *steps: Step) -> None:
        error = OptionsError(cause) if isinstance(cause, str) else cause
        self.record.refuse(error, (*self.place.path, *steps), span_of(key))


def read_list(
    reader: ValueReader,
    field: ListField,
    message: Message,
    value: object,
    place: Place,
    whole: Entry,
) -> None:
    """Replaces the list. `whole` is the entry that gave it, for an item with no span of its own."""
    items, kind = as_items(field, value), field.kind
    if not items and not reader.is_whole:
        field.check_may_be_empty()
    if isinstance(value, str) and "," in value and isinstance(kind, TextKind) and not kind.split:
        several = ", ".join(item.strip() for item in value[:200].split(","))
        doubt = Doubt("", f"is read as one item; for several, write [{several}]", code="one-item")
        reader.record.doubt(doubt, place.path, blamed_span(whole))
    message.ClearField(field.name)
    stored, keys = getattr(message, field.name), getattr(value, "keys", None)
    keys, index = keys if type(keys) is dict else {}, 0
    for position, item in enumerate(items):
        place.entries[index] = entry = keys.get(position), item
        try:
            if field.schema:
                reader.message(kind, stored.add(), item, place, index)
            else:
                stored.append(reader.value(kind, item, place, index))
        except OptionsError as error:
            if not reader.refuse(error, place, index, entry if blamed_span(entry) else whole):
                del place.entries[index]
                continue
            reader.record.failed.append(place.path)
        index += 1


def change_list(
    reader: ValueReader, field: ListField, message: Message, edits: Edits, place: Place
) -> None:
    if not field.is_set(message):
        field.set(message, None)  # The default's item can be changed too.
    items = _Container(reader, field.kind, getattr(message, field.name), place)
    for entry in edits.pairs:
        (key, item), count = entry, len(items.stored)
        index, rest = split_step(key, in_list=True)
        if not isinstance(index, int):
            items.refuse_key(
                f"is a list, so expected an index such as [0], got {show(str(key))}", key
            )
        elif index >= count:
            has = f"the list has {count} item" + "s" * (count != 1)
            items.refuse_key(f"index {index} is past the end: {has}", key)
        elif item is None and not rest and not field.kind.takes_null:
            items.refuse_key("an item cannot be null; to remove one, set the whole list", key)
        else:
            items.put(index, index, entry, rest)


def read_map(
    reader: ValueReader, field: MapField, message: Message, value: object, place: Place
) -> None:
    pairs, kind, is_edit = pairs_of(value), field.kind, type(value) is Edits
    if pairs is None:
        raise OptionsError(f"expected a mapping, got {show(value)}")
    entries = _Container(reader, kind, getattr(message, field.name), place)
    # Where a value has no parts, a dot belongs to the key.
    marks = ".[" if kind.takes_null else "." * (kind.has_fields or not kind.is_atomic)
    key: Any
    for entry in pairs:
        key, item = entry
        if isinstance(key, Unreadable):
            entries.refuse_key(key.cause, key)
            continue
        name, rest = split_step(key, marks) if is_edit else (key, "")
        if type(key) is Variable and name == key:
            name = key.replace(".", "__")
        if rest.startswith("[") and rest == key:
            entries.refuse_key(f"is not a list, so it has no {key}", key)
            continue
        try:
            raw_key = field.key_kind.read(name)
        except OptionsError as error:
            entries.refuse_key(error, key, key_step(name))
            continue
        step = key_step(raw_key)
        # In plain data null is a value, so there only a dotted key can remove an entry.
        is_value = item is not None or (kind.takes_null and not is_edit)
        if is_value or (rest and raw_key in entries.stored):
            entries.put(raw_key, step, entry, rest)
        elif rest:  # Nothing is created, but the key is checked.
            spare = _Container(reader, kind, getattr(type(message)(), field.name), place)
            spare.put(raw_key, step, entry, rest)
        elif not reader.record.is_repeat(place, step, entry):
            entries.stored.pop(raw_key, None)
            place.note_reset(step)
