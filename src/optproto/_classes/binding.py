"""Which Python class stands for which message or enum.

It is the class of that name in the file's `python_module`, or else the generated one, or else one
that is made at run time.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
from functools import cache
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import Descriptor
from google.protobuf.message import Message

from optproto._base.errors import OptionsError
from optproto._classes.wrapping import bind_message, make_class
from optproto._model import Catalog, NamedKind, Schema, family_of, python_module_of


class _OnFirstUse:
    """Stands in a generated class for what the model provides, until that is first asked for.

    No instance can exist before then, since making one needs the schema.
    """

    def __init__(self, name: str, cls: Any, descriptor: Any) -> None:
        self._name, self._cls, self._descriptor = name, cls, descriptor

    def __get__(self, instance: object, owner: type) -> Any:
        cls, kind = self._cls, catalog.kind_of(self._descriptor)
        if isinstance(kind, Schema):
            bind_message(cls, kind)
        else:
            cls._kind = kind
        return getattr(cls, self._name)


class Binder:
    def __init__(self) -> None:
        # By descriptor.
        self.generated: dict[Any, type[Any]] = {}
        self._made: dict[Any, type[Any]] = {}
        # The descriptors of users' types that "@type" can name, by their full names.
        self.by_name: dict[str, Any] = {}

    def declare(self, descriptor: Any, cls: Any) -> None:
        """Makes `cls` the generated class of a type. Its schema is built on first use."""
        is_message = isinstance(descriptor, Descriptor)
        for name in ("_schema", "_fields") if is_message else ("_kind",):
            setattr(cls, name, _OnFirstUse(name, cls, descriptor))
        self.generated[descriptor] = cls
        if is_message:
            self.make_known(descriptor)
        if descriptor in catalog.kinds:
            catalog.kinds[descriptor].forget_class()

    def make_known(self, descriptor: Any) -> None:
        if not family_of(descriptor):
            self.by_name[descriptor.full_name] = descriptor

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
        is_right = isinstance(cls, type) and _kind_in(cls, kind) is kind
        # A module that is still importing may yet define the class, or replace it.
        if getattr(module.__spec__, "_initializing", False):
            return cls if is_right else self._plain_class(kind), False
        if not is_right:
            found = "it has none" if cls is None else f"{cls!r} is neither that nor its subclass"
            raise OptionsError(
                f"{name}.{kind.name} must be the generated class of {kind.full_name}; {found}"
            )
        return cls, True

    def _plain_class(self, kind: NamedKind) -> type[Any]:
        descriptor = kind.descriptor
        if cls := self.generated.get(descriptor):
            _kind_in(cls, kind)  # Its first use may be this one.
            return cls
        return self.made_class(descriptor)

    def made_class(self, descriptor: Any) -> type[Any]:
        if descriptor not in self._made:
            kind, module = catalog.kind_of(descriptor), "optproto.wrap"
            with contextlib.suppress(TypeError):  # Without an owner, the class does not pickle.
                if _is_imported(kind):
                    module = f"optproto._wrapped.{_owner_of(descriptor.file).replace('.', '-')}"
            made = make_class(kind, module, lambda inner: self._plain_class(catalog.kind_of(inner)))
            self._made.setdefault(descriptor, made)
        return self._made[descriptor]

    def reduce(self, kind: NamedKind, cls: type[Any], value: bytes | int) -> tuple[Any, ...]:
        """Names a public module, so that a pickle outlives any move of private files."""
        generated = self.generated.get(kind.descriptor)
        if cls not in (kind.cls, generated, self._made.get(kind.descriptor)):
            return restore, (cls, kind.full_name, value)
        file = kind.descriptor.file
        if not _is_imported(kind):
            raise TypeError(f"cannot pickle {kind.full_name}, which no module defines; use bytes")
        module = python_module_of(file) or (generated.__module__ if generated else _owner_of(file))
        return restore, (module, kind.full_name, value)


binder = Binder()
catalog = Catalog(binder)


def wrap(message_class: type[Message]) -> type[Any]:
    """The options class of a generated protobuf class: always the same one.

    Raises OptionsError if the message misuses an annotation.
    """
    if not (isinstance(message_class, type) and issubclass(message_class, Message)):
        raise TypeError(f"expected a protobuf message class, got {type(message_class).__name__}")
    schema = catalog.kind_of(message_class.DESCRIPTOR)
    if schema not in _wrapped:
        for each in (schema, *schema.held_types):
            binder.make_known(each.descriptor)
        cls, is_final = binder.class_of(schema)
        if not is_final:
            return cls
        _wrapped.setdefault(schema, cls)
    return _wrapped[schema]


_wrapped: dict[Schema, type[Any]] = {}


def _kind_in(cls: type[Any], like: NamedKind) -> object:
    return getattr(cls, "_schema" if isinstance(like, Schema) else "_kind", None)


def _is_imported(kind: NamedKind) -> bool:
    return kind.descriptor.file.pool is descriptor_pool.Default()


def _find(full_name: str, is_message: bool) -> Any:
    pool: Any = descriptor_pool.Default()
    lookup = pool.FindMessageTypeByName if is_message else pool.FindEnumTypeByName
    try:
        descriptor = lookup(full_name)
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
