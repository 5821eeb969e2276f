"""All that generated wrappers and pickles use. Programs have no need of it.

Users commit generated code, so this module never changes in a way that would break it. That
includes what it uses of `Options`: `_init`, `_replace`, `_setters`, `_with_added` and `_with_edit`.
"""

from __future__ import annotations

import binascii
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from optproto._classes.binding import binder, restore
from optproto._classes.options import KEEP, Options
from optproto._model import OptionsEnum as Enum
from optproto._model import is_repeated, python_module_of, rules_of

__all__ = [
    "KEEP",
    "READS_RULES_OF_0_3",
    "Enum",
    "ListOf",
    "Options",
    "check_current",
    "deprecated",
    "restore",
    "wraps",
]

_C = TypeVar("_C", bound=type)
_T_co = TypeVar("_T_co", covariant=True)

# A wrapper imports this if its schema has a rule that 0.2 would pass over, and so fails there.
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


def check_current(file: Any, generated_from: str) -> None:
    """Raises ImportError if the wrappers were generated from another version of `file`."""
    if digest(file) != generated_from:
        raise ImportError(
            f"the wrappers of {file.name} do not match its _pb2 module; "
            "regenerate them with `optproto generate`"
        )


def digest(file: Any) -> str:
    """Stands for all that a wrapper depends on. The file's bytes would vary with the compiler."""
    facts: list[object] = [python_module_of(file)]
    enums, messages = [*file.enum_types_by_name.values()], [*file.message_types_by_name.values()]
    for message in messages:
        enums += message.enum_types
        messages += message.nested_types
        facts.append((message.full_name, [*map(_field_facts, message.fields)]))
    facts += [(e.full_name, [(value.name, value.number) for value in e.values]) for e in enums]
    return f"{binascii.crc32(str(sorted(map(repr, facts))).encode()):08x}"


def _field_facts(field: Any) -> tuple[object, ...]:
    named = field.message_type or field.enum_type
    has_default = field.has_default_value or rules_of(field).HasField("default")
    flags = (is_repeated(field), field.has_presence, field.containing_oneof, has_default)
    return field.name, named.full_name if named else field.type, *map(bool, flags)
