"""What each format's module provides, and the pieces that several of them share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar

from optproto._errors import OptionsError
from optproto._model import Schema
from optproto._options import Options
from optproto._syntax import pairs_of

_O = TypeVar("_O", bound=Options)


class Parsed(NamedTuple):
    """A file whose syntax is sound."""

    # The type that the file says it holds, if it says.
    type_name: Any
    # Gives a document for the reader, or finished options, once the type is settled.
    content: Callable[[Schema], object]


class Format(Protocol):
    def read(self, data: str | bytes, file: str | None) -> Parsed: ...
    def write(self, options: Options) -> str | bytes: ...
    def write_standard(self, options: Options) -> str:
        """Only JSON and YAML have this."""


def layer(document: object) -> Parsed:
    """A document of JSON, YAML or TOML. An empty one changes nothing."""
    type_name = next((value for key, value in pairs_of(document) or () if key == "@type"), None)
    return Parsed(type_name, lambda _: {} if document is None else document)


def typed_dict(options: Options) -> dict[str, Any]:
    """`dumps` has already dealt with unknown fields."""
    return {"@type": options._schema.short_name, **options._schema.to_mapping(options._pb)}


def require_class(options: Options, cls: type[_O], format: str) -> _O:
    if not isinstance(options, cls):
        wanted, got = cls._schema.short_name, options._schema.short_name
        raise OptionsError(f"the {format} format holds only {wanted}, not {got}")
    return options


def require_bytes(data: str | bytes) -> bytes:
    if not isinstance(data, (bytes, bytearray, memoryview)):
        raise TypeError(f"expected bytes, got {type(data).__name__}")
    return bytes(data)
