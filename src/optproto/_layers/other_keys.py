"""A key that is not just a field's name: a dotted one, the type, or an unknown one."""

from __future__ import annotations

from collections.abc import Iterator

from optproto._base.paths import Path, key_step, print_path, split_step
from optproto._base.wording import closest, fold, quoting
from optproto._layers.interface import Reading
from optproto._layers.keys import APPEND, Edits, find_field, unknown_extension
from optproto._layers.record import Place, UnknownKey
from optproto._layers.retired import check_name
from optproto._model import Field, ListField, MapField, Schema
from optproto._syntax.nodes import Entry, Inherited, Variable

_VERY_CLOSE = 0.85


def read_other_key(
    reader: Reading, schema: Schema, entry: Entry, place: Place, edits: dict[Field, Edits]
) -> None:
    """A dotted key is added to `edits`, to be read after the others."""
    (key, value), record = entry, reader.record
    if not isinstance(key, str):
        _unknown_key(reader, schema, entry, key_step(key), place)
        return
    if not place.path and key in ("@type", "$schema"):
        if key == "@type" and not (isinstance(value, str) and schema.is_named(value)):
            message = quoting(f"expected {schema.short_name}, got {{}}", value)
            raise record.give_up(message, (key,), entry)
        record.is_repeat(place, key, entry)
        return
    step, rest = split_step(key, in_message=True)
    name = step if isinstance(step, str) else key
    if not rest and name.endswith(APPEND) and type(key) is not Variable:
        if isinstance(field := schema.find(name[:-1]), ListField):
            name, rest = name[:-1], APPEND
        elif field and not reader.ignore_unknown:
            cause = "is not a list, so + cannot append to it"
            record.refuse_key(cause, (*place.path, field.name), key)
            return
    if (field := find_field(schema, name, key)) is None or not rest:
        _unknown_key(reader, schema, entry, name if name and (rest or name == key) else key, place)
    elif field.is_scalar or (rest[0] == "[" and not _holds_a_list(field)):
        cause = "takes its keys after a dot" if isinstance(field, MapField) else "is one value"
        message = quoting(f"{cause}, so {{}} cannot reach into it", key)
        record.refuse_key(message, (*place.path, field.name), key)
    elif not _yields(key, place.entries.get(field.name, entry)[0]):
        check_name(reader, field, name, key, place)
        edits.setdefault(field, Edits(key)).add(key, rest, value)


def _yields(dotted: object, whole: object) -> bool:
    """A dotted key that YAML's `<<` brought in yields to a field that is written out."""
    return isinstance(dotted, Inherited) and not isinstance(whole, Inherited)


def _holds_a_list(field: Field) -> bool:
    is_data = not field.kind.is_atomic and not field.kind.has_fields
    return isinstance(field, ListField) or (is_data and not isinstance(field, MapField))


def _unknown_key(reader: Reading, schema: Schema, entry: Entry, name: str, place: Place) -> None:
    key, value = entry
    record, path, fields = reader.record, (*place.path, name), schema.fields.items()
    if fitting := [each for each, f in fields if fold(name) in (fold(each), fold(f.json_name))]:
        record.refuse_key(f"could be {' or '.join(fitting)}", path, key)
    elif reader.ignore_unknown:
        record.passed_over.append((path, value))
    else:
        meant, is_from_top = _meant_by(name, schema, reader.top)
        hint = schema.key_hint(name) if schema.key_hint else unknown_extension(schema, name)
        if meant and not hint:
            hint = f"; did you mean {print_path(meant)}{', at the top' * is_from_top}?"
        record.refuse_key(f"unknown field{hint or ''}", path, key)
        start = () if is_from_top else place.path
        record.unknown_keys.append(UnknownKey(key, len(start), meant))
        if meant:  # So that it is not reported as missing too.
            record.failed.append((*start, *meant))


def _meant_by(name: str, schema: Schema, top: Schema) -> tuple[Path | None, bool]:
    """The path that an unknown key in `schema` probably means, and whether it starts at `top`."""
    if name.startswith("@"):
        return _one_step(closest(name, ["@type"])), False
    if meant := closest(name, schema.fields, _VERY_CLOSE):
        return (meant,), False
    for start in dict.fromkeys((schema, top)):
        for path in _paths_in(start):
            if fold(name) in (fold(path[-1]), fold("".join(path))):
                return path, start is not schema
    return _one_step(closest(name, schema.fields)), False


def _one_step(name: str | None) -> Path | None:
    return (name,) if name else None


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
