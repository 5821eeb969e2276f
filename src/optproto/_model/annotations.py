"""Reading our annotations from descriptors, and refusing those that are misused."""

from __future__ import annotations

from functools import cache
from typing import Any

from google.protobuf.unknown_fields import UnknownFieldSet

from optproto._base.errors import OptionsError
from optproto._model.compat import is_repeated
from optproto._model.kinds.enums import EnumKind
from optproto._model.kinds.kind import Kind
from optproto.v1 import annotations_pb2
from optproto.v1.annotations_pb2 import FieldRules

NO_RULES = FieldRules()
_BUF_VALIDATE = 1159  # The number of its option on fields, oneofs and messages.


def rules_of(field: Any) -> FieldRules:
    return field.GetOptions().Extensions[annotations_pb2.field] if field.has_options else NO_RULES


def python_module_of(file: Any) -> str:
    name: str = file.GetOptions().Extensions[annotations_pb2.file].python_module
    if name and not all(map(str.isidentifier, name.split("."))):
        raise OptionsError(f"{file.name}: the python_module {name!r} is not a module's name")
    return name


def has_buf_rules(message: Any) -> bool:
    """Looks at the options' bytes, since buf.validate's own module may not be loaded."""
    if not _may_import_buf_validate(message.file):
        return False
    from google.protobuf.empty_pb2 import Empty

    owners = (message, *message.oneofs, *message.fields)
    for owner in owners:
        options = Empty.FromString(owner.GetOptions().SerializeToString())
        fields: Any = UnknownFieldSet(options)
        if any(field.field_number == _BUF_VALIDATE for field in fields):
            return True
    return False


@cache
def _may_import_buf_validate(file: Any) -> bool:
    if b"editions" in file.serialized_pb:  # A descriptor does not keep an `import option`.
        return True
    imports = [*file.dependencies]
    for imported in imports:
        imports += imported.public_dependencies
    return any(imported.package == "buf.validate" for imported in imports)


def check_default(field: Any, rules: FieldRules, kind: Kind, is_map: bool) -> None:
    oneof = field.containing_oneof
    if is_map or kind.has_fields or not kind.is_atomic:
        raise OptionsError(f"a {'map' if is_map else 'message'} cannot have a default")
    if not field.has_presence and not is_repeated(field):
        raise OptionsError("a default needs `optional`, or a zero could not be told from unset")
    if oneof and len(oneof.fields) > 1:
        raise OptionsError("a member of a oneof cannot have a default")
    if field.has_default_value or rules.required:
        raise OptionsError("a field with a default cannot be required, or have a second default")
    try:
        kind.read(rules.default)
    except OptionsError as error:
        raise OptionsError(f"the default: {error}") from None


def check_aliases(message: Any) -> None:
    owners = {name: field for field in message.fields for name in (field.name, field.json_name)}
    for field in message.fields:
        for alias in rules_of(field).aliases:
            if owners.setdefault(alias, field) is not field:
                taken = f"the alias {alias} is taken by {owners[alias].name}"
                raise OptionsError(taken).under(field.full_name)


def check_enum_aliases(kind: EnumKind) -> None:
    numbers = kind.member_numbers | kind.values
    for value in kind.descriptor.values:
        if value.has_options:
            for alias in value.GetOptions().Extensions[annotations_pb2.enum_value].aliases:
                if numbers.setdefault(alias, value.number) != value.number:
                    path = f"{kind.full_name}.{value.name}"
                    raise OptionsError(f"the alias {alias} is taken").under(path)
