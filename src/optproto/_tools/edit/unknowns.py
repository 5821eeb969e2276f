"""What `ignore_unknown` passes over in a file, which an edit must leave there."""

from __future__ import annotations

from collections.abc import Iterator

from optproto._model import AnyKind, EnumKind, Kind, MapField
from optproto._syntax.nodes import Pairs
from optproto._tools.edit.sites import field_splitter


def is_unknown_name(kind: Kind, node: object) -> bool:
    """Whether it is the name of a value that its enum lacks."""
    is_name = isinstance(node, str) and node[:1].isalpha()
    return isinstance(kind, EnumKind) and is_name and kind.numbers.find(str(node)) is None


def has_unknown_key(kind: Kind, node: object, is_map: bool) -> bool:
    """For a node of JSON, YAML or TOML that gives values of `kind`."""
    return any(_unknown_keys(kind, node, is_map))


def _unknown_keys(kind: Kind, node: object, is_map: bool) -> Iterator[bool]:
    if isinstance(node, list) or (is_map and isinstance(node, Pairs)):
        for item in node if isinstance(node, list) else (value for _, value in node.pairs):
            yield from _unknown_keys(kind, item, False)
    elif isinstance(node, Pairs):
        if isinstance(kind, AnyKind):
            kind = kind.type_named(str(dict(node.pairs).get("@type"))) or kind
        if not (kind.schema and kind.schema.kind.has_fields):
            return
        split = field_splitter(kind.schema)
        for key, value in node.pairs:
            field, rest = split(key, False)
            yield field is None and key != "@type"
            if field and not rest:
                yield from _unknown_keys(field.kind, value, isinstance(field, MapField))
