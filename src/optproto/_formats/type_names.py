"""From the name of a type to its class. A name can load one of the families, and nothing else."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from optproto._core import Options, OptionsError, did_you_mean, show
from optproto._core.options import type_name_in

if TYPE_CHECKING:
    from google.protobuf import any_pb2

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


def resolve_type(name_or_class: str | type[Options]) -> type[Options]:
    if isinstance(name_or_class, type) and hasattr(name_or_class, "_schema"):
        return name_or_class
    if not isinstance(name_or_class, str):
        raise TypeError(f"expected an options class or its name, got {name_or_class!r}")
    name = name_or_class.rpartition("/")[2].strip()
    family = name.lower().removeprefix("optproto.").partition(".")[0]
    for cls in classes_of(family) if family in FAMILIES else ():
        if cls._schema.is_named(name):
            return cls
    known = [cls._schema.short_name for cls in all_classes()]
    in_a_family = [short for short in known if short.lower().endswith("." + name.lower())]
    hint = did_you_mean(in_a_family[0] if in_a_family else name.removeprefix("optproto."), known)
    raise OptionsError(f"unknown type {show(name)}{hint or '; `optproto describe` lists them'}")


def from_any(any: any_pb2.Any) -> Options:
    """Unpack options of any type, without validating. An unknown type raises OptionsError."""
    return resolve_type(type_name_in(any)).from_any(any)


def json_schema(type: str | type[Options]) -> dict[str, Any]:
    """A JSON Schema for the config files of a type, with the fields' comments as descriptions."""
    from optproto._core.json_schema import to_json_schema

    return to_json_schema(resolve_type(type)._schema)
