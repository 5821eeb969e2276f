"""Classes made at run time, for messages and enums that have no generated wrapper."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from optproto._model import EnumKind, Field, ListField, NamedKind, OptionsEnum, Schema
from optproto._options import KEEP, Options
from optproto._wording import did_you_mean

_MODULE = "optproto.wrap"  # Shown in reprs. Pickles do not use it.


def property_for(field: Field, doc: str | None = None) -> property:
    def refuse(options: Options, value: object) -> None:
        raise AttributeError(
            f"{type(options).__name__} cannot be changed; "
            f"with_{field.name}(value) gives a copy with another {field.python_name}"
        )

    member = property(field.get, refuse)
    member.__doc__ = doc or ""
    return member


def make_class(kind: NamedKind, class_of: Callable[[Any], type[Any]]) -> type[Any]:
    """`class_of` gives the class of a nested type's descriptor."""
    name = kind.descriptor.name
    if isinstance(kind, EnumKind):
        make: Any = OptionsEnum
        enum: type[Any] = make(name, kind.member_numbers, module=_MODULE, qualname=kind.name)
        enum._kind = kind
        return enum
    assert isinstance(kind, Schema)
    nested = (*kind.descriptor.nested_types, *kind.descriptor.enum_types)
    members: dict[str, Any] = {
        each.name: _Nested(each, class_of) for each in nested if not hasattr(_Wrapped, each.name)
    }
    for field in kind.fields.values():
        members |= _setters(field)
    members |= {field.python_name: property_for(field) for field in kind.fields.values()}
    members |= {"__slots__": (), "__module__": _MODULE, "__qualname__": kind.name}
    return type(name, (_Wrapped,), members | {"_schema": kind, "_fields": kind.fields})


class _Nested:
    def __init__(self, descriptor: Any, class_of: Callable[[Any], type[Any]]) -> None:
        self._descriptor, self._class_of = descriptor, class_of

    def __get__(self, instance: object, owner: type) -> type[Any]:
        return self._class_of(self._descriptor)


class _Wrapped(Options):
    __slots__ = ()

    def __init__(self, /, **fields: Any) -> None:
        self._init(*self._in_order(fields, None))

    def replace(self, /, **fields: Any) -> Any:
        """A copy with the named fields changed. None resets a field to its default."""
        return self._replace(*self._in_order(fields, KEEP))

    def _in_order(self, given: dict[str, Any], absent: object) -> list[Any]:
        names = self._schema.by_python_name
        for name in given.keys() - names:
            hint = did_you_mean(name, names)
            raise TypeError(f"{self._schema.name} has no field {name!r}{hint}")
        return [given.get(name, absent) for name in names]


def _setters(field: Field) -> dict[str, Callable[..., Any]]:
    name = field.name
    setter = Options._with_edit if field.takes_function else Options._with
    setters: dict[str, Callable[..., Any]] = {
        f"with_{name}": lambda self, value: setter(self, name, value)
    }
    if isinstance(field, ListField):
        setters[f"with_added_{name}"] = lambda self, *items: self._with_added(name, items)
    return setters
