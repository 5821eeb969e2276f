"""The one converter from documents to a message. It reads by field type and reports all it can.

Its methods take the `Place` that holds a value, and the value's step from there. `level` is that
of the message that holds it.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from google.protobuf.message import Message

from optproto._documents.containers import ContainerReader, note_edit, resolved
from optproto._documents.keys import Edits, meant_by, split_key
from optproto._documents.record import GivenUpError, Place, UnknownKey
from optproto._errors import OptionsError, Problem
from optproto._limits import MAX_LEVELS, TOO_DEEP
from optproto._model import AnyKind, BytesKind, Field, ListField, MapField, Schema, TextKind
from optproto._paths import path_step
from optproto._syntax import (
    Assigned,
    Fields,
    Inherited,
    Pairs,
    Unquoted,
    Valueless,
    Variable,
    line_of,
    pairs_of,
)
from optproto._wording import fold, show

_TEXT = TextKind()
_DROPS = "has nothing under it, which drops what earlier layers set; write null or {}"


@cache
def _shortcuts(schema: Schema) -> dict[str, tuple[str, Any, Any, Schema | None]]:
    """For the keys of most single fields: the name, the kind's `read` and `doubt`, and the schema
    of a message. A oneof's members, closed enums and bytes need more care.
    """
    return {
        key: (field.name, field.kind.read, field.kind.doubt, field.schema)
        for key, field in schema.spellings.items()
        if (field.is_scalar or field.takes_function)
        and not (field.oneof or field.is_closed_enum or isinstance(field.kind, BytesKind))
    }


class Reader(ContainerReader):
    """Merges one document into a message.

    With `is_whole` the document is no layer, and means what the same values would on the wire.
    """

    __slots__ = ()

    def read(self, message: Message, document: object) -> None:
        schema, place = self.top, self.record.top
        try:
            if self.is_whole and schema.kind is not schema:
                self.message(schema.kind, message, document, place, "", 0)
            elif (pairs := pairs_of(document)) is None:
                raise OptionsError(f"expected a mapping of fields, got {show(document)}")
            else:
                self.fields(schema, message, pairs, place, 1)
        except OptionsError as error:
            self.record.refuse(error, place, "", document)
        except GivenUpError as stop:
            raise OptionsError(stop.args[0]) from None

    def too_deep(self) -> GivenUpError:
        return GivenUpError([Problem("", TOO_DEEP, self.record.file)])

    # Messages.

    def fields(
        self, schema: Schema, message: Message, pairs: Iterable[Any], place: Place, level: int
    ) -> None:
        if level > MAX_LEVELS:
            raise self.too_deep()
        keys, shortcuts = place.keys, _shortcuts(schema)
        edits: dict[Field, Edits] = {}
        chosen: dict[str, Field] = {}  # The member of each oneof that this mapping sets.
        for key, value in pairs:
            # Fast path: most keys name a scalar or a message, once, and give it in the usual way.
            if (shortcut := shortcuts.get(key)) and value is not None:
                name, read, doubt, inner = shortcut
                if inner is None and name not in keys:
                    keys[name] = key
                    try:
                        setattr(message, name, read(value))
                    except OptionsError as error:
                        self.refuse(error, place, name, key)
                    if doubt and isinstance(value, Unquoted):
                        self.record.doubt(doubt(value), place, name, key)
                    continue
                if inner and type(value) is Pairs and name not in keys:
                    keys[name] = key
                    self.merge(inner, getattr(message, name), value, place, name, level)
                    continue
            field = _find(schema, key, key) if isinstance(key, str) else None
            if field is None:
                self.other_key(schema, key, value, place, edits)
            elif not self.record.is_repeat(place, field.name, key):
                self.field(field, message, key, value, place, level, chosen)
        # Dotted keys come last, so that `a.b` refines `a` in either order.
        for field, edit in edits.items() if edits else ():
            note_edit(place, field.name, edit)
            if edit.only_reset() and not field.is_set(message):
                # The keys are checked, but nothing is created.
                self.field(field, type(message)(), edit, edit, place, level, {})
            else:
                self.field(field, message, edit, edit, place, level, chosen)

    def other_key(
        self, schema: Schema, key: Any, value: Any, place: Place, edits: dict[Field, Edits]
    ) -> None:
        """A key that is not just a field's name: a dotted one, the type, or an unknown one."""
        name, rest = split_key(key) if isinstance(key, str) else (show(key), "")
        if not place.steps and key in ("@type", "$schema"):
            if key == "@type" and not (isinstance(value, str) and schema.is_named(value)):
                message = f"expected {schema.short_name}, got {show(value)}"
                raise GivenUpError([Problem(key, message, self.record.file, line_of(key))])
            self.record.is_repeat(place, key, key)
        elif (field := _find(schema, name, key)) is None or not rest:
            self.unknown_key(schema, key, name if rest and name else key, place)
        elif field.is_scalar or (rest[0] == "[" and not _holds_a_list(field)):
            cause = "takes its keys after a dot" if isinstance(field, MapField) else "is one value"
            error = OptionsError(f"{cause}, so {show(key)} cannot reach into it")
            self.refuse(error, place, field.name, key)
        # A dotted key that YAML's `<<` brought in yields to a field that is written out.
        elif not isinstance(key, Inherited) or isinstance(
            place.keys.get(field.name, key), Inherited
        ):
            edits.setdefault(field, Edits([], line_of(key))).add(key, rest, value)

    def unknown_key(self, schema: Schema, key: object, name: object, place: Place) -> None:
        text, step = name if isinstance(name, str) else show(name), path_step(name)
        fields = schema.fields.items()
        if fitting := [each for each, f in fields if fold(text) in (fold(each), fold(f.json_name))]:
            self.refuse(OptionsError(f"could be {' or '.join(fitting)}"), place, step, key)
        elif not self.ignore_unknown:
            meant, is_from_top = meant_by(text, schema, self.top)
            hint = f"; did you mean {meant}{', at the top' * is_from_top}?" if meant else ""
            hint = (schema.key_hint and schema.key_hint(text)) or hint
            self.refuse(OptionsError("unknown field" + hint), place, step, key)
            depth = 0 if is_from_top else len(place.steps)
            self.record.unknown_keys.append(UnknownKey(key, depth, meant))
            if meant:  # So that it is not reported as missing too.
                self.record.failed.append(meant if is_from_top else place.path_to(meant))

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
        name, is_container = field.name, isinstance(field, (ListField, MapField))
        if value is None and (is_container or not field.kind.takes_null):
            is_section = not field.is_scalar and field.default is None
            if isinstance(key, Valueless) and is_section and field.is_set(message):
                self.record.doubt(_DROPS, place, name, key)
            field.set(message, None)
            place.note_reset(name)
            return
        try:
            if type(value) is Assigned:
                kind = None if isinstance(field, MapField) else field.kind
                value = value.resolve(kind, isinstance(field, ListField))
            if field.oneof:
                field.claim_oneof(chosen)
                if (before := message.WhichOneof(field.oneof)) not in (None, name):
                    place.note_reset(str(before))
            if is_container:
                self.container(field, message, value, place, name, level)
            elif field.schema:
                self.message(field.kind, getattr(message, name), value, place, name, level)
            else:
                field.store(message, self.value(field.kind, value, place, name))
        except OptionsError as error:
            self.refuse(error, place, name, key)

    def message(
        self, kind: Any, message: Message, value: Any, place: Place, step: str, level: int
    ) -> None:
        pairs = value.pairs if type(value) is Pairs else pairs_of(value)
        if pairs is None:
            if value is None and isinstance(key := place.keys.get(step), Valueless):
                self.record.doubt(kind.as_container(message) and _DROPS, place, step, key)
            raw = self.value(kind, value, place, step)
            if level + kind.schema.height > MAX_LEVELS:
                kind.check_depth(raw, level + 1)
            message.CopyFrom(raw)
            return
        if kind is kind.schema:
            self.merge(kind, message, value, place, step, level)
        elif isinstance(kind, AnyKind) and (type(value) is not Fields or _type_in(pairs)):
            message.SetInParent()
            self.packed(kind, message, value, place, step, level)
        elif kind.reads_fields or type(value) is Fields:
            self.merge(kind, message, value, place, step, level)
            problem = kind.has_rules and kind.problem_in(message)
            if type(problem) is Problem:
                raise OptionsError([problem])
        else:
            message.SetInParent()
            self.plain_data(kind, message, value, place, step, level)

    def merge(
        self, kind: Any, message: Message, value: Any, place: Place, step: str, level: int
    ) -> None:
        """A mapping of a message's own fields."""
        pairs: Any = value.pairs if type(value) is Pairs else pairs_of(value)
        merges = not kind.is_atomic or type(value) is Edits
        if not merges:
            message.Clear()
        message.SetInParent()
        self.fields(kind.schema, message, pairs, place.enter(step, merges), level + 1)

    # Well-known types that a layer merges into.

    def plain_data(
        self, kind: Any, message: Any, value: Any, place: Place, step: str, level: int
    ) -> None:
        is_edit = type(value) is Edits
        if kind.takes_null and not (is_edit and kind.as_container(message)):
            message.struct_value.SetInParent()
        field, holder = kind.as_container(message)
        if isinstance(field, ListField) and not is_edit:
            raise kind.unexpected(value)
        if level >= MAX_LEVELS:
            raise self.too_deep()
        self.container(field, holder, value, place, step, level + 1 + (holder is not message))

    def packed(
        self, kind: AnyKind, message: Any, value: Any, outer: Place, step: str, level: int
    ) -> None:
        pairs = list(pairs_of(value) or ())
        held, type_url = kind.unpack(message), message.type_url
        schema = held and held[0]
        if named := _type_in(pairs):
            key, name = named
            if not isinstance(name, str) or not (schema := kind.type_named(name.strip())):
                shown = name.rpartition("/")[2][:200] if isinstance(name, str) else show(name)
                unknown = f"unknown type {shown!r}; import the module that defines it (--import)"
                raise OptionsError([Problem("@type", unknown, line=line_of(key))])
            type_url = _TEXT.check(name.strip()) if "/" in name else schema.type_url
        elif not schema:
            if pairs:
                raise OptionsError(kind.why_closed(message) or 'needs an "@type"')
            return
        inner = held[1] if held and held[0] is schema else schema.message_class()
        place = outer.enter(step, merges=bool(held and held[0] is schema))
        for key, _ in pairs:
            if key == "@type":
                self.record.is_repeat(place, "@type", key)
        rest = [pair for pair in pairs if pair[0] != "@type"]
        if schema.kind is schema or [k for k, _ in rest] != ["value"]:
            self.fields(schema, inner, rest, place, level + 1)
        elif level >= MAX_LEVELS:
            raise self.too_deep()
        else:  # A well-known type stands under the key "value", in its own form.
            place.keys["value"], item = rest[0]
            is_nested = isinstance(schema.kind, AnyKind)
            item = resolved(item, schema.kind)
            self.message(schema.kind, inner, item, place, "value", level + is_nested)
        message.CopyFrom(kind.pack(str(type_url), inner))


def _find(schema: Schema, name: str, key: object) -> Field | None:
    # A variable is in upper case by custom, so there that is no loose spelling.
    return schema.find(name) or (schema.fields.get(name.lower()) if type(key) is Variable else None)


def _holds_a_list(field: Field) -> bool:
    is_data = not field.kind.is_atomic and field.kind is not field.schema
    return isinstance(field, ListField) or (is_data and not isinstance(field, MapField))


def _type_in(pairs: Iterable[tuple[Any, Any]]) -> tuple[Any, Any] | None:
    return next((pair for pair in pairs if pair[0] == "@type"), None)
