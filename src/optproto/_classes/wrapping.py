"""Classes at run time: the work behind a generated one, and a whole one where none is generated."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

from optproto._base.wording import did_you_mean
from optproto._classes.options import KEEP, Options
from optproto._model import (
    EnumKind,
    Field,
    ListField,
    NamedKind,
    OptionsEnum,
    Schema,
    compile_getters,
    compile_setter,
    with_keywords,
)


def bind_message(cls: type[Any], schema: Schema) -> None:
    """Puts the work behind a class's declarations, keeping their docstrings."""
    fields = schema.fields.values()
    for field, getter in zip(fields, compile_getters(fields), strict=True):
        doc = _declared_doc(cls, field.python_name)
        setattr(cls, field.python_name, property(getter, partial(_refuse_change, field), doc=doc))
    for choice in schema.choices.values():
        for name, getter in ((choice.python_name, choice.value), (choice.which_name, choice.which)):
            if name:
                setattr(cls, name, property(getter, doc=_declared_doc(cls, name)))
    if declared := vars(cls).get("__init__"):
        cls._compile_init = staticmethod(partial(_compile_init, cls, schema, declared))
    cls._setters, cls._fields, cls._schema = _Setters(schema), schema.fields, schema


def _declared_doc(cls: type[Any], name: str) -> str:
    declared = vars(cls).get(name)
    return (declared.__doc__ or "") if isinstance(declared, property) else ""


def _compile_init(cls: type[Any], schema: Schema, declared: Any) -> None:
    cls.__init__ = update_wrapper(with_keywords(schema.init, [*schema.by_python_name]), declared)


def _refuse_change(field: Field, options: Options, value: object) -> None:
    raise AttributeError(
        f"{type(options).__name__} cannot be changed; "
        f"with_{field.name}(value) gives a copy with another {field.python_name}"
    )


class _Setters(dict[str, Callable[..., Any]]):
    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    def __missing__(self, name: str) -> Callable[..., Any]:
        schema = self._schema
        return self.setdefault(name, compile_setter(schema.fields[name], schema.replaced))


def make_class(kind: NamedKind, module: str, class_of: Callable[[Any], type[Any]]) -> type[Any]:
    """`class_of` gives the class of a nested type's descriptor."""
    name = kind.descriptor.name
    if isinstance(kind, EnumKind):
        make: Any = OptionsEnum
        enum: type[Any] = make(name, kind.member_numbers, module=module, qualname=kind.name)
        enum._kind = kind
        return enum
    assert isinstance(kind, Schema)
    nested = (*kind.descriptor.nested_types, *kind.descriptor.enum_types)
    members: dict[str, Any] = {
        each.name: _Nested(each, class_of) for each in nested if not hasattr(_Wrapped, each.name)
    }
    for field in kind.fields.values():
        members |= _setter_methods(field, kind)
    members |= {"__slots__": (), "__module__": module, "__qualname__": kind.name}
    bind_message(cls := type(name, (_Wrapped,), members), kind)
    return cls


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


def _setter_methods(field: Field, owner: Schema) -> dict[str, Callable[..., Any]]:
    name = field.name
    setters: dict[str, Callable[..., Any]] = {
        f"with_{name}": lambda self, value: self._setters[name](self, value)
    }
    if field.takes_function:
        setters[f"with_{name}"] = lambda self, value: self._with_edit(name, value)
    if isinstance(field, ListField):
        setters[f"with_added_{name}"] = lambda self, *items: self._with_added(name, items)
    elif field.is_container and f"added_{name}" not in owner.fields:
        setters[f"with_added_{name}"] = lambda self, entries: self._with_added(name, (entries,))
    return setters
