"""A field in a few words, for the reference page and `optproto describe`."""

from __future__ import annotations

from optproto._model import Field, ListField, MapField, Schema


def type_of(field: Field) -> str:
    if isinstance(field, MapField):
        return f"map of {field.key_kind.name} to {field.kind.name}"
    return f"list of {field.kind.name}" if isinstance(field, ListField) else field.kind.name


def rules_of(field: Field) -> list[str]:
    rules = field.rules
    stated = [name for name in ("default", "min", "max", "range") if rules.HasField(name)]
    return [
        *(["required"] if field.required else []),
        *(["secret"] if field.is_secret else []),
        *(
            [f"default {field.kind.to_plain(field.raw_when_unset)}"]
            if field.has_declared_default
            else []
        ),
        *(f"{name} {getattr(rules, name)}" for name in stated),
        *([f"default [{', '.join(rules.default_items)}]"] if rules.default_items else []),
        *(["deprecated"] if field.is_deprecated else []),
        *([f"replaced by {rules.replaced_by}"] if field.replaced_by else []),
        *(f"also read as {alias}" for alias in rules.aliases),
        *(f"formerly {name}" for name in rules.formerly),
        *([f"one of {field.oneof}"] if field.oneof else []),
    ]


def comment_of(schema: Schema, field: Field | None = None) -> str:
    """The comment in the .proto file, which a generated class holds as a docstring."""
    if comment := schema.comments.get(schema.full_name + (f".{field.name}" if field else "")):
        return " ".join(comment.split())
    declared = next(cls for cls in schema.cls.__mro__[::-1] if "_schema" in vars(cls))
    member = vars(declared).get(field.python_name) if field else declared
    return " ".join((member.__doc__ or "").split()) if member else ""
