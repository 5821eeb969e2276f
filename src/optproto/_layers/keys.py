"""What a key names, and keys that reach into a field, such as `a.b` and `a[0].b`."""

from __future__ import annotations

from optproto._base.errors import Doubt
from optproto._base.paths import Step, split_step
from optproto._base.wording import worded
from optproto._layers.record import Place, Record
from optproto._model import AnyKind, Field, Kind, ListField, MapField, Schema
from optproto._syntax.nodes import Pairs, Text, Variable, respelt

# After the name of a list, as in `hosts+`.
APPEND = "+"
DROPS = Doubt(
    "",
    worded("has nothing under it, which drops what earlier layers set; write null or {}"),
    code="empty-key",
)
_REVIVES = Doubt(
    "", worded("is null too, so it is reset first, and then this key sets it"), code="null-and-set"
)


class Edits(Pairs):
    """The rest of some dotted keys. They change single parts, even of an atomic message."""

    __slots__ = ("key",)

    def __init__(self, first_key: str) -> None:
        self.key, self.pairs = first_key, []

    def add(self, key: str, rest: str, value: object) -> Edits:
        """`rest` is what is left of `key`, and keeps its span and its class."""
        rest = rest.removeprefix(".")
        self.pairs.append((respelt(rest, key, type(key)) if isinstance(key, Text) else rest, value))
        return self

    def only_reset(self) -> bool:
        if self.pairs[0][1] is not None:
            return False
        return all(value is None and not changes_length(key, value) for key, value in self.pairs)

    def note(self, record: Record, place: Place, step: Step) -> None:
        if step in place.entries:
            if place.entries[step][1] is None and not self.only_reset():
                record.doubt(_REVIVES, (*place.path, step), (self.key, None))
            place.enter(step, merges=False)  # If this layer replaced the value, that still holds.
        else:
            place.entries[step] = self.key, self


def changes_length(key: str, value: object) -> bool:
    """Whether a key is spelt as one that appends to a list, or removes from one."""
    return key.endswith(APPEND) or (value is None and key.endswith("]"))


def may_name_a_list(schema: Schema, text: str) -> bool:
    """Whether a typed path leads to a repeated field. What an `Any` holds, it cannot tell."""
    name, rest = split_step(text, in_message=True)
    if (field := schema.find(str(name))) is None or not rest:
        return field is None or isinstance(field, ListField)
    if isinstance(field, (ListField, MapField)):
        _, rest = split_step(rest.removeprefix("."), ".", in_list=isinstance(field, ListField))
    if not (rest and isinstance(field.kind, Schema)):
        return bool(rest) and isinstance(field.kind, AnyKind)
    return may_name_a_list(field.kind, rest.removeprefix("."))


def key_marks(kind: Kind) -> str:
    """What ends a map's key in a path. Where a value has no parts, a dot belongs to the key."""
    return ".[" if kind.takes_null else "." * (kind.has_fields or not kind.is_atomic)


def unknown_extension(schema: Schema, name: str) -> str:
    """The end of the message about a key that names no field; empty unless it is an extension's."""
    is_one = schema.is_extensible and name.startswith("[")
    advice = "; if it is an extension, import the module that defines it (--import, or --proto)"
    return advice if is_one else ""


def find_field(schema: Schema, name: str, key: object) -> Field | None:
    # A variable is in upper case by custom, so there that is no loose spelling.
    return schema.find(name) or (schema.fields.get(name.lower()) if type(key) is Variable else None)
