"""Reading lists and maps, whole or one item at a time, and what a document may abbreviate."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from google.protobuf.message import Message

from optproto._base.errors import OptionsError, OutOfBoundsError, Problem
from optproto._base.paths import Path, Step, key_step
from optproto._base.wording import Bare, quoting, worded
from optproto._inspect.walk import Selector, keys_for
from optproto._layers.keys import Edits, changes_length, note_drop
from optproto._layers.record import Section
from optproto._layers.retired import check_selector
from optproto._model import Field, IntKind, Kind, ListField, MapField, Schema, TextKind, next_step
from optproto._syntax.nodes import (
    Assigned,
    Entry,
    Items,
    Pairs,
    Unquoted,
    Unreadable,
    Variable,
    Verbatim,
    blamed_span,
    is_list,
    pairs_of,
    span_of,
)

if TYPE_CHECKING:
    from optproto._layers.reader import Reader


_TEXT, _INTEGER = TextKind(), IntKind(64, signed=True)
_NOT_A_LIST = Problem(
    "",
    worded("would be a new key, since + and - change only a list; for that key, put it in quotes"),
    code="not-a-list",
)


def read_container(
    reader: Reader,
    field: Field,
    message: Message,
    value: object,
    outer: Section,
    step: Step,
    *,
    deeper: int = 0,
) -> None:
    section = outer.enter(step, isinstance(field, MapField) or type(value) is Edits, deeper)
    if isinstance(field, MapField):
        read_map(reader, field, message, value, section)
    elif isinstance(field, ListField) and type(value) is Edits:
        _change_list(reader, field, message, value, section)
    elif isinstance(field, ListField):
        key, _ = outer.entries.get(step, (None, None))
        _replace_list(reader, field, message, (key, value), section)


class _Container:
    """One list or map of a message, and the section that notes what a layer does to it."""

    def __init__(self, reader: Reader, field: Field, message: Message, section: Section) -> None:
        self.reader, self.record, self.section = reader, reader.record, section
        self.field, self.kind, self.stored = field, field.kind, getattr(message, field.name)
        # By item: the keys that remove from a list inside it, or append to one.
        self._late: dict[tuple[object, Step], Edits] = {}

    def put(self, index: object, step: Step, entry: tuple[Any, object], rest: str) -> None:
        """One item or entry. `rest` is the part of the key that goes on into it."""
        key, item = entry
        if not rest:
            if not self.record.is_repeat(self.section, step, entry):
                self._store(index, step, entry, item)
        elif changes_length(self.kind, None, rest, item):
            self._late.setdefault((index, step), Edits(key)).add(key, rest, item)
        else:
            self._store(index, step, entry, Edits(key).add(key, rest, item))

    def finish(self) -> None:
        """The late keys go in together, so that each sees its list before any removal."""
        for (index, step), edits in self._late.items():
            self._store(index, step, (edits.key, edits), edits)

    def _store(self, index: object, step: Step, entry: Entry, item: object) -> None:
        kind, section = self.kind, self.section
        if type(item) is Edits:
            item.note(self.record, section, step)
        try:
            item = resolved(item, kind, section.path)
            if kind.schema:
                self.reader.message(kind, self.stored[index], item, section, step)
            else:
                self.stored[index] = self.reader.value(kind, item, section, step)
        except OptionsError as error:
            self.reader.refuse(error, section, step, entry)

    def refuse_key(self, error: OptionsError, key: object, *steps: Step) -> None:
        path = (*self.section.path, *steps, *getattr(error, "at", ()))
        self.record.refuse(error, path, (key, None), at_key=True)


def _replace_list(
    reader: Reader, field: ListField, message: Message, entry: Entry, section: Section
) -> None:
    items = as_items(field, entry[1])
    if not items and not reader.is_whole:
        field.check_may_be_empty()
    field.clear(message)
    _append(reader, field, getattr(message, field.name), items, entry, section)


def _append(
    reader: Reader, field: Field, stored: Any, items: list[object], whole: Entry, section: Section
) -> None:
    """`whole` is the entry that gave the items. It is blamed for one with no span of its own."""
    kind, value, index = field.kind, whole[1], len(stored)
    if isinstance(value, str) and isinstance(kind, TextKind) and (doubt := _one_item(kind, value)):
        reader.record.doubt(doubt, section.path, whole)
    keys = getattr(value, "keys", {}) if type(value) is Items else {}
    for position, item in enumerate(items):
        section.entries[index] = entry = keys.get(position), item
        try:
            if field.schema:
                reader.message(kind, stored.add(), item, section, index)
            else:
                stored.append(reader.value(kind, item, section, index))
        except OptionsError as error:
            if not reader.refuse(error, section, index, entry if blamed_span(entry) else whole):
                del section.entries[index]
                continue
            if not isinstance(error, OutOfBoundsError):
                reader.record.failed.append(section.path)
            elif not field.schema:
                stored.append(0)  # It keeps its place, so that a later layer can fix it.
        index += 1


def _one_item(kind: TextKind, text: str) -> Problem | None:
    if kind.split or (type(text) is Verbatim and not re.fullmatch(r"\[.*\]", text)):
        return None
    span = span_of(text) if type(text) is Unquoted else None
    if span and "\n" in span.source.text[span.start : span.end]:
        advice = "put a dash before each line, or for one item, before the first"
        message = worded(f"its lines are read as one item; {advice}")
    elif type(text) is Verbatim:
        advice = "is in quotes, so it is one item; for a list remove them, and for one write [{}]"
        message = quoting(advice, str(text))
    elif "," in text:
        several = ", ".join(item.strip() for item in text[:200].split(","))
        advice = "is read as one item; for several write [{}], and for one [{}]"
        message = quoting(advice, Bare(several), str(text))
    elif not text and type(text) is Assigned:
        message = worded("is read as one empty item; for none write [], and for one ['']")
    else:
        return None
    return Problem("", message, code="one-item")


def _change_list(
    reader: Reader, field: ListField, message: Message, edits: Edits, section: Section
) -> None:
    """Changes items, then removes and appends. Every step means the list as it was before."""
    if not field.is_set(message):
        field.set(message, None)  # The default's items can be changed too.
    items = _Container(reader, field, message, section)
    if section.removed:
        cause = "another key has removed items from it; spell both alike"
        reader.record.refuse_key(cause, section.path, edits.key)
        return
    selector = Selector(field.kind, items.stored)
    changes, appends = [], []
    removed: set[int] = set()
    for entry in edits.pairs:
        key, item = entry
        try:
            step = next_step(field.kind, field, key)
            if step.role in ("match", "remove"):  # They look at the items' values.
                reader.opened.pack_all()
            if step.role == "append":
                appends.append(entry)
                continue
            if step.role == "remove":
                removed.update(_equal_items(reader, field, items.stored, item, section))
                continue
            indices = selector.indices(step)
            if item is not None or step.rest or field.kind.takes_null:
                changes += [(index, entry, step.rest) for index in indices]
            else:
                removed.update(indices)
                note_drop(reader.record, (*section.path, indices[0]), key)
            if step.role == "match":
                check_selector(reader, field.kind, step, key, (*section.path, indices[0]))
        except OptionsError as error:
            items.refuse_key(error, key)
    for index, entry, rest in changes:
        items.put(index, index, entry, rest)
    items.finish()
    for key, item in appends:
        value = resolved(item, field.kind, section.path, is_list=True)
        _append(reader, field, items.stored, as_items(field, value), (key, value), section)
    section.removed = sorted(removed)
    for index in reversed(section.removed):
        del items.stored[index]
    if removed and not items.stored:
        field.check_may_be_empty()


def _equal_items(
    reader: Reader, field: ListField, stored: Any, value: object, section: Section
) -> Iterator[int]:
    """For `hosts-`: the indices of the items that are equal to one of those given."""
    kind = field.kind
    present: dict[bytes, list[int]] = {}
    for index, raw in enumerate(stored):
        present.setdefault(_identity(kind, raw), []).append(index)
    for item in as_items(field, resolved(value, kind, section.path, is_list=True)):
        if kind.schema:
            apart = Section(section.path, True, section.level)
            reader.message(kind, raw := kind.schema.message_class(), item, apart, len(stored))
            reader.opened.pack_all()
        else:
            raw = kind.read(item)
        if not (indices := present.get(_identity(kind, raw))):
            raise OptionsError(quoting("has no item to remove that equals {}", item))
        yield from indices


def _identity(kind: Kind, raw: Any) -> bytes:
    """Defaults are not written in until the last layer is read."""
    return kind.to_canonical(kind.adopt(raw) if isinstance(kind, Schema) else raw)


def read_map(
    reader: Reader, field: MapField, message: Message, value: object, section: Section
) -> None:
    pairs, kind, is_edit = pairs_of(value), field.kind, type(value) is Edits
    if pairs is None:
        cause = quoting("expected a mapping, got {}", value, may_be_secret=kind.may_hold_secret)
        raise OptionsError(cause)
    entries = _Container(reader, field, message, section)
    key: Any
    for entry in pairs:
        key, item = entry
        try:
            if isinstance(key, Unreadable):
                raise OptionsError(key.cause)
            if is_edit:
                typed = next_step(kind, field, key)
                raw_keys, rest = keys_for(typed, entries.stored), typed.rest
                if type(key) is Variable and raw_keys[0] not in entries.stored:
                    raw_keys = [_key_of_variable(raw_keys[0], entries.stored)]
                elif not rest and _has_sign(key) and raw_keys[0] not in entries.stored:
                    reader.record.doubt(_NOT_A_LIST, (*section.path, typed.name), (key, None))
            else:  # The key of a mapping is always literal.
                raw_keys, rest = [field.key_kind.read(key)], ""
        except OptionsError as error:
            is_named = not (is_edit or isinstance(key, Unreadable))
            entries.refuse_key(error, key, *([key_step(key)] if is_named else []))
            continue
        # In plain data null is a value, so there only a dotted key can remove an entry.
        is_value = item is not None or (kind.takes_null and not is_edit)
        for raw_key in raw_keys:
            step = key_step(raw_key)
            is_there = rest and (
                raw_key in entries.stored or changes_length(kind, None, rest, item)
            )
            if is_value or is_there:
                entries.put(raw_key, step, entry, rest)
            elif rest:  # Nothing is created, but the key is checked.
                _Container(reader, field, type(message)(), section).put(raw_key, step, entry, rest)
            elif not reader.record.is_repeat(section, step, entry):
                note_drop(reader.record, (*section.path, step), key, raw_key in entries.stored)
                entries.stored.pop(raw_key, None)
                section.note_reset(step)
    entries.finish()


def _has_sign(path: str) -> bool:
    """As in `env.PATH+=:/opt/bin`, and not in the key `c++`."""
    return path.endswith(("+", "-")) and not path.endswith("++")


def _key_of_variable(typed: Any, entries: Any) -> Any:
    """A variable is in upper case by custom, and cannot hold a dash or a dot."""
    keys = entries if isinstance(typed, str) else ()
    alike = sorted(key for key in keys if re.sub(r"\W", "_", key).upper() == typed)
    if len(alike) > 1:
        raise OptionsError(
            quoting("{} could be the key {} or {}; spell it as one of them", typed, *alike[:2])
        )
    return alike[0] if alike else typed


def read_whole(schema: Schema, value: Any) -> Any:
    """The raw message for an options object or a short form."""
    form = schema.short_form
    is_runtimes = form and form.from_runtime and form.from_runtime(schema.cls, value)
    if is_runtimes or not (form and form.from_list and is_list(value)):
        return schema.read(value)
    items: list[Any] = []
    kind = _TEXT if form.items == "text" else _INTEGER
    for item in value:
        try:
            items.append(None if _is_none(item) else kind.read(item))
        except OptionsError as error:
            raise error.under(f"[{len(items)}]") from None
    return schema.read(items)


def resolved(value: object, kind: Kind, path: Path, *, is_list: bool = False) -> object:
    return value.resolve(kind, is_list, path) if type(value) is Assigned else value


def as_items(field: ListField, value: Any) -> list[Any]:
    # Fast path: a parser's list of messages, or of scalars.
    if type(value) in (list, Items) and (not field.schema or (value and type(value[0]) is Pairs)):
        return value  # type: ignore[no-any-return]
    if isinstance(value, str) and field.kind.split:
        return [item for item in field.kind.split(value) if item.strip()]
    if not is_list(value):
        return [value]
    items = list(value)
    form = field.schema and field.schema.short_form
    if form and form.from_list:
        # Where each item may be a list of numbers, a list of numbers is one item.
        numbers = [item for item in items if not _is_none(item)]
        return [items] if numbers and all(map(_is_int, numbers)) else items
    return items


def _is_int(item: object) -> bool:
    if isinstance(item, str):
        return re.fullmatch(r"-?[0-9]+", item) is not None
    return hasattr(item, "__index__") and not is_list(item)


def _is_none(item: object) -> bool:
    """People write [None, 224, 224, 3] in YAML too."""
    return item is None or (isinstance(item, Unquoted) and item == "None")
