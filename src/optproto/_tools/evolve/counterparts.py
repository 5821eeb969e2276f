"""Which field or enum value of a new schema stands for which of the old, and what each holds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from google.protobuf.message import Message

from optproto._base.wording import SECRET
from optproto._inspect.walk import Part, part_of
from optproto._model import EnumKind, Field, ListField, MapField, OptionsEnum, Schema
from optproto._tools.values import spell

# The fields that lead from a message to a value in it.
Way = Sequence[Field]


def names_of(field: Field) -> list[str]:
    return [field.name, *field.rules.aliases, *field.rules.formerly]


@cache
def counterparts(old: Schema, new: Schema) -> dict[Field, Field | None]:
    """By name, as a file goes. Failing that by number, as for a rename without `formerly`."""
    by_name = {name: field for field in new.fields.values() for name in names_of(field)}
    claimed = {by_name.get(name) for name in old.fields}
    by_number = {field.number: field for field in new.fields.values() if field not in claimed}
    return {
        field: by_name.get(name) or by_number.get(field.number)
        for name, field in old.fields.items()
    }


@cache
def value_names(kind: EnumKind) -> dict[str, int]:
    return kind.former_names | kind.aliases | kind.member_numbers | kind.values


def new_number(old: EnumKind, new: EnumKind, name: str) -> int | None:
    """The same for an enum's value."""
    by_name = value_names(new)
    if name in by_name:
        return by_name[name]
    number = old.values[name]
    claimed = {by_name.get(each) for each, other in old.values.items() if other != number}
    return number if number in new.proto_names and number not in claimed else None


def new_move(old: Field, new: Field) -> Way:
    """Where the field's value goes, if it was not going anywhere before."""
    return () if old.replaced_by else new.replaced_by


def old_way(old: Schema, new: Schema, way: Way) -> Way:
    """The same way in the old message. It is empty if any of its fields is new."""
    found: list[Field] = []
    for field in way:
        before = next((x for x, after in counterparts(old, new).items() if after is field), None)
        if before is None or (field is not way[-1] and not before.takes_function):
            return ()
        found.append(before)
        old, new = before.schema or old, field.schema or new
    return found


def holder_of(way: Way, message: Message) -> Message:
    for field in way[:-1]:
        message = getattr(message, field.name)
    return message


def in_force(field: Field, message: Message) -> Part | None:
    """What a program reads, whether or not the defaults have been written in."""
    if field.is_set(holder := field.holder(message)):
        return part_of(field, message)
    if isinstance(field, (ListField, MapField)):
        return Part(field.kind, field.default or getattr(holder, field.name), field)
    if field.default is not None:
        return Part(field.kind, field.default)
    return None if field.unset_is_none else Part(field.kind, getattr(holder, field.name))


def is_same(old: Part | None, new: Part | None) -> bool:
    """For values that are compared whole, each under its own schema."""
    if old is None or new is None:
        return old is new
    if old.container or new.container:
        if type(old.container) is not type(new.container):
            return False
        before, after = old.items(), new.items()
        return before.keys() == after.keys() and all(is_same(before[k], after[k]) for k in before)
    if isinstance(old.kind, EnumKind) and isinstance(new.kind, EnumKind):
        name = old.kind.proto_names.get(old.raw)
        return bool(new.raw == (new_number(old.kind, new.kind, name) if name else old.raw))
    if old.kind.schema and new.kind.schema and old.kind.name == new.kind.name:
        ours, theirs = (x.raw.SerializePartialToString(deterministic=True) for x in (old, new))
        return bool(ours == theirs)
    was, now = old.shown(), new.shown()
    is_alike = all(isinstance(was, each) == isinstance(now, each) for each in (bool, OptionsEnum))
    return is_alike and bool(was == now or (was != was and now != now))  # NaN stays NaN.


def spelt(part: Part | None, is_secret: bool, reveal: bool) -> str:
    if part is None:
        return "unset"
    return SECRET if is_secret and not reveal else spell(part.shown(), reveal)
