"""What a schema has retired: old names, deprecated fields and values, and fields that moved."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from google.protobuf.message import Message

from optproto import _inspect
from optproto._base.errors import Doubt
from optproto._base.findings import Finding
from optproto._base.paths import Path, print_path
from optproto._base.wording import Bare, quoting, worded
from optproto._inspect.walk import Part, messages, part_at, part_of
from optproto._layers.keys import Edits, check_name
from optproto._layers.record import Section
from optproto._model import (
    EnumKind,
    Field,
    Kind,
    Schema,
    TypedStep,
    changing_part,
    follow,
    reconcile,
)
from optproto._syntax.nodes import Entry

if TYPE_CHECKING:
    from optproto._layers.reader import Reader


def check_selector(reader: Reader, item: Kind, step: TypedStep, key: object, path: Path) -> None:
    """For `[name=value]`, which has matched the item at `path`."""
    way, value = step.value
    for each in follow(item, way) if reader.is_typed else ():
        if each.role != "field":
            return
        check_name(reader, each.value, each.name, key, path)
        path = (*path, each.value.name)
        if isinstance(kind := each.kind, EnumKind) and isinstance(old := kind.doubt(value), Doubt):
            reader.record.doubt(old, path, (key, None))


def move(reader: Reader, field: Field, message: Message, entry: Entry, section: Section) -> None:
    """Reads what a layer gives for a replaced field as if it had named the new one."""
    key: Any
    (key, value), (first, *rest) = entry, field.replaced_by
    path, record = (*section.path, field.name), reader.record
    doubt = Doubt("", worded(f"is deprecated, and read as {field.rules.replaced_by}"), code="moved")
    record.doubt(doubt, path, (key, None))
    reader.opened.pack_all()
    field.clear(message)
    if path not in record.moved and not _may_move(reader, field, message, entry, section):
        return
    record.moved.add(path)
    if rest:
        way, inner, value = ".".join(each.name for each in rest), value, Edits(key)
        if type(inner) is Edits:
            for further, item in inner.pairs:
                value.add(further, f"{way}.{further}", item)
        else:
            value.add(key, way, inner)
    if type(value) is not Edits:
        section.entries[first.name] = key, value
    elif value.only_reset(first) and not first.is_set(message):
        return
    else:
        value.note(record, section, first.name)
    count = len(record.pushed_out)
    reader.field(first, message, (key, value), section, {})
    for rival, _ in record.pushed_out[count:]:
        if record.restates or record.entry_at(rival):
            record.refuse_key(f"cannot be set together with {rival[-1]}", path, key)


def change_part(
    reader: Reader, field: Field, message: Message, entry: Entry, section: Section
) -> None:
    """For a program's change to a part of a replaced field, which stays set, as after a setter."""
    reader.record.moved.add((*section.path, field.name))
    reader.opened.pack_all()
    new = reader.record.section_at((*section.path, *(each.name for each in field.replaced_by)))
    before = message.__deepcopy__() if new else None
    with changing_part(field, message):
        reader.field(field, message, entry, section, {})
        reader.opened.pack_all()
    old = section.inner.get(field.name)
    if old and new and old.entries.keys() & new.entries.keys():  # A part is given under both names.
        was, now = (part_at(field.replaced_by, each) for each in (before, message))
        if not _inspect.compare.is_same(was, now):
            _refuse_both(reader, field, entry[0], section)


def keep_zero(reader: Reader, field: Field, message: Message, section: Section) -> None:
    """A dict's 0, false or empty for a replaced field reaches the new one, as in a constructor."""
    _, value = section.entries.get(field.name, (None, None))
    if value is None or field.is_set(message) or section.decides(field.replaced_by):
        return
    assert section.schema
    reader.opened.pack_all()
    section.schema.fill_defaults(message)
    reconcile([field], message, {field: value})


def _refuse_both(reader: Reader, field: Field, key: object, section: Section) -> None:
    cause = f"differs from {field.rules.replaced_by}, which replaces it; keep one of them"
    reader.record.refuse_key(cause, (*section.path, field.name), key)


def _may_move(
    reader: Reader, field: Field, message: Message, entry: Entry, section: Section
) -> bool:
    """Where the layer gives both fields, the one that is not at its default wins."""
    *holders, target = field.replaced_by
    holder: Section | None = section
    spare = type(message)()
    for each in holders:
        message, holder = getattr(message, each.name), holder and holder.inner.get(each.name)
    if not (reader.record.restates or (holder and target.name in holder.entries)):
        return True
    key, value = entry
    assert section.schema
    is_bad = bool(reader.alone(section.schema, spare, (field.name, value)).failed)
    old, new = stated_part(field, spare), stated_part(target, message)
    differs = old and new and not _inspect.compare.is_same(old, old._replace(raw=new.raw))
    if new and (is_bad or differs):
        _refuse_both(reader, field, key, section)
    if new or not (old or is_bad):
        return False
    if holder:
        holder.entries.pop(target.name, None)
        holder.inner.pop(target.name, None)
    return True


def deprecation(field: Field, message: Message) -> Doubt | None:
    """For a field that a file has just set."""
    if not (part := stated_part(field, message)):
        return None
    if field.is_deprecated:
        return Doubt("", worded("is deprecated"), code="deprecated")
    if isinstance(kind := field.kind, EnumKind):
        for number in field.values(field.holder(message)) if part.container else [part.raw]:
            if number in kind.deprecated_numbers:
                text = quoting("{} is deprecated", Bare(kind.to_plain(number)))
                return Doubt("", text, code="deprecated")
    return None


def stated_part(field: Field, message: Message) -> Part | None:
    """The field's value, unless it is unset or at its default."""
    part = part_of(field, message)
    if not part or field.is_default(part.raw):
        return None
    is_implied = field.is_scalar and field.default is None and part.raw == field.raw_when_unset
    return None if is_implied and field.has_declared_default else part


def _as_given(part: Part) -> object:
    is_enum = isinstance(part.kind, EnumKind)  # Some take no number.
    return part.kind.to_protojson(part.raw) if is_enum else part.raw


def retired_in(schema: Schema, top: Message) -> tuple[list[Finding], dict[str, object]]:
    """For a file of bytes: its doubts, and a layer that gives each replaced field's value again."""
    doubts, moves = [], {}
    for path, owner, message in messages(schema.kind, top):
        for field in owner.retired:
            if field.replaced_by and (part := stated_part(field, message)):
                moves[print_path((*path, field.name), whole=True)] = part.convert(_as_given)
            elif doubt := deprecation(field, message):
                doubts.append(Finding((*path, field.name), doubt))
    return doubts, moves
