"""The one converter from documents to a message. It reads by field type and reports all it can.

Its methods take the `Section` that holds a value, and the value's step from there.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from google.protobuf.message import Message

from optproto._base.errors import Doubt, OptionsError, OutOfBoundsError, Problem, UnknownNameError
from optproto._base.limits import MAX_LEVELS
from optproto._base.paths import Path, Step, is_in_secret
from optproto._base.wording import SECRET, quoting, worded
from optproto._layers.compiled import GIVING_UP, UnusualError, reader_if_worthwhile
from optproto._layers.containers import read_container, read_whole
from optproto._layers.keys import Edits, check_name, may_lack_value, note_drop, pick, read_other_key
from optproto._layers.record import IN_MEMORY, GivenUpError, Ignored, Record, Section
from optproto._layers.retired import change_part, deprecation, keep_zero, move, stated_part
from optproto._layers.well_known import Opened, read_packed, read_plain_data, read_struct
from optproto._model import (
    AnyKind,
    Choice,
    Extended,
    Field,
    FloatKind,
    IntKind,
    Kind,
    ListField,
    MapField,
    Schema,
    TextKind,
    is_placeholder,
    may_mislead,
    reconcile,
    stated,
)
from optproto._syntax.nodes import (
    Assigned,
    Entry,
    Fields,
    Pairs,
    Unquoted,
    Unreadable,
    Verbatim,
    pairs_of,
    respelt,
    span_of,
    type_in,
)

_REDACTED = Problem(
    "", worded(f"is {SECRET}, and no layer gives the value that it stands for"), code="redacted"
)
_LEFT_OUT = Doubt("", worded("cannot be read, so it is left out"), code="in-extension")
# By its oneof, each member that one mapping has set so far.
Chosen = dict[str, Field]


class Reader:
    """Merges one document into a message.

    With `is_whole` the document is no layer, and means what the same values would on the wire.
    """

    # Whether a program is changing options that it holds, as with setters.
    is_update = False
    # Whether it may use compiled readers, and so raise UnusualError. For those it is a `Mode`.
    may_hurry = fills = False

    def __init__(
        self,
        top: Schema,
        record: Record,
        ignore_unknown: Ignored,
        is_whole: bool,
        opened: Opened | None = None,
    ) -> None:
        self.top, self.record = top, record
        # With the caller's own, an `Any` stays open from one layer to the next.
        self.opened, self._is_last = Opened() if opened is None else opened, opened is None
        self.ignore_keys = ignore_unknown if isinstance(ignore_unknown, tuple) else ()
        self.ignore_unknown, self.is_whole = bool(ignore_unknown and not self.ignore_keys), is_whole
        # Replaced fields, until it is clear whether their mapping names the new ones too.
        self._waiting: dict[Section, list[tuple[Field, Entry]]] = {}
        # Likewise the oneofs that it names.
        self.picks: dict[Section, list[Choice]] = {}
        # The members that were chosen by name. Layers share theirs.
        self.picked: set[Path] = set()
        # Whether a person may have typed it, so that mistakes are worth looking for.
        self.is_typed = not is_whole and record.layer.source is not IN_MEMORY
        self.may_mislead = self.is_typed and may_mislead(record.layer.source)

    def read(self, message: Message, document: object) -> None:
        record = self.record
        try:
            if self.top.is_struct and not isinstance(document, Fields):
                read_struct(self, message, document)
            elif self.is_whole and self.top.is_well_known:
                self._read_well_known(message, document)
            elif type(document) is Pairs:  # Fast path.
                self.fields(self.top, message, document.pairs, record.top)
            elif (pairs := pairs_of(document)) is None:
                cause = quoting(
                    "expected a mapping of fields, got {}", document, may_be_secret=True
                )
                record.refuse(OptionsError(cause), (), (None, document))
            else:
                self.fields(self.top, message, pairs, record.top)
        except GivenUpError:
            record.has_given_up = True
        if self._is_last and self.opened:
            self.opened.pack_all()

    def _read_well_known(self, message: Message, document: object) -> None:
        """Such a type is one value, so it is read as if a field held it."""
        record, holder = self.record, Section((), True, 0)
        try:
            self.message(self.top.kind, message, document, holder, "value")
        except OptionsError as error:
            self.refuse(error, holder, "value", (None, document))
        finally:
            record.findings = [each._replace(under=each.under[1:]) for each in record.findings]

    def refuse(self, error: OptionsError, section: Section, step: Step, entry: Entry) -> bool:
        """Blames the entry's value. False if `ignore_unknown` passes over it."""
        if isinstance(entry[1], Unreadable):
            error = OptionsError(entry[1].cause)
        elif self.ignore_unknown and isinstance(error, UnknownNameError):
            self.record.passed_over.append(((*section.path, step), entry[1]))
            return False
        if isinstance(entry[1], str) and is_placeholder(entry[1]):
            error = OptionsError(quoting("{} is an unfilled template", entry[1]))
        elif isinstance(entry[1], Unquoted) and entry[1].startswith(("\u2018", "\u201c")):
            error = OptionsError(quoting("{} has curly quotes; use straight ones", entry[1]))
        self.record.refuse(error, (*section.path, step), entry)
        return True

    def _doubt(self, doubt: Problem, section: Section, step: Step, entry: Entry) -> None:
        self.record.doubt(doubt, (*section.path, step), entry)

    def value(self, kind: Kind, value: object, section: Section, step: Step) -> Any:
        """The raw form of a value that is read as a whole."""
        if self.top.secret_keys and _is_left_out(value) and is_in_secret((*section.path, step)):
            self._doubt(_REDACTED, section, step, (None, value))
        raw = read_whole(kind, value) if isinstance(kind, Schema) else kind.read(value)
        may_mislead = self.may_mislead if type(kind) is TextKind else self.is_typed
        if may_mislead and kind.doubt and isinstance(value, str) and (doubt := kind.doubt(value)):
            self._doubt(doubt, section, step, (None, value))
        return raw

    # Messages.

    def fields(
        self, schema: Schema, message: Message, pairs: Iterable[Entry], section: Section
    ) -> None:
        if self.may_hurry and self._read_compiled(schema, message, pairs, section):
            return
        entries, spellings, section.schema = section.entries, schema.spellings, schema
        edits: dict[Field, Edits] = {}
        chosen: Chosen = {}
        for entry in pairs:
            key = entry[0]
            if field := spellings.get(key) if isinstance(key, str) and key != "@type" else None:
                if field.former_names:
                    check_name(self, field, str(key), key, section.path)
            else:
                field = read_other_key(self, schema, entry, section, edits)
            if field and not self.record.is_repeat(section, field.name, entry):
                self.field(field, message, entry, section, chosen)
        if edits or self._waiting or self.picks:
            self._late_keys(message, section, edits, chosen)
        for old in schema.replaced:
            if self.is_update:
                named = (way[0] for way in ([old], old.replaced_by) if section.decides(way))
                reconcile([old], message, {each: entries[each.name][1] for each in named})
            elif not (self.is_typed or self.is_whole):
                keep_zero(self, old, message, section)

    def _read_compiled(
        self, schema: Schema, message: Message, pairs: Iterable[Entry], section: Section
    ) -> bool:
        read = reader_if_worthwhile(schema)
        if not read or (self.top.secret_keys and is_in_secret(section.path)):
            return False
        self.record.is_incomplete = True
        try:
            read(message, pairs, section.level, self)
        except GIVING_UP:
            raise UnusualError from None
        return True

    def read_field(self, field: Field, message: Message, entry: Entry, level: int) -> None:
        """For a compiled reader, which keeps no sections."""
        (section := Section((), True, level)).entries[field.name] = entry
        self.field(field, message, entry, section, {})

    def _late_keys(
        self, message: Message, section: Section, edits: dict[Field, Edits], chosen: Chosen
    ) -> None:
        """Dotted keys, so that `a.b` refines `a` in any order; then oneofs and replaced fields."""
        for field, edit in edits.items():
            edit.note(self.record, section, field.name)
            if edit.only_reset(field) and not field.is_set(field.holder(message)):
                # The keys are checked, but nothing is created.
                self.field(field, type(message)(), (edit.key, edit), section, {})
            else:
                self.field(field, message, (edit.key, edit), section, chosen)
        for choice in self.picks.pop(section, ()):
            pick(self, choice, message, section, chosen)
        for field, entry in self._waiting.pop(section, ()):
            (move if self.is_typed else change_part)(self, field, message, entry, section)

    def alone(self, schema: Schema, message: Message, entry: Entry) -> Record:
        """Reads one entry as a program's own data, apart from this layer."""
        Reader(schema, record := Record(), self.ignore_unknown, False).read(message, dict([entry]))
        return record

    def field(
        self, field: Field, message: Message, entry: Entry, section: Section, chosen: Chosen
    ) -> None:
        if field.extension and not isinstance(message, Extended):
            self._extension(field, message, entry, section)
            return
        if field.replaced_by and (self.is_typed or self._changes_part(field, entry[1], section)):
            self._waiting.setdefault(section, []).append((field, entry))
            return
        key, value = entry
        name, is_container = field.name, field.is_container
        if value is None and (is_container or not field.kind.takes_null):
            was_set = bool(field.is_set(message) and stated_part(field, message))
            if may_lack_value(self.record, key) and (was_set or _is_switched_on_by_key(field)):
                note_drop(self.record, (*section.path, name), key, was_set)
            elif (
                self.record.layer.source.has_lines
                and self.is_typed
                and (doubt := _null_gives(field))
            ):
                self._doubt(doubt, section, name, entry)
            field.clear(message)  # Its default is written in with all the others.
            section.note_reset(name)
            return
        if field.is_secret and _is_left_out(value):
            section.entries.pop(name, None)  # It replaces nothing.
            if not field.is_set(message):
                self._doubt(_REDACTED, section, name, entry)
                self.record.failed.append((*section.path, name))
            return
        if field.oneof and not self.choose(field, message, key, section, chosen):
            return
        try:
            if type(value) is Assigned:
                kind = None if isinstance(field, MapField) else field.kind
                value = value.resolve(kind, isinstance(field, ListField), (*section.path, name))
            if is_container:
                read_container(self, field, message, value, section, name)
            elif field.schema:
                self.message(field.kind, getattr(message, name), value, section, name)
            else:
                field.store(message, self.value(field.kind, value, section, name))
        except OptionsError as error:
            is_problem = self.refuse(error, section, name, entry)
            if is_problem and field.oneof and field.is_scalar:  # So that a rival replaces it.
                setattr(message, name, field.raw_when_unset)
        else:
            if field.is_retired and self.is_typed and (doubt := deprecation(field, message)):
                self._doubt(doubt, section, name, (key, None) if field.is_deprecated else entry)

    def _changes_part(self, replaced: Field, value: object, section: Section) -> bool:
        is_waiting = self.is_update and (*section.path, replaced.name) not in self.record.moved
        return is_waiting and pairs_of(value) is not None

    def _extension(self, field: Field, message: Message, entry: Entry, section: Section) -> None:
        record, holder = self.record, field.holder(message)
        start = len(record.findings)
        self.field(field, holder, entry, section, {})
        if self.ignore_unknown and any(each.is_error for each in record.findings[start:]):
            # It is left out if its module is not imported, so importing that must not stop a load.
            # A broken rule still does, as it would in `validate`.
            record.findings[start:] = [
                each.coded("in-extension", Problem if each.is_fixable else Doubt)
                for each in record.findings[start:]
            ]
            self._doubt(_LEFT_OUT, section, field.name, (entry[0], None))
            field.clear(holder)

    def choose(
        self, field: Field, message: Message, key: object, section: Section, chosen: Chosen
    ) -> bool:
        """Makes `field` the member of its oneof. False if this mapping has set another."""
        try:
            field.claim_oneof(chosen)
        except OptionsError as error:
            self.record.refuse_key(str(error), (*section.path, field.name), key)
            return False
        if field.choice and (rival := field.choice.chosen(message)) and rival is not field:
            self.opened.pack_all()
            section.note_reset(rival.name)
            is_loss = (*section.path, rival.name) in self.picked or _says_something(rival, message)
            self.record.push_out(rival, is_loss, (*section.path, field.name), key)
        return True

    def message(
        self, kind: Kind, message: Message, value: object, section: Section, step: Step
    ) -> None:
        if self.opened and type(value) is not Edits:
            self.opened.pack_all()
        pairs = value.pairs if type(value) is Pairs else pairs_of(value)
        if pairs is None:
            entry = section.entries.get(step, (None, value))
            if (
                kind.takes_null
                and value is None
                and message.WhichOneof("kind") not in (None, "null_value")
            ):
                note_drop(self.record, (*section.path, step), entry[0])
            if kind.takes_null and _is_bare_in_flag(value) and message.HasField("string_value"):
                value = respelt(str(value), value)  # Plain data has the type of its last value.
            raw = self.value(kind, value, section, step)
            if kind.schema and section.level + kind.schema.height > MAX_LEVELS:
                kind.check_depth(raw, section.level + 1)
            message.CopyFrom(raw)
        elif kind.has_fields:
            self.merge(kind, message, value, section, step)
        elif isinstance(kind, AnyKind) and (type(value) is not Fields or type_in(pairs)):
            message.SetInParent()
            read_packed(self, kind, message, value, section, step)
        elif kind.reads_fields or type(value) is Fields:
            self.merge(kind, message, value, section, step)
            problem = kind.has_rules and kind.problem_in(message)
            if type(problem) is Problem:
                raise OutOfBoundsError([problem])
        else:
            message.SetInParent()
            read_plain_data(self, kind, message, value, section, step)

    def merge(
        self, kind: Kind, message: Message, value: object, outer: Section, step: Step
    ) -> None:
        """A mapping of a message's own fields."""
        if outer.level >= MAX_LEVELS:
            raise self.record.too_deep(outer, step)
        pairs = value.pairs if type(value) is Pairs else pairs_of(value)
        merges = not kind.is_atomic or type(value) is Edits
        if not merges:
            message.Clear()
        message.SetInParent()
        assert kind.schema
        self.fields(kind.schema, message, pairs or (), outer.enter(step, merges, 1))


def _says_something(member: Field, message: Message) -> bool:
    """Whether a oneof's message holds values, or had to be chosen."""
    choice = member.choice
    if member.takes_function and choice and choice.problem_if_unset and choice.default != member:
        return True
    raw = getattr(message, member.name)
    return bool(member.schema and any(stated(member.schema.by_descriptor, raw)))


def _is_switched_on_by_key(field: Field) -> bool:
    """Whoever writes `sgd:` with nothing under it may mean `sgd: {}`."""
    return field.takes_function and field.unset_is_none and not field.is_default_member


def _is_bare_in_flag(value: object) -> bool:
    span = span_of(value) if isinstance(value, Unquoted) else None
    return span is not None and not span.source.has_lines


def _null_gives(field: Field) -> Doubt | None:
    """Whoever writes `clip: null` may mean "no clipping"."""
    is_number = isinstance(field.kind.scalar, (IntKind, FloatKind)) and not field.is_container
    default = field.raw_when_unset if field.default is None else field.default
    if not (is_number and field.has_default and (value := field.kind.to_plain(default))):
        return None
    advice = "null gives its default, {}, and not None; write that number if it is meant"
    return Doubt("", quoting(advice, value), code="null-default")


def _is_left_out(value: object) -> bool:
    return isinstance(value, str) and value == SECRET and type(value) is not Verbatim
