"""The changes between two schemas that break an old file, sender or reader, or that may."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto

from optproto._base.errors import Doubt, Problem
from optproto._base.wording import SECRET, fold
from optproto._classes.binding import catalog
from optproto._model import EnumKind, Field, IntKind, Kind, Schema, buf_rules, is_repeated, proto_of
from optproto._tools.evolve.counterparts import (
    counterparts,
    in_force,
    is_same,
    names_of,
    new_move,
    new_number,
    old_way,
    spelt,
    value_names,
)
from optproto._tools.evolve.versions import Versions
from optproto._tools.project.pools import messages_in

# Files that their owners keep compatible, and those of ours that are not public.
_is_left_out = re.compile(r"google/protobuf/|buf/validate/|optproto/\w+/internal/").match


def schema_changes(versions: Versions, reveal: bool) -> list[Problem]:
    comparison = _Comparison(reveal)
    found: list[Problem] = []
    for old, lookup, compare in _declared(versions, comparison):
        new = versions.new_descriptor(old, lookup)
        lost = "lost-field" if compare == comparison.extension else "lost-type"
        changes = compare(old, new) if new else [Problem("", "is gone", code=lost)]
        found += (_placed(change, new or old, versions) for change in changes)
    return found


def _declared(versions: Versions, comparison: _Comparison) -> Iterator[tuple[Any, str, Any]]:
    """Each old descriptor, with how a pool finds its like, and how the two are compared."""
    for name in versions.old.files:
        if not _is_left_out(name):
            messages = [*messages_in(file := versions.old.pool.FindFileByName(name))]
            yield from ((each, "FindMessageTypeByName", comparison.message) for each in messages)
            for scope in (file, *messages):
                for enum in scope.enum_types_by_name.values():
                    yield enum, "FindEnumTypeByName", _enum_changes
                for extension in scope.extensions_by_name.values():
                    if not _is_left_out(extension.containing_type.file.name):
                        yield extension, "FindExtensionByName", comparison.extension


def _placed(change: Problem, owner: Any, versions: Versions) -> Problem:
    """At the member's line in the new .proto file, or else at that of the type that had it."""
    definitions = versions.project.types.definitions
    at = definitions.get(f"{owner.full_name}.{change.path}") or definitions.get(owner.full_name)
    change = change.under(owner.full_name.removeprefix(owner.file.package + "."))
    return change._replace(file=at.file if at else owner.file.name, line=at.line if at else None)


class _Comparison:
    def __init__(self, reveal: bool) -> None:
        self._reveal = reveal

    def extension(self, old: Any, new: Any) -> Iterator[Problem]:
        before, after = (catalog.kind_of(each.containing_type) for each in (old, new))
        if before.full_name != after.full_name:
            yield _changed("extended type", before.name, after.name, "changed-type")
        yield from self._field(before, after, before.by_descriptor[old], after.by_descriptor[new])

    def message(self, old_descriptor: Any, new_descriptor: Any) -> Iterator[Problem]:
        old, new = catalog.kind_of(old_descriptor), catalog.kind_of(new_descriptor)
        pairs = counterparts(old, new)
        for before, after in pairs.items():
            if after is None:
                yield Problem(before.name, "is gone", code="lost-field")
            else:
                changes = (
                    *_field_names(old, new, before, after),
                    *self._field(old, new, before, after),
                )
                yield from (change.under(before.name) for change in changes)
        taken = {way[0] for b, a in pairs.items() if a and len(way := new_move(b, a)) == 1}
        for field in new.fields.values():
            if field not in pairs.values():
                yield from self._new_field(new, field, is_moved_to=field in taken)
        yield from _reserved(old, new)
        if _buf_rules(old_descriptor) != _buf_rules(new_descriptor):
            yield Doubt("", "its buf.validate rules changed", code="changed-rule")

    def _new_field(self, schema: Schema, field: Field, is_moved_to: bool) -> Iterator[Problem]:
        unset = in_force(field, schema.message_class())
        if field.required:
            yield Problem(field.name, "is new, and required", code="new-required")
        elif field.is_scalar and unset and field.kind.has_rules and not field.has_presence:
            if field.kind.problem_in(unset.raw) and not field.replaced_by:
                cause = "is new, and unset it is 0, which is out of its bounds"
                yield Problem(field.name, cause, code="new-required")
        elif field.has_default and not is_moved_to:
            default = spelt(unset, field.is_secret, self._reveal)
            cause = f"is new, so every old file gets its default, {default}"
            yield Doubt(field.name, cause, code="new-default")

    def _field(self, old: Schema, new: Schema, before: Field, after: Field) -> Iterator[Problem]:
        for noun, fact in (("number", _number), ("type", _type), ("oneof", _oneof)):
            was, now = fact(before.descriptor), fact(after.descriptor)
            if was != now:
                yield _changed(noun, was, now, f"changed-{noun}")
        holder, way = new, new_move(before, after)
        if way:
            cause = f"is replaced by {after.rules.replaced_by}; files follow, but senders do not"
            yield Doubt("", cause, code="replaced")
            holder = way[-2].schema or new if len(way) > 1 else new
        elif before.replaced_by not in ((), tuple(old_way(old, new, after.replaced_by))):
            was, now = before.rules.replaced_by, after.rules.replaced_by or "none"
            yield _changed("replacement", was, now, "changed-replacement")
        elif after.is_deprecated and not before.is_deprecated:
            yield Doubt("", "is now deprecated", code="deprecated")
        # A value that moves comes under the rules of the field that takes it.
        target = way[-1] if way else after
        is_secret = any(each.is_secret for each in way or [after])
        defaults = in_force(before, old.message_class()), in_force(target, holder.message_class())
        is_message = before.kind.has_fields and target.kind.has_fields and all(defaults)
        is_relied_on = before.has_default or not old_way(old, new, way)
        if is_relied_on and not (is_message or is_same(*defaults)):
            was, now = (spelt(x, is_secret or before.is_secret, self._reveal) for x in defaults)
            yield _changed("default", was, now, "changed-default")
        yield from _bounds(before.kind, target.kind)
        if target.required and not before.required:
            yield Problem("", "is now required", code="new-required")
        elif before.required and not target.required:
            yield Doubt("", "is no longer required, but old readers need it", code="looser-rule")
        if before.is_secret and not is_secret:
            yield Problem("", "is no longer a secret", code="lost-secret")
        elif is_secret and not before.is_secret:
            yield Doubt("", f"is now a secret, and prints as {SECRET}", code="new-secret")


def _changed(noun: str, was: object, now: object, code: str) -> Problem:
    return Problem("", f"the {noun} changed from {was} to {now}", code=code)


# Names.


def _field_names(old: Schema, new: Schema, before: Field, after: Field) -> Iterator[Problem]:
    lost = [name for name in names_of(before) if name not in names_of(after)]
    # A loose spelling is lost when another field comes to fit it too.
    lost += (key for key, to in old.spellings.items() if to is before and new.find(key) != after)
    yield from _name_changes(before.name, after.name, lost)
    if before.name == after.name and before.json_name != after.json_name:
        yield _changed("JSON name", before.json_name, after.json_name, "lost-name")


def _name_changes(was: str, now: str, lost: Iterable[str]) -> Iterator[Problem]:
    spellings: dict[str, str] = {}
    for name in lost:
        spellings.setdefault(fold(name), name)
    if was != now and fold(was) in spellings:
        cause = f'is renamed to {now}; to go on reading old files, add formerly: "{was}"'
        yield Problem("", cause, code="lost-name")
    elif spellings:
        cause = f"is no longer read as {' or '.join(spellings.values())}"
        yield Problem("", cause, code="lost-name")
    elif was != now:
        yield Doubt("", f"is renamed to {now}, which old readers do not know", code="renamed")


def _reserved(old: Schema, new: Schema) -> Iterator[Problem]:
    """Files that are older still may hold what the old schema had retired."""
    before, after = proto_of(old.descriptor), proto_of(new.descriptor)
    for name in before.reserved_name:
        if name not in after.reserved_name:
            yield Problem(name, "is no longer a reserved name", code="lost-name")
    for field in new.fields.values():
        if any(each.start <= field.number < each.end for each in before.reserved_range):
            cause = f"has the number {field.number}, which was reserved"
            yield Problem(field.name, cause, code="changed-number")


def _enum_changes(old_descriptor: Any, new_descriptor: Any) -> Iterator[Problem]:
    old: EnumKind = catalog.kind_of(old_descriptor)
    new: EnumKind = catalog.kind_of(new_descriptor)
    if old.is_closed != new.is_closed:
        was, now = ("closed" if each.is_closed else "open" for each in (old, new))
        yield _changed("enum", was, now, "changed-type")
    for name, before in old.values.items():
        if (after := new_number(old, new, name)) is None:
            yield Problem(name, "is gone", code="lost-value")
            continue
        changes = [_changed("number", before, after, "changed-number")] * (before != after)
        own = [name, *(each for each, n in value_names(old).items() if n == before)]
        lost = [each for each in own if value_names(new).get(each) != after]
        lost += (k for k, n in old.numbers.items() if n == before and new.numbers.find(k) != after)
        changes += _name_changes(name, name if name in new.values else new.proto_names[after], lost)
        if after in new.deprecated_numbers and before not in old.deprecated_numbers:
            changes.append(Doubt("", "is now deprecated", code="deprecated"))
        yield from (change.under(name) for change in changes)


# What a descriptor says of a field.


def _number(field: Any) -> str:
    return str(field.number)


def _type(field: Any) -> str:
    """As the .proto file has it, since int32 and sint32 differ on the wire."""
    if (entry := field.message_type) and entry.GetOptions().map_entry:
        return f"map<{', '.join(map(_type, entry.fields))}>"
    named = entry or field.enum_type
    name: str = named.full_name if named else FieldDescriptorProto.Type.Name(field.type)[5:].lower()
    name = f"group {name}" if field.type == field.TYPE_GROUP else name
    return f"repeated {name}" if is_repeated(field) else name


def _oneof(field: Any) -> str:
    oneof = field.containing_oneof
    # protobuf puts an `optional` field into a oneof that is named after it.
    is_real = oneof and (len(oneof.fields) > 1 or not oneof.name.endswith("_" + field.name))
    return str(oneof.name) if is_real else "none"


def _buf_rules(message: Any) -> set[tuple[object, bytes]]:
    """A field goes by its number, since it may have been renamed."""
    return {(getattr(owner, "number", owner.name), rule) for owner, rule in buf_rules(message)}


def _bounds(old: Kind, new: Kind) -> Iterator[Problem]:
    old, new = old.scalar, new.scalar
    changes: list[tuple[str, object, object, bool]] = []
    if isinstance(old, IntKind) and isinstance(new, IntKind):
        changes += [("minimum", old.low, new.low, new.low > old.low)]
        changes += [("maximum", old.high, new.high, new.high < old.high)]
        if old.name != new.name:  # The limits of the types go without saying.
            changes = [each for each in changes if each[-1] and new.has_rules]
    elif _strictness(old) != _strictness(new):
        is_tighter = any(b > a for a, b in zip(_strictness(old), _strictness(new), strict=True))
        was, now = (kind.range.text if kind.range else "none" for kind in (old, new))
        changes += [("range", was, now, is_tighter)]
    for noun, before, after, is_tighter in changes:
        change = _changed(noun, before, after, "tighter-bound")
        if is_tighter:
            yield change
        elif before != after:
            yield Doubt("", f"{change.message}, which old readers do not know", code="looser-rule")


def _strictness(kind: Kind) -> list[tuple[float, bool]]:
    """Of the low end, of the high end, and about NaN. Each grows as less is allowed."""
    _, low, high, is_low_open, is_high_open = kind.range or ("", None, None, False, False)
    return [
        (-math.inf, False) if low is None else (low, is_low_open),
        (-math.inf, False) if high is None else (-high, is_high_open),
        (0, kind.range is not None),
    ]
