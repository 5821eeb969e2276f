"""The comments in a text, which the parsers skip. The text may have errors.

Headers are those with which a file says what it is:

    # optproto: whole value
    # proto-file: acme/pipeline.proto
    # proto-message: Pipeline
    # proto-import: acme/blur.proto
"""

from __future__ import annotations

import contextlib
import re
from typing import NamedTuple

from optproto._base.errors import OptionsError
from optproto._base.spans import Source, Span
from optproto._syntax.source import without_escapes

FORMATS_WITH_COMMENTS = ("hex", "text", "toml", "yaml")
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
# The first line of a file that holds a whole value, and is no layer.
WHOLE_VALUE = "# optproto: whole value"
_HEADER = r"#[ \t]*(?:proto-(file|message|import)|(optproto)):[ \t]*(\S[^\r\n]*)"
# Comments, and the line that may start a YAML document.
_TOP = r"(?:\s*(?:#[^\r\n]*|---))*"


def comments_in(text: str, format: str | None) -> list[str]:
    if format == "hex":
        return re.findall(r"(?:#|//|/\*).*", re.sub(_STRING, "", text))
    if "#" not in text or format not in FORMATS_WITH_COMMENTS:
        return []
    if format == "yaml":
        return re.findall(r"(?<!\S)#.*", _between_scalars(text))
    if format == "toml":
        from optproto._syntax.toml_text import STRINGS_AND_COMMENTS

        found = re.findall(STRINGS_AND_COMMENTS, without_escapes(text))
    else:
        found = re.findall(rf"{_STRING}|#.*", text)
    return [each for each in found if each.startswith("#")]


def _between_scalars(text: str) -> str:
    """Only YAML's parser can tell where a scalar ends."""
    from yaml import ScalarEvent

    from optproto._syntax.yaml_text import events

    parts, position = [], 0
    with contextlib.suppress(OptionsError):
        for event in events(Source(None, text)):
            if isinstance(event, ScalarEvent) and event.start_mark and event.end_mark:
                start, end = event.start_mark.index, event.end_mark.index
                # A comment may follow the `|` that opens a block of text.
                header = text[start:end].partition("\n")[0] if event.style in ("|", ">") else ""
                parts.append(text[position:start] + header)
                position = end
    return "\n".join([*parts, text[position:]])


class Header(NamedTuple):
    # "file", "message", "import" or "optproto".
    key: str
    value: str
    span: Span
    # Whether only comments come before it. Further down, it is more likely about one field.
    is_at_top: bool


def headers_in(source: Source, key: str) -> list[Header]:
    """Those with that key."""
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
