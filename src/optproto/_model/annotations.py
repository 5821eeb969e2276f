"""Reading our annotations from descriptors, and refusing those that are misused."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor_pb2 import FieldOptions
from google.protobuf.message import Message
from google.protobuf.unknown_fields import UnknownFieldSet

from optproto._base.errors import OptionsError
from optproto._base.wording import did_you_mean
from optproto._model.compat import is_repeated, reachable
from optproto._model.fields import NO_RULES, Field, MapField, default_texts
from optproto._model.kinds.enums import EnumKind
from optproto._model.kinds.kind import Kind
from optproto.v1 import annotations_pb2
from optproto.v1.annotations_pb2 import FieldRules, OneofRules

_BUF_VALIDATE = 1159  # The number of its option on fields, oneofs and messages.
_BUF_VALIDATE_TAG = b"\xba\x48"  # How that option starts on the wire.
_FIELD_BEHAVIOR, _OUTPUT_ONLY = 1052, 3
_NONE = OneofRules()


def rules_of(field: Any) -> FieldRules:
    if not (field.has_options and field.GetOptions().HasExtension(annotations_pb2.field)):
        return NO_RULES
    rules: FieldRules = field.GetOptions().Extensions[annotations_pb2.field]
    return rules


def oneof_rules_of(oneof: Any) -> OneofRules:
    return oneof.GetOptions().Extensions[annotations_pb2.oneof] if oneof.has_options else _NONE


def oneofs_of(message: Any) -> list[Any]:
    """Without those that protoc makes for `optional` fields, which it names for them."""
    return [
        oneof
        for oneof in message.oneofs
        if len(oneof.fields) > 1
        or oneof.name.lstrip("X") != "_" + oneof.fields[0].name.removeprefix("_")
    ]


def is_secret(field: Any, rules: FieldRules) -> bool:
    """It is marked as one, or it hands its value to a field that is."""
    if rules is NO_RULES:
        return field.has_options and _is_marked_secret(field)
    way, holder = [field], field.containing_type
    for name in rules.replaced_by.split("."):
        if step := holder and holder.fields_by_name.get(name):
            way.append(step)
        holder = step and step.message_type
    return any(each.has_options and _is_marked_secret(each) for each in way)


def _is_marked_secret(field: Any) -> bool:
    options = field.GetOptions()
    if len(UnknownFieldSet(options)):  # Only the field's own pool knows the other options.
        options = _options_class(field.file).FromString(options.SerializeToString())
    return options.debug_redact or _holds_redacted_enum_value(options)


@cache
def _options_class(file: Any) -> Any:
    """FieldOptions, with the extensions that the file's pool has."""
    try:
        own = file.pool.FindMessageTypeByName(FieldOptions.DESCRIPTOR.full_name)
    except KeyError:
        return FieldOptions
    files = {each.file.name for each in file.pool.FindAllExtensions(own)}
    message_factory.GetMessageClassesForFiles([*files], file.pool)  # It registers them.
    return message_factory.GetMessageClass(own)


def _holds_redacted_enum_value(message: Message) -> bool:
    for field, value in message.ListFields():
        if not _may_hold_redacted_enum_value(field):
            continue
        for each in value if is_repeated(field) else [value]:
            named = field.enum_type and field.enum_type.values_by_number.get(each)
            if named and named.GetOptions().debug_redact:
                return True
            if isinstance(each, Message) and _holds_redacted_enum_value(each):
                return True
    return False


@cache
def _may_hold_redacted_enum_value(option: Any) -> bool:
    """Few options can, and looking through the values of all would slow a large schema down."""
    fields = reachable([option], lambda each: getattr(each.message_type, "fields", ()))
    values = (value for each in fields if each.enum_type for value in each.enum_type.values)
    is_open = any(each.message_type.extension_ranges for each in fields if each.message_type)
    return is_open or any(value.GetOptions().debug_redact for value in values)


def python_module_of(file: Any) -> str:
    name: str = file.GetOptions().Extensions[annotations_pb2.file].python_module
    if name and not all(map(str.isidentifier, name.split("."))):
        raise OptionsError(f"{file.name}: the python_module {name!r} is not a module's name")
    return name


def _options_numbered(owner: Any, number: int) -> list[Any]:
    """As they are on the wire, since the module that defines them may not be loaded."""
    from google.protobuf.empty_pb2 import Empty

    options: Any = UnknownFieldSet(Empty.FromString(owner.GetOptions().SerializeToString()))
    return [each.data for each in options if each.field_number == number]


def buf_rules(message: Any) -> Iterator[tuple[Any, bytes]]:
    """Each with the descriptor that has it."""
    for owner in (message, *message.oneofs, *message.fields):
        yield from ((owner, data) for data in _options_numbered(owner, _BUF_VALIDATE))


@cache
def is_output_only(field: Any) -> bool:
    """By google.api.field_behavior, whose list may be packed."""
    behaviours = _options_numbered(field, _FIELD_BEHAVIOR) if field.has_options else ()
    return any(_OUTPUT_ONLY in (each if isinstance(each, bytes) else [each]) for each in behaviours)


def has_buf_rules(message: Any) -> bool:
    """The file's imports cannot tell, since a descriptor does not keep an `import option`."""
    for owner in (message, *message.oneofs, *message.fields):
        if owner.has_options and _BUF_VALIDATE_TAG in owner.GetOptions().SerializeToString():
            return any(buf_rules(message))  # Those two bytes may be part of another option.
    return False


def check_default(field: Any, rules: FieldRules, kind: Kind, is_map: bool) -> None:
    if is_map or kind.has_fields or not kind.is_atomic:
        raise OptionsError(f"a {'map' if is_map else 'message'} cannot have a default")
    if rules.default_items and (rules.HasField("default") or not is_repeated(field)):
        raise OptionsError("default_items is for a list, and in place of default")
    if not field.has_presence and not is_repeated(field):
        raise OptionsError("a default needs `optional`, or a zero could not be told from unset")
    if field.has_default_value or rules.required:
        raise OptionsError("a field with a default cannot be required, or have a second default")
    try:
        for text in default_texts(rules):
            kind.read(text)
    except OptionsError as error:
        raise OptionsError(f"the default: {error}") from None


def _other_names(rules: Any) -> list[tuple[str, str]]:
    return [("alias", name) for name in rules.aliases] + [("old name", n) for n in rules.formerly]


def replacement_of(field: Field, fields: Mapping[str, Field]) -> tuple[Field, ...]:
    """The fields along the path in `replaced_by`. `fields` are those beside `field`."""
    if not field.is_deprecated or field.has_default:
        raise OptionsError("replaced_by is for a deprecated field with no default")
    if field.required:
        raise OptionsError("a field that is replaced cannot be required")
    way: list[Field] = []
    for name in field.rules.replaced_by.split("."):
        if way and not way[-1].takes_function:
            raise OptionsError(f"replaced_by: {way[-1].name} is not one ordinary message")
        if name not in fields:
            hint = did_you_mean(name, fields)
            raise OptionsError(f"replaced_by: there is no field {name!r}{hint}")
        way.append(step := fields[name])
        if step.rules.HasField("replaced_by"):
            raise OptionsError(f"replaced_by: {name} is itself replaced")
        fields = step.schema.fields if step.schema and step.takes_function else {}
    if _type_of(way[-1]) != _type_of(field):
        raise OptionsError(f"replaced_by: {way[-1].name} has another type")
    if field.is_secret and not any(step.is_secret for step in way):
        raise OptionsError(f"replaced_by: {way[-1].name} must be a secret too")
    return tuple(way)


def _type_of(field: Field) -> tuple[object, ...]:
    key = field.key_kind.name if isinstance(field, MapField) else None
    return type(field), key, getattr(field.kind, "full_name", field.kind.name)


def check_aliases(fields: Collection[Field]) -> None:
    owners = {name: field for field in fields for name in (field.name, field.json_name)}
    for field in fields:
        for role, alias in _other_names(field.rules):
            if owners.setdefault(alias, field) is not field:
                taken = f"the {role} {alias} is taken by {owners[alias].name}"
                raise OptionsError(taken).under(field.descriptor.full_name)


def check_enum_aliases(kind: EnumKind) -> None:
    numbers = kind.member_numbers | kind.values
    for value in kind.descriptor.values:
        if value.has_options:
            rules = value.GetOptions().Extensions[annotations_pb2.enum_value]
            for role, alias in _other_names(rules):
                if numbers.setdefault(alias, value.number) != value.number:
                    path = f"{kind.full_name}.{value.name}"
                    raise OptionsError(f"the {role} {alias} is taken").under(path)
