"""A JSON Schema for a type: of its config files, or of a whole document in standard ProtoJSON.

That of config files covers both styles that optproto writes. It requires no field, since a file
may be one layer. It has a few keywords that only editors know, and validators pass over.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial

from optproto._base.wording import SECRET
from optproto._inspect.describe import about_choice, comment_of, facts_of
from optproto._model import EnumKind, Field, IntKind, Json, ListField, MapField, Schema


def to_json_schema(schema: Schema, complete: bool) -> Json:
    mapping_of = partial(_mapping, complete=True) if complete else _for_editors
    root = mapping_of(schema)
    if not complete:
        names = [*dict.fromkeys([schema.short_name, schema.full_name, schema.type_url])]
        root["properties"] |= {"$schema": {"type": "string"}, "@type": {"enum": names}}
    held = (each for each in schema.held_types if not each.is_well_known)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": schema.short_name,
        **root,
        "$defs": {each.short_name: _message(each, mapping_of(each), complete) for each in held},
    }


def definitions(schema: Schema) -> dict[str, Json]:
    """The schema of `schema` and of each type in it, by the names that references use."""
    types = [each for each in schema.held_types if not each.is_well_known] + [schema]
    return {each.short_name: _message(each, _mapping(each, False), False) for each in types}


def _mapping(schema: Schema, complete: bool) -> Json:
    fields, properties = schema.fields.values(), {}
    for field in fields:
        described = _field(field, field.kind.json_schema(complete), complete)
        for key in [field.json_name] if complete else field.keys:
            properties[key] = described | {"description": comment_of(schema, field)}
            if key in field.rules.formerly and not complete:
                old = {"description": f"The old name of {field.name}.", "deprecated": True}
                properties[key] |= old
    for choice in () if complete else schema.choices.values():
        description = about_choice(schema, choice)
        properties[choice.name] = {"enum": [*choice.members, None], "description": description}
    required = [field.json_name for field in fields if complete and field.problem_if_unset]
    oneofs = _oneof_rules(schema, complete)
    return {
        "description": comment_of(schema),
        "type": "object",
        "properties": properties,
        **({"required": required} if required else {}),
        **({"allOf": oneofs} if oneofs else {}),
        "additionalProperties": False,
    }


def _for_editors(schema: Schema) -> Json:
    """It passes the same documents, and offers one spelling. Hover shows only a description."""
    mapping = _mapping(schema, complete=False)
    by_key = {key: field for field in schema.fields.values() for key in field.keys}
    for key, field in by_key.items():
        described = mapping["properties"][key]
        facts = ", ".join(facts_of(field))
        described["description"] = f"{described['description']} ({facts})".lstrip()
        if key not in schema.fields or field.replaced_by:
            described["doNotSuggest"] = True
        if isinstance(field.kind, EnumKind):
            value = _offering_names(field.kind, takes_null=field.is_scalar)
            described |= value if field.is_scalar else _field(field, value, complete=False)
    return mapping


def _offering_names(kind: EnumKind, takes_null: bool) -> Json:
    """An editor offers all that an `enum` lists, so the other spellings pass in another way."""
    names = [*kind.names.values()]
    others = [each for each in kind.json_schema(standard=False)["enum"] if each not in names]
    words = _any_of(each for each in others if isinstance(each, str))
    rest = [each for each in others if not isinstance(each, str)] + [None] * takes_null
    is_other = {"if": {"type": "string"}, "then": {"pattern": words}, "else": {"enum": rest}}
    gone = [kind.names[number] for number in kind.names if number in kind.deprecated_numbers]
    offers: list[Json] = [
        {"enum": [name for name in names if name not in gone]},
        {"enum": gone, "deprecated": True},
    ]
    # Completion looks only into the offers. The `else` makes an error list the names too.
    others_pass = {"if": is_other, "else": {"enum": names}}
    return {"anyOf": [*(offer for offer in offers if offer["enum"]), others_pass]}


def _any_of(words: Iterable[str]) -> str:
    """`re.escape` also escapes what JavaScript's patterns must not."""
    escaped = [re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", word) for word in words]
    return f"^({'|'.join(escaped)})$" if escaped else r"[^\s\S]"  # Go's regexp has no (?!).


def _oneof_rules(schema: Schema, complete: bool) -> list[Json]:
    """Where a member of a oneof is set, those after it may only be null."""
    # A replaced member's value goes to another field, and a secret may have been left out.
    members = [field for field in schema.fields.values() if field.oneof and not field.replaced_by]
    may_be_left_out = not complete and any(field.is_secret for field in members)
    unset: Json = {"enum": [None, SECRET]} if may_be_left_out else {"type": "null"}
    spelt = {field: [k for k in field.keys if schema.find(k) is field] for field in members}
    keys = {field: [field.json_name] for field in members} if complete else spelt
    rules: list[Json] = [
        {"anyOf": [{"required": [member.json_name]} for member in choice.members.values()]}
        for choice in schema.choices.values()
        if complete and choice.required
    ]
    for count, field in enumerate(members, 1):
        later = (each for each in members[count:] if each.oneof == field.oneof)
        rivals = [key for each in later for key in keys[each]]
        if rivals:
            said = {} if complete else {"errorMessage": f"cannot be set together with {field.name}"}
            is_unset = {"properties": dict.fromkeys(keys[field], unset)}
            others = {"patternProperties": {_any_of(rivals): unset | said}}
            rules.append({"if": is_unset, "else": others})
    return rules


def _message(schema: Schema, mapping: Json, complete: bool) -> Json:
    form = schema.short_form
    return {"anyOf": [mapping, *form.json_schemas()]} if form and not complete else mapping


def _field(field: Field, value: Json, complete: bool) -> Json:
    """`value` is the schema of one of its values."""
    null = [] if complete else [{"type": "null"}]
    forms: list[Json] = [value]
    if isinstance(field, MapField):
        forms = [{"type": "object", "additionalProperties": {"anyOf": [value, *null]}}]
        if isinstance(field.key_kind, IntKind):
            forms[0]["propertyNames"] = {"pattern": "^-?[0-9]+$"}
    elif isinstance(field, ListField):
        least = int(field.required if complete else field.default is not None)
        forms = [{"type": "array", "items": value, "minItems": least}, *([] if complete else forms)]
    described: Json = {"anyOf": [*forms, *null]}
    if field.is_deprecated:
        described["deprecated"] = True
    if field.default is not None:
        write = field.kind.to_protojson if complete else field.kind.to_plain
        described["default"] = field.convert(field.default, write)
    return described
