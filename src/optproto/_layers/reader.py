"""The one converter from documents to a message. It reads by field type and reports all it can.

Its methods take the `Place` that holds a value, and the value's step from there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from google.protobuf.message import Message

from optproto._base.errors import Doubt, OptionsError, Problem, UnknownNameError, error_at
from optproto._base.limits import MAX_LEVELS, TOO_DEEP
from optproto._base.paths import Step, key_step, print_path, split_step
from optproto._base.wording import SECRET, fold, quoting, show, worded
from optproto._layers.containers import change_list, read_list, read_map
from optproto._layers.keys import APPEND, Edits, meant_by, unknown_extension
from optproto._layers.record import IN_MEMORY, GivenUpError, Place, Record, UnknownKey
from optproto._layers.secrets import concealed
from optproto._layers.shorthand import read_whole, resolved
from optproto._model import (
    AnyKind,
    BytesKind,
    Extended,
    Field,
    Kind,
    ListField,
    MapField,
    Schema,
    TextKind,
    is_placeholder,
)
from optproto._syntax.nodes import (
    Assigned,
    Entry,
    Fields,
    Inherited,
    Pairs,
    Unreadable,
    Valueless,
    Variable,
    blamed_span,
    pairs_of,
)

_TEXT = TextKind()
_DROPS = Doubt(
    "",
    worded("has nothing under it, which drops what earlier layers set; write null or {}"),
    code="empty-key",
)
_REVIVES = Doubt(
    "", worded("is null too, so it is reset first, and then this key sets it"), code="null-and-set"
)
_REDACTED = Doubt(
    "", worded(f"is {SECRET}, which stands for a value that was left out"), code="redacted"
)
_LEFT_OUT = Doubt("", worded("cannot be read, so it is left out"), code="in-extension")
_Shortcut = tuple[str, Callable[[Any], Any], Callable[[str], Doubt | None] | None, Schema | None]


@cache
def _shortcuts(schema: Schema) -> dict[object, _Shortcut]:
    """For the keys of most single fields: the name, the kind's `read` and `doubt`, and the schema
    of a message. A oneof's members, closed enums, secrets and bytes need more care.
    """
    return {
        key: (field.name, field.kind.read, field.kind.doubt, field.schema)
        for key, field in schema.spellings.items()
        if (field.is_scalar or field.takes_function)
        and not (field.oneof or field.is_closed_enum or field.is_secret)
        and not isinstance(field.kind, BytesKind)
    }


class Reader:
    """Merges one document into a message.

    With `is_whole` the document is no layer, and means what the same values would on the wire.
    """

    __slots__ = ("ignore_unknown", "is_typed", "is_whole", "record", "top")

    def __init__(self, top: Schema, record: Record, ignore_unknown: bool, is_whole: bool) -> None:
        self.top, self.record = top, record
        self.ignore_unknown, self.is_whole = ignore_unknown, is_whole
        # Whether a person may have typed it, so that slips are worth looking for.
        self.is_typed = not is_whole and record.layer.source is not IN_MEMORY

    def read(self, message: Message) -> None:
        record, document = self.record, self.record.layer.content
        try:
            if self.is_whole and self.top.is_well_known:
                self._read_well_known(message, document)
            elif (pairs := pairs_of(document)) is None:
                error = OptionsError(quoting("expected a mapping of fields, got {}", document))
                record.refuse(error, (), (None, document))
            else:
                self.fields(self.top, message, pairs, record.top)
        except GivenUpError:
            record.has_given_up = True
        if record.findings:
            record.findings = [concealed(each, self.top, record.top) for each in record.findings]

    def _read_well_known(self, message: Message, document: object) -> None:
        """Such a type is one value, so it is read as if a field held it."""
        record, holder = self.record, Place((), True, 0)
        try:
            self.message(self.top.kind, message, document, holder, "value")
        except OptionsError as error:
            self.refuse(error, holder, "value", (None, document))
        finally:
            record.findings = [each._replace(under=each.under[1:]) for each in record.findings]

    def refuse(self, error: OptionsError, place: Place, step: Step, entry: Entry) -> bool:
        """Blames the entry's value. False if `ignore_unknown` passes over it."""
        if isinstance(entry[1], Unreadable):
            error = OptionsError(entry[1].cause)
        elif self.ignore_unknown and isinstance(error, UnknownNameError):
            return False
        if isinstance(entry[1], str) and is_placeholder(entry[1]):
            error = OptionsError(quoting("{} is an unfilled template", entry[1]))
        self.record.refuse(error, (*place.path, step), entry)
        return True

    def _refuse_key(self, message: str, place: Place, step: Step, key: object) -> None:
        self.record.refuse_key(message, (*place.path, step), key)

    def _doubt(self, doubt: Doubt, place: Place, step: Step, entry: Entry) -> None:
        self.record.doubt(doubt, (*place.path, step), entry)

    def _too_deep(self, place: Place, step: Step) -> GivenUpError:
        key, _ = place.entries.get(step, (None, None))
        return self.record.give_up(TOO_DEEP, (), (key, None))

    def value(self, kind: Kind, value: object, place: Place, step: Step) -> Any:
        """The raw form of a value that is read as a whole."""
        raw = read_whole(kind, value) if isinstance(kind, Schema) else kind.read(value)
        if kind.doubt and self.is_typed and isinstance(value, str) and (doubt := kind.doubt(value)):
            self._doubt(doubt, place, step, (None, value))
        return raw

    # Messages.

    def fields(
        self, schema: Schema, message: Message, pairs: Iterable[Entry], place: Place
    ) -> None:
        entries, shortcuts, place.schema = place.entries, _shortcuts(schema), schema
        edits: dict[Field, Edits] = {}
        chosen: dict[str, Field] = {}  # The member of each oneof that this mapping sets.
        for entry in pairs:
            key, value = entry
            # Fast path: most keys name a scalar or a message, once, and give it in the usual way.
            if (shortcut := shortcuts.get(key)) and value is not None:
                name, read, doubt, inner = shortcut
                if inner is None and name not in entries:
                    entries[name] = entry
                    try:
                        setattr(message, name, read(value))
                    except OptionsError as error:
                        self.refuse(error, place, name, entry)
                    if (
                        doubt
                        and self.is_typed
                        and isinstance(value, str)
                        and (found := doubt(value))
                    ):
                        self._doubt(found, place, name, entry)
                    continue
                if inner and type(value) is Pairs and name not in entries:
                    entries[name] = entry
                    self._merge(inner, getattr(message, name), value, place, name)
                    continue
            field = _find(schema, key, key) if isinstance(key, str) else None
            if field is None:
                self._other_key(schema, entry, place, edits)
            elif not self.record.is_repeat(place, field.name, entry):
                self._field(field, message, entry, place, chosen)
        # Dotted keys come last, so that `a.b` refines `a` in either order.
        for field, edit in edits.items() if edits else ():
            if place.entries.get(field.name, (None, edit))[1] is None and not edit.only_reset():
                self._doubt(_REVIVES, place, field.name, (edit.key, None))
            edit.note(place, field.name)
            if edit.only_reset() and not field.is_set(field.holder(message)):
                # The keys are checked, but nothing is created.
                self._field(field, type(message)(), (edit.key, edit), place, {})
            else:
                self._field(field, message, (edit.key, edit), place, chosen)

    def _other_key(
        self, schema: Schema, entry: Entry, place: Place, edits: dict[Field, Edits]
    ) -> None:
        """A key that is not just a field's name: a dotted one, the type, or an unknown one."""
        key, value = entry
        if not isinstance(key, str):
            self._unknown_key(schema, key, key_step(key), place)
            return
        step, rest = split_step(key, in_message=True)
        name = step if isinstance(step, str) else key
        if not rest and name.endswith(APPEND) and type(key) is not Variable:
            if isinstance(field := schema.find(name[:-1]), ListField):
                name, rest = name[:-1], APPEND
            elif field and not self.ignore_unknown:
                self._refuse_key("is not a list, so + cannot append to it", place, field.name, key)
                return
        if not place.path and key in ("@type", "$schema"):
            if key == "@type" and not (isinstance(value, str) and schema.is_named(value)):
                message = quoting(f"expected {schema.short_name}, got {{}}", value)
                raise self.record.give_up(message, (key,), entry)
            self.record.is_repeat(place, key, entry)
        elif (field := _find(schema, name, key)) is None or not rest:
            self._unknown_key(schema, key, name if name and (rest or name == key) else key, place)
        elif field.is_scalar or (rest[0] == "[" and not _holds_a_list(field)):
            cause = "takes its keys after a dot" if isinstance(field, MapField) else "is one value"
            self._refuse_key(
                quoting(f"{cause}, so {{}} cannot reach into it", key), place, field.name, key
            )
        # A dotted key that YAML's `<<` brought in yields to a field that is written out.
        elif not isinstance(key, Inherited) or isinstance(
            place.entries.get(field.name, entry)[0], Inherited
        ):
            edits.setdefault(field, Edits(key)).add(key, rest, value)

    def _unknown_key(self, schema: Schema, key: object, name: str, place: Place) -> None:
        fields = schema.fields.items()
        if fitting := [each for each, f in fields if fold(name) in (fold(each), fold(f.json_name))]:
            self._refuse_key(f"could be {' or '.join(fitting)}", place, name, key)
        elif not self.ignore_unknown:
            meant, is_from_top = meant_by(name, schema, self.top)
            hint = meant and f"; did you mean {print_path(meant)}{', at the top' * is_from_top}?"
            own_hint = schema.key_hint(name) if schema.key_hint else unknown_extension(schema, name)
            hint = own_hint or hint or ""
            self._refuse_key(f"unknown field{hint}", place, name, key)
            start = () if is_from_top else place.path
            self.record.unknown_keys.append(UnknownKey(key, len(start), meant))
            if meant:  # So that it is not reported as missing too.
                self.record.failed.append((*start, *meant))

    def _field(
        self, field: Field, message: Message, entry: Entry, place: Place, chosen: dict[str, Field]
    ) -> None:
        if field.extension and not isinstance(message, Extended):
            self._extension(field, message, entry, place)
            return
        key, value = entry
        name, is_container = field.name, field.is_container
        if value is None and (is_container or not field.kind.takes_null):
            is_section = not field.is_scalar and field.default is None
            if isinstance(key, Valueless) and is_section and field.is_set(message):
                self._doubt(_DROPS, place, name, entry)
            field.set(message, None)
            place.note_reset(name)
            return
        if field.is_secret and isinstance(value, str) and value == SECRET:
            self._doubt(_REDACTED, place, name, entry)
            if not _takes_text(field):
                return
        if field.oneof and not self._choose(field, message, key, place, chosen):
            return
        try:
            if type(value) is Assigned:
                kind = None if isinstance(field, MapField) else field.kind
                value = value.resolve(kind, isinstance(field, ListField))
            if is_container:
                self._container(field, message, value, place, name, 0)
            elif field.schema:
                self.message(field.kind, getattr(message, name), value, place, name)
            else:
                field.store(message, self.value(field.kind, value, place, name))
        except OptionsError as error:
            is_problem = self.refuse(error, place, name, entry)
            if is_problem and field.oneof and field.is_scalar:  # So that a rival replaces it.
                setattr(message, name, field.raw_when_unset)

    def _extension(self, field: Field, message: Message, entry: Entry, place: Place) -> None:
        record, holder = self.record, field.holder(message)
        start = len(record.findings)
        self._field(field, holder, entry, place, {})
        if self.ignore_unknown and any(each.is_error for each in record.findings[start:]):
            # It is left out if its module is not imported, so importing that must not stop a load.
            record.findings[start:] = [
                f.as_doubt(code="in-extension") for f in record.findings[start:]
            ]
            self._doubt(_LEFT_OUT, place, field.name, (entry[0], None))
            field.clear(holder)

    def _choose(
        self, field: Field, message: Message, key: object, place: Place, chosen: dict[str, Field]
    ) -> bool:
        """Makes `field` the member of its oneof. False if this mapping has set another."""
        try:
            field.claim_oneof(chosen)
        except OptionsError as error:
            self._refuse_key(str(error), place, field.name, key)
            return False
        if (before := message.WhichOneof(field.oneof or "")) not in (None, field.name):
            rival = field.rivals[str(before)]
            place.note_reset(rival.name)
            self.record.push_out(
                rival, getattr(message, rival.name), (*place.path, field.name), key
            )
        return True

    def _container(
        self, field: Field, message: Message, value: object, outer: Place, step: Step, deeper: int
    ) -> None:
        place = outer.enter(step, isinstance(field, MapField) or type(value) is Edits, deeper)
        if isinstance(field, MapField):
            read_map(self, field, message, value, place)
        elif isinstance(field, ListField) and type(value) is Edits:
            change_list(self, field, message, value, place)
        elif isinstance(field, ListField):
            key, _ = outer.entries.get(step, (None, None))
            read_list(self, field, message, (key, value), place)

    def message(
        self, kind: Kind, message: Message, value: object, place: Place, step: Step
    ) -> None:
        pairs = value.pairs if type(value) is Pairs else pairs_of(value)
        if pairs is None:
            entry = place.entries.get(step, (None, value))
            if value is None and isinstance(entry[0], Valueless) and kind.as_container(message):
                self._doubt(_DROPS, place, step, entry)
            raw = self.value(kind, value, place, step)
            if kind.schema and place.level + kind.schema.height > MAX_LEVELS:
                kind.check_depth(raw, place.level + 1)
            message.CopyFrom(raw)
        elif kind.has_fields:
            self._merge(kind, message, value, place, step)
        elif isinstance(kind, AnyKind) and (type(value) is not Fields or _type_in(pairs)):
            message.SetInParent()
            self._packed(kind, message, [*pairs], place, step)
        elif kind.reads_fields or type(value) is Fields:
            self._merge(kind, message, value, place, step)
            problem = kind.has_rules and kind.problem_in(message)
            if type(problem) is Problem:
                raise OptionsError([problem])
        else:
            message.SetInParent()
            self._plain_data(kind, message, value, place, step)

    def _merge(self, kind: Kind, message: Message, value: object, outer: Place, step: Step) -> None:
        """A mapping of a message's own fields."""
        if outer.level >= MAX_LEVELS:
            raise self._too_deep(outer, step)
        pairs = value.pairs if type(value) is Pairs else pairs_of(value)
        merges = not kind.is_atomic or type(value) is Edits
        if not merges:
            message.Clear()
        message.SetInParent()
        assert kind.schema
        self.fields(kind.schema, message, pairs or (), outer.enter(step, merges, 1))

    # Well-known types that a layer merges into.

    def _plain_data(
        self, kind: Kind, message: Any, value: object, place: Place, step: Step
    ) -> None:
        is_edit = type(value) is Edits
        if kind.takes_null and not (is_edit and kind.as_container(message)):
            message.struct_value.SetInParent()
        container = kind.as_container(message)
        if container is None or (isinstance(container[0], ListField) and not is_edit):
            raise kind.unexpected(value)
        if place.level >= MAX_LEVELS:
            raise self._too_deep(place, step)
        field, holder = container
        self._container(field, holder, value, place, step, 1 + (holder is not message))

    def _packed(
        self, kind: AnyKind, message: Any, pairs: list[Entry], outer: Place, step: Step
    ) -> None:
        held, type_url = kind.unpack(message), message.type_url
        schema = held[0] if held else None
        if named := _type_in(pairs):
            name = named[1]
            if not isinstance(name, str) or not (schema := kind.type_named(name.strip())):
                shown = name.rpartition("/")[2][:200] if isinstance(name, str) else show(name)
                unknown = f"unknown type {shown!r}; import the module that defines it (--import)"
                raise error_at(blamed_span(named), unknown, "@type")
            type_url = _TEXT.check(name.strip()) if "/" in name else schema.type_url
        elif not schema:
            if pairs:
                raise OptionsError(kind.why_closed(message) or 'needs an "@type"')
            return
        if outer.level >= MAX_LEVELS:
            raise self._too_deep(outer, step)
        inner = held[1] if held and held[0] is schema else schema.message_class()
        place = outer.enter(step, bool(held and held[0] is schema), 1)
        for entry in pairs:
            if entry[0] == "@type":
                self.record.is_repeat(place, "@type", entry)
        rest = [entry for entry in pairs if entry[0] != "@type"]
        if not schema.is_well_known or [key for key, _ in rest] != ["value"]:
            self.fields(schema, inner, rest, place)
        else:  # A well-known type stands under the key "value", in its own form.
            place.entries["value"] = rest[0]
            place.level -= not isinstance(schema.kind, AnyKind)
            self.message(schema.kind, inner, resolved(rest[0][1], schema.kind), place, "value")
        if schema.has_defaults:  # So that a plain reader sees them, as in any other message.
            schema.fill_defaults(inner)
        message.CopyFrom(kind.pack(str(type_url), inner))


def _find(schema: Schema, name: str, key: object) -> Field | None:
    # A variable is in upper case by custom, so there that is no loose spelling.
    return schema.find(name) or (schema.fields.get(name.lower()) if type(key) is Variable else None)


def _holds_a_list(field: Field) -> bool:
    is_data = not field.kind.is_atomic and not field.kind.has_fields
    return isinstance(field, ListField) or (is_data and not isinstance(field, MapField))


def _takes_text(field: Field) -> bool:
    is_text = isinstance(getattr(field.kind, "scalar", field.kind), TextKind)
    return (is_text or field.kind.takes_null) and not isinstance(field, MapField)


def _type_in(pairs: Iterable[Entry]) -> Entry | None:
    return next((entry for entry in pairs if entry[0] == "@type"), None)
