"""Which message fields are always there, and which are None when absent.

A type *holds defaults* if its empty value has an annotated default in it. An absent field of such
a type cannot read as that empty value, since a reader in another language would see zeros.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_DEFAULTS, MAX_LEVELS
from optproto._model.fields import Field
from optproto._model.schema import Schema


def settle_presence(schemas: Sequence[Schema]) -> None:
    """For new schemas. Raises OptionsError if their defaults are too many."""
    holders: dict[Schema, list[tuple[Schema, Field]]] = defaultdict(list)
    for schema in schemas:
        _refuse_endless_default(schema, schema, set())
        for field, held in _plain_fields(schema):
            holders[held].append((schema, field))
    pending = [schema for schema in holders if schema.holds_defaults]
    for held in pending:  # It grows as types come to hold defaults through their fields.
        may_be_empty = _may_be_empty(held)
        below = _reached_by_plain_fields(held)
        for owner, field in holders[held]:
            field.is_always_there = may_be_empty and not field.is_deprecated and owner not in below
            field.unset_is_none = not field.is_always_there
            if field.is_always_there and not owner.holds_defaults:
                owner.holds_defaults = True
                pending.append(owner)
    sizes: dict[Schema, tuple[int, int]] = {}
    for schema in schemas:
        if schema.holds_defaults:
            _measure(schema, 1, sizes)


def _plain_fields(schema: Schema) -> list[tuple[Field, Schema]]:
    return [
        (field, held)
        for field, held in schema.nested.items()
        if field.takes_function and not (field.descriptor.containing_oneof or field.required)
    ]


def _default_members(schema: Schema) -> list[Schema]:
    members = (choice.default for choice in schema.choices.values())
    return [member.schema for member in members if member and member.schema]


def _refuse_endless_default(start: Schema, schema: Schema, seen: set[Schema]) -> None:
    for choice in schema.choices.values():
        if (held := choice.default and choice.default.schema) is start:
            cause = "the default leads back to this message, so an empty value would have no end"
            raise OptionsError(cause).under(f"{schema.full_name}.{choice.name}")
        if held and held not in seen:
            seen.add(held)
            _refuse_endless_default(start, held, seen)


def _may_be_empty(schema: Schema) -> bool:
    return (
        not any(field.problem_if_unset for field in schema.fields.values())
        and not any(choice.required for choice in schema.choices.values())
        and all(map(_may_be_empty, _default_members(schema)))
    )


def _reached_by_plain_fields(start: Schema) -> set[Schema]:
    found, pending = {start}, [start]
    for schema in pending:
        new = {*(held for _, held in _plain_fields(schema)), *_default_members(schema)} - found
        found |= new
        pending += new
    return found


def _measure(schema: Schema, level: int, sizes: dict[Schema, tuple[int, int]]) -> tuple[int, int]:
    """The count of defaults in the empty value, and its height. Two fields of the next type at each
    level would double the count with every level.
    """
    if schema not in sizes and level <= MAX_LEVELS:
        always = (held for field, held in schema.nested.items() if field.is_always_there)
        inner = [_measure(held, level + 1, sizes) for held in (*always, *_default_members(schema))]
        own = sum(field.default is not None for field in schema.fields.values())
        sizes[schema] = own + sum(n for n, _ in inner), 1 + max((n for _, n in inner), default=0)
    count, height = sizes.get(schema, (0, 1))
    if count > MAX_DEFAULTS or level + height - 1 > MAX_LEVELS:
        limit = f"{MAX_DEFAULTS:,} defaults" if count > MAX_DEFAULTS else f"{MAX_LEVELS} levels"
        cause = f"an empty value would have more than {limit}; mark some message fields optional"
        raise OptionsError(cause).under(schema.full_name)
    return count, height
