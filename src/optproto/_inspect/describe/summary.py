"""A field in a few words, for the reference page, `optproto describe` and editors."""

from __future__ import annotations

import json
import re

from optproto._model import Choice, EnumKind, Field, ListField, MapField, Schema

# In a generated docstring, it parts a field's comment from its default and bounds.
RULES = "Rules: "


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


def rules_of_choice(choice: Choice) -> list[str]:
    return ["required"] * choice.required + (
        [f"default {choice.default.name}"] if choice.default else []
    )


def stated_rules_of(field: Field, is_in_secret: bool = False) -> list[str]:
    """For an editor, which must not show the default of a secret."""
    hides = field.is_secret or is_in_secret
    return [rule for rule in rules_of(field) if not (hides and rule.startswith("default "))]


def facts_of(field: Field, is_in_secret: bool = False) -> list[str]:
    """The type and those rules, with the default also where that is just zero."""
    rules = stated_rules_of(field, is_in_secret)
    reads_as_zero = field.is_scalar and not (field.has_presence or field.zero_is_unset)
    if reads_as_zero and not (
        field.required or field.has_default or field.is_secret or is_in_secret
    ):
        zero = field.kind.to_plain(field.raw_when_unset)
        rules.insert(0, f"default {zero if zero and isinstance(zero, str) else json.dumps(zero)}")
    return [type_of(field), *rules]


def choices_of(field: Field) -> str:
    """A sentence that lists an enum's values, or shows a message's short form; or nothing."""
    if isinstance(field.kind, EnumKind):
        gone = field.kind.deprecated_numbers
        names = (name + " (deprecated)" * (n in gone) for n, name in field.kind.names.items())
        return f"One of {', '.join(names)}."
    form = field.schema.short_form if field.schema else None
    return f"Short form: {form.example}." if form else ""


def comment_of(schema: Schema, field: Field | Choice | None = None) -> str:
    """The comment in the .proto file, which a generated class holds as a docstring."""
    if isinstance(field, Field) and field.extension:
        return " ".join(schema.comments.get(field.extension.full_name, "").split())
    if comment := schema.comments.get(schema.full_name + (f".{field.name}" if field else "")):
        return " ".join(comment.split())
    declared = next(cls for cls in schema.cls.__mro__[::-1] if "_schema" in vars(cls))
    member = vars(declared).get(field.python_name or "") if field else declared
    comment, *_ = re.split(rf"(?:\A|\n\n) *{RULES}", (member and member.__doc__) or "")
    return " ".join(comment.split())
