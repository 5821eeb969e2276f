"""A key that is not just a field's name: a dotted one, the type, or an unknown one."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import chain
from typing import TYPE_CHECKING

from google.protobuf.message import Message

from optproto._base.errors import Doubt, OptionsError, OutOfBoundsError, Problem
from optproto._base.paths import Path, Step, key_step, print_path
from optproto._base.wording import closest, fold, quoting, worded
from optproto._layers.record import OVERRIDES, Record, Section, UnknownKey
from optproto._model import (
    Choice,
    Container,
    Field,
    Kind,
    ListField,
    MapField,
    Schema,
    StepError,
    UnknownFieldError,
    extension_hint,
    follow,
    form_of,
    next_step,
)
from optproto._syntax.nodes import Entry, Inherited, Pairs, Text, Valueless, respelt, span_of

if TYPE_CHECKING:
    from optproto._layers.reader import Chosen, Reader

_REVIVES = Problem(
    "",
    worded("is null too; remove that to keep what it holds, or reset it in a layer of its own"),
    code="null-and-set",
)
_NO_VALUE = worded("is chosen, but has no value; give it one")
_VERY_CLOSE = 0.85


class Edits(Pairs):
    """The rest of some dotted keys. They change single parts, even of an atomic message."""

    __slots__ = ("key",)

    def __init__(self, first_key: str) -> None:
        self.key, self.pairs = first_key, []

    def add(self, key: str, rest: str, value: object) -> Edits:
        """`rest` is what is left of `key`, and keeps its span and its class."""
        rest = rest.removeprefix(".")
        self.pairs.append((respelt(rest, key, type(key)) if isinstance(key, Text) else rest, value))
        return self

    def only_reset(self, field: Field) -> bool:
        container = field if isinstance(field, (ListField, MapField)) else None
        return all(
            value is None and not changes_length(field.kind, container, key, value)
            for key, value in self.pairs
        )

    def note(self, record: Record, section: Section, step: Step) -> None:
        if step in section.entries:
            if section.entries[step][1] is None and any(
                value is not None for _, value in self.pairs
            ):
                record.doubt(_REVIVES, (*section.path, step), (self.key, None))
            section.enter(step, merges=False)  # If this layer replaced the value, that still holds.
        else:
            section.entries[step] = self.key, self


def may_lack_value(record: Record, key: object) -> bool:
    """Only a null that was spelt out is surely meant. argparse gives None for an absent flag."""
    if record.layer.source is OVERRIDES:
        return not str(key).endswith("]")
    return isinstance(key, Valueless)


def note_drop(record: Record, path: Path, key: object, was_set: bool = True) -> None:
    """For a null that drops a value, or leaves one out."""
    if not may_lack_value(record, key) or not (was_set or span_of(key)):
        return
    cause = "has no value, which drops what was set before; give one, remove the key, or write null"
    if not was_set:
        cause = "has no value, so it is left out; give one, such as '' or {}, or write null"
    elif span_of(key) is None:
        cause = "is None, which drops what was set before; leave it out, or assign null to it"
    record.doubt(Problem("", worded(cause), code="empty-key"), path, (key, None))


def changes_length(kind: Kind, container: Container, key: str, value: object) -> bool:
    """Whether a key appends to a list or removes from one; or may do so, inside an `Any`."""
    if value is not None and not key.endswith(("+", "-")):
        return False
    try:
        steps = [*follow(kind, key, container)]
    except StepError:
        return False
    if not steps or steps[-1].rest:
        return True
    is_in_list = isinstance(steps[-2].container if len(steps) > 1 else container, ListField)
    return is_in_list and (value is None or steps[-1].role in ("append", "remove"))


def read_other_key(
    reader: Reader, schema: Schema, entry: Entry, section: Section, edits: dict[Field, Edits]
) -> Field | None:
    """Gives the field, if the key names just that. A dotted key is added to `edits`."""
    (key, value), record = entry, reader.record
    if not isinstance(key, str):
        _unknown_key(reader, schema, entry, key_step(key), section)
        return None
    if not section.path and key in ("@type", "$schema"):
        if key == "@type" and not (isinstance(value, str) and schema.is_named(value)):
            message = quoting(f"expected {schema.short_name}, got {{}}", value)
            raise record.give_up(message, (key,), entry)
        record.is_repeat(section, key, entry)
        return None
    try:
        step = next_step(schema, None, key)
    except UnknownFieldError as error:
        _unknown_key(reader, schema, entry, error.name, section)
        return None
    except StepError as error:
        record.refuse(error, (*section.path, *error.at), (key, None), at_key=True)
        return None
    if step.role == "choice":
        if not record.is_repeat(section, step.value.name, entry):
            reader.picks.setdefault(section, []).append(step.value)
        return None
    field: Field = step.value
    if step.rest and _yields(key, section.entries.get(field.name, entry)[0]):
        return None
    check_name(reader, field, step.name, key, section.path)
    if step.rest:
        edits.setdefault(field, Edits(key)).add(key, step.rest, value)
    return None if step.rest else field


def _yields(dotted: object, whole: object) -> bool:
    """A dotted key that YAML's `<<` brought in yields to a field that is written out."""
    return isinstance(dotted, Inherited) and not isinstance(whole, Inherited)


def pick(
    reader: Reader, choice: Choice, message: Message, section: Section, chosen: Chosen
) -> None:
    """For a oneof's name as a key. `chosen` has the members that the same mapping sets."""
    key, value = entry = section.entries[choice.name]
    before = choice.chosen(message)
    if value is None:
        if before and choice.name not in chosen:
            note_drop(reader.record, (*section.path, choice.name), key)
            before.clear(message)
            section.note_reset(before.name)
        return
    try:
        member = choice.member_named(value)
        if chosen.get(choice.name, member) is not member:
            cause = f"is {member.name}, so {chosen[choice.name].name} cannot be set beside it"
            raise OptionsError(worded(cause))
        check_name(reader, member, str(value), key, section.path)
    except OptionsError as error:
        reader.refuse(error, section, choice.name, entry)
        return
    reader.picked.add((*section.path, member.name))
    if member is before or section.entries.get(member.name, (None, None))[1] is not None:
        return
    if (raw := choice.raw_default_of(member)) is not None:
        value = {} if member.may_be_empty_message else member.to_plain(raw)
        section.entries[member.name] = key, value
        reader.field(member, message, (key, value), section, chosen)
    else:  # It takes its place, and a later layer may give the value: `--limit steps --steps 4`.
        reader.choose(member, message, key, section, chosen)
        member.store(message, member.schema.empty if member.schema else member.raw_when_unset)
        reader.refuse(OutOfBoundsError(_NO_VALUE), section, member.name, entry)


def check_name(reader: Reader, field: Field, name: str, key: object, holder: Path) -> None:
    if field.former_names and reader.is_typed and fold(name) in field.former_names:
        old = Doubt("", worded(f"{name} is its old name; write {field.name}"), code="old-name")
        reader.record.doubt(old, (*holder, field.name), (key, None))


def _unknown_key(reader: Reader, schema: Schema, entry: Entry, name: str, section: Section) -> None:
    key, value = entry
    record, path, fields = reader.record, (*section.path, name), schema.fields.items()
    if fitting := [each for each, f in fields if fold(name) in (fold(each), fold(f.json_name))]:
        record.refuse_key(f"could be {' or '.join(fitting)}", path, key)
    elif reader.ignore_unknown or (not section.path and _is_ignored(reader, key)):
        record.passed_over.append((path, value))
    else:
        meant, is_from_top = _meant_by(name, schema, reader.top)
        key_hint = form_of(schema.descriptor, ".*")
        hint = key_hint(name) if key_hint else extension_hint(schema, name)
        if meant and not hint:
            hint = f"; did you mean {print_path(meant)}{', at the top' * is_from_top}?"
        record.refuse_key(f"unknown field{hint or ''}", path, key)
        start = () if is_from_top else section.path
        record.unknown_keys.append(UnknownKey(key, len(start), meant))
        if meant:  # So that it is not reported as missing too.
            record.failed.append((*start, *meant))


def _is_ignored(reader: Reader, key: object) -> bool:
    is_in_file = reader.record.layer.source.has_lines
    return is_in_file and any(fnmatchcase(str(key), each) for each in reader.ignore_keys)


def _meant_by(name: str, schema: Schema, top: Schema) -> tuple[Path | None, bool]:
    """The path that an unknown key in `schema` probably means, and whether it starts at `top`."""
    if name.startswith("@"):
        return _one_step(closest(name, ["@type"])), False
    if meant := closest(name, names := [*schema.fields, *schema.choices], _VERY_CLOSE):
        return (meant,), False
    for start in dict.fromkeys((schema, top)):
        for path in chain(_run_together(fold(name[:200]), start), _paths_in(start)):
            if fold(name) in (fold(path[-1]), fold("".join(path))):
                return path, start is not schema
    return _one_step(closest(name, names)), False


def _one_step(name: str | None) -> Path | None:
    return (name,) if name else None


def _run_together(folded: str, schema: Schema) -> Iterator[tuple[str, ...]]:
    """The paths whose names, joined, give `folded`: tls_verify for tls.verify."""
    for name, field in schema.fields.items():
        if not (rest := folded.removeprefix(fold(name))):
            yield (name,)
        elif rest != folded and field.takes_function and field.schema:
            yield from ((name, *inner) for inner in _run_together(rest, field.schema))


def _paths_in(start: Schema) -> Iterator[tuple[str, ...]]:
    """Each path that a dotted key can name, shortest first."""
    queue: list[tuple[tuple[str, ...], Schema]] = [((), start)]
    seen = {start}
    for prefix, schema in queue:
        for name, field in schema.fields.items():
            yield (*prefix, name)
            if field.takes_function and field.schema and field.schema not in seen:
                seen.add(field.schema)
                queue.append(((*prefix, name), field.schema))
