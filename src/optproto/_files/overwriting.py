"""What is lost when a file is written anew over one that a person typed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from optproto._base.errors import Doubt, OptionsError
from optproto._classes.options import Options
from optproto._files.formats.table import Format, format_by_suffix
from optproto._inspect.unknown import unknown_fields
from optproto._model import Schema
from optproto._syntax.comments import FORMATS_WITH_COMMENTS, comments_in


def typed_text(data: bytes) -> str:
    """The text that `data` is, or else nothing."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return ""
    return "" if re.search(r"[\0-\x08\x0b\x0e-\x1f\x7f]", text) or text.isspace() else text


def losses(
    name: str, old: str, format: Format, new: str | bytes, schema: Schema
) -> Iterator[Doubt]:
    """`old` is the text that the file holds, and `new` is in `format`."""
    if isinstance(new, bytes):
        if old and not _is_payload(old.encode(), format, schema):
            advice = 'to keep it text, give its format (format="text", --to text), or use edit'
            message = f"is text, and is replaced with bytes; {advice}"
            yield Doubt("", message, name, code="text-replaced")
        return
    was = format.name if format.name in FORMATS_WITH_COMMENTS else format_by_suffix(name)
    # Of comments, we ourselves write only the mark, and the one that names the type.
    if any(
        not re.match(r"#\s*(?:proto-message|optproto):", each) for each in comments_in(old, was)
    ):
        message = "has comments, which are lost; to keep them, change it with edit"
        yield Doubt("", message, name, code="comments-lost")


def _is_payload(data: bytes, format: Format, schema: Schema) -> bool:
    """The bytes of a message that holds only text may all be printable."""
    try:
        options = format.module.read(data, None).layer(schema).content
    except OptionsError:
        return False
    return isinstance(options, Options) and not any(unknown_fields(schema, options._pb))
