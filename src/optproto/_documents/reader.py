"""The one converter from documents to a message. It reads by field type and reports all it can.

Its methods take the `Place` that holds a value, and the value's step from there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from google.protobuf.message import Message

from optproto._documents.record import Finding, Place, Record
from optproto._documents.shorthand import as_items, read_whole
from optproto._errors import MAX_PROBLEMS, Doubt, OptionsError, OutOfBoundsError, Problem, capped
from optproto._limits import MAX_LEVELS, TOO_DEEP
from optproto._model import Field, ListField, MapField, MessageField, Schema
from optproto._paths import path_step
from optproto._syntax import Inherited, Pairs, Text, Valueless, line_of, pairs_of, text_at
from optproto._wording import closest, show


def read_document(
    schema: Schema, message: Message, document: object, file: str | None, ignore_unknown: bool
) -> Record:
    """Merges `document` into `message`."""
    reader = _Reader(Record(file), ignore_unknown)
    try:
        if (pairs := pairs_of(document)) is None:
            error = OptionsError(f"expected a mapping of fields, got {show(document)}")
            reader.refuse(error, reader.record.top, "", document)
        else:
            reader.fields(schema, message, pairs, reader.record.top, 1)
    except _GivenUpError as stop:
        raise OptionsError(stop.args[0]) from None
    return reader.record


class _GivenUpError(Exception):
    """Ends the reading at once. It is no OptionsError, so that no step on the way records it."""


class _Edits(Pairs):
    """The rest of some dotted keys. They change single fields, even of an atomic message."""

    __slots__ = ()

    def only_reset(self) -> bool:
        return all(value is None for _, value in self.pairs)


@cache
def _plain_scalars(schema: Schema) -> dict[str, tuple[str, Callable[[Any], Any]]]:
    """The name and the reader of each scalar field outside any oneof, by its keys."""
    fields = schema.spellings.items()
    return {key: (f.name, f.kind.read) for key, f in fields if f.is_scalar and not f.oneof}


class _Reader:
    def __init__(self, record: Record, ignore_unknown: bool) -> None:
        self.record = record
        self.ignore_unknown = ignore_unknown

    def refuse(self, error: OptionsError, place: Place, step: str, node: object) -> None:
        record, path = self.record, place.path_to(step)
        record.failed.append(path)
        fixable = path if isinstance(error, OutOfBoundsError) else None
        for problem in error.under(path).problems:
            located = problem._replace(file=record.file, line=line_of(node))
            record.findings.append(Finding(located, fixable))
        if len(record.findings) > MAX_PROBLEMS:
            raise _GivenUpError(capped([finding.problem for finding in record.findings]))

    def doubt(self, message: str, place: Place, step: str, node: object) -> None:
        doubt = Doubt(place.path_to(step), message, self.record.file, line_of(node))
        self.record.findings.append(Finding(doubt))

    def is_repeat(self, place: Place, step: str, key: object) -> bool:
        """Records that `key` names `step`. If another key already did, that is a problem."""
        if step not in place.keys:
            place.keys[step] = key
            return False
        if not isinstance(key, Inherited):
            first = line_of(place.keys[step])
            error = OptionsError(f"given twice (first on line {first})" if first else "given twice")
            self.refuse(error, place, step, key)
        return True

    def fields(
        self, schema: Schema, message: Message, pairs: Iterable[Any], place: Place, level: int
    ) -> None:
        if level > MAX_LEVELS:
            raise _GivenUpError([Problem("", TOO_DEEP, self.record.file)])
        keys, scalars = place.keys, _plain_scalars(schema)
        edits: dict[Field, _Edits] = {}
        chosen: dict[str, Field] = {}  # The member of each oneof that this mapping sets.
        for key, value in pairs:
            scalar = scalars.get(key)
            if scalar and value is not None:  # Fast path: a scalar field outside any oneof.
                name, read = scalar
                if name not in keys:
                    keys[name] = key
                    try:
                        setattr(message, name, read(value))
                    except OptionsError as error:
                        self.refuse(error, place, name, key)
                    continue
            field = schema.find(key) if isinstance(key, str) else None
            if field is None:
                self.other_key(schema, key, value, place, edits)
            elif not self.is_repeat(place, field.name, key):
                self.field(field, message, key, value, place, level, chosen)
        # Dotted keys come last, so that `a.b` refines `a` in either order.
        for field, edit in edits.items():
            _note_edit(place, field.name, edit)
            if edit.only_reset() and not field.is_set(message):
                # The keys are checked, but nothing is created.
                self.field(field, type(message)(), edit, edit, place, level, {})
            else:
                self.field(field, message, edit, edit, place, level, chosen)

    def other_key(
        self, schema: Schema, key: Any, value: Any, place: Place, edits: dict[Field, _Edits]
    ) -> None:
        """A key that is not just a field's name: a dotted one, the type, or an unknown one."""
        name, dot, rest = key.partition(".") if isinstance(key, str) else (show(key), "", "")
        if not place.steps and key in ("@type", "$schema"):
            if key == "@type" and not (isinstance(value, str) and schema.is_named(value)):
                message = f"expected {schema.short_name}, got {show(value)}"
                raise _GivenUpError([Problem(key, message, self.record.file, line_of(key))])
            self.is_repeat(place, key, key)
        elif (field := schema.find(name.partition("[")[0])) is None:
            if not self.ignore_unknown:
                meant = closest(name, ["@type"] if name.startswith("@") else schema.fields)
                hint = schema.key_hint and schema.key_hint(name)
                hint = hint or (f"; did you mean {meant}?" if meant else "")
                self.refuse(OptionsError("unknown field" + hint), place, path_step(name), key)
                self.record.failed += [place.path_to(meant)] if meant else []
        elif dot and "[" not in name and isinstance(field, (MessageField, MapField)):
            # A dotted key that YAML's `<<` brought in yields to a field that is written out.
            written = place.keys.get(field.name, key)
            if isinstance(written, Inherited) or not isinstance(key, Inherited):
                edit = edits.setdefault(field, _Edits([], line_of(key)))
                edit.pairs.append((_rest_of(key, rest), value))
        else:
            cause = (
                "takes its keys after a dot" if isinstance(field, MapField) else "is set as a whole"
            )
            error = OptionsError(f"{cause}, so {show(key)} cannot reach into it")
            self.refuse(error, place, field.name, key)

    def field(
        self,
        field: Field,
        message: Message,
        key: object,
        value: Any,
        place: Place,
        level: int,
        chosen: dict[str, Field],
    ) -> None:
        name = field.name
        if value is None:
            is_section = not field.is_scalar and field.default is None
            if isinstance(key, Valueless) and is_section and field.is_set(message):
                drops = "has nothing under it, which drops what earlier layers set"
                self.doubt(drops + "; write null or {}", place, name, key)
            field.set(message, None)
            return
        try:
            if field.oneof:
                field.claim_oneof(chosen)
            if isinstance(field, MessageField):
                self.message(field.schema, getattr(message, name), value, place, name, level)
            elif isinstance(field, ListField):
                self.list(field, message, value, place, level)
            elif isinstance(field, MapField):
                self.map(field, message, value, place, level)
            else:
                setattr(message, name, field.kind.read(value))
        except OptionsError as error:
            self.refuse(error, place, name, key)

    def message(
        self, schema: Schema, message: Message, value: Any, place: Place, step: str, level: int
    ) -> None:
        pairs = value.pairs if type(value) is Pairs else pairs_of(value)
        if pairs is None:
            message.CopyFrom(read_whole(schema, value))
            return
        merges = not schema.is_atomic or isinstance(value, _Edits)
        if not merges:
            message.Clear()
        message.SetInParent()
        self.fields(schema, message, pairs, place.enter(step, merges), level + 1)

    def list(
        self, field: ListField, message: Message, value: Any, outer: Place, level: int
    ) -> None:
        items = as_items(field, value)
        if not items:
            field.check_may_be_empty()
        message.ClearField(field.name)
        stored, place = getattr(message, field.name), outer.enter(field.name, merges=False)
        for index, item in enumerate(items):
            step = f"[{index}]"
            place.keys[step] = value if item is None else item
            try:
                if field.schema:
                    self.message(field.schema, stored.add(), item, place, step, level)
                else:
                    stored.append(field.kind.read(item))
            except OptionsError as error:
                self.refuse(error, place, step, place.keys[step])
                self.record.failed.append(place.path_to())

    def map(self, field: MapField, message: Message, value: Any, outer: Place, level: int) -> None:
        pairs = pairs_of(value)
        if pairs is None:
            raise OptionsError(f"expected a mapping, got {show(value)}")
        stored, place = getattr(message, field.name), outer.enter(field.name, merges=True)
        for key, item in pairs:
            node = key
            if isinstance(value, _Edits) and field.schema and "." in key:
                key, _, rest = key.partition(".")
                item = _Edits([(_rest_of(node, rest), item)], line_of(node))
            try:
                raw_key = field.key_kind.read(key)
                step = path_step(raw_key)
                if isinstance(item, _Edits):
                    _note_edit(place, step, item)
                elif self.is_repeat(place, step, key):
                    continue
                if item is None:
                    stored.pop(raw_key, None)
                elif field.schema:
                    is_idle = type(item) is _Edits and item.only_reset() and raw_key not in stored
                    entry = field.schema.message_class() if is_idle else stored[raw_key]
                    self.message(field.schema, entry, item, place, step, level)
                else:
                    stored[raw_key] = field.kind.read(item)
            except OptionsError as error:
                self.refuse(error, place, path_step(key), node)


def _note_edit(place: Place, step: str, edit: _Edits) -> None:
    if place.keys.setdefault(step, edit) is not edit:
        place.enter(step, merges=False)  # If this layer replaced the value, that still holds.


def _rest_of(key: str, rest: str) -> Text:
    return text_at(rest, line_of(key), type(key) if isinstance(key, Text) else Text)
