"""From the name of a type to its class. A name can load one of the families, and nothing else."""

from __future__ import annotations

import importlib
from collections.abc import Iterator

from optproto._errors import OptionsError
from optproto._options import Options
from optproto._wording import did_you_mean, show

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
