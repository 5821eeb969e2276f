"""The formats, and what each one's module provides. Content is never sniffed."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar, cast

from optproto._core import Options, OptionsError, did_you_mean, show
from optproto._core.document import pairs_of
from optproto._core.schema import Schema
from optproto._core.writer import to_plain

_O = TypeVar("_O", bound=Options)
SUFFIXES = {
    "json": (".json",),
    "yaml": (".yaml", ".yml"),
    "toml": (".toml",),
    "text": (".txtpb", ".textproto", ".pbtxt"),
    "binpb": (".binpb",),
    "pb": (".pb",),
    "hex": (".hex",),
    "tarch": (".tarch", ".tmodel"),
    "armnn": (),
}
# The others hold whole values, in which false, 0 and an empty list look like "not mentioned".
LAYER_FORMATS = ("json", "yaml", "toml")
WIRE_FORMATS = ("binpb", "pb", "hex")


class Parsed(NamedTuple):
    """A file whose syntax is sound."""

    # The type that the file says it holds, if it says.
    type_name: Any
    # Gives a document for the reader, or finished options, once the type is settled.
    content: Callable[[Schema], object]


class Format(Protocol):
    def read(self, data: str | bytes, file: str | None) -> Parsed: ...
    def write(self, options: Options) -> str | bytes: ...


def module_for(format: str) -> Format:
    if format not in SUFFIXES:
        hint = did_you_mean(str(format), SUFFIXES) or f"; use one of {', '.join(SUFFIXES)}"
        raise OptionsError(f"unknown format {show(format)}{hint}")
    return cast(Format, importlib.import_module(f"optproto._formats.{format}_file"))


def format_by_suffix(path: str) -> str | None:
    suffix = os.path.splitext(path)[1].lower()
    return next((format for format, suffixes in SUFFIXES.items() if suffix in suffixes), None)


def format_of(path: str) -> str:
    if format := format_by_suffix(path):
        return format
    choices = ", ".join(SUFFIXES)
    raise OptionsError(f"the name does not say which format this is; choose one of {choices}")


def layer(document: object) -> Parsed:
    """A document of JSON, YAML or TOML. An empty one changes nothing."""
    type_name = next((value for key, value in pairs_of(document) or () if key == "@type"), None)
    return Parsed(type_name, lambda _: {} if document is None else document)


def typed_dict(options: Options) -> dict[str, Any]:
    """`dumps` has already dealt with unknown fields."""
    return {"@type": options._schema.short_name, **to_plain(options._schema, options._pb)}


def require_class(options: Options, cls: type[_O], format: str) -> _O:
    if not isinstance(options, cls):
        wanted, got = cls._schema.short_name, options._schema.short_name
        raise OptionsError(f"the {format} format holds only {wanted}, not {got}")
    return options


def require_bytes(data: str | bytes) -> bytes:
    if not isinstance(data, (bytes, bytearray, memoryview)):
        raise TypeError(f"expected bytes, got {type(data).__name__}")
    return bytes(data)
