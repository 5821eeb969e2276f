"""The two versions of a schema, and which new field or enum value stands for which old one.

The old version is only data, so none of its code runs.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.message import Message

from optproto._base.errors import OptionsError
from optproto._base.wording import SECRET
from optproto._classes.binding import catalog
from optproto._files.reading import Input
from optproto._inspect.compare import is_alike
from optproto._inspect.walk import Part, effective_value
from optproto._model import EnumKind, Field, Schema, holder_of
from optproto._tools.project.checkout import checked_out
from optproto._tools.project.pools import load_pool, read_descriptor_set
from optproto._tools.project.project import ConfigFile, Project
from optproto._tools.values import spell

# The fields that lead from a message to a value in it.
FieldChain = Sequence[Field]


class Versions:
    def __init__(
        self, against: str, project: Project, configs_in: Callable[[Project], list[ConfigFile]]
    ) -> None:
        """`against` is a descriptor set, or else a git revision of the project."""
        self.project = project
        # Each config file over its bases, as they were at that revision.
        self.stacks: dict[str, list[Input]] = {}
        if os.path.exists(against) and not os.path.isdir(against):
            self.old = load_pool([(against, read_descriptor_set(against))])
        elif project.file or project.flags.protos:
            with checked_out(against, project) as checkout:
                self.old = checkout.schemas
                self.stacks = checkout.stacks(configs_in(checkout.project))
            if not self.old.files:
                raise OptionsError("has none of the .proto files").in_file(against)
            checkout.require_in_git(project.allow)
        else:
            cause = "no such file; for a git revision, name the .proto files too (--proto)"
            raise OptionsError(cause).in_file(against)
        try:
            for message in self.old.messages():
                catalog.kind_of(message)
        except OptionsError as error:  # A misused annotation, which is not the new schema's.
            raise error.in_file(against) from None

    def new_descriptor(self, old: Any, lookup: str) -> Any:
        """What now has the name of an old one, or None. `lookup` names the method of a pool."""
        catalog.find(descriptor_pool.Default(), old.full_name)  # This imports a built-in family.
        compiled = [schemas.pool for schemas in reversed(self.project.types.compiled)]
        for pool in (*compiled, descriptor_pool.Default()):
            with contextlib.suppress(KeyError):
                return getattr(pool, lookup)(old.full_name)
        return None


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
def predecessors(old: Schema, new: Schema) -> dict[Field, Field]:
    return {after: before for before, after in reversed(counterparts(old, new).items()) if after}


@cache
def value_names(kind: EnumKind) -> dict[str, int]:
    return kind.former_names | kind.aliases | kind.member_numbers | kind.values


@cache
def new_numbers(old: EnumKind, new: EnumKind) -> dict[str, int | None]:
    """The same for an enum's values, by their old names."""
    by_name = value_names(new)
    claimed = {by_name.get(name) for name, n in old.values.items() if by_name.get(name) != n}
    return {
        name: by_name.get(name, n if n in new.proto_names and n not in claimed else None)
        for name, n in old.values.items()
    }


def new_move(old: Field, new: Field) -> FieldChain:
    """Where the field's value goes, if it was not going anywhere before."""
    return () if old.replaced_by else new.replaced_by


def old_way(old: Schema, new: Schema, way: FieldChain) -> FieldChain:
    """The same way in the old message. It is empty if any of its fields is new."""
    found: list[Field] = []
    for field in way:
        before = predecessors(old, new).get(field)
        if before is None or (field is not way[-1] and not before.takes_function):
            return ()
        found.append(before)
        old, new = before.schema or old, field.schema or new
    return found


def moved_value(old: Field, way: FieldChain, message: Message) -> Part | None:
    """What stands for the old field. A default is lost in a message that is None."""
    steps = [effective_value(field, holder_of(way[:n], message)) for n, field in enumerate(way, 1)]
    return None if old.has_default and None in steps else steps[-1]


def is_kept(old: Part | None, new: Part | None) -> bool:
    """Whether a value means the same, where each side has its own schema."""
    if old is None or new is None:
        return old is new
    if old.container or new.container:
        if type(old.container) is not type(new.container):
            return False
        before, after = old.items(), new.items()
        return before.keys() == after.keys() and all(is_kept(before[k], after[k]) for k in before)
    if isinstance(old.kind, EnumKind) and isinstance(new.kind, EnumKind):
        name = old.kind.proto_names.get(old.raw)
        return bool(new.raw == (new_numbers(old.kind, new.kind)[name] if name else old.raw))
    return is_alike(old, new)


def spelt(part: Part | None, is_secret: bool, reveal: bool) -> str:
    if part is None:
        return "unset"
    return SECRET if is_secret and not reveal else spell(part.shown(), reveal)
