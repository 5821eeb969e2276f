"""The Python names of fields and enum values. Users' programs depend on these rules."""

from __future__ import annotations

import keyword
from collections.abc import Iterable

# The members of Options. The list is frozen: a new member would rename somebody's field.
OPTIONS_MEMBERS = frozenset(
    {"diff", "fingerprint", "has", "replace", "resolve_hook", "updated", "validate"}
    | {
        f"{way}_{form}"
        for way in ("to", "from")
        for form in ("any", "bytes", "dict", "json", "proto")
    }
)
_ENUM_MEMBERS = frozenset({"is_recognized", "mro", "name", "value"})


def field_names(names: list[str]) -> list[str]:
    """Each field's name in Python, with a trailing underscore where its own is taken."""
    taken, result = set(names), []
    for name in names:
        if keyword.iskeyword(name) or name in OPTIONS_MEMBERS or name == "self" or name[0] == "_":
            while name in taken:
                name += "_"
            taken.add(name)
        result.append(name)
    return result


def member_names(enum_name: str, values: Iterable[str], prefix: str | None) -> dict[str, str]:
    """Each value's name in Python. Earlier values choose first, so a new one renames none."""
    members: dict[str, str] = {}
    taken = {*_ENUM_MEMBERS, *keyword.kwlist}
    for value in values:
        rest = _without_prefix(value, prefix or enum_name)
        name = rest if rest[:1].isalpha() and rest not in taken else value.lstrip("_")
        while name in taken:
            name += "_"
        taken.add(name)
        members[value] = name
    return members


def _without_prefix(value: str, prefix: str) -> str:
    """As for protoc, case and underscores do not matter: HTTP_METHOD_ is HTTPMethod's prefix."""
    words, wanted = value.split("_"), prefix.replace("_", "").lower()
    count = next((n for n in range(len(words)) if "".join(words[:n]).lower() == wanted), 0)
    return "_".join(words[count:])
