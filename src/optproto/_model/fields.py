"""Fields: how one value, a list or a map is read from a message and stored in it."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from google.protobuf.message import Message

from optproto._base.errors import OptionsError, Problem
from optproto._base.findings import masked
from optproto._base.paths import Extension, Path, Secret, SecretExtension, key_step, print_key
from optproto._base.wording import Spellings, fold, worded
from optproto._model.compat import container, drop_unknown_value, is_required, sorted_keys
from optproto._model.extensions import Extended, FieldTable
from optproto._model.kinds.kind import Kind
from optproto._model.kinds.text import TextKind
from optproto._syntax.nodes import is_list
from optproto.v1.annotations_pb2 import FieldRules

if TYPE_CHECKING:
    from optproto._model.choices import Choice

# What most fields have. Telling it by identity saves asking protobuf for each rule.
NO_RULES = FieldRules()
_MISSING = Problem("", worded("required, but not set"))
_MISSING_SECRET = Problem("", worded("required, but not set"), code="missing-secret")


def default_texts(rules: FieldRules) -> list[str]:
    return [rules.default] if rules.HasField("default") else [*rules.default_items]


class Field:
    """A field that holds one scalar or enum."""

    # Few fields have these. Its old names are folded, as every spelling of a key is.
    former_names: frozenset[str] = frozenset()
    # The catalog sets its oneof; and the fields on the way to the one that takes its place, with
    # that one.
    choice: Choice | None = None
    replaced_by: tuple[Field, ...] = ()
    # Whether it is a message that is written in with its defaults, as a scalar's default is.
    is_always_there = False

    def __init__(
        self, descriptor: Any, python_name: str, rules: FieldRules, kind: Kind, is_secret: bool
    ) -> None:
        self.descriptor = descriptor
        # The same, if the field is an extension.
        self.extension: Any = descriptor if descriptor.is_extension else None
        options = descriptor.GetOptions() if descriptor.has_options else None
        self.is_secret = is_secret
        # Interned, it is quicker in getattr and setattr.
        self.name = Extension(python_name) if self.extension else sys.intern(descriptor.name)
        if self.is_secret:
            self.name = self.secret_named(self.name)
        self.path, self.key = (self.name,), str(self.name)  # In a path, and in plain data.
        self.python_name = python_name
        self.number: int = descriptor.number
        self.json_name: str = self.name if self.extension else descriptor.json_name
        self.rules, has_rules = rules, rules is not NO_RULES
        self.kind = kind
        self.schema = kind.schema
        self.is_scalar = type(self) is Field
        self.is_container = type(self) is ListField or type(self) is MapField
        self.is_deprecated: bool = options is not None and options.deprecated
        # Whether its setter also takes a function, which edits the message that is there.
        self.takes_function = kind.has_fields and type(self) is MessageField
        self.required = (has_rules and rules.required) or is_required(descriptor)
        self.has_presence: bool = descriptor.has_presence
        oneof = descriptor.containing_oneof
        # The name of its oneof, if that has other members.
        self.oneof: str | None = oneof.name if oneof and len(oneof.fields) > 1 else None
        self.raw_when_unset = descriptor.default_value if self.is_scalar else None
        # proto2's own kind of default, which is read but never written in.
        self.has_declared_default: bool = self.is_scalar and descriptor.has_default_value
        has_default = (has_rules and rules.HasField("default")) or self.has_declared_default
        reads_as_empty = kind.has_fields and oneof is None  # Unless its type holds defaults.
        self.unset_is_none = self.has_presence and not has_default and not reads_as_empty
        self.is_closed_enum = getattr(kind, "is_closed", False)
        self.zero_is_unset: bool = getattr(kind, "zero_is_unset", False)
        # From a setter's argument to the field's raw value.
        self.check: Callable[[Any], Any] = getattr(self, "_check_all", kind.check)
        # The raw value that is written when the field is unset; None if nothing is.
        texts = default_texts(rules) if has_rules else None
        self.default = self.parse_default(texts) if texts else None
        self.is_retired = self.is_deprecated or bool(getattr(kind, "deprecated_numbers", None))
        if has_rules and rules.formerly:
            self.former_names = frozenset(map(fold, rules.formerly)) - {fold(self.name)}

    def secret_named(self, name: object) -> Secret:
        secret = (SecretExtension if self.extension else Secret)(name)
        secret.is_field_name = self._holds_field_named
        return secret

    def _holds_field_named(self, name: str) -> bool:
        schemas = (self.schema, *self.schema.held_types) if self.schema else ()
        is_other = re.fullmatch(r"@type|#\d+", name)  # An unknown field goes by its number.
        return bool(is_other) or any(schema.field_at(name) for schema in schemas)

    @property
    def keys(self) -> list[str]:
        """Its exact spellings in a document."""
        keys = self.name, self.json_name, *self.rules.aliases, *self.rules.formerly
        return [*dict.fromkeys(keys)]

    @property
    def has_default(self) -> bool:
        """Of either kind."""
        return self.default is not None or self.has_declared_default

    @property
    def may_be_empty_message(self) -> bool:
        """Whether it is a message that says something by being there, and is not one value."""
        return self.takes_function or bool(self.schema and not self.schema.descriptor.fields)

    @cached_property
    def may_hold_itself(self) -> bool:
        if not self.schema:
            return False
        held = (each.descriptor for each in (self.schema, *self.schema.held_types))
        return self.schema.is_open or self.descriptor.containing_type in held

    @property
    def problem_if_unset(self) -> Problem | None:
        if self.required:
            return _MISSING_SECRET if self.is_secret else _MISSING
        # Without presence, unset is a zero like any other, and has the same bounds.
        is_zero = not self.has_presence and self.raw_when_unset == 0 and not self.replaced_by
        return self.kind.problem_in(0) if is_zero and self.kind.has_rules else None

    @property
    def text_name(self) -> str:
        """Its key in text format, where a group goes by the name of its type."""
        is_group = self.descriptor.type == self.descriptor.TYPE_GROUP
        name: str = self.descriptor.message_type.name if is_group else ""
        return name if name.lower() == self.key else self.key

    def parse_default(self, texts: list[str]) -> Any:
        return self.kind.read(texts[0])

    def to_plain(self, raw: Any) -> Any:
        return self.kind.to_plain(raw) if self.is_scalar else self.convert(raw, self.kind.to_plain)

    def holder(self, message: Message) -> Message:
        """What to give the other methods, if the field may be an extension."""
        is_wanted = self.extension and not isinstance(message, Extended)
        return cast(Message, Extended(message, self.extension)) if is_wanted else message

    def claim_oneof(self, chosen: dict[str, Field], path: str = "") -> None:
        """Records the field in `chosen`, by its oneof. Raises if another member is there."""
        if self.oneof and (other := chosen.setdefault(self.oneof, self)) is not self:
            raise OptionsError(worded(f"cannot be set together with {other.name}")).under(path)

    def is_set(self, message: Message) -> bool:
        if self.has_presence and not self.zero_is_unset:
            return message.HasField(self.name)
        return bool(getattr(message, self.name))

    @property
    def is_default_member(self) -> bool:
        """Whether it is the default of its oneof."""
        return self.choice is not None and self.choice.default is self

    def is_default(self, raw: Any) -> bool:
        """Whether a value is the one that the field has if nobody sets it."""
        if self.choice and self.choice.default is self:
            return bool(raw == self.choice.raw_default_of(self))
        if self.default is None:
            return not self.has_presence and not raw  # The backends list -0.0.
        return bool(raw == self.default)

    def set(self, message: Message, value: Any) -> None:
        """Check a setter's argument and store it. None resets the field."""
        try:
            raw = self.default if value is None else self.check(value)
        except (OptionsError, TypeError) as error:
            raise self.blame(error) from None
        if raw is not None:
            self.store(message, raw)
        elif self.is_always_there and self.schema:
            self.store(message, self.schema.empty)
        else:
            self.clear(message)
            if self.choice:
                self.choice.fill(message)

    def clear(self, message: Message) -> None:
        message.ClearField(self.name)
        if self.is_closed_enum:
            drop_unknown_value(message, self.number)

    def blame(self, error: OptionsError | TypeError) -> Exception:
        """The same error, naming this field."""
        if not isinstance(error, OptionsError):
            return TypeError(f"{self.python_name}: {error}")
        return masked(error, self.path)

    def store(self, message: Message, raw: Any) -> None:
        if self.is_closed_enum:
            drop_unknown_value(message, self.number)
        setattr(message, self.name, raw)

    def items(self, message: Message) -> Iterable[tuple[Path, Any]]:
        """The path and raw form of each value that is there."""
        return ((self.path, getattr(message, self.name)),) if self.is_set(message) else ()

    def values(self, message: Message) -> Iterable[Any]:
        """The same values, in any order and without their paths."""
        return (getattr(message, self.name),) if self.is_set(message) else ()

    def convert(self, raw: Any, each: Callable[[Any], Any]) -> Any:
        """The field's raw value as plain Python, with `each` applied to every value in it."""
        return each(raw)

    def to_canonical(self, raw: Any) -> bytes:
        return self.kind.to_canonical(raw)


class MessageField(Field):
    """A field that holds one message."""

    def is_default(self, raw: Any) -> bool:
        if self.is_always_there and self.schema:
            return bool(raw.SerializePartialToString() == self.schema.empty_bytes)
        return super().is_default(raw)

    def store(self, message: Message, raw: Any) -> None:
        getattr(message, self.name).CopyFrom(raw)


class ListField(Field):
    def parse_default(self, texts: list[str]) -> Any:
        return [*map(self.kind.read, texts)]

    def is_set(self, message: Message) -> bool:
        return len(container(message, self.name)) > 0

    def _check_all(self, value: Any) -> list[Any]:
        if type(value) is not list and not is_list(value):
            if not (isinstance(self.kind, TextKind) and self.kind.is_enum_member(value)):
                raise TypeError(f"expected a list, got {type(value).__name__}")
            value = [value]
        items = self._check_each(value, 0)
        if not items:
            self.check_may_be_empty()
        return items

    def _check_each(self, given: Iterable[Any], first_index: int) -> list[Any]:
        items: list[Any] = []
        check = self.kind.check
        for item in given:
            try:
                items.append(check(item))
            except OptionsError as error:
                raise error.under(f"[{first_index + len(items)}]") from None
        return items

    def check_may_be_empty(self) -> None:
        if self.default is not None:
            default = ", ".join(default_texts(self.rules))
            raise OptionsError(f"cannot be empty, which on the wire means the default, {default}")

    def store(self, message: Message, raw: Any) -> None:
        self.clear(message)
        self.extend(message, raw)

    def extend(self, message: Message, raw: list[Any]) -> None:
        items = getattr(message, self.name)
        if self.schema:
            for item in raw:
                items.add().CopyFrom(item)  # `extend` would encode and decode each one.
        else:
            items.extend(raw)

    def add(self, message: Message, items: tuple[Any, ...]) -> None:
        """Check more items and append them. Those that are there stay exactly as they are."""
        try:
            self.extend(message, self._check_each(items, len(getattr(message, self.name))))
        except (OptionsError, TypeError) as error:
            raise self.blame(error) from None

    def values(self, message: Message) -> Iterable[Any]:
        return container(message, self.name) or ()

    def items(self, message: Message) -> Iterator[tuple[Path, Any]]:
        items = container(message, self.name)
        for index in range(len(items)):
            yield (self.name, index), items[index]

    def convert(self, raw: Any, each: Callable[[Any], Any]) -> Any:
        return [*map(each, raw[:])]

    def to_canonical(self, raw: Any) -> bytes:
        return b"[%b]" % b",".join(self.convert(raw, self.kind.to_canonical))


class MapField(Field):
    key_kind: Kind

    def is_set(self, message: Message) -> bool:
        return len(container(message, self.name)) > 0

    def _check_all(self, value: Any) -> dict[Any, Any]:
        if not isinstance(value, Mapping):
            raise TypeError(f"expected a mapping, got {type(value).__name__}")
        entries = {}
        for key, item in value.items():
            try:
                entries[self.key_kind.check(key)] = self.kind.check(item)
            except OptionsError as error:
                raise error.under(print_key(key)) from None
        return entries

    def store(self, message: Message, raw: Any) -> None:
        self.clear(message)
        self._merge(message, raw)

    def add(self, message: Message, entries: tuple[Any]) -> None:
        """Check one mapping, and add or replace its entries."""
        try:
            self._merge(message, self._check_all(*entries))
        except (OptionsError, TypeError) as error:
            raise self.blame(error) from None

    def _merge(self, message: Message, raw: Any) -> None:
        entries = getattr(message, self.name)
        for key, item in raw.items():
            if self.schema:
                entries[key].CopyFrom(item)
            else:
                entries[key] = item

    def values(self, message: Message) -> Iterable[Any]:
        entries = container(message, self.name)
        return map(entries.__getitem__, sorted_keys(entries)) if entries else ()

    def items(self, message: Message) -> Iterator[tuple[Path, Any]]:
        entries = container(message, self.name)
        for key in sorted_keys(entries):
            yield (self.name, key_step(key)), entries[key]

    def convert(self, raw: Any, each: Callable[[Any], Any]) -> Any:
        return {key: each(raw[key]) for key in sorted_keys(raw)}

    def to_canonical(self, raw: Any) -> bytes:
        values = self.convert(raw, self.kind.to_canonical).items()
        return b"[%b]" % b",".join(self.key_kind.to_canonical(k) + b"=" + v for k, v in values)


def listed(fields: FieldTable, message: Message) -> Iterator[tuple[Field, Any]]:
    """The fields of a message that are set, by number, with their raw values."""
    for descriptor, raw in message.ListFields():
        field = fields.get(descriptor) or fields[descriptor]  # `get` is quicker.
        if not field.is_container or raw:  # protobuf 4 may list an empty repeated extension.
            yield field, raw


def stated(fields: FieldTable, message: Message) -> Iterator[tuple[Field, Any]]:
    """Those of them that are not at their default."""
    for field, raw in listed(fields, message):
        if not field.is_default(raw) or (type(raw) is float and str(raw) == "-0.0"):
            yield field, raw


def spellings_of(fields: dict[str, Field]) -> Spellings[Field]:
    return Spellings({key: field for field in fields.values() for key in field.keys} | fields)
