"""Fields: how one value, a list or a map is read from a message and stored in it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from optproto._core.compat import container
from optproto._core.enums import EnumKind
from optproto._core.errors import OptionsError, path_step
from optproto._core.scalars import Kind, TextKind
from optproto.v1.annotations_pb2 import FieldRules

if TYPE_CHECKING:
    from optproto._core.schema import Schema


def is_list(value: object) -> bool:
    """Whether `value` is an ordered run of items, and not one item that can be iterated."""
    if isinstance(value, (list, tuple)):
        return True
    one_item = (str, bytes, bytearray, memoryview, Mapping, Set)
    is_scalar_array = getattr(value, "shape", None) == ()
    return isinstance(value, Iterable) and not isinstance(value, one_item) and not is_scalar_array


class Field:
    """A field that holds one scalar or enum."""

    def __init__(
        self, descriptor: FieldDescriptor, rules: FieldRules, kind: Kind, schema: Schema | None
    ) -> None:
        self.name = sys.intern(descriptor.name)  # Quicker in getattr and setattr.
        self.number = descriptor.number
        self.json_name = descriptor.json_name
        self.rules = rules
        self.kind = kind
        # The schema of the messages that the field holds, if it holds messages.
        self.schema = schema
        self.is_scalar = type(self) is Field
        self.required = rules.required
        self.has_presence = descriptor.has_presence
        oneof = descriptor.containing_oneof
        # protobuf puts an `optional` field into a oneof of its own.
        self.oneof = oneof.name if oneof and len(oneof.fields) > 1 else None
        self.unset_is_none = oneof is not None and not rules.HasField("default")
        self.zero_is_unset = isinstance(kind, EnumKind) and kind.zero_is_unset
        self.check = self.checker()
        self.to_python = kind.to_python
        # The raw value that is written when the field is unset; None if nothing is.
        self.default = self.parse_default(rules.default) if rules.HasField("default") else None

    def parse_default(self, text: str) -> Any:
        return self.kind.read(text)

    def claim_oneof(self, chosen: dict[str, Field], path: str = "") -> None:
        if self.oneof and (rival := chosen.setdefault(self.oneof, self)) is not self:
            raise OptionsError(f"cannot be set together with {rival.name}").under(path)

    def is_set(self, message: Message) -> bool:
        if self.has_presence and not self.zero_is_unset:
            return message.HasField(self.name)
        return bool(getattr(message, self.name))

    def is_default(self, raw: Any) -> bool:
        """Whether a value that the message lists could as well be left out."""
        if self.default is None:
            return not self.has_presence and not raw  # The backends list -0.0.
        return bool(raw == self.default)

    def get(self, message: Message) -> Any:
        if self.unset_is_none and not message.HasField(self.name):
            return None
        return self.to_python(getattr(message, self.name))

    def checker(self) -> Callable[[Any], Any]:
        """The function from a setter's argument to the field's raw value."""
        return self.kind.check

    def set(self, message: Message, value: Any) -> None:
        """Check a setter's argument and store it. None resets the field."""
        try:
            raw = self.default if value is None else self.check(value)
        except OptionsError as error:
            raise error.under(self.name) from None
        except TypeError as error:
            raise TypeError(f"{self.name}: {error}") from None
        if raw is None:
            message.ClearField(self.name)
        else:
            self.store(message, raw)

    def store(self, message: Message, raw: Any) -> None:
        setattr(message, self.name, raw)

    def values(self, message: Message) -> Iterable[tuple[str, Any]]:
        """The path and raw form of each value that is there."""
        raw = getattr(message, self.name)
        return ((self.name, raw),) if raw or self.is_set(message) else ()

    def convert(self, raw: Any, each: Callable[[Any], Any]) -> Any:
        """The field's raw value as plain Python, with `each` applied to every value in it."""
        return each(raw)


class MessageField(Field):
    """A field that holds one message."""

    schema: Schema

    def get(self, message: Message) -> Any:
        if message.HasField(self.name):
            return self.to_python(getattr(message, self.name))
        return None if self.unset_is_none else self.schema.empty

    def values(self, message: Message) -> Iterable[tuple[str, Any]]:
        return ((self.name, getattr(message, self.name)),) if message.HasField(self.name) else ()

    def store(self, message: Message, raw: Any) -> None:
        getattr(message, self.name).CopyFrom(raw)


class _ContainerField(Field):
    """A field that holds any number of values, and is set when it holds one."""

    def is_set(self, message: Message) -> bool:
        return len(container(message, self.name)) > 0

    def checker(self) -> Callable[[Any], Any]:
        return self._check

    def _check(self, value: Any) -> Any:
        raise NotImplementedError


class ListField(_ContainerField):
    def parse_default(self, text: str) -> Any:
        return [self.kind.read(text)]

    def get(self, message: Message) -> Any:
        # Slicing is quicker than protobuf's iterator, which ends on an exception.
        items = container(message, self.name)[:]
        return tuple(map(self.to_python, items)) if items else ()

    def _check(self, value: Any) -> list[Any]:
        if type(value) is not list and not is_list(value):
            form = self.kind.form if isinstance(self.kind, TextKind) else None
            if not (form and form.members and isinstance(value, form.members)):
                raise TypeError(f"expected a list, got {type(value).__name__}")
            value = [value]
        items: list[Any] = []
        check = self.kind.check
        for item in value:
            try:
                items.append(check(item))
            except OptionsError as error:
                raise error.under(f"[{len(items)}]") from None
        if not items:
            self.check_may_be_empty()
        return items

    def check_may_be_empty(self) -> None:
        if self.default is not None:
            raise OptionsError(
                f"cannot be empty, which on the wire means the default, {self.rules.default}"
            )

    def store(self, message: Message, raw: Any) -> None:
        message.ClearField(self.name)
        items = getattr(message, self.name)
        if self.schema:
            for item in raw:
                items.add().CopyFrom(item)  # `extend` would encode and decode each one.
        else:
            items.extend(raw)

    def values(self, message: Message) -> Iterator[tuple[str, Any]]:
        for index, raw in enumerate(container(message, self.name)[:]):
            yield f"{self.name}[{index}]", raw

    def convert(self, raw: Any, each: Callable[[Any], Any]) -> Any:
        return [*map(each, raw[:])]


class MapField(_ContainerField):
    key_kind: Kind

    def get(self, message: Message) -> Any:
        return MappingProxyType(self.convert(container(message, self.name), self.to_python))

    def _check(self, value: Any) -> dict[Any, Any]:
        if not isinstance(value, Mapping):
            raise TypeError(f"expected a mapping, got {type(value).__name__}")
        entries = {}
        for key, item in value.items():
            try:
                entries[self.key_kind.check(key)] = self.kind.check(item)
            except OptionsError as error:
                raise error.under(path_step(key)) from None
        return entries

    def store(self, message: Message, raw: Any) -> None:
        message.ClearField(self.name)
        entries = getattr(message, self.name)
        for key, item in raw.items():
            if self.schema:
                entries[key].CopyFrom(item)
            else:
                entries[key] = item

    def values(self, message: Message) -> Iterator[tuple[str, Any]]:
        entries = container(message, self.name)
        for key in sorted(entries):
            yield f"{self.name}.{path_step(key)}", entries[key]

    def convert(self, raw: Any, each: Callable[[Any], Any]) -> Any:
        return {key: each(raw[key]) for key in sorted(raw)}
