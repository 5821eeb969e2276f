"""From descriptors to schemas and kinds, each built once."""

from __future__ import annotations

import threading
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from optproto._limits import MAX_LEVELS
from optproto._model.compat import is_repeated
from optproto._model.enums import EnumKind
from optproto._model.fields import Field, ListField, MapField, MessageField
from optproto._model.forms import form_of
from optproto._model.kind import Binder, Kind
from optproto._model.names import field_names
from optproto._model.scalars import BoolKind, FloatKind, IntKind
from optproto._model.schema import Schema
from optproto._model.text import BytesKind, TextKind
from optproto.v1 import annotations_pb2
from optproto.v1.annotations_pb2 import FieldRules

_INTEGERS = {
    FieldDescriptor.CPPTYPE_INT32: (32, True),
    FieldDescriptor.CPPTYPE_INT64: (64, True),
    FieldDescriptor.CPPTYPE_UINT32: (32, False),
    FieldDescriptor.CPPTYPE_UINT64: (64, False),
}
_FLOATS = {FieldDescriptor.CPPTYPE_FLOAT: 32, FieldDescriptor.CPPTYPE_DOUBLE: 64}
_NO_RULES = FieldRules()


def rules_of(field: Any) -> FieldRules:
    return field.GetOptions().Extensions[annotations_pb2.field] if field.has_options else _NO_RULES


class Catalog:
    def __init__(self, binder: Binder) -> None:
        self._binder = binder
        self._kinds: dict[Any, Any] = {}
        self._lock = threading.Lock()

    def kind_of(self, descriptor: Any) -> Any:
        """The `Schema` of a message's descriptor, or the `EnumKind` of an enum's."""
        # Building may import a family, so it holds no lock. If it loses a race, it starts over.
        while descriptor not in self._kinds:
            built = _Batch(self._kinds, self._binder).build(descriptor)
            with self._lock:
                if self._kinds.keys().isdisjoint(built):
                    self._kinds.update(built)
        return self._kinds[descriptor]


class _Batch:
    """Builds a type, and every new type that it can hold. They may refer to each other."""

    def __init__(self, known: dict[Any, Any], binder: Binder) -> None:
        self._known, self._binder = known, binder
        self._new: dict[Any, Any] = {}
        self._schemas: list[Schema] = []

    def build(self, descriptor: Any) -> dict[Any, Any]:
        self._named(descriptor)
        for schema in self._schemas:  # It grows as fields name more types.
            descriptors = list(schema.descriptor.fields)
            names = field_names([field.name for field in descriptors])
            fields = list(map(self._field, descriptors, names))
            schema.by_descriptor = dict(zip(descriptors, fields, strict=True))
            schema.fields = {field.name: field for field in fields}
            schema.nested = [field for field in fields if field.schema]
            schema.has_defaults = any(field.default is not None for field in fields)
        while any([*map(_take_from_children, reversed(self._schemas))]):
            pass
        return self._new

    def _named(self, descriptor: Any) -> Any:
        kind = self._new.get(descriptor) or self._known.get(descriptor)
        if kind is None:
            make = Schema if isinstance(descriptor, Descriptor) else EnumKind
            kind = self._new[descriptor] = make(descriptor, self._binder)
            self._schemas += [kind] if isinstance(kind, Schema) else []
        return kind

    def _field(self, descriptor: Any, python_name: str) -> Field:
        rules, entry = rules_of(descriptor), descriptor.message_type
        if entry and entry.GetOptions().map_entry:
            key, value = entry.fields
            field = MapField(descriptor, python_name, rules, self._kind(value, rules))
            field.key_kind = self._kind(key, _NO_RULES)
            return field
        make = ListField if is_repeated(descriptor) else MessageField if entry else Field
        return make(descriptor, python_name, rules, self._kind(descriptor, rules))

    def _kind(self, descriptor: Any, rules: FieldRules) -> Kind:
        if named := descriptor.message_type or descriptor.enum_type:
            return self._named(named)  # type: ignore[no-any-return]
        if descriptor.cpp_type in _INTEGERS:
            low = rules.min if rules.HasField("min") else None
            high = rules.max if rules.HasField("max") else None
            return IntKind(*_INTEGERS[descriptor.cpp_type], low, high)
        if descriptor.cpp_type in _FLOATS:
            return FloatKind(_FLOATS[descriptor.cpp_type])
        if descriptor.type == FieldDescriptor.TYPE_STRING:
            return TextKind(form_of(descriptor))
        return BoolKind() if descriptor.type == FieldDescriptor.TYPE_BOOL else BytesKind()


def _take_from_children(schema: Schema) -> bool:
    """Updates what depends on the types that `schema` holds. True if anything changed."""
    children = [field.schema for field in schema.nested]
    before = schema.height, schema.has_defaults
    schema.height = min(1 + max((child.height for child in children), default=0), MAX_LEVELS + 1)
    schema.is_recursive = schema.height > MAX_LEVELS
    schema.has_defaults |= any(child.has_defaults for child in children)
    return before != (schema.height, schema.has_defaults)
