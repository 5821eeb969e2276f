"""Writing options as text, as bytes and to files."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, overload

from optproto._base.errors import OptionsError, Problem, report
from optproto._base.findings import SECRETS_LEFT_OUT, allowed_codes, problems_in
from optproto._base.limits import MAX_BINARY_BYTES, MAX_TEXT_BYTES, check_size
from optproto._base.paths import is_within, print_path
from optproto._classes.options import Options
from optproto._classes.type_names import find_type
from optproto._files.atomic_write import blaming, content_to_replace, write_atomically
from optproto._files.formats.table import Format, format_by_suffix, format_named, format_of
from optproto._files.reading import Input, analyse
from optproto._inspect.secrets import holds_secret
from optproto._inspect.unknown import drop_unknown_fields, refuse_lossy_text, unknown_fields
from optproto._inspect.validate import findings
from optproto._model import Schema
from optproto._syntax.comments import FORMATS_WITH_COMMENTS, WHOLE_VALUE, comments_in


@overload
def dumps(
    options: Options,
    format: Literal["pb", "binpb"],
    *,
    drop_unknown: bool = False,
    standard: bool = False,
    redact: bool = False,
    allow: Iterable[str] = (),
) -> bytes: ...
@overload
def dumps(
    options: Options,
    format: Literal["json", "yaml", "toml", "text", "hex", "tarch", "armnn"],
    *,
    drop_unknown: bool = False,
    standard: bool = False,
    redact: bool = False,
    allow: Iterable[str] = (),
) -> str: ...
@overload
def dumps(
    options: Options,
    format: str,
    *,
    drop_unknown: bool = False,
    standard: bool = False,
    redact: bool = False,
    allow: Iterable[str] = (),
) -> str | bytes: ...
def dumps(
    options: Options,
    format: str,
    *,
    drop_unknown: bool = False,
    standard: bool = False,
    redact: bool = False,
    allow: Iterable[str] = (),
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
        data: str | bytes = chosen.module.write(options, standard=standard, redact=redact)
    elif format == "armnn":  # It is a hand-over.
        data = chosen.module.write(options, allow=allowed_codes(allow))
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
    """Write the options to a file. On any OptionsError, the file is left as it was.

    It refuses to lose what the file holds beside values, such as comments, and to write what `load`
    would misread or refuse, unless the finding's code is in `allow`.
    """
    name, allow = os.fsdecode(path), allowed_codes(allow)
    try:
        if name.lower().endswith(".tmodel"):
            raise OptionsError("only Tensil's compiler writes a .tmodel; save a .tarch")
        chosen = format_named(format or format_of(name))
        data = dumps(
            options,
            chosen.name,
            drop_unknown=drop_unknown,
            standard=standard,
            redact=redact,
            allow=allow,
        )
        old = _typed_text(content_to_replace(name))
        found = [*_losses(name, old, chosen, data, options._schema)]
        found += _misleading_names(
            options._schema, name, chosen, standard, bool(old) and isinstance(data, str)
        )
        found += _misreadings(
            options, Input(None, chosen.name, data), allow, drop_unknown or redact
        )
        report(each for each in found if each.code not in allow)
    except OptionsError as error:
        raise error.in_file(name) from None
    with blaming(name):
        is_private = not redact and holds_secret(options._schema, options._pb)
        write_atomically(name, as_file(data), allow=allow, private=is_private)


def _typed_text(data: bytes) -> str:
    """The text that `data` is, or else nothing."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return ""
    return "" if re.search(r"[\0-\x08\x0b\x0e-\x1f\x7f]", text) or text.isspace() else text


def _losses(
    name: str, old: str, format: Format, new: str | bytes, schema: Schema
) -> Iterator[Problem]:
    """`old` is the text that the file holds, and `new` is in `format`."""
    if isinstance(new, bytes):
        if old and not _is_payload(old.encode(), format, schema):
            advice = 'give its format (format="text", --to text), use edit, or allow text-replaced'
            yield Problem("", f"is text, and would become bytes; {advice}", code="text-replaced")
        return
    was = format.name if format.name in FORMATS_WITH_COMMENTS else format_by_suffix(name)
    ours = r"#\s*(?:proto-message|optproto):"  # The only comments that we write.
    if any(not re.match(ours, each) for each in comments_in(old, was)):
        advice = "change it with edit, or allow comments-lost"
        yield Problem("", f"has comments, which would be lost; {advice}", code="comments-lost")


def _is_payload(data: bytes, format: Format, schema: Schema) -> bool:
    """The bytes of a message that holds only text may all be printable."""
    try:
        options = format.module.read(data, None).layer(schema).content
    except OptionsError:
        return False
    return isinstance(options, Options) and not any(unknown_fields(schema, options._pb))


def _misleading_names(
    schema: Schema, name: str, format: Format, standard: bool, stays_text: bool
) -> Iterator[Problem]:
    """Of the file and of its type, which `load` goes by unless it is told otherwise."""
    by_suffix = format_by_suffix(name)
    # Some projects keep text in a .pb, so its readers expect what is there.
    is_custom = stays_text and by_suffix in ("pb", "binpb")
    if by_suffix not in (None, format.name, *format.also_read_as) and not is_custom:
        cause = f"would hold {format.name}, but its suffix makes readers expect {by_suffix}"
        yield Problem("", f"{cause}; rename it, or allow other-suffix", code="other-suffix")
    found = find_type(schema.full_name) if format.names_type and not standard else None
    if found and found.family and found.full_name != schema.full_name:
        cause = f"its type's name also means the built-in {found.full_name}"
        advice = "rename the package, or load it with type= and allow ambiguous-type"
        yield Problem("", f"{cause}; {advice}", code="ambiguous-type")


def _misreadings(
    options: Options, written: Input, allow: Collection[str], is_partial: bool
) -> Iterator[Problem]:
    """A value that is missing is none, since a later layer may give it."""
    schema = options._schema
    loaded = analyse([written], type(options), validate=False, allow=[*allow, *SECRETS_LEFT_OUT])
    errors = [each for each in loaded.findings if each.is_error]
    # Decoding checks no bounds, and no reading checks those of buf.validate.
    if not errors and (schema.has_buf_rules or not format_named(str(written.format)).is_layer):
        errors = [each for each in findings(options) if each.is_error and each.is_fixable]
    for problem in problems_in(errors, schema.secret_keys):
        yield Problem(problem.path, f"load would refuse it: {problem.message}", code=problem.code)
    if errors or is_partial or loaded.options is None:
        return
    for change in options.diff(loaded.options):
        # A file gives a replaced field's value to the new field alone.
        if not any(
            each.problem.code == "moved" and is_within(change.path, print_path(each.under))
            for each in loaded.findings
        ):
            yield Problem(change._hidden_path or change.path, "load would read another value")


def as_file(data: str | bytes) -> bytes:
    return data if isinstance(data, bytes) else data.removesuffix("\n").encode() + b"\n"
