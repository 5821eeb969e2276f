"""The comments with which a file says what it is.

# optproto: whole value
# proto-file: acme/pipeline.proto
# proto-message: Pipeline
# proto-import: acme/blur.proto
"""

from __future__ import annotations

import re
from typing import NamedTuple

from optproto._base.spans import Source, Span

# The first line of a file that holds a whole value, and is no layer.
WHOLE_VALUE = "# optproto: whole value"
_HEADER = r"#[ \t]*(?:proto-(file|message|import)|(optproto)):[ \t]*(\S[^\r\n]*)"
# Comments, and the line that may start a YAML document.
_TOP = r"(?:\s*(?:#[^\r\n]*|---))*"


class Header(NamedTuple):
    # "file", "message", "import" or "optproto".
    key: str
    value: str
    span: Span
    # Whether only comments come before it. Further down, it is more likely about one field.
    is_at_top: bool


def headers_in(source: Source, key: str) -> list[Header]:
    """Those with that key. The text need not parse."""
    if (f"proto-{key}" if key != "optproto" else "optproto:") not in source.text:
        return []
    top = re.match(_TOP, source.text)
    found = []
    for match in re.finditer(_HEADER, source.text):
        if key in match.group(1, 2) and _starts_its_line(source.text, match.start()):
            value = match[3].strip() if match[2] else match[3].split()[0]
            span = Span(source, match.start(3), match.start(3) + len(value))
            found.append(Header(key, value, span, bool(top and match.start() < top.end())))
    return found


def _starts_its_line(text: str, offset: int) -> bool:
    """As part of the pattern, this would be tried at every character."""
    while offset and text[offset - 1] in " \t":
        offset -= 1
    return not offset or text[offset - 1] in "\r\n"


def whole_value_mark(source: Source) -> Span | None:
    """People put a licence or an editor's setting above it, so any comment at the top counts."""
    marks = headers_in(source, "optproto")
    return next((x.span for x in marks if x.is_at_top and x.value == "whole value"), None)
