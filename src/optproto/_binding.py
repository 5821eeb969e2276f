"""Which Python class stands for which message or enum.

It is the class of that name in the file's `python_module`, and otherwise the generated one.
"""

from __future__ import annotations

import importlib
from typing import Any

from google.protobuf import descriptor_pool

from optproto._errors import OptionsError
from optproto._model import Catalog, NamedKind, Schema
from optproto.v1 import annotations_pb2


def python_module_of(file: Any) -> str:
    return str(file.GetOptions().Extensions[annotations_pb2.file].python_module)


class Binder:
    def __init__(self) -> None:
        self.generated: dict[NamedKind, type[Any]] = {}

    def declare(self, kind: NamedKind, cls: Any) -> None:
        """Makes `cls` the generated class of `kind`, and puts the work behind its properties."""
        if isinstance(kind, Schema):
            cls._schema, cls._fields = kind, kind.fields
            for field in kind.fields.values():
                declared = vars(cls)[field.python_name]
                setattr(cls, field.python_name, property(field.get, doc=declared.__doc__))
        else:
            cls._kind = kind
        self.generated[kind] = cls
        kind.forget_class()

    def class_of(self, kind: NamedKind) -> tuple[type[Any], bool]:
        name = python_module_of(kind.descriptor.file)
        if not name:
            return self.generated[kind], True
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
            return cls if is_right else self.generated[kind], False
        if not is_right:
            found = "it has none" if cls is None else f"it is {cls!r}"
            raise OptionsError(f"{name}.{kind.name} must be the class of {kind.full_name}; {found}")
        return cls, True

    def reduce(self, kind: NamedKind, cls: type[Any], value: bytes | int) -> tuple[Any, ...]:
        """Names a public module, so that a pickle outlives any move of private files."""
        if cls is not kind.cls and cls is not self.generated.get(kind):
            return restore, (cls, kind.full_name, value)
        module = python_module_of(kind.descriptor.file) or cls.__module__
        return restore, (module, kind.full_name, value)


binder = Binder()
catalog = Catalog(binder)


def restore(source: str | type[Any], full_name: str, value: bytes | int) -> Any:
    """What a pickle calls. `source` is a module that brings the type, or a subclass."""
    cls: Any = source
    if isinstance(source, str):
        importlib.import_module(source)
        pool: Any = descriptor_pool.Default()
        find = pool.FindEnumTypeByName if isinstance(value, int) else pool.FindMessageTypeByName
        cls = catalog.kind_of(find(full_name)).cls
    return cls(value) if isinstance(value, int) else cls.from_bytes(value)


restore.__module__ = "optproto.gencode_v1"
