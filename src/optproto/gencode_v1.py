"""All that generated wrappers and pickles use. Programs have no need of it.

Users commit generated code, so this module never changes in a way that would break it. That
includes what it uses of `Options`: `_init`, `_replace`, `_setters`, `_with_added` and `_with_edit`.
"""

from __future__ import annotations

import binascii
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from optproto._base.errors import MissingRuntimeError
from optproto._classes.binding import binder, catalog, restore
from optproto._classes.options import KEEP, Options
from optproto._model import (
    FrozenMap,
    is_repeated,
    oneof_rules_of,
    oneofs_of,
    python_module_of,
    reachable,
    rules_of,
)
from optproto._model import OptionsEnum as Enum

__all__ = [
    "KEEP",
    "READS_RULES_OF_0_3",
    "Enum",
    "FrozenMap",
    "ListOf",
    "MissingRuntimeError",
    "Options",
    "check_current",
    "deprecated",
    "restore",
    "wraps",
]

_C = TypeVar("_C", bound=type)
_T_co = TypeVar("_T_co", covariant=True)

# It rises with each release whose wrappers an older one would misread.
LEVEL = 4
# The wrappers of 0.3 import this.
READS_RULES_OF_0_3 = True

if TYPE_CHECKING:
    from typing_extensions import deprecated
else:

    def deprecated(message):
        """Only type checkers speak up. A program that sets the field has its reasons."""
        return lambda function: function


class ListOf(Protocol[_T_co]):
    """A list or a tuple. A `str` does not fit, because its `in` takes only text."""

    def __iter__(self) -> Iterator[_T_co]: ...
    def __reversed__(self) -> Iterator[_T_co]: ...
    def __contains__(self, item: object, /) -> bool: ...


def wraps(stub: Any) -> Callable[[_C], _C]:
    """Binds a generated class to protobuf's class for the same message or enum."""

    def bind(cls: _C) -> _C:
        binder.declare(stub.DESCRIPTOR, cls)
        return cls

    return bind


def check_current(file: Any, generated_from: str, level: int = 0) -> None:
    """Raises ImportError if the wrappers were generated from another version of `file`, or by a
    release that reads it otherwise.
    """
    wrappers, advice = f"the wrappers of {file.name}", "regenerate them with `optproto generate`"
    if level > LEVEL:
        raise ImportError(f"{wrappers} need a newer optproto; upgrade it, or {advice}")
    if digest(file, level) != generated_from:
        raise ImportError(f"{wrappers} do not match its _pb2 module; {advice}")
    if level < 4 and (changed := [*_fields_that_hold_defaults(file)]):
        raise ImportError(
            f"{wrappers} are from before optproto 0.4, which changes {', '.join(changed)}: a "
            "message with defaults is now always there, or None. Mark such a field optional if "
            f"its absence means something, and {advice}"
        )


def _fields_that_hold_defaults(file: Any) -> Iterator[str]:
    """Those that earlier releases left absent, and yet read as their defaults."""
    for message in _messages_in(file):
        for descriptor in message.fields:
            is_plain = not (descriptor.containing_oneof or is_repeated(descriptor))
            if descriptor.message_type and is_plain and not message.GetOptions().map_entry:
                field = catalog.kind_of(message).by_descriptor[descriptor]
                if field.schema.holds_defaults and not field.required:
                    yield descriptor.full_name


def _messages_in(file: Any) -> list[Any]:
    return [*reachable(file.message_types_by_name.values(), lambda each: each.nested_types)]


def digest(file: Any, level: int = LEVEL) -> str:
    """Stands for all that a wrapper depends on. The file's bytes would vary with the compiler."""
    facts: list[object] = [python_module_of(file)]
    enums = [*file.enum_types_by_name.values()]
    for message in _messages_in(file):
        enums += message.enum_types
        facts.append((message.full_name, [*map(_field_facts, message.fields)]))
        for oneof in oneofs_of(message):
            has_default = oneof_rules_of(oneof).HasField("default")
            if level >= 4 or has_default:
                facts.append((oneof.full_name, [each.name for each in oneof.fields], has_default))
    facts += [(e.full_name, [(value.name, value.number) for value in e.values]) for e in enums]
    return f"{binascii.crc32(str(sorted(map(repr, facts))).encode()):08x}"


def _field_facts(field: Any) -> tuple[object, ...]:
    named = field.message_type or field.enum_type
    has_default = field.has_default_value or rules_of(field).HasField("default")
    flags = (is_repeated(field), field.has_presence, field.containing_oneof, has_default)
    return field.name, named.full_name if named else field.type, *map(bool, flags)
