"""Reading a mapping into the well-known types that a layer merges into: plain data and `Any`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from optproto._base.errors import OptionsError, error_at
from optproto._base.limits import MAX_LEVELS
from optproto._base.paths import Step
from optproto._base.wording import first_word, show
from optproto._layers.containers import read_container, read_map, resolved
from optproto._layers.keys import Edits
from optproto._layers.record import Section
from optproto._model import AnyKind, Kind, ListField, Schema, TextKind, bytes_of
from optproto._syntax.nodes import Pairs, blamed_span, pairs_of, type_in

if TYPE_CHECKING:
    from optproto._layers.reader import Reader

_TEXT = TextKind()


class Opened(dict[int, tuple[Any, Schema, Any]]):
    """Each `Any` that dotted keys are changing, by its id, so that the next key need not unpack it.

    Pack them before anything else reads or replaces a message.
    """

    def held_by(self, packed: Any) -> tuple[Schema, Any] | None:
        return self[id(packed)][1:] if id(packed) in self else None

    def forget(self, packed: Any) -> None:
        self.pop(id(packed), None)

    def keep(self, packed: Any, schema: Schema, message: Any) -> None:
        """Those inside it were kept before it, and so are packed first."""
        self[id(packed)] = packed, schema, message

    def pack_all(self) -> None:
        for packed, schema, message in self.values():
            if schema.has_defaults:  # So that a plain reader sees them, as in any other message.
                schema.fill_defaults(message)
            packed.value = bytes_of(message)
        self.clear()


def read_plain_data(
    reader: Reader, kind: Kind, message: Any, value: object, outer: Section, step: Step
) -> None:
    is_edit = type(value) is Edits
    if kind.takes_null and not (is_edit and kind.as_container(message)):
        message.struct_value.SetInParent()
    container = kind.as_container(message)
    if container is None or (isinstance(container[0], ListField) and not is_edit):
        raise kind.unexpected(value)
    if outer.level >= MAX_LEVELS:
        raise reader.record.too_deep(outer, step)
    field, holder = container
    read_container(reader, field, holder, value, outer, step, deeper=1 + (holder is not message))


def read_struct(reader: Reader, message: Any, document: object) -> None:
    """A Struct at the top. With its "@type", it stands as it would in an `Any`."""
    struct, record = reader.top, reader.record
    pairs = [*(pairs_of(document) or ())]
    rest = [
        entry for entry in pairs if not (entry[0] == "@type" and struct.is_named(str(entry[1])))
    ]
    if len(rest) < len(pairs):
        is_held = [key for key, _ in rest] in (["value"], ["fields"])
        document = rest[0][1] if is_held else Pairs(rest)  # type: ignore[arg-type]
    elif reader.is_update or not record.layer.source.has_lines:  # Its keys are paths.
        document = edits = Edits("")
        for key, value in pairs:
            edits.pairs.append((key if isinstance(key, str) else str(key), value))
    try:
        read_map(reader, struct.fields["fields"], message, document, record.top)  # type: ignore[arg-type]
    except OptionsError as error:
        record.refuse(error, (), (None, document))


def read_packed(
    reader: Reader, kind: AnyKind, message: Any, value: object, outer: Section, step: Step
) -> None:
    pairs, type_url = [*(pairs_of(value) or ())], message.type_url
    held = reader.opened.held_by(message) or kind.unpack(message)
    schema = held[0] if held else None
    if named := type_in(pairs):
        name = named[1]
        if not isinstance(name, str) or not (schema := kind.type_named(name.strip())):
            word = first_word(name).rpartition("/")[2] if isinstance(name, str) else show(name)
            advice = "import the module that defines it (--import, or --proto)"
            unknown = f"unknown type {word[:200]!r}; {advice}"
            raise error_at(blamed_span(named), unknown, "@type")
        type_url = _TEXT.check(name.strip()) if "/" in name else schema.type_url
    elif not schema:
        if pairs:
            raise OptionsError(kind.why_closed(message) or 'needs an "@type"')
        return
    if outer.level >= MAX_LEVELS:
        raise reader.record.too_deep(outer, step)
    inner = held[1] if held and held[0] is schema else schema.message_class()
    reader.opened.forget(message)
    section = outer.enter(step, bool(held and held[0] is schema), 1)
    for entry in pairs:
        if entry[0] == "@type":
            reader.record.is_repeat(section, "@type", entry)
    rest = [entry for entry in pairs if entry[0] != "@type"]
    if not schema.is_well_known or [key for key, _ in rest] != ["value"]:
        reader.fields(schema, inner, rest, section)
    else:  # A well-known type stands under the key "value", in its own form.
        section.entries["value"] = rest[0]
        section.level -= not isinstance(schema.kind, AnyKind)
        reader.message(
            schema.kind, inner, resolved(rest[0][1], schema.kind, section.path), section, "value"
        )
    message.type_url = type_url
    reader.opened.keep(message, schema, inner)
    if type(value) is not Edits:
        reader.opened.pack_all()
