"""From descriptors to schemas and kinds, each built once."""

from __future__ import annotations

import threading
from collections import defaultdict
from operator import attrgetter
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import Descriptor, FieldDescriptor

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_DEFAULTS, MAX_LEVELS
from optproto._model.annotations import (
    check_aliases,
    check_default,
    check_enum_aliases,
    has_buf_rules,
    is_secret,
    oneofs_of,
    replacement_of,
    rules_of,
)
from optproto._model.choices import Choice
from optproto._model.compat import is_repeated, reachable
from optproto._model.fields import NO_RULES, Field, ListField, MapField, MessageField, default_texts
from optproto._model.forms import built_in_name, family_of, form_of
from optproto._model.kinds.enums import EnumKind
from optproto._model.kinds.kind import Binder, Kind
from optproto._model.kinds.scalars import BoolKind, FloatKind, IntKind
from optproto._model.kinds.text import BytesKind, TextKind
from optproto._model.names import field_names
from optproto._model.packed import AnyKind
from optproto._model.schema import CopiedSchema, Schema
from optproto.v1.annotations_pb2 import FieldRules

_INTEGERS = {
    FieldDescriptor.CPPTYPE_INT32: (32, True),
    FieldDescriptor.CPPTYPE_INT64: (64, True),
    FieldDescriptor.CPPTYPE_UINT32: (32, False),
    FieldDescriptor.CPPTYPE_UINT64: (64, False),
}
_TRAITS = attrgetter("has_defaults", "is_open", "has_buf_rules", "has_secrets", "has_retired")
_FLOATS = {FieldDescriptor.CPPTYPE_FLOAT: 32, FieldDescriptor.CPPTYPE_DOUBLE: 64}


class Catalog:
    def __init__(self, binder: Binder) -> None:
        self.binder = binder
        self.kinds: dict[Any, Any] = {}
        # The comments of types that have no generated class, by the full name of each or its field.
        self.comments: dict[str, str] = {}
        self.secret_keys: set[str] = set()
        self._lock = threading.Lock()

    def kind_of(self, descriptor: Any) -> Any:
        """The `Schema` of a message's descriptor, or the `EnumKind` of an enum's.

        Raises OptionsError if it, or a type that it can hold, misuses an annotation.
        """
        # Building may import a family, so it holds no lock. If it loses a race, it starts over.
        while descriptor not in self.kinds:
            built = _Batch(self).build(descriptor)
            with self._lock:
                if self.kinds.keys().isdisjoint(built):
                    self.kinds.update(built)
        return self.kinds[descriptor]

    def extension(self, descriptor: Any) -> Field:
        if named := descriptor.message_type or descriptor.enum_type:
            self.kind_of(named)
        rules = FieldRules()
        rules.CopyFrom(rules_of(descriptor))
        for name in ("default", "default_items", "replaced_by"):  # They would depend on an import.
            rules.ClearField(name)
        return _Batch(self).field(descriptor, f"[{descriptor.full_name}]", rules)

    def find(self, pool: Any, type_name: str) -> Schema | None:
        """The type in `pool` with this full name or URL, or else a built-in type."""
        descriptor = _message_in(pool, type_name.rpartition("/")[2])
        if descriptor is None and (name := built_in_name(type_name)):
            descriptor = _message_in(descriptor_pool.Default(), name)
        if descriptor is None or (descriptor.has_options and descriptor.GetOptions().map_entry):
            return None
        return self.kind_of(descriptor)  # type: ignore[no-any-return]


def _message_in(pool: Any, name: str) -> Any:
    try:
        return pool.FindMessageTypeByName(name) if name.replace(".", "_").isidentifier() else None
    except KeyError:
        return None


class _Batch:
    """Builds a type, and every new type that it can hold. They may refer to each other."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._new: dict[Any, Any] = {}
        self._schemas: list[Schema] = []

    def build(self, descriptor: Any) -> dict[Any, Any]:
        self._named(descriptor)
        for schema in self._schemas:  # It grows as fields name more types.
            self._add_fields(schema)
        for schema in self._schemas:
            _settle_retired(schema)
        stale = innermost_first = self._schemas[::-1]
        while changed := {*filter(_take_from_children, stale)}:
            stale = [s for s in innermost_first if not changed.isdisjoint(s.nested.values())]
        if any(schema.has_defaults for schema in self._schemas):
            _settle_presence(self._schemas)
        return self._new

    def _named(self, descriptor: Any) -> Any:
        kind = self._new.get(descriptor) or self._catalog.kinds.get(descriptor)
        if kind is None:
            is_message = isinstance(descriptor, Descriptor)
            kind = self._new[descriptor] = (self._schema if is_message else self._enum)(descriptor)
        return kind

    def _enum(self, descriptor: Any) -> EnumKind:
        kind = EnumKind(descriptor, self._catalog.binder)
        check_enum_aliases(kind)
        return kind

    def _schema(self, descriptor: Any) -> Schema:
        is_copy = family_of(descriptor) and descriptor.file.pool is not descriptor_pool.Default()
        make = CopiedSchema if is_copy else Schema
        schema = make(descriptor, self._catalog.binder, self._catalog.extension)
        schema.comments, schema.all_secret_keys = self._catalog.comments, self._catalog.secret_keys
        self._schemas.append(schema)
        if descriptor.file.package == "google.protobuf":
            from optproto._model.well_known import kind_of  # No built-in type needs these.

            schema.kind = kind_of(schema, self._catalog.find, _scalar)
            schema.is_well_known = schema.kind is not schema
        return schema

    def _add_fields(self, schema: Schema) -> None:
        descriptors = list(schema.descriptor.fields)
        names = field_names([field.name for field in descriptors])
        for descriptor, python_name in zip(descriptors, names, strict=True):
            try:
                field = self.field(descriptor, python_name, rules_of(descriptor))
            except OptionsError as error:
                is_placed = error.problems[0].path
                raise (error if is_placed else error.under(descriptor.full_name)) from None
            schema.by_descriptor[descriptor] = schema.fields[field.name] = field
        fields = schema.fields.values()
        annotated = [field for field in fields if field.rules is not NO_RULES]
        if any(field.rules.aliases or field.rules.formerly for field in annotated):
            check_aliases(fields)
        for oneof in oneofs_of(schema.descriptor):
            try:
                schema.choices[oneof.name] = Choice(oneof, schema.fields)
            except OptionsError as error:
                raise error.under(oneof.full_name) from None
        schema.nested = {field: field.schema for field in fields if field.schema}
        has_default = any(field.default is not None for field in annotated)
        has_default |= any(choice.default for choice in schema.choices.values())
        schema.has_defaults = schema.holds_defaults = has_default
        schema.has_secrets = any(field.is_secret for field in fields)
        if schema.has_secrets:
            self._catalog.secret_keys |= schema.own_secret_keys()
        schema.is_open = isinstance(schema.kind, AnyKind) or schema.is_extensible
        schema.has_buf_rules = not schema.family and has_buf_rules(schema.descriptor)

    def field(self, descriptor: Any, python_name: str, rules: FieldRules) -> Field:
        entry = descriptor.message_type
        is_map = bool(entry and entry.has_options and entry.GetOptions().map_entry)
        kind = self._kind(entry.fields[1] if is_map else descriptor, rules)
        if rules is not NO_RULES and default_texts(rules):
            check_default(descriptor, rules, kind, is_map)
        make = ListField if is_repeated(descriptor) else MessageField if entry else Field
        field = (MapField if is_map else make)(
            descriptor, python_name, rules, kind, is_secret(descriptor, rules)
        )
        if isinstance(field, MapField):
            field.key_kind = _scalar(entry.fields[0])
        return field

    def _kind(self, descriptor: Any, rules: FieldRules) -> Kind:
        named = descriptor.message_type or descriptor.enum_type
        kind: Kind = self._named(named) if named else _scalar(descriptor)
        kind = kind.schema.kind if kind.schema else kind
        if rules is NO_RULES:
            return kind
        if not (rules.HasField("min") or rules.HasField("max")):
            return kind.within(rules.range) if rules.HasField("range") else kind
        if rules.HasField("range"):
            raise OptionsError("a range takes the place of min and max; give one or the other")
        low, high = (getattr(rules, end) if rules.HasField(end) else None for end in ("min", "max"))
        return kind.bounded(low, high)


def _scalar(descriptor: Any) -> Kind:
    if descriptor.cpp_type in _INTEGERS:
        return IntKind(*_INTEGERS[descriptor.cpp_type])
    if descriptor.cpp_type in _FLOATS:
        return FloatKind(_FLOATS[descriptor.cpp_type])
    if descriptor.type == FieldDescriptor.TYPE_STRING:
        return TextKind(form_of(descriptor))
    return BoolKind() if descriptor.type == FieldDescriptor.TYPE_BOOL else BytesKind()


def _settle_retired(schema: Schema) -> None:
    for field in schema.fields.values():
        if field.rules is not NO_RULES and field.rules.HasField("replaced_by"):
            try:
                field.replaced_by = replacement_of(field, schema.fields)
            except OptionsError as error:
                raise error.under(f"{schema.full_name}.{field.name}") from None
            schema.replaced.append(field)
            schema.has_defaults = True
        if field.is_retired:
            schema.retired.append(field)
    schema.has_retired = bool(schema.retired)


def _take_from_children(schema: Schema) -> bool:
    """Updates what depends on the types that `schema` holds. True if anything changed."""
    height = MAX_LEVELS + 1 if isinstance(schema.kind, AnyKind) else 1
    before = schema.height, _TRAITS(schema)
    for child in schema.nested.values():
        if child.height >= height:
            height = min(child.height + 1, MAX_LEVELS + 1)
        schema.has_defaults |= child.has_defaults
        schema.is_open |= child.is_open
        schema.has_buf_rules |= child.has_buf_rules
        schema.has_secrets |= child.has_secrets
        schema.has_retired |= child.has_retired
    schema.height, schema.is_recursive = height, height > MAX_LEVELS
    return before != (height, _TRAITS(schema))


def _settle_presence(schemas: list[Schema]) -> None:
    """Which message fields are always there, and which are None when absent.

    A type *holds defaults* if its empty value has an annotated default in it. An absent field of
    such a type cannot read as that empty value, since a reader in another language would see zeros.
    Raises OptionsError if the defaults are too many.
    """
    holders: dict[Schema, list[tuple[Schema, Field]]] = defaultdict(list)
    for schema in schemas:
        _refuse_endless_default(schema)
        for field, held in _plain_fields(schema):
            holders[held].append((schema, field))
    pending = [schema for schema in holders if schema.holds_defaults]
    for held in pending:  # It grows as types come to hold defaults through their fields.
        may_be_empty = _may_be_empty(held)
        below = reachable([held], _held_when_empty)
        for owner, field in holders[held]:
            field.is_always_there = may_be_empty and not field.is_deprecated and owner not in below
            field.unset_is_none = not field.is_always_there
            if field.is_always_there and not owner.holds_defaults:
                owner.holds_defaults = True
                pending.append(owner)
    sizes: dict[Schema, tuple[int, int]] = {}
    for schema in schemas:
        if schema.holds_defaults:
            _measure(schema, 1, sizes)


def _plain_fields(schema: Schema) -> list[tuple[Field, Schema]]:
    return [
        (field, held)
        for field, held in schema.nested.items()
        if field.takes_function and not (field.descriptor.containing_oneof or field.required)
    ]


def _default_members(schema: Schema) -> list[Schema]:
    members = (choice.default for choice in schema.choices.values())
    return [member.schema for member in members if member and member.schema]


def _held_when_empty(schema: Schema) -> list[Schema]:
    return [held for _, held in _plain_fields(schema)] + _default_members(schema)


def _refuse_endless_default(start: Schema) -> None:
    cause = "the default leads back to this message, so an empty value would have no end"
    for schema in reachable([start], _default_members):
        for choice in schema.choices.values():
            if choice.default and choice.default.schema is start:
                raise OptionsError(cause).under(f"{schema.full_name}.{choice.name}")


def _may_be_empty(schema: Schema) -> bool:
    return (
        not any(field.problem_if_unset for field in schema.fields.values())
        and not any(choice.required for choice in schema.choices.values())
        and all(map(_may_be_empty, _default_members(schema)))
    )


def _measure(schema: Schema, level: int, sizes: dict[Schema, tuple[int, int]]) -> tuple[int, int]:
    """The count of defaults in the empty value, and its height. Two fields of the next type at each
    level would double the count with every level.
    """
    if schema not in sizes and level <= MAX_LEVELS:
        always = (held for field, held in schema.nested.items() if field.is_always_there)
        inner = [_measure(held, level + 1, sizes) for held in (*always, *_default_members(schema))]
        own = sum(field.default is not None for field in schema.fields.values())
        sizes[schema] = own + sum(n for n, _ in inner), 1 + max((n for _, n in inner), default=0)
    count, height = sizes.get(schema, (0, 1))
    if count > MAX_DEFAULTS or level + height - 1 > MAX_LEVELS:
        limit = f"{MAX_DEFAULTS:,} defaults" if count > MAX_DEFAULTS else f"{MAX_LEVELS} levels"
        cause = f"an empty value would have more than {limit}; mark some message fields optional"
        raise OptionsError(cause).under(schema.full_name)
    return count, height
