"""What each key of a file holds, by the schema alone. The file need not load."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from optproto._base.paths import Path, starts_of
from optproto._model import AnyKind, Choice, Kind, MapField, Schema, StepError, follow
from optproto._syntax.nodes import Pairs, Text, type_in


class KeyTarget(NamedTuple):
    """Lists are looked through, since one item may stand for a list.

    Methods take the `type_name` that the mapping there gives as its "@type".
    """

    format: str
    kind: Kind
    # The map, if its keys come before values of that kind.
    map: MapField | None = None
    is_secret: bool = False
    # The oneof, if the value names one of its members.
    choice: Choice | None = None

    def message(self, type_name: str) -> Schema | None:
        """The type whose fields are the keys there."""
        if self.map:
            return None
        if isinstance(self.kind, AnyKind):
            return self.kind.type_named(type_name)
        return self.kind.schema if self.kind.has_fields or self.format == "text" else None

    def under(self, key: str, type_name: str) -> KeyTarget | None:
        """None for an unknown key, and for one that goes on into an `Any`."""
        if self.map:
            kinds = {"key": self.map.key_kind, "value": self.kind}
            kind = kinds.get(key) if self.format == "text" else self.kind
            return self._replace(kind=kind, map=None) if kind else None
        if self.format == "text" and isinstance(self.kind, AnyKind):
            held = self.kind.type_named(key.strip("[]"))
            return self._replace(kind=held.kind) if held else None
        try:
            steps = [*follow(owner, key)] if (owner := self.message(type_name)) else []
        except StepError:
            return None
        if not steps or (last := steps[-1]).rest:
            return None
        is_secret = self.is_secret or any(x.role == "field" and x.value.is_secret for x in steps)
        its_map = last.container if isinstance(last.container, MapField) else None
        choice = last.value if last.role == "choice" else None
        return KeyTarget(self.format, last.kind, its_map, is_secret, choice)


def type_name_in(mapping: Pairs) -> str:
    return str(entry[1]).strip() if (entry := type_in(mapping.pairs)) else ""


def repeated_keys(tree: object) -> dict[int, list[Text]]:
    """Each place where TOML names a key, by the start of the first, which is all its node has."""
    found: dict[Path, dict[int, Text]] = defaultdict(dict)
    for statement in getattr(tree, "statements", ()):
        for path in starts_of(statement.path):
            if path and isinstance(key := path[-1], Text):
                found[path][key.start] = key
    return {min(keys): [*keys.values()] for keys in found.values()}
