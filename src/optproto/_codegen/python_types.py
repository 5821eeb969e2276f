"""The Python types in generated signatures."""

from __future__ import annotations

from optproto._core.enums import EnumKind
from optproto._core.fields import Field, ListField, MapField
from optproto._core.scalars import BoolKind, BytesKind, FloatKind, IntKind, Kind, TextKind
from optproto._core.schema import Schema

# What hand-written code adds to a type, which the language-neutral schema has no place for.
# The modules of these bases may import nothing that is generated.
ENUM_BASES = {
    "optproto.armnn.v1.Compute": ("optproto.armnn._backend_ids", "BuiltInBackend"),
    "optproto.tensorflow.v1.FunctionSpec.ExperimentalCompile": (
        "optproto.tensorflow._compile_choice",
        "CompileChoice",
    ),
}
_SIZES = "ListOf[builtins.int | None]"
_SHORT_FORMS = {
    "lamp.Device": "builtins.str",
    "tensil.Architecture": "builtins.str",
    "tensil.InputShape": f"builtins.str | {_SIZES}",
    "tensorflow.DeviceList": "ListOf[builtins.str]",
    "tensorflow.IndexList": "ListOf[builtins.int]",
    "tensorflow.TensorShapeProto": f'Literal["unknown"] | {_SIZES}',
}
_TEXT_ENUMS = {
    "armnn.BackendOptions.backend_id": "_public.Compute",
    "armnn.DelegateOptions.backends": "_public.Compute",
}

_SCALARS: dict[type[Kind], str] = {
    BoolKind: "builtins.bool",
    BytesKind: "builtins.bytes",
    FloatKind: "builtins.float",
    IntKind: "builtins.int",
    TextKind: "builtins.str",
}


def _value_type(kind: Kind) -> str:
    return f"_public.{kind.name}" if isinstance(kind, (Schema, EnumKind)) else _SCALARS[type(kind)]


def result_type(field: Field) -> str:
    """What the field's property gives."""
    value = _value_type(field.kind)
    if isinstance(field, MapField):
        return f"Mapping[{_value_type(field.key_kind)}, {value}]"
    if isinstance(field, ListField):
        return f"builtins.tuple[{value}, ...]"
    may_be_none = field.unset_is_none or (field.zero_is_unset and field.default is None)
    return f"{value} | None" if may_be_none else value


def item_type(owner: Schema, field: Field) -> str:
    """What a setter takes for one value of the field."""
    kind = field.kind
    others = [_TEXT_ENUMS.get(f"{owner.short_name}.{field.name}")]
    if isinstance(kind, Schema):
        others.append(_SHORT_FORMS.get(kind.short_name))
    elif isinstance(kind, EnumKind):
        others += ["builtins.str", "builtins.bool" if "true" in kind.aliases else None]
    elif isinstance(kind, TextKind):
        others.append("PathLike[builtins.str]")
    return " | ".join([_value_type(kind), *filter(None, others)])


def argument_type(owner: Schema, field: Field) -> str:
    """What the field's setter takes."""
    item = item_type(owner, field)
    if isinstance(field, MapField):
        return f"Mapping[{_value_type(field.key_kind)}, {item}] | None"
    if isinstance(field, ListField):
        lone = _TEXT_ENUMS.get(f"{owner.short_name}.{field.name}")
        return f"ListOf[{item}] | {lone} | None" if lone else f"ListOf[{item}] | None"
    return f"{item} | None"
