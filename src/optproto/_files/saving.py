"""Writing options as text, as bytes and to files."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import Literal, overload

from optproto._base.errors import Doubt, OptionsError, report
from optproto._base.findings import allowed_codes
from optproto._base.limits import MAX_BINARY_BYTES, MAX_TEXT_BYTES, check_size
from optproto._classes.options import Options
from optproto._classes.type_names import find_type
from optproto._files.atomic_write import blaming, content_to_replace, write_atomically
from optproto._files.formats.table import Format, format_by_suffix, format_named, format_of
from optproto._files.overwriting import losses, typed_text
from optproto._inspect.unknown import drop_unknown_fields, refuse_lossy_text
from optproto._syntax.headers import WHOLE_VALUE


@overload
def dumps(
    options: Options,
    format: Literal["pb", "binpb"],
    *,
    drop_unknown: bool = False,
    standard: bool = False,
    redact: bool = False,
) -> bytes: ...
@overload
def dumps(
    options: Options,
    format: Literal["json", "yaml", "toml", "text", "hex", "tarch", "armnn"],
    *,
    drop_unknown: bool = False,
    standard: bool = False,
    redact: bool = False,
) -> str: ...
@overload
def dumps(
    options: Options,
    format: str,
    *,
    drop_unknown: bool = False,
    standard: bool = False,
    redact: bool = False,
) -> str | bytes: ...
def dumps(
    options: Options,
    format: str,
    *,
    drop_unknown: bool = False,
    standard: bool = False,
    redact: bool = False,
) -> str | bytes:
    """The options in a format: bytes for pb and binpb, otherwise text.

    With `standard`, JSON or YAML is plain ProtoJSON with no "@type", for a reader without optproto.
    With `redact`, JSON, YAML or TOML has `<secret>` in place of each secret.

    Raises OptionsError for what `loads` would refuse for its size, and for unknown fields that the
    format would lose, unless `drop_unknown`.
    """
    if not isinstance(options, Options):
        raise TypeError(f"expected options, got {type(options).__name__}")
    chosen = format_named(format)
    if standard and not chosen.has_standard:
        raise OptionsError(f"standard is a spelling of json and yaml, not of {format}")
    if redact and not chosen.can_redact:
        raise OptionsError(f"only json, yaml and toml can hold <secret>, not {format}")
    if drop_unknown:
        known = options.to_proto()
        drop_unknown_fields(options._schema.kind, known)
        options = options._wrap(known)
    if not chosen.keeps_unknown_fields:
        refuse_lossy_text(options._schema, options._pb)
    if standard or redact:
        data: str | bytes = chosen.module.write_data(options, standard=standard, redact=redact)
    else:
        data = chosen.module.write(options)
    if chosen.has_mark and not standard:
        data = f"{WHOLE_VALUE}\n{data!s}"
    check_size(len(as_file(data)), MAX_BINARY_BYTES if isinstance(data, bytes) else MAX_TEXT_BYTES)
    return data


def save(
    options: Options,
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    drop_unknown: bool = False,
    standard: bool = False,
    redact: bool = False,
    allow: Iterable[str] = (),
) -> None:
    """Write the options to a file. On any OptionsError, the file is left as it was."""
    name, allow = os.fsdecode(path), allowed_codes(allow)
    try:
        if name.lower().endswith(".tmodel"):
            raise OptionsError("only Tensil's compiler writes a .tmodel; save a .tarch")
        format = format or format_of(name)
        data = dumps(options, format, drop_unknown=drop_unknown, standard=standard, redact=redact)
    except OptionsError as error:
        raise error.in_file(name) from None
    chosen, old = format_named(format), typed_text(content_to_replace(name))
    stays_text = bool(old) and isinstance(data, str)
    found = [*_doubts(options, name, chosen, standard, stays_text=stays_text)]
    found += losses(name, old, chosen, data, options._schema)
    report(each for each in found if each.code not in allow)
    with blaming(name):
        write_atomically(name, as_file(data))


def _doubts(
    options: Options, name: str, format: Format, standard: bool, *, stays_text: bool
) -> Iterator[Doubt]:
    """Why `load` would not give the options back."""
    by_suffix = format_by_suffix(name)
    # Some projects keep text in a .pb, so its readers expect what is there.
    is_custom = stays_text and by_suffix in ("pb", "binpb")
    if by_suffix not in (None, format.name, *format.also_read_as) and not is_custom:
        message = f"holds {format.name}, but its suffix makes readers expect {by_suffix}"
        yield Doubt("", message, name, code="other-suffix")
    schema = options._schema
    found = find_type(schema.full_name) if format.names_type and not standard else None
    if found and found.family and found.full_name != schema.full_name:
        message = f"its type's name also means the built-in {found.full_name}; load it with type="
        yield Doubt("", message, name, code="ambiguous-type")


def as_file(data: str | bytes) -> bytes:
    return data if isinstance(data, bytes) else data.removesuffix("\n").encode() + b"\n"
