"""Writing options as text, as bytes and to files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Literal, overload

from optproto._errors import Doubt, OptionsError, report
from optproto._formats.atomic_write import write_atomically
from optproto._formats.table import (
    NAMING_FORMATS,
    STANDARD_FORMATS,
    WIRE_FORMATS,
    format_by_suffix,
    format_of,
    module_for,
)
from optproto._limits import MAX_BINARY_BYTES, MAX_TEXT_BYTES, check_size
from optproto._options import Options
from optproto._type_names import find_type
from optproto._unknown import drop_unknown_fields, refuse_lossy_text
from optproto._wording import cause_of


@overload
def dumps(
    options: Options,
    format: Literal["pb", "binpb"],
    *,
    drop_unknown: bool = False,
    standard: bool = False,
) -> bytes: ...
@overload
def dumps(
    options: Options,
    format: Literal["json", "yaml", "toml", "text", "hex", "tarch", "armnn"],
    *,
    drop_unknown: bool = False,
    standard: bool = False,
) -> str: ...
@overload
def dumps(
    options: Options, format: str, *, drop_unknown: bool = False, standard: bool = False
) -> str | bytes: ...
def dumps(
    options: Options, format: str, *, drop_unknown: bool = False, standard: bool = False
) -> str | bytes:
    """The options in a format: bytes for pb and binpb, otherwise text.

    With `standard`, JSON or YAML is plain ProtoJSON with no "@type", for a reader without optproto.

    Raises OptionsError for what `loads` would refuse for its size, and for unknown fields that the
    format would lose, unless `drop_unknown`.
    """
    if not isinstance(options, Options):
        raise TypeError(f"expected options, got {type(options).__name__}")
    module = module_for(format)
    if standard and format not in STANDARD_FORMATS:
        raise OptionsError(f"standard is a spelling of json and yaml, not of {format}")
    if drop_unknown:
        known = options.to_proto()
        drop_unknown_fields(options._schema.kind, known)
        options = options._wrap(known)
    if format not in WIRE_FORMATS:
        refuse_lossy_text(options._schema, options._pb)
    data = module.write_standard(options) if standard else module.write(options)
    check_size(len(as_file(data)), MAX_BINARY_BYTES if isinstance(data, bytes) else MAX_TEXT_BYTES)
    return data


def save(
    options: Options,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    drop_unknown: bool = False,
    standard: bool = False,
) -> None:
    """Write the options to a file. On any OptionsError, the file is left as it was."""
    name = os.fsdecode(path)
    try:
        if name.lower().endswith(".tmodel"):
            raise OptionsError("only Tensil's compiler writes a .tmodel; save a .tarch")
        format = format or format_of(name)
        data = dumps(options, format, drop_unknown=drop_unknown, standard=standard)
    except OptionsError as error:
        raise error.in_file(name) from None
    report(Doubt("", doubt, name) for doubt in _doubts(options, name, format, standard))
    try:
        write_atomically(name, as_file(data))
    except (OSError, ValueError) as error:
        raise OptionsError(f"cannot be written: {cause_of(error)}").in_file(name) from error


def _doubts(options: Options, name: str, format: str, standard: bool) -> Iterator[str]:
    """Why `load` would not give the options back."""
    if (by_suffix := format_by_suffix(name)) not in (None, format) and not _is_read_alike(
        format, by_suffix
    ):
        yield f"holds {format}, but its suffix makes readers expect {by_suffix}"
    schema = options._schema
    found = None if standard or format not in NAMING_FORMATS else find_type(schema.full_name)
    if found and found.family and found.full_name != schema.full_name:
        yield f"its type's name also means the built-in {found.full_name}; load it with type="


def _is_read_alike(written: str, expected: str | None) -> bool:
    return (written, expected) in (("json", "yaml"), ("tarch", "json"), ("tarch", "yaml"))


def as_file(data: str | bytes) -> bytes:
    return data if isinstance(data, bytes) else data.removesuffix("\n").encode() + b"\n"
