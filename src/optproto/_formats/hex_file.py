"""The bare encoding in hex, first byte first. It is also read as people paste it from programs."""

from __future__ import annotations

import re

from optproto._errors import Doubt, OptionsError, report
from optproto._formats import pb_file
from optproto._formats.hex_syntax import from_digits, from_items, parse_bytes
from optproto._formats.interface import Parsed
from optproto._formats.text_syntax import unescape
from optproto._options import Options
from optproto._syntax import to_text
from optproto._wording import show

# What 0.1.0 read. These patterns are frozen: new spellings and checks belong in hex_syntax.py.
_COMMENTS = r"(?s)/\*.*?(?:\*/|\Z)|(?://|#)[^\r\n]*"
_BEFORE = r"(?:[^\"'={}]{0,200}=)?\s?(?:new )?(?:\[\w{0,9}\])?(?:[A-Za-z&][\w.!]{0,40})?(?:\[\])?"
_STRING = rf"(?s)({_BEFORE}\(?b?)([\"'])(.*)\2\)?(?:;? *(?://|#)[^\"']*)?"
_ARRAY = rf"{_BEFORE} ?\(?[\[{{]([^\[\]{{}}]*)[\]}}]\)?"


def read(data: str | bytes, file: str | None) -> Parsed:
    text = to_text(data)
    try:
        payload = parse_bytes(text, file)
    except OptionsError as objection:
        # What a release has loaded keeps loading, so there an objection is only a warning.
        try:
            payload = _as_first_released(text.strip().removesuffix(";"))
        except OptionsError:
            raise objection from None
        doubt = f"read as {show(payload.hex(' '))}, which may be wrong: {objection}"
        report([Doubt("", doubt, file)])
    return pb_file.read(payload, file)


def write(options: Options) -> str:
    return pb_file.write(options).hex()


def _as_first_released(text: str) -> bytes:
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
