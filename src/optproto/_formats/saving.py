"""Writing options as text, as bytes and to files."""

from __future__ import annotations

import os
from typing import Literal, overload

from optproto._errors import OptionsError
from optproto._formats.atomic_write import write_atomically
from optproto._formats.table import WIRE_FORMATS, format_of, module_for
from optproto._limits import MAX_BINARY_BYTES, MAX_TEXT_BYTES, check_size
from optproto._options import Options
from optproto._unknown import refuse_lossy_text
from optproto._wording import cause_of


@overload
def dumps(
    options: Options, format: Literal["pb", "binpb"], *, drop_unknown: bool = False
) -> bytes: ...
@overload
def dumps(
    options: Options,
    format: Literal["json", "yaml", "toml", "text", "hex", "tarch", "armnn"],
    *,
    drop_unknown: bool = False,
) -> str: ...
@overload
def dumps(options: Options, format: str, *, drop_unknown: bool = False) -> str | bytes: ...
def dumps(options: Options, format: str, *, drop_unknown: bool = False) -> str | bytes:
    """The options in a format: bytes for pb and binpb, otherwise text.

    Raises OptionsError for what `loads` would refuse for its size, and for unknown fields that the
    format would lose, unless `drop_unknown`.
    """
    if not isinstance(options, Options):
        raise TypeError(f"expected options, got {type(options).__name__}")
    module = module_for(format)
    if drop_unknown:
        known = options.to_proto()
        known.DiscardUnknownFields()
        options = options.from_proto(known)
    elif format not in WIRE_FORMATS:
        refuse_lossy_text(options._schema, options._pb)
    data = module.write(options)
    check_size(len(as_file(data)), MAX_BINARY_BYTES if isinstance(data, bytes) else MAX_TEXT_BYTES)
    return data


def save(
    options: Options,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    drop_unknown: bool = False,
) -> None:
    """Write the options to a file. On any OptionsError, the file is left as it was."""
    name = os.fsdecode(path)
    try:
        if name.lower().endswith(".tmodel"):
            raise OptionsError("only Tensil's compiler writes a .tmodel; save a .tarch")
        data = dumps(options, format or format_of(name), drop_unknown=drop_unknown)
    except OptionsError as error:
        raise error.in_file(name) from None
    try:
        write_atomically(name, as_file(data))
    except (OSError, ValueError) as error:
        raise OptionsError(f"cannot be written: {cause_of(error)}").in_file(name) from error


def as_file(data: str | bytes) -> bytes:
    return data if isinstance(data, bytes) else data.removesuffix("\n").encode() + b"\n"
