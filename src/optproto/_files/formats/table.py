"""The formats, by name and by suffix, and what each provides. Content is never sniffed."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple, TypeVar, cast

from optproto._base.errors import OptionsError
from optproto._base.findings import Finding
from optproto._base.spans import Source, Span
from optproto._base.wording import did_you_mean, show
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
    return redacted(schema, document, standard) if redact else document


def require_class(options: Options, cls: type[_O], format: str) -> _O:
    if not isinstance(options, cls):
        wanted, got = cls._schema.short_name, options._schema.short_name
        raise OptionsError(f"the {format} format holds only {wanted}, not {got}")
    return options


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    # Whether a file tells false, 0 and an empty list from "not mentioned", as a later layer must.
    is_layer: bool = False
    # Whether a comment can mark a file as a whole value. In JSON, the type's URL does.
    has_mark: bool = False
    # Whether it has a second spelling, plain ProtoJSON.
    has_standard: bool = False
    # Whether it can hold `<secret>` in place of a value of any type.
    can_redact: bool = False
    names_type: bool = False
    keeps_unknown_fields: bool = False
    # The other formats whose readers take its files.
    also_read_as: tuple[str, ...] = ()

    @property
    def module(self) -> Codec:
        return _codec(self.name)


# The formats that people edit.
_layer = partial(Format, is_layer=True, names_type=True)
_TEXT_SUFFIXES = (".txtpb", ".textproto", ".pbtxt", ".prototxt", ".textpb", ".pb.txt")
FORMATS = {
    format.name: format
    for format in (
        _layer("json", (".json",), has_standard=True, can_redact=True, also_read_as=("yaml",)),
        _layer("yaml", (".yaml", ".yml"), has_mark=True, has_standard=True, can_redact=True),
        _layer("toml", (".toml",), has_mark=True, can_redact=True),
        _layer("text", _TEXT_SUFFIXES, has_mark=True),
        Format("binpb", (".binpb",), names_type=True, keeps_unknown_fields=True),
        Format("pb", (".pb",), keeps_unknown_fields=True),
        Format("hex", (".hex",), keeps_unknown_fields=True),
        Format("tarch", (".tarch", ".tmodel"), also_read_as=("json", "yaml")),
        Format("armnn", ()),
    )
}
_BY_SUFFIX = {suffix: format.name for format in FORMATS.values() for suffix in format.suffixes}


@cache
def _codec(name: str) -> Codec:
    """Imported on first use, since most programs need one parser."""
    if FORMATS[name].keeps_unknown_fields:
        return cast(Codec, import_module("optproto._files.formats.binary_files").CODECS[name])
    return cast(Codec, import_module(f"optproto._files.formats.{name}_file"))


def format_named(name: str) -> Format:
    if name not in FORMATS:
        hint = did_you_mean(str(name), FORMATS) or f"; use one of {', '.join(FORMATS)}"
        raise OptionsError(f"unknown format {show(name)}{hint}")
    return FORMATS[name]


def format_by_suffix(path: str) -> str | None:
    suffix = os.path.splitext(path := path.lower())[1]
    return _BY_SUFFIX.get(".pb.txt" if path.endswith(".pb.txt") else suffix)


def format_of(path: str) -> str:
    if format := format_by_suffix(path):
        return format
    raise OptionsError(
        f"the name does not say which format this is; choose one of {', '.join(FORMATS)}, "
        "with --from (or --to), format= or an entry in the project file"
    )
