"""A message type: its fields, and the kind of a value that is such a message."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

from google.protobuf import message_factory
from google.protobuf.message import Message

from optproto._base.errors import OptionsError
from optproto._base.findings import SecretKeys
from optproto._base.limits import MAX_LEVELS, TOO_DEEP
from optproto._base.wording import Spellings, did_you_mean, fold, show
from optproto._model.annotations import python_module_of
from optproto._model.builder import compile_fill_defaults, compile_init
from optproto._model.choices import Choice
from optproto._model.compat import DECODE_ERRORS, reachable
from optproto._model.extensions import FieldTable, extension_named
from optproto._model.fields import Field, listed, spellings_of
from optproto._model.forms import ShortForm, family_of, form_of
from optproto._model.kinds.kind import Binder, Json, Kind, NamedKind, Rule
from optproto._syntax.nodes import is_list

_new = object.__new__


class Schema(NamedKind):
    """The `Catalog` builds one for each descriptor, and it does not change after that."""

    fast_test, fast_raw = "type({value}) in {classes}", "{value}._pb"
    has_fields = True
    schema: Schema
    # The catalog's.
    comments: dict[str, str]
    all_secret_keys: set[str]

    def __init__(
        self, descriptor: Any, binder: Binder, make_extension: Callable[[Any], Field]
    ) -> None:
        super().__init__(descriptor, binder, family_of(descriptor))
        self.schema = self
        self.message_class: Any = message_factory.GetMessageClass(descriptor)
        self.type_url = "type.googleapis.com/" + self.full_name
        self._has_module = bool(python_module_of(descriptor.file))
        self.short_form: ShortForm | None = form_of(descriptor) if self.family else None
        self.expected, self.is_atomic = self.name, False
        if form := self.short_form:
            self.expected += f", such as {form.example}"
            self.is_atomic, self.split = form.is_atomic, form.split
        # The catalog settles the rest once it has every type that this one can hold.
        self.by_descriptor = FieldTable(make_extension)
        self.is_extensible = bool(descriptor.extension_ranges)
        self.fields: dict[str, Field] = {}
        self.choices: dict[str, Choice] = {}
        # The fields that hold messages, with the type of those.
        self.nested: dict[Field, Schema] = {}
        # The most levels of messages that a value can have. Past the limit, it is recursive.
        self.height = MAX_LEVELS + 1
        self.is_recursive = True
        # Whether `fill_defaults` has work: it, or a message that it can hold, has a field with a
        # default or a replaced one.
        self.has_defaults = False
        # Whether its empty value has a default in it.
        self.holds_defaults = False
        # Likewise: an `Any` field or room for extensions; rules of buf.validate; a secret.
        self.is_open = self.has_buf_rules = self.has_secrets = False
        # Its fields that are deprecated, or can hold a value that is; and likewise whether any is.
        self.retired: list[Field] = []
        self.has_retired = False
        self.replaced: list[Field] = []
        # What a value of this type is: the schema itself, unless it is a well-known type.
        self.kind: Kind = self
        self.is_well_known = False
        # At the top, a Struct is read and written as the plain data that it is.
        self.is_struct = self.full_name == "google.protobuf.Struct"

    @property
    def other_argument_types(self) -> tuple[str, ...]:  # type: ignore[override]
        return f"<raw {self.full_name}>", *(self.short_form or ShortForm("")).python_types()

    # Fields.

    @cached_property
    def spellings(self) -> Spellings[Field]:
        spellings = spellings_of(self.fields)
        in_json = {field.json_name: field for field in self.fields.values()}
        for name, field in self.fields.items():
            if in_json.get(name, field) is not field:  # One field's name is another's json_name.
                spellings.forget(name)
        return spellings

    def find(self, key: str) -> Field | None:
        """The field that a key in a document means. A minus at its end is a step of its own."""
        if (field := self.spellings.get(key)) or key.rstrip().endswith("-"):
            return field
        return self.spellings.find(key) or self._extension(key)

    def find_choice(self, key: str) -> Choice | None:
        return Spellings(self.choices).find(key) if self.choices else None

    def field_at(self, step: object) -> Field | None:
        """The field or extension that a step of a path names."""
        return self.fields.get(step) or self._extension(step) if isinstance(step, str) else None

    def _extension(self, key: str) -> Field | None:
        if not (self.is_extensible and re.fullmatch(r"\[[A-Za-z_][\w.]*\]", key, re.ASCII)):
            return None
        extension = extension_named(self.descriptor, str(key)[1:-1])
        return self.by_descriptor[extension] if extension else None

    def extensions_in(self, *messages: Message) -> list[Field]:
        """Those that are set in any of the messages, by number."""
        if not self.is_extensible:
            return []
        present = {each for message in messages for each, _ in message.ListFields()}
        found = [self.by_descriptor[each] for each in present if each.is_extension]
        return sorted(found, key=lambda field: field.number)

    def fields_in(self, *messages: Message) -> list[Field]:
        return [*self.fields.values(), *self.extensions_in(*messages)]

    def known_fields(self) -> list[Field]:
        """Its own, and then every extension that its pool knows, by number."""
        known = self.descriptor.file.pool.FindAllExtensions(self.descriptor)
        extensions = [self.by_descriptor[each] for each in known]
        return [*self.fields.values(), *sorted(extensions, key=lambda field: field.number)]

    def field(self, name: str) -> Field:
        """The field with exactly this name, in the .proto file or in Python."""
        field = self.fields.get(name) or self.by_python_name.get(name)
        if field is None:
            hint = did_you_mean(str(name), self.fields)
            raise OptionsError(f"{self.name} has no field {show(name)}{hint}")
        return field

    @cached_property
    def by_python_name(self) -> dict[str, Field]:
        return {field.python_name: field for field in self.fields.values()}

    @cached_property
    def held_types(self) -> list[Schema]:
        """Every type that can occur inside this one, nearest first."""
        return [*reachable(self.nested.values(), lambda inner: inner.nested.values())]

    @cached_property
    def secret_keys(self) -> SecretKeys:
        if self.is_open:  # It can hold any type.
            return self.all_secret_keys
        schemas = (self, *self.held_types) if self.has_secrets else ()
        return {key for schema in schemas for key in schema.own_secret_keys()} or None

    def own_secret_keys(self) -> set[str]:
        return {fold(key) for f in self.fields.values() if f.is_secret for key in f.keys}

    def is_named(self, type_name: str) -> bool:
        """Whether a type URL, a full name or a short name means this type."""
        if type_name in (self.type_url, self.short_name, self.full_name):
            return True
        name = type_name.rpartition("/")[2].strip().lower()
        return name in (self.full_name.lower(), self.short_name.lower(), self.name.lower())

    @cached_property
    def init(self) -> Callable[..., None]:
        return compile_init(self.message_class, self.fields.values())

    # Whole messages.

    def new(self) -> Message:
        message: Message = self.message_class()
        self.fill_defaults(message)
        return message

    @cached_property
    def empty(self) -> Message:
        """The value with only its defaults. It is shared, so nobody may change it."""
        return self.new()

    @cached_property
    def empty_bytes(self) -> bytes:
        return self.empty.SerializePartialToString()

    def decode(self, data: bytes) -> Message:
        try:
            message: Message = self.message_class.FromString(data)
        except DECODE_ERRORS:
            raise OptionsError(
                f"not a {self.short_name}: the bytes are corrupt, cut short or nested too deeply"
            ) from None
        # A level takes two bytes or more.
        if self.is_recursive and (self.is_open or len(data) >= 2 * MAX_LEVELS):
            self.check_depth(message, 1, True)
        if self.has_defaults:
            self.fill_defaults(message)
        return message

    @cached_property
    def fill_defaults(self) -> Callable[[Message], None]:
        return compile_fill_defaults(self.fields.values())

    def check_depth(self, raw: Message, level: int = 1, fills: bool = False) -> None:
        """Visits only the fields that could reach past the limit. Each `Any` could."""
        if level > MAX_LEVELS:
            raise OptionsError(TOO_DEEP)
        for height, values, check in self._depth_checks:
            if level + height > MAX_LEVELS:
                for child in values(raw):
                    check(child, level + 1, fills)

    @cached_property
    def _depth_checks(self) -> list[tuple[int, Any, Any]]:
        return [(held.height, f.values, f.kind.check_depth) for f, held in self.nested.items()]

    def adopt(self, message: Message, level: int = 1) -> Message:
        """A copy of a caller's message, with its defaults."""
        self.check_depth(message, level)
        # Not `__deepcopy__`, which crashes protobuf 4.25.0 to 4.25.4 on an unset sub-message.
        copy: Message = self.message_class()
        copy.CopyFrom(message)
        if self.is_open and self.is_recursive:
            self.check_depth(copy, level, True)
        self.fill_defaults(copy)
        return copy

    # As a kind of value.

    def check(self, value: Any) -> Any:
        if type(value) not in self.classes:
            if isinstance(value, self.message_class):
                return self.adopt(value, level=2)
            if getattr(type(value), "_schema", None) is not self:
                return self.check(self._from_short_form(value))
            if self.is_recursive:
                self.check_depth(value._pb, level=2)
            else:
                self.classes.add(type(value))
        return value._pb

    def _from_short_form(self, value: Any) -> Any:
        form = self.short_form
        if form and form.from_text and isinstance(value, str):
            return form.from_text(self.cls, str.__str__(value))
        if form and form.from_runtime and (options := form.from_runtime(self.cls, value)):
            return options
        if form and form.from_list and is_list(value):
            return form.from_list(self.cls, list(value))
        return self.refuse_type(value)

    def to_python(self, raw: Message) -> Any:
        """Wraps a message that has its defaults, and that nobody will change."""
        options = _new(self._cls or self.cls)
        options._pb, options._kept = raw, None
        return options

    def class_rules(self) -> tuple[Rule, ...]:
        """Only a `python_module` can have a subclass, so no other type needs its class for this."""
        return (self._cls or self.cls)._rules if self._has_module else ()

    def to_mapping(self, raw: Message) -> dict[str, Any]:
        """snake_case keys, short enum names and short forms."""
        return {f.key: f.to_plain(value) for f, value in listed(self.by_descriptor, raw)}

    def to_short_form(self, raw: Message) -> Any:
        form = self.short_form
        return form.write(self.to_python(raw)) if form and form.write else None

    def to_plain(self, raw: Message) -> Any:
        short = self.to_short_form(raw)
        return self.to_mapping(raw) if short is None else short

    @cached_property
    def to_json(self) -> Callable[[Message], str]:
        from optproto._model import json_writer  # Many programs write no JSON.

        return json_writer.compile_to_json(self)

    def to_protojson(self, raw: Message) -> dict[str, Any]:
        import json

        return json.loads(self.to_json(raw))  # type: ignore[no-any-return]

    def to_canonical(self, raw: Message) -> bytes:
        """The known fields in a form that no backend or release affects; see compatibility.md."""
        fields, with_defaults = self.by_descriptor, not self.family
        parts = [
            b"%d=%b" % (field.number, field.to_canonical(value))
            for descriptor, value in raw.ListFields()
            for field in [fields.get(descriptor) or fields[descriptor]]
            # The backends list -0.0, which without presence is no more set than 0 is.
            if ((field.has_presence or value) if with_defaults else not field.is_default(value))
        ]
        return b"{%b}" % b";".join(parts)

    def json_schema(self, standard: bool) -> Json:
        return {"$ref": f"#/$defs/{self.short_name}"}


class CopiedSchema(Schema):
    """A built-in type, as a descriptor set has it. Values cross to its class and back as bytes."""

    def check(self, value: Any) -> Any:
        original = self.cls._schema
        if original is self or isinstance(value, self.message_class):
            return super().check(value)
        return self.decode(original.check(value).SerializePartialToString())

    def to_python(self, raw: Message) -> Any:
        original = self.cls._schema
        return Schema.to_python(original, original.decode(raw.SerializePartialToString()))
