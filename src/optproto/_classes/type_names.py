"""From the name of a type to its class. A name can import one of the families, and nothing else."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.message import Message

from optproto._base.errors import OptionsError
from optproto._base.wording import did_you_mean, first_word, show
from optproto._classes.binding import binder, catalog, wrap
from optproto._classes.options import Options
from optproto._model import Schema, built_in_name

FAMILIES = ("tensil", "lamp", "armnn", "tensorflow")


def classes_of(family: str) -> list[type[Options]]:
    return list(_classes_in(importlib.import_module(f"optproto.{family}")))


def all_classes() -> list[type[Options]]:
    return [cls for family in FAMILIES for cls in classes_of(family)]


def _classes_in(scope: object) -> Iterator[type[Options]]:
    for name in dir(scope):
        member = None if name.startswith("_") else getattr(scope, name)
        if isinstance(member, type) and issubclass(member, Options):
            yield member
            yield from _classes_in(member)


@cache
def _by_name(family: str) -> dict[str, type[Options]]:
    schemas = {cls._schema: cls for cls in classes_of(family)}
    return {n.lower(): cls for s, cls in schemas.items() for n in (s.full_name, s.short_name)}


def find_type(type_name: str) -> Schema | None:
    """A built-in type, or else one that was wrapped, or whose generated module is imported."""
    name = type_name.rpartition("/")[2].strip()
    family = name.lower().removeprefix("optproto.").partition(".")[0]
    if family in FAMILIES:  # Fast path: the table of every spelling builds the whole family.
        schema = catalog.find(descriptor_pool.Default(), built_in_name(name) or "")
        if schema and schema.family:
            return schema
    if family in FAMILIES and (cls := _by_name(family).get(name.lower())):
        return cls._schema
    if name in binder.by_name:
        return catalog.kind_of(binder.by_name[name])  # type: ignore[no-any-return]
    return catalog.find(descriptor_pool.Default(), name)


def resolve_type(given: Any) -> type[Options]:
    """The options class for one itself, for a protobuf class, or for a name."""
    if isinstance(given, type) and hasattr(given, "_schema"):
        return given
    if isinstance(given, type) and issubclass(given, Message):
        return wrap(given)
    if not isinstance(given, str):
        raise TypeError(f"expected an options class or its name, got {given!r}")
    if schema := find_type(given):
        return schema.cls  # type: ignore[no-any-return]
    name = first_word(given).rpartition("/")[2]
    known = [*(cls._schema.short_name for cls in all_classes()), *binder.by_name]
    in_a_package = [short for short in known if short.lower().endswith("." + name.lower())]
    hint = did_you_mean(in_a_package[0] if in_a_package else name.removeprefix("optproto."), known)
    advice = "; import the module that defines it (in a command, with --import or --proto)"
    raise OptionsError(f"unknown type {show(name)}{hint or advice}")
