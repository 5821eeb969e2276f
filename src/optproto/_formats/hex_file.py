"""The bare encoding in hex, first byte first. It is also read as people paste it from programs."""

from __future__ import annotations

import re

from optproto._errors import OptionsError
from optproto._formats import pb_file
from optproto._formats.interface import Parsed
from optproto._formats.text_syntax import unescape
from optproto._options import Options
from optproto._syntax import to_text
from optproto._wording import show

_COMMENTS = r"(?s)/\*.*?(?:\*/|\Z)|(?://|#)[^\r\n]*"
# What may stand before a literal: `uint8_t config[4] =`, then `[]byte`, `new byte[]` or `vec!`.
_BEFORE = r"(?:[^\"'={}]{0,200}=)?\s?(?:new )?(?:\[\w{0,9}\])?(?:[A-Za-z&][\w.!]{0,40})?(?:\[\])?"
_STRING = rf"(?s)({_BEFORE}\(?b?)([\"'])(.*)\2\)?(?:;? *(?://|#)[^\"']*)?"
_ARRAY = rf"{_BEFORE} ?\(?[\[{{]([^\[\]{{}}]*)[\]}}]\)?"
_ITEM = r"(?i)([\"']?)(0x[0-9a-f]{1,2}|0|-?[1-9][0-9]{0,2})(?:_?u8|u)?\1"


def read(data: str | bytes, file: str | None) -> Parsed:
    return pb_file.read(_to_bytes(to_text(data).strip().removesuffix(";")), file)


def write(options: Options) -> str:
    return pb_file.write(options).hex()


def _to_bytes(text: str) -> bytes:
    if string := re.fullmatch(_STRING, text):
        before, quote, body = string.groups()
        if not before.endswith("b") and "\\" not in body:
            return _from_digits(body)
        if quote in re.sub(r"\\.", "", body) or not body.isascii():
            raise OptionsError("expected one string literal, in ASCII")
        return unescape(body)
    text = " ".join(re.sub(_COMMENTS, " ", text).split()).removesuffix(";")
    if array := re.fullmatch(_ARRAY, text):
        return bytes(map(_byte, re.sub(r"\(s?byte\)|,", " ", array[1]).split()))
    return _from_digits(text)


def _byte(item: str) -> int:
    """An item of an array is decimal unless it starts with 0x, as in every language."""
    match = re.fullmatch(_ITEM, item)
    if not match or not -128 <= int(match[2], 0) <= 255:
        raise OptionsError(f"expected a byte such as 0x32 or 50, got {show(item)}")
    return int(match[2], 0) % 256  # Java's bytes are signed.


def _from_digits(text: str) -> bytes:
    data = bytearray()
    has_commas = "," in text
    for word in text.replace(",", " ").replace("\\x", " 0x").split():
        match = re.fullmatch(r"(?i)(0x)?([0-9a-f]+)", word, re.ASCII)
        if not match:
            raise OptionsError(f"expected hex digits or an array of bytes, got {show(word)}")
        prefix, digits = match.groups()
        if has_commas and not prefix:
            raise OptionsError(
                f"{show(word)} could be hex or decimal; write 0x before each hex byte, "
                "or put decimal ones in brackets"
            )
        if len(digits) % 2 and not (prefix and len(digits) == 1):
            raise OptionsError(f"{show(word)} has an odd number of hex digits")
        data += bytes.fromhex(digits.zfill(2))
    return bytes(data)
