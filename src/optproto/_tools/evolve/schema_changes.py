"""The changes between two schemas that break an old file, sender or reader, or that may."""

from __future__ import annotations

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from operator import attrgetter
from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto

from optproto._base.errors import Doubt, Problem
from optproto._base.wording import SECRET, fold
from optproto._classes.binding import catalog
from optproto._inspect.walk import effective_value
from optproto._model import (
    Choice,
    EnumKind,
    Field,
    IntKind,
    Kind,
    Schema,
    buf_rules,
    is_repeated,
    proto_of,
)
from optproto._tools.evolve.versions import (
    Versions,
    counterparts,
    is_kept,
    moved_value,
    names_of,
    new_move,
    new_numbers,
    old_way,
    predecessors,
    spelt,
    value_names,
)
from optproto._tools.project.patterns import ImportRoot, find_import
from optproto._tools.project.pools import members_of, messages_in
from optproto._tools.project.project import Project

# Files that their owners keep compatible, and those of ours that are not public.
_is_left_out = re.compile(r"google/protobuf/|buf/validate/|optproto/\w+/internal/").match


def schema_changes(versions: Versions, reveal: bool) -> list[Problem]:
    comparison = _Comparison(reveal)
    found: list[Problem] = []
    for old, lookup, compare in _declared(versions, comparison):
        new = versions.new_descriptor(old, lookup)
        lost = "lost-field" if compare == comparison.extension else "lost-type"
        changes = compare(old, new) if new else [Problem("", "is gone", code=lost)]
        found += (_placed(change, new or old, versions.project) for change in changes)
    return found


def _declared(versions: Versions, comparison: _Comparison) -> Iterator[tuple[Any, str, Any]]:
    """Each old descriptor, with how a pool finds its like, and how the two are compared."""
    for name in versions.old.files:
        if not _is_left_out(name):
            messages = [*messages_in(file := versions.old.descriptors[name])]
            yield from ((each, "FindMessageTypeByName", comparison.message) for each in messages)
            for scope in (file, *messages):
                for enum in scope.enum_types_by_name.values():
                    yield enum, "FindEnumTypeByName", _enum_changes
                for extension in scope.extensions_by_name.values():
                    if not _is_left_out(extension.containing_type.file.name):
                        yield extension, "FindExtensionByName", comparison.extension


def _placed(change: Problem, owner: Any, project: Project) -> Problem:
    """At the member's line in the new .proto file, or else at that of the type that had it."""
    definitions, name = project.types.definitions, owner.file.name
    at = definitions.get(f"{owner.full_name}.{change.path}") or definitions.get(owner.full_name)
    change = change.under(owner.full_name.removeprefix(owner.file.package + "."))
    file = at.file if at else find_import(name, project.include or [ImportRoot(project.folder)])
    return change._replace(file=file or name, line=at.line if at else None)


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
        pairs, lost = counterparts(old, new), defaultdict(list)
        for key, field in old.spellings.items():
            if new.find(key) is not pairs[field]:  # Another field may have come to fit it too.
                lost[field].append(key)
        for before, after in pairs.items():
            if after is None:
                yield Problem(before.name, "is gone", code="lost-field")
            else:
                changes = (
                    *_field_names(before, after, lost[before]),
                    *self._field(old, new, before, after),
                )
                yield from (change.under(before.name) for change in changes)
        taken = {way[0] for b, a in pairs.items() if a and len(way := new_move(b, a)) == 1}
        for field in new.fields.values():
            if field not in predecessors(old, new):
                yield from self._new_field(new, field, is_moved_to=field in taken)
        for choice in new.choices.values():
            yield from (each.under(choice.name) for each in _choice_changes(old, new, choice))
        gone = {before.name: before.number for before, after in pairs.items() if after is None}
        yield from _reserved(old, new, gone, {x.number: x.name for x in new.fields.values()})
        if _buf_rules(old_descriptor) != _buf_rules(new_descriptor):
            yield Doubt("", "its buf.validate rules changed", code="changed-rule")

    def _new_field(self, schema: Schema, field: Field, is_moved_to: bool) -> Iterator[Problem]:
        if field.required:
            yield Problem(field.name, "is new, and required", code="new-required")
        elif field.problem_if_unset:
            cause = "is new, and unset it is 0, which is out of its bounds"
            yield Problem(field.name, cause, code="new-required")
        elif (field.has_default or field.is_always_there) and not is_moved_to:
            default = spelt(effective_value(field, schema.empty), field.is_secret, self._reveal)
            cause = f"is new, so every old file gets its default, {default}"
            yield Doubt(field.name, cause, code="new-default")

    def _field(self, old: Schema, new: Schema, before: Field, after: Field) -> Iterator[Problem]:
        for noun, fact in (("number", attrgetter("number")), ("type", _type)):
            if (was := fact(before.descriptor)) != (now := fact(after.descriptor)):
                yield _changed(noun, was, now, f"changed-{noun}")
        was, now = (each.choice.name if each.choice else "none" for each in (before, after))
        if was != now and (before.choice or after.oneof):  # A oneof of its own is as `optional`.
            yield _changed("oneof", was, now, "changed-oneof")
        if way := new_move(before, after):
            cause = f"is replaced by {after.rules.replaced_by}, which old readers do not know"
            yield Doubt("", cause, code="replaced")
        elif before.replaced_by not in ((), tuple(old_way(old, new, after.replaced_by))):
            was, now = before.rules.replaced_by, after.rules.replaced_by or "none"
            yield _changed("replacement", was, now, "changed-replacement")
        elif after.is_deprecated and not before.is_deprecated:
            yield Doubt("", "is now deprecated", code="deprecated")
        # A value that moves comes under the rules of the field that takes it.
        target = way[-1] if way else after
        is_secret = any(each.is_secret for each in way or [after])
        defaults = (
            effective_value(before, old.empty),
            moved_value(before, way or [after], new.empty),
        )
        is_relied_on = before.has_default or not old_way(old, new, way)
        # That is said once, of the oneof.
        is_other_member = None in defaults and any(x.is_default_member for x in (before, target))
        if before.takes_function and target.takes_function:
            if is_relied_on and (was := _left_out(before)) != (now := _left_out(target)):
                yield Problem(
                    "", f"when left out it was {was}, and is now {now}", code="changed-presence"
                )
        elif is_relied_on and not is_kept(*defaults) and not is_other_member:
            was, now = (spelt(x, is_secret or before.is_secret, self._reveal) for x in defaults)
            yield _changed("default", was, now, "changed-default")
        yield from _bounds(before.kind, target.kind)
        if target.required != before.required:
            yield _changed_required(target.required)
        if before.is_secret and not is_secret:
            yield Problem("", "is no longer a secret", code="lost-secret")
        elif is_secret and not before.is_secret:
            yield Doubt("", f"is now a secret, and prints as {SECRET}", code="new-secret")


def _changed(noun: str, was: object, now: object, code: str) -> Problem:
    return Problem("", f"the {noun} changed from {was} to {now}", code=code)


def _changed_required(is_required: bool) -> Problem:
    if is_required:
        return Problem("", "is now required", code="new-required")
    return Doubt("", "is no longer required, but old readers need it", code="looser-rule")


def _choice_changes(old: Schema, new: Schema, choice: Choice) -> Iterator[Problem]:
    members = [*filter(None, map(predecessors(old, new).get, choice.members.values()))]
    before = next((each.choice for each in members if each.choice), old.choices.get(choice.name))
    default, was_required = (before.default, before.required) if before else (None, False)
    if choice.required != was_required:
        yield _changed_required(choice.required)
    elif (default and (counterparts(old, new)[default] or default)) is not choice.default:
        was, now = (each.name if each else "none" for each in (default, choice.default))
        if before or members:
            yield _changed("default", was, now, "changed-default")
        else:
            yield Doubt(
                "", f"is new, so every old file gets its default, {now}", code="new-default"
            )


def _left_out(field: Field) -> str:
    """Of a message. One that is absent reads as an empty one, but `has` tells them apart."""
    if field.is_always_there:
        return "present with its defaults"
    return "None" if field.unset_is_none else "absent"


# Names and numbers.


def _field_names(before: Field, after: Field, spellings: list[str]) -> Iterator[Problem]:
    lost = [name for name in names_of(before) if name not in names_of(after)]
    yield from _name_changes(before.name, after.name, lost + spellings)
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
        cause = f"is renamed to {now}, which old readers do not know"
        cause += f"; and plain JSON readers in other languages no longer know {was}"
        yield Doubt("", cause, code="renamed")


@cache
def _protos_in(file: Any) -> dict[str, Any]:
    """Descriptors do not show what is reserved."""
    return {name: proto for name, proto, _ in members_of(proto_of(file), file.package)}


class _Reserved:
    def __init__(self, kind: Schema | EnumKind) -> None:
        proto = _protos_in(kind.descriptor.file)[kind.full_name]
        self.names = dict.fromkeys(proto.reserved_name)
        extra = isinstance(kind, EnumKind)  # An enum's range includes its end.
        self.ranges = sorted((each.start, each.end + extra) for each in proto.reserved_range)

    def first_free(self, number: int) -> int:
        """The number itself, or else the end of the range that it is in."""
        index = bisect_right(self.ranges, (number, math.inf))
        return max(number, self.ranges[index - 1][1]) if index else number


def _reserved(
    old: Schema | EnumKind, new: Schema | EnumKind, gone: Mapping[str, int], used: Mapping[int, str]
) -> Iterator[Problem]:
    """Files and messages that are older still may hold what the old schema had retired."""
    before, after = _Reserved(old), _Reserved(new)
    for name, number in gone.items():
        if number not in used and after.first_free(number) == number:
            yield Problem(name, f"its number, {number}, is not reserved", code="not-reserved")
    for name in before.names:
        if name not in after.names:
            yield Problem(name, "is no longer a reserved name", code="lost-name")
    for number, name in used.items():
        if before.first_free(number) != number:
            cause = f"has the number {number}, which was reserved"
            yield Problem(name, cause, code="changed-number")
    for number, end in before.ranges:
        while number < end and (free := after.first_free(number) + (number in used)) > number:
            number = free
        if number < end:
            yield Problem("", f"the number {number} is no longer reserved", code="not-reserved")


def _enum_changes(old_descriptor: Any, new_descriptor: Any) -> Iterator[Problem]:
    old: EnumKind = catalog.kind_of(old_descriptor)
    new: EnumKind = catalog.kind_of(new_descriptor)
    numbers, lost = new_numbers(old, new), defaultdict(list)
    if old.is_closed != new.is_closed:
        was, now = ("closed" if each.is_closed else "open" for each in (old, new))
        yield _changed("enum", was, now, "changed-type")
    was, now = (next(iter(each.values)) for each in (old, new))
    if numbers[was] != new.values[now]:
        yield _changed("first value, which is the default,", was, now, "changed-default")
    for key, number in (*value_names(old).items(), *old.numbers.items()):
        after = numbers[old.proto_names[number]]
        is_exact = key in value_names(old)
        if (value_names(new).get(key) if is_exact else new.numbers.find(key)) != after:
            lost[number].append(key)
    added = dict(new.values)
    for name, before in old.values.items():
        if (after := numbers[name]) is None:
            yield Problem(name, "is gone", code="lost-value")
            continue
        added.pop(now := name if name in new.values else new.proto_names[after], None)
        changes = [_changed("number", before, after, "changed-number")] * (before != after)
        changes += _name_changes(name, now, lost[before])
        if after in new.deprecated_numbers and before not in old.deprecated_numbers:
            changes.append(Doubt("", "is now deprecated", code="deprecated"))
        yield from (change.under(name) for change in changes)
    for name in added:
        yield Doubt(name, "is new, and old readers refuse its name", code="new-value")
    gone = {name: number for name, number in old.values.items() if numbers[name] is None}
    yield from _reserved(old, new, gone, new.proto_names)


# What a descriptor says of a field.


def _type(field: Any) -> str:
    """As the .proto file has it, since int32 and sint32 differ on the wire."""
    if (entry := field.message_type) and entry.GetOptions().map_entry:
        return f"map<{', '.join(map(_type, entry.fields))}>"
    named = entry or field.enum_type
    name: str = named.full_name if named else FieldDescriptorProto.Type.Name(field.type)[5:].lower()
    name = f"group {name}" if field.type == field.TYPE_GROUP else name
    return f"repeated {name}" if is_repeated(field) else name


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
