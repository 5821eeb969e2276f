"""A type in words: a field in a few, and all fields as a listing or a YAML file to start from."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterator

from optproto._base.wording import printable
from optproto._model import Choice, EnumKind, Field, IntKind, ListField, MapField, Schema

# In a generated docstring, it parts a field's comment from its default and bounds.
RULES = "Rules: "
_WIDTH = 96


def type_of(field: Field) -> str:
    if isinstance(field, MapField):
        return f"map of {field.key_kind.name} to {field.kind.name}"
    return f"list of {field.kind.name}" if isinstance(field, ListField) else field.kind.name


def rules_of(field: Field) -> list[str]:
    rules = field.rules
    stated = [name for name in ("default", "min", "max", "range") if rules.HasField(name)]
    declared = [field.kind.to_plain(field.raw_when_unset)] if field.has_declared_default else []
    return [
        *(["required"] if field.required else []),
        *(["secret"] if field.is_secret else []),
        *(f"default {value}" for value in declared),
        *(f"{name} {getattr(rules, name)}" for name in stated),
        *([f"default [{', '.join(rules.default_items)}]"] if rules.default_items else []),
        *(["deprecated"] if field.is_deprecated else []),
        *([f"replaced by {rules.replaced_by}"] if field.replaced_by else []),
        *(f"also read as {alias}" for alias in rules.aliases),
        *(f"formerly {name}" for name in rules.formerly),
        *([f"one of {field.oneof}"] if field.oneof else []),
    ]


def rules_of_choice(choice: Choice) -> list[str]:
    """A oneof with a default cannot be required."""
    return [f"default {choice.default.name}"] if choice.default else ["required"] * choice.required


def about_choice(owner: Schema, choice: Choice) -> str:
    rules = (f"({rule})" for rule in rules_of_choice(choice))
    return " ".join([comment_of(owner, choice), *rules]).lstrip()


def stated_rules_of(field: Field, is_in_secret: bool = False) -> list[str]:
    """For an editor, which must not show the default of a secret."""
    hides = field.is_secret or is_in_secret
    return [rule for rule in rules_of(field) if not (hides and rule.startswith("default "))]


def facts_of(field: Field, is_in_secret: bool = False) -> list[str]:
    """The type and those rules, with the default also where that is just zero."""
    zero = [] if field.is_secret or is_in_secret else implicit_default(field)
    return [type_of(field), *zero, *stated_rules_of(field, is_in_secret)]


def facts_of_choice(choice: Choice) -> list[str]:
    return [choice.listed(), *rules_of_choice(choice)]


def implicit_default(field: Field) -> list[str]:
    """As a rule, what a scalar that declares no default reads as, unless that is None."""
    if not field.is_scalar or field.has_presence or field.zero_is_unset or field.required:
        return []
    zero = field.kind.to_plain(field.raw_when_unset)
    return [f"default {zero if zero and isinstance(zero, str) else json.dumps(zero)}"]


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


def describe_fields(described: Schema) -> Iterator[str]:
    yield described.short_name
    yield from _wrap(comment_of(described), "    ")
    for choice in described.choices.values():
        yield f"\n{choice.name}: {'; '.join(facts_of_choice(choice))}"
        yield from _wrap(comment_of(described, choice), "    ")
    for field in described.fields.values():
        yield f"\n{field.name}: {printable(', '.join([type_of(field), *rules_of(field)]))}"
        yield from _wrap(_explanation(described, field), "    ")


def template(described: Schema) -> Iterator[str]:
    yield from _wrap(comment_of(described), "## ")
    yield "## Fill in the required fields. Each other one is commented out, at its default."
    yield f'"@type": {described.short_name}'
    yield from _settings(described, "", True, {described})


def _settings(owner: Schema, indent: str, is_live: bool, shown: set[Schema]) -> Iterator[str]:
    """`shown` has the types whose fields are listed already, so that a recursive one ends."""
    for choice in owner.choices.values():
        if not indent:
            yield ""
        rules = "; ".join(facts_of_choice(choice))
        yield from _wrap(f"{comment_of(owner, choice)} ({rules})".lstrip(), f"{indent}## ")
        mark = "" if is_live and choice.required else "# "
        value = "" if choice.required else choice.default.name if choice.default else "null"
        yield f"{indent}{mark}{choice.name}: {value}".rstrip()
    for field in owner.fields.values():
        if field.replaced_by:  # A new file has no use for it.
            continue
        if not indent:
            yield ""
        rules = ", ".join([type_of(field), *rules_of(field)])
        if field.oneof:
            rules += "; this line chooses it"
        yield from _wrap(f"{_explanation(owner, field)} ({rules})".lstrip(), f"{indent}## ")
        mark = "" if is_live and field.required else "# "
        key = f"{indent}{mark}{field.name}:"
        if field.schema and field.takes_function and not field.unset_is_none:
            if field.schema in shown:
                yield f"{key} null  ## Its fields are listed above."
            else:
                shown.add(field.schema)
                yield key if field.schema.fields else key + " {}"
                yield from _settings(field.schema, indent + "  ", not mark, shown)
        else:
            yield f"{key} {_default(field)}".rstrip()


def _default(field: Field) -> str:
    """For a member of a oneof, the plainest value that chooses it. Null would choose nothing."""
    kind, raw = field.kind, field.raw_when_unset
    if field.required:
        return ""
    if field.default is not None:
        raw = field.default
    elif field.is_container:
        return "{}" if isinstance(field, MapField) else "[]"
    elif not field.oneof and (field.unset_is_none or field.zero_is_unset):
        return "null"
    elif field.rules.HasField("default") and field.choice:
        raw = field.choice.raw_default_of(field)
    elif kind.schema:
        if kind.has_fields or not kind.is_atomic:
            return "{}"
        raw = kind.schema.empty
    elif field.oneof and isinstance(kind, IntKind):
        raw = min(max(0, kind.low), kind.high)
    elif isinstance(kind, EnumKind) and kind.zero_is_unset:
        raw = next(iter(kind.names))
    return json.dumps(field.to_plain(raw))


def _explanation(owner: Schema, field: Field) -> str:
    return f"{comment_of(owner, field)} {choices_of(field)}".strip()


def _wrap(text: str, prefix: str) -> list[str]:
    return textwrap.wrap(printable(text), _WIDTH, initial_indent=prefix, subsequent_indent=prefix)
