"""A message type, compiled once from its descriptor. Nothing else reads descriptors."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from optproto._core.builder import compile_builder
from optproto._core.compat import is_repeated
from optproto._core.enums import enum_kind, public_module
from optproto._core.errors import OptionsError, did_you_mean, fold, join_path, show
from optproto._core.fields import Field, ListField, MapField, MessageField, is_list
from optproto._core.limits import MAX_LEVELS, TOO_DEEP
from optproto._core.scalars import BoolKind, BytesKind, FloatKind, IntKind, Kind, TextKind
from optproto.v1 import annotations_pb2

_INTEGERS = {
    FieldDescriptor.CPPTYPE_INT32: (32, True),
    FieldDescriptor.CPPTYPE_INT64: (64, True),
    FieldDescriptor.CPPTYPE_UINT32: (32, False),
    FieldDescriptor.CPPTYPE_UINT64: (64, False),
}
_FLOATS = {FieldDescriptor.CPPTYPE_FLOAT: 32, FieldDescriptor.CPPTYPE_DOUBLE: 64}
_new = object.__new__
_schemas: dict[str, Schema] = {}


class ShortForm(NamedTuple):
    """A spelling of a whole message as text or as a list, such as "cuda:1"."""

    # Shown in errors.
    example: str
    # These two give an options object, or raise OptionsError.
    from_text: Callable[[str], Any] | None = None
    from_list: Callable[[list[Any]], Any] | None = None
    # What the list holds: `str`, or `int`, among which None may stand.
    item_type: type = int
    # The short form of an options object, or None where that would lose something.
    write: Callable[[Any], Any] | None = None
    # Whether the message is one value, which a later layer replaces and does not merge into.
    is_atomic: bool = False
    # In a document, splits one text that is given for a whole list.
    split: Callable[[str], list[str]] | None = None
    # What the text looks like, for the JSON Schema.
    pattern: str = ""


class Schema(Kind):
    """The fields of a message, and its Python classes. It is also the kind of such a value."""

    cls: type[Any]
    message_class: type[Message]
    short_form: ShortForm | None = None

    def __init__(self, descriptor: Descriptor) -> None:
        _schemas[descriptor.full_name] = self  # Before the fields, which may lead back here.
        self.full_name = descriptor.full_name
        self.name = self.full_name.removeprefix(descriptor.file.package + ".")
        self.module = public_module(descriptor)
        self.short_name = f"{self.module.rpartition('.')[2]}.{self.name}"
        self.type_url = "type.googleapis.com/" + self.full_name
        self.expected = self.name
        self.by_descriptor = {field: _compile_field(field) for field in descriptor.fields}
        self.fields = {field.name: field for field in self.by_descriptor.values()}
        self.nested = [(field, field.schema) for field in self.fields.values() if field.schema]

    @cached_property
    def spellings(self) -> dict[str, Field]:
        """Every key of every field: the usual ones as they are, and all of them folded."""
        exact = {
            key: field
            for field in self.fields.values()
            for key in (field.name, field.json_name, *field.rules.aliases)
        }
        return exact | {fold(key): field for key, field in exact.items()}

    @cached_property
    def scalar_readers(self) -> dict[str, tuple[str, Callable[[Any], Any], type | None]]:
        """For the keys of scalars outside any oneof: the field's name, how to read it, and
        the type, if any, of which every value is good as it is.
        """
        return {
            key: (field.name, field.kind.read, bool if isinstance(field.kind, BoolKind) else None)
            for key, field in self.spellings.items()
            if field.is_scalar and not field.oneof
        }

    @cached_property
    def to_validate(self) -> list[Field]:
        fields = self.fields.values()
        return [field for field in fields if field.required or field.kind.can_fault or field.schema]

    def find(self, key: str) -> Field | None:
        return self.spellings.get(key) or self.spellings.get(fold(key))

    def field(self, name: str) -> Field:
        """The field with exactly this name."""
        if name not in self.fields:
            hint = did_you_mean(str(name), self.fields)
            raise OptionsError(f"{self.name} has no field {show(name)}{hint}")
        return self.fields[name]

    def is_named(self, type_name: str) -> bool:
        """Whether a type URL, a full name or a short name such as lamp.Device means this type."""
        name = type_name.rpartition("/")[2].strip().lower()
        return name in (self.full_name.lower(), self.short_name.lower(), self.name.lower())

    @cached_property
    def reachable(self) -> list[Schema]:
        """Every type that can occur inside this one."""
        found = list(dict.fromkeys(schema for _, schema in self.nested))
        for schema in found:
            found.extend({child: None for _, child in schema.nested if child not in found})
        return found

    @cached_property
    def is_unbounded(self) -> bool:
        return any(schema in schema.reachable for schema in self.reachable)

    @cached_property
    def defaults(self) -> dict[str, Any]:
        fields = self.fields.values()
        return {field.name: field.default for field in fields if field.default is not None}

    @cached_property
    def default_bytes(self) -> bytes:
        """Parsed before the data, these supply the plain defaults at no cost: the last one wins."""
        plain = {name: raw for name, raw in self.defaults.items() if self.fields[name].is_scalar}
        return self.message_class(**plain).SerializeToString()

    @cached_property
    def _to_fill(self) -> tuple[list[Field], list[tuple[Field, Schema]]]:
        """The fields that have a default, and those that hold messages with one."""
        return [self.fields[name] for name in self.defaults], [
            (field, schema)
            for field, schema in self.nested
            if any(inner.defaults for inner in (schema, *schema.reachable))
        ]

    @cached_property
    def lacks_defaults(self) -> Callable[[Message], bool] | None:
        """A quick test of whether `fill_defaults` may have work left after `default_bytes`.

        None if it never has.
        """
        own, nested = self._to_fill
        paths = [field.name for field in own if field.zero_is_unset or not field.is_scalar]
        for field, schema in nested:
            if not isinstance(field, MessageField) or schema._to_fill[1]:
                return lambda _: True
            paths += [f"{field.name}.{name}" for name in schema.defaults]
        if not paths:
            return None
        read = attrgetter(*paths)
        return lambda message: not (all(read(message)) if len(paths) > 1 else read(message))

    def fill_defaults(self, message: Message) -> None:
        """Write the defaults into `message`, and into every message that is present in it."""
        own, nested = self._to_fill
        for field in own:
            if not getattr(message, field.name) and not field.is_set(message):  # Quick test first.
                field.store(message, field.default)
        for field, schema in nested:
            for _, child in field.values(message):
                schema.fill_defaults(child)

    def walk(
        self, message: Message, path: str = "", level: int = 1
    ) -> Iterator[tuple[str, Schema, Message]]:
        """The path, schema and value of `message` and of every message in it."""
        if level > MAX_LEVELS:
            raise OptionsError(TOO_DEEP)
        yield path, self, message
        for field, schema in self.nested:
            for step, child in field.values(message):
                yield from schema.walk(child, join_path(path, step), level + 1)

    def check_depth(self, message: Message, level: int = 1) -> None:
        for _ in self.walk(message, level=level):
            pass

    @cached_property
    def build(self) -> Callable[..., Any]:
        return compile_builder(self.message_class, self.fields.values())

    @cached_property
    def empty(self) -> Any:
        return self.to_python(self.message_class(**self.defaults))

    def to_python(self, raw: Message) -> Any:
        """Wraps a message that has its defaults, and that nobody will change."""
        options = _new(self.cls)
        options._pb = raw
        return options

    def check(self, value: Any) -> Any:
        if not isinstance(value, self.cls):
            value = self._from_short_form(value)
        if self.is_unbounded:
            self.check_depth(value._pb, level=2)
        return value._pb

    def _from_short_form(self, value: Any) -> Any:
        form = self.short_form
        if form and form.from_text and isinstance(value, str):
            return form.from_text(str.__str__(value))
        if form and form.from_list and is_list(value):
            return form.from_list(list(value))
        return self.refuse_type(value)


def schema_of(descriptor: Descriptor) -> Schema:
    return _schemas.get(descriptor.full_name) or Schema(descriptor)


def _compile_field(descriptor: Any) -> Field:
    rules = descriptor.GetOptions().Extensions[annotations_pb2.field]
    entry = descriptor.message_type
    is_map = entry is not None and entry.GetOptions().map_entry
    kind = _compile_kind(entry.fields_by_name["value"] if is_map else descriptor, rules)
    schema = kind if isinstance(kind, Schema) else None
    if is_map:
        field = MapField(descriptor, rules, kind, schema)
        field.key_kind = _compile_kind(entry.fields_by_name["key"], annotations_pb2.FieldRules())
        return field
    if is_repeated(descriptor):
        return ListField(descriptor, rules, kind, schema)
    return (MessageField if schema else Field)(descriptor, rules, kind, schema)


def _compile_kind(descriptor: Any, rules: annotations_pb2.FieldRules) -> Kind:
    if descriptor.message_type:
        return schema_of(descriptor.message_type)
    if descriptor.enum_type:
        return enum_kind(descriptor.enum_type)
    if descriptor.cpp_type in _INTEGERS:
        low = rules.min if rules.HasField("min") else None
        high = rules.max if rules.HasField("max") else None
        return IntKind(*_INTEGERS[descriptor.cpp_type], low, high)
    if descriptor.cpp_type in _FLOATS:
        return FloatKind(_FLOATS[descriptor.cpp_type])
    if descriptor.type == FieldDescriptor.TYPE_BOOL:
        return BoolKind()
    return BytesKind() if descriptor.type == FieldDescriptor.TYPE_BYTES else TextKind()
