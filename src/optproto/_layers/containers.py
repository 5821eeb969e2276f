"""Reading lists and maps, whole or one item at a time."""

from __future__ import annotations

from typing import Any

from google.protobuf.message import Message

from optproto._base.errors import Doubt, OptionsError, OutOfBoundsError
from optproto._base.limits import MAX_LEVELS
from optproto._base.paths import Step, key_step, split_step
from optproto._base.wording import quoting, show, worded
from optproto._layers.interface import Reading
from optproto._layers.keys import APPEND, DROPS, Edits, changes_length, key_marks
from optproto._layers.record import Place
from optproto._layers.retired import check_selector
from optproto._layers.selectors import Selector
from optproto._layers.shorthand import as_items, resolved
from optproto._model import Field, ListField, MapField, TextKind
from optproto._syntax.nodes import (
    Assigned,
    Entry,
    Items,
    Pairs,
    Unreadable,
    Valueless,
    Variable,
    blamed_span,
    pairs_of,
)


def read_container(
    reader: Reading,
    field: Field,
    message: Message,
    value: object,
    outer: Place,
    step: Step,
    *,
    deeper: int = 0,
) -> None:
    place = outer.enter(step, isinstance(field, MapField) or type(value) is Edits, deeper)
    if isinstance(field, MapField):
        _read_map(reader, field, message, value, place)
    elif isinstance(field, ListField) and type(value) is Edits:
        _change_list(reader, field, message, value, place)
    elif isinstance(field, ListField):
        key, _ = outer.entries.get(step, (None, None))
        _replace_list(reader, field, message, (key, value), place)


class _Container:
    """One list or map of a message, and the place that notes what a layer does to it."""

    def __init__(self, reader: Reading, field: Field, message: Message, place: Place) -> None:
        self.reader, self.record, self.place = reader, reader.record, place
        self.field, self.kind, self.stored = field, field.kind, getattr(message, field.name)
        # By item: the keys that remove from a list inside it, or append to one.
        self._late: dict[tuple[object, Step], Edits] = {}

    def put(self, index: object, step: Step, entry: tuple[Any, object], rest: str) -> None:
        """One item or entry. `rest` is the part of the key that goes on into it."""
        key, item = entry
        if not rest:
            if not self.record.is_repeat(self.place, step, entry):
                self._store(index, step, entry, item)
        elif not self.kind.schema:
            cause = quoting("is one value, so {} cannot reach into it", str(key))
            self.refuse_key(cause, key, step)
        elif changes_length(key, item):
            self._late.setdefault((index, step), Edits(key)).add(key, rest, item)
        else:
            self._store(index, step, entry, Edits(key).add(key, rest, item))

    def finish(self) -> None:
        """The late keys go in together, so that each sees its list before any removal."""
        for (index, step), edits in self._late.items():
            self._store(index, step, (edits.key, edits), edits)

    def _store(self, index: object, step: Step, entry: Entry, item: object) -> None:
        kind, place = self.kind, self.place
        if type(item) is Edits:
            item.note(self.record, place, step)
        try:
            item = resolved(item, kind)
            if kind.schema:
                self.reader.message(kind, self.stored[index], item, place, step)
            else:
                self.stored[index] = self.reader.value(kind, item, place, step)
        except OptionsError as error:
            self.reader.refuse(error, place, step, entry)

    def refuse_key(self, cause: str | OptionsError, key: object, *steps: Step) -> None:
        if isinstance(cause, str):
            self.record.refuse_key(cause, (*self.place.path, *steps), key)
        else:
            self.record.refuse(cause, (*self.place.path, *steps), (key, None), at_key=True)


def _replace_list(
    reader: Reading, field: ListField, message: Message, entry: Entry, place: Place
) -> None:
    items = as_items(field, entry[1])
    if not items and not reader.is_whole:
        field.check_may_be_empty()
    field.clear(message)
    _append(reader, field, getattr(message, field.name), items, entry, place)


def _append(
    reader: Reading, field: Field, stored: Any, items: list[object], whole: Entry, place: Place
) -> None:
    """`whole` is the entry that gave the items. It is blamed for one with no span of its own."""
    kind, value, index = field.kind, whole[1], len(stored)
    if isinstance(value, str) and isinstance(kind, TextKind) and (doubt := _one_item(kind, value)):
        reader.record.doubt(doubt, place.path, whole)
    keys = getattr(value, "keys", {}) if type(value) is Items else {}
    schema = field.schema if kind.has_fields and place.level < MAX_LEVELS else None
    for position, item in enumerate(items):
        place.entries[index] = entry = keys.get(position), item
        try:
            if schema and type(item) is Pairs:  # Fast path: a new item is empty, and present.
                inner = place.enter(index, not kind.is_atomic, 1)
                reader.fields(schema, stored.add(), item.pairs, inner)
            elif field.schema:
                reader.message(kind, stored.add(), item, place, index)
            else:
                stored.append(reader.value(kind, item, place, index))
        except OptionsError as error:
            if not reader.refuse(error, place, index, entry if blamed_span(entry) else whole):
                del place.entries[index]
                continue
            if not isinstance(error, OutOfBoundsError):
                reader.record.failed.append(place.path)
            elif not field.schema:
                stored.append(0)  # It keeps its place, so that a later layer can mend it.
        index += 1


def _one_item(kind: TextKind, text: str) -> Doubt | None:
    if kind.split:
        return None
    if "," in text:
        several = ", ".join(item.strip() for item in text[:200].split(","))
        advice = "is read as one item; for several, write [{}]".format
        return Doubt("", worded(advice(several), advice("a, b")), code="one-item")
    if not text and type(text) is Assigned:
        return Doubt("", worded("is read as one empty item; for none, write []"), code="one-item")
    return None


def _change_list(
    reader: Reading, field: ListField, message: Message, edits: Edits, place: Place
) -> None:
    """Changes items, then removes and appends. Every step means the list as it was before."""
    if not field.is_set(message):
        field.set(message, None)  # The default's items can be changed too.
    items = _Container(reader, field, message, place)
    if place.removed:
        items.refuse_key("another key has removed items from it; spell both alike", edits.key)
        return
    selector = Selector(field.kind, items.stored)
    # Variables and plain data have indices alone.
    is_plain = message.DESCRIPTOR.full_name == "google.protobuf.ListValue"
    changes, appends = [], []
    removed: set[int] = set()
    for entry in edits.pairs:
        (key, item), (step, rest) = entry, split_step(entry[0], in_list=True)
        has_steps = not is_plain and type(key) is not Variable
        is_bracketed = has_steps and key.startswith("[")
        if is_matching := is_bracketed and "=" in str(step):  # It looks at the items' values.
            reader.opened.pack_all()
        try:
            if has_steps and key == APPEND:
                appends.append(entry)
            elif not (indices := (is_bracketed or type(step) is int) and selector.indices(step)):
                raise OptionsError(
                    f"is a list, so expected an index such as [0], got {show(str(key))}"
                )
            elif item is not None or rest or field.kind.takes_null:
                changes += [(index, entry, rest) for index in indices]
            elif is_bracketed:
                removed.update(indices)
                if isinstance(key, Valueless):
                    reader.record.doubt(DROPS, (*place.path, indices[0]), entry)
            else:
                raise OptionsError("an item cannot be null; to remove one, set the whole list")
            if is_matching and field.schema and indices:
                check_selector(reader, field.schema, str(step), key, (*place.path, indices[0]))
        except OptionsError as error:
            items.refuse_key(error, key)
    for index, entry, rest in changes:
        items.put(index, index, entry, rest)
    items.finish()
    for key, item in appends:
        value = item.resolve(field.kind, True) if type(item) is Assigned else item
        _append(reader, field, items.stored, as_items(field, value), (key, value), place)
    place.removed = sorted(removed)
    for index in reversed(place.removed):
        del items.stored[index]
    if removed and not items.stored:
        field.check_may_be_empty()


def _read_map(
    reader: Reading, field: MapField, message: Message, value: object, place: Place
) -> None:
    pairs, kind, is_edit = pairs_of(value), field.kind, type(value) is Edits
    if pairs is None:
        raise OptionsError(quoting("expected a mapping, got {}", value))
    entries = _Container(reader, field, message, place)
    key: Any
    for entry in pairs:
        key, item = entry
        if isinstance(key, Unreadable):
            entries.refuse_key(key.cause, key)
            continue
        name, rest = split_step(key, key_marks(kind)) if is_edit else (key, "")
        if type(key) is Variable and name == key:
            name = key.replace(".", "__")
        if rest.startswith("[") and rest == key:
            entries.refuse_key(worded(f"is not a list, so it has no {key}", "is not a list"), key)
            continue
        try:
            raw_key = field.key_kind.read(name)
        except OptionsError as error:
            entries.refuse_key(error, key, key_step(name))
            continue
        step = key_step(raw_key)
        # In plain data null is a value, so there only a dotted key can remove an entry.
        is_value = item is not None or (kind.takes_null and not is_edit)
        if is_value or (rest and (raw_key in entries.stored or changes_length(key, item))):
            entries.put(raw_key, step, entry, rest)
        elif rest:  # Nothing is created, but the key is checked.
            _Container(reader, field, type(message)(), place).put(raw_key, step, entry, rest)
        elif not reader.record.is_repeat(place, step, entry):
            entries.stored.pop(raw_key, None)
            place.note_reset(step)
    entries.finish()
