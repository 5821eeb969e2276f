"""Which Python class stands for which message or enum.

It is the class of that name in the file's `python_module`, or else the generated one, or else one
that is made at run time.
"""

from __future__ import annotations

import importlib
import sys
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.message import Message

from optproto._errors import OptionsError
from optproto._model import Catalog, NamedKind, Schema, python_module_of
from optproto._wrapping import make_class, property_for


class Binder:
    def __init__(self) -> None:
        self.generated: dict[NamedKind, type[Any]] = {}
        self._made: dict[NamedKind, type[Any]] = {}
        # Users' types that "@type" can name, by their full names.
        self.by_name: dict[str, Schema] = {}

    def declare(self, kind: NamedKind, cls: Any) -> None:
        """Makes `cls` the generated class of `kind`, and puts the work behind its properties."""
        if isinstance(kind, Schema):
            cls._schema, cls._fields = kind, kind.fields
            for name, field in kind.by_python_name.items():
                setattr(cls, name, property_for(field, vars(cls)[name].__doc__))
            self.make_known(kind)
        else:
            cls._kind = kind
        self.generated[kind] = cls
        kind.forget_class()

    def make_known(self, schema: Schema) -> None:
        if not schema.family:
            self.by_name[schema.full_name] = schema

    def class_of(self, kind: NamedKind) -> tuple[type[Any], bool]:
        if not _is_imported(kind):  # Its descriptor is data, which must not cause an import.
            original = _find(kind.full_name, isinstance(kind, Schema)) if kind.family else None
            return original.cls if original else self._plain_class(kind), True
        name = python_module_of(kind.descriptor.file)
        if not name:
            return self._plain_class(kind), True
        try:
            module = importlib.import_module(name)
        except ImportError as error:
            message = f"{name}, the python_module of {kind.full_name}, cannot be imported: {error}"
            raise OptionsError(message) from error
        cls: Any = module
        for step in kind.name.split("."):
            cls = getattr(cls, step, None)
        its_kind = getattr(cls, "_schema" if isinstance(kind, Schema) else "_kind", None)
        is_right = isinstance(cls, type) and its_kind is kind
        # A module that is still importing may yet define the class, or replace it.
        if getattr(module.__spec__, "_initializing", False):
            return cls if is_right else self._plain_class(kind), False
        if not is_right:
            found = "it has none" if cls is None else f"it is {cls!r}"
            raise OptionsError(f"{name}.{kind.name} must be the class of {kind.full_name}; {found}")
        return cls, True

    def _plain_class(self, kind: NamedKind) -> type[Any]:
        if kind in self.generated:
            return self.generated[kind]
        if kind not in self._made:
            made = make_class(kind, lambda nested: self._plain_class(catalog.kind_of(nested)))
            self._made.setdefault(kind, made)
        return self._made[kind]

    def reduce(self, kind: NamedKind, cls: type[Any], value: bytes | int) -> tuple[Any, ...]:
        """Names a public module, so that a pickle outlives any move of private files."""
        if cls not in (kind.cls, self.generated.get(kind), self._made.get(kind)):
            return restore, (cls, kind.full_name, value)
        file = kind.descriptor.file
        if not _is_imported(kind):
            raise TypeError(f"cannot pickle {kind.full_name}, which no module defines; use bytes")
        module = python_module_of(file) or (
            self.generated[kind].__module__ if kind in self.generated else _owner_of(file)
        )
        return restore, (module, kind.full_name, value)


binder = Binder()
catalog = Catalog(binder)


def wrap(message_class: type[Message]) -> type[Any]:
    """The options class of a generated protobuf class: always the same one.

    Raises OptionsError if the message misuses an annotation.
    """
    if not (isinstance(message_class, type) and issubclass(message_class, Message)):
        raise TypeError(f"expected a protobuf message class, got {message_class!r}")
    schema = catalog.kind_of(message_class.DESCRIPTOR)
    if schema not in _wrapped:
        for each in (schema, *schema.held_types):
            binder.make_known(each)
        cls, is_final = binder.class_of(schema)
        if not is_final:
            return cls
        _wrapped.setdefault(schema, cls)
    return _wrapped[schema]


_wrapped: dict[Schema, type[Any]] = {}


def _is_imported(kind: NamedKind) -> bool:
    return kind.descriptor.file.pool is descriptor_pool.Default()


def _find(full_name: str, is_message: bool) -> Any:
    pool: Any = descriptor_pool.Default()
    try:
        descriptor = (pool.FindMessageTypeByName if is_message else pool.FindEnumTypeByName)(
            full_name
        )
    except KeyError:
        return None
    return catalog.kind_of(descriptor)


@cache
def _owner_of(file: Any) -> str:
    """The module that loaded `file`. A generated class's own `__module__` may not be importable."""
    owners = [
        name
        for name, module in sys.modules.copy().items()
        if getattr(module, "__dict__", {}).get("DESCRIPTOR") is file
    ]
    if not owners:
        raise TypeError(f"cannot pickle a type of {file.name}, which no module defines; use bytes")
    return min(owners, key=lambda name: (not name.endswith("_pb2"), name))


def restore(source: str | type[Any], full_name: str, value: bytes | int) -> Any:
    """What a pickle calls. `source` is a module that brings the type, or a subclass."""
    cls: Any = source
    if isinstance(source, str):
        importlib.import_module(source)
        if not (kind := _find(full_name, is_message=isinstance(value, bytes))):
            raise OptionsError(f"{source} no longer defines {full_name}")
        cls = kind.cls
    # Not `from_bytes`: what was built in memory may be larger than input is allowed to be.
    return cls(value) if isinstance(value, int) else cls._wrap(cls._schema.decode(value))


restore.__module__ = "optproto.gencode_v1"
