"""The bare encoding in hex, first byte first. It is also read as people paste it from programs."""

from __future__ import annotations

import re

from optproto._base.errors import OptionsError
from optproto._base.spans import Span
from optproto._base.wording import show, worded
from optproto._classes.options import Options
from optproto._files.formats import pb_file
from optproto._files.formats.interface import Parsed, doubt_at
from optproto._syntax.hex_text import from_digits, from_items, parse_bytes
from optproto._syntax.source import to_source
from optproto._syntax.text_format import unescape

# The plain reading, for text that hex_text.py objects to. What it takes must keep loading, so these
# patterns are frozen: new spellings and checks belong there.
_COMMENTS = r"(?s)/\*.*?(?:\*/|\Z)|(?://|#)[^\r\n]*"
_BEFORE = r"(?:[^\"'={}]{0,200}=)?\s?(?:new )?(?:\[\w{0,9}\])?(?:[A-Za-z&][\w.!]{0,40})?(?:\[\])?"
_STRING = rf"(?s)({_BEFORE}\(?b?)([\"'])(.*)\2\)?(?:;? *(?://|#)[^\"']*)?"
_ARRAY = rf"{_BEFORE} ?\(?[\[{{]([^\[\]{{}}]*)[\]}}]\)?"
_UNCLEAR = "the bytes may not be read as they are meant"


def read(data: str | bytes, file: str | None) -> Parsed:
    source = to_source(data, file)
    text = source.text
    doubts: list[str] = []
    try:
        payload = parse_bytes(text, doubts)
    except OptionsError as objection:
        # If the text has a plain reading, the objection is only a warning.
        try:
            payload = _plain_reading(text.strip().removesuffix(";"))
        except OptionsError:
            cause = worded(str(objection), "not hex digits, nor a list of bytes")
            raise OptionsError(cause) from None
        doubts.append(f"read as {show(payload.hex(' '))}, which may be wrong: {objection}")
    found = [doubt_at(Span(source), worded(each, _UNCLEAR), code="unclear-hex") for each in doubts]
    return pb_file.from_payload(source, payload, found)


def write(options: Options) -> str:
    return pb_file.write(options).hex()


def _plain_reading(text: str) -> bytes:
    """Takes a literal at its word, whatever the declaration before it says."""
    if string := re.fullmatch(_STRING, text):
        before, quote, body = string.groups()
        if not before.endswith("b") and "\\" not in body:
            return from_digits(body)
        if quote in re.sub(r"\\.", "", body) or not body.isascii():
            raise OptionsError("expected one string literal, in ASCII")
        return unescape(body)
    text = " ".join(re.sub(_COMMENTS, " ", text).split()).removesuffix(";")
    if array := re.fullmatch(_ARRAY, text):
        return from_items(re.sub(r"\(s?byte\)|,", " ", array[1]).split())
    return from_digits(text)
