"""What each format provides, and the pieces that several of them share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from optproto._base.errors import OptionsError
from optproto._base.findings import Finding
from optproto._base.spans import Source, Span
from optproto._classes.options import Options
from optproto._inspect.secrets import redacted
from optproto._layers import Layer
from optproto._model import Schema
from optproto._syntax.nodes import Entry, blamed_span, pairs_of, type_in

_O = TypeVar("_O", bound=Options)


class Parsed(NamedTuple):
    """A file that has parsed. It can be stacked any number of times."""

    source: Source
    # Gives a document for the reader, or finished options, once the type is settled.
    layer: Callable[[Schema], Layer]
    doubts: Sequence[Finding] = ()
    # The type that the file says it holds, if it says, and where it does.
    type_name: object = None
    type_span: Callable[[], Span | None] = lambda: None
    # Whether the caller's type wins over it.
    is_type_a_hint: bool = False
    # The syntax tree, with spans, of a format that people edit.
    tree: Callable[[], object] | None = None
    # Whether it holds a whole value, by its format or its mark, and so can only come first.
    is_whole: bool = False


class Codec(NamedTuple):
    """A format's two functions. A module that has them under these names serves as one."""

    read: Callable[[str | bytes, str | None], Parsed]
    # That of JSON, YAML or TOML also takes `standard` and `redact`, and that of armnn `allow`.
    write: Callable[..., str | bytes]


def from_document(
    source: Source,
    document: object,
    with_spans: Callable[[], object] | None = None,
    doubts: Sequence[Finding] = (),
) -> Parsed:
    """For JSON, YAML or TOML. An empty document changes nothing."""
    layer = Layer({} if document is None else document, source, doubts, with_spans)
    tree = with_spans or (lambda: document)
    name = _type_entry(document)[1]
    return Parsed(
        source, lambda _: layer, doubts, name, lambda: blamed_span(_type_entry(tree())), tree=tree
    )


def _type_entry(document: object) -> Entry:
    return type_in(pairs_of(document) or ()) or (None, None)


def to_document(options: Options, *, standard: bool, redact: bool) -> dict[str, Any]:
    """ProtoJSON, or else plain data with its type. `dumps` has dealt with unknown fields."""
    schema, message = options._schema, options._pb
    if schema.is_struct:  # Every key is data.
        return schema.kind.to_plain(message)  # type: ignore[no-any-return]
    named = {} if standard else {"@type": schema.short_name}
    document = named | (schema.to_protojson if standard else schema.to_mapping)(message)
    return redacted(schema, document) if redact else document


def require_class(options: Options, cls: type[_O], format: str) -> _O:
    if not isinstance(options, cls):
        wanted, got = cls._schema.short_name, options._schema.short_name
        raise OptionsError(f"the {format} format holds only {wanted}, not {got}")
    return options
