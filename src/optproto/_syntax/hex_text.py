"""Bytes as people write them: hex digits, one string literal, or one list in [] or {}."""

from __future__ import annotations

import re

from optproto._base.errors import OptionsError
from optproto._base.wording import quoting
from optproto._syntax.text_format import unescape

_STRINGS_AND_COMMENTS = r"""(?s)("[^"]*"?|'[^']*'?)|/\*.*?(?:\*/|\Z)|(?://|#)[^\r\n]*"""
_ONLY_BYTES = "paste only the bytes, with no code around them"


def parse_bytes(text: str) -> bytes:
    # With these spelt otherwise, a string ends at its next quote.
    text = text.replace("\\\\", r"\x5c").replace('\\"', r"\x22").replace("\\'", r"\x27")
    text = re.sub(_STRINGS_AND_COMMENTS, lambda found: (found[1] or "") + " ", text)
    text = text.strip().removesuffix(";").rstrip()
    if string := re.fullmatch(r"""(b?)("[^"]*"|'[^']*')""", text):
        return _from_string(string[2][1:-1], is_bytes=bool(string[1]))
    if re.fullmatch(r"\[[^\[\]{}]*\]|\{[^\[\]{}]*\}", text):
        items = text[1:-1].replace(",", " ").split()
        values = {item: _byte(item) for item in dict.fromkeys(items)}
        return bytes(map(values.__getitem__, items))
    if re.search(r"""[\[\]{}()"'=]""", text):
        raise OptionsError(f"expected one string, or one list in [] or {{}}; {_ONLY_BYTES}")
    return _from_digits(text)


def _from_string(body: str, is_bytes: bool) -> bytes:
    if not is_bytes and "\\" not in body:
        return _from_digits(body)
    if not body.isascii():
        raise OptionsError("expected one string literal, in ASCII")
    return unescape(body)


def _byte(item: str) -> int:
    """An item of a list is decimal unless it starts with 0x. Python's `hex` gives that as text."""
    match = re.fullmatch(r"""(?i)(["']?)(0x[0-9a-f]{1,2})\1|0|-?[1-9][0-9]{0,2}""", item)
    if not match or not -128 <= (value := int(match[2] or item, 0)) <= 255:
        raise _refusal(f"expected a byte such as 0x32 or 50, got {{}}; {_ONLY_BYTES}", item)
    return value % 256  # Java's bytes are signed.


def _from_digits(text: str) -> bytes:
    words, has_commas = text.replace(",", " ").replace("\\x", " 0x").split(), "," in text
    values = {word: _digits(word, has_commas) for word in dict.fromkeys(words)}
    return bytes.fromhex("".join(map(values.__getitem__, words)))


def _digits(word: str, has_commas: bool) -> str:
    match = re.fullmatch(r"(?i)(0x)?([0-9a-f]+)", word, re.ASCII)
    if not match:
        raise _refusal(f"expected hex digits or an array of bytes, got {{}}; {_ONLY_BYTES}", word)
    prefix, digits = match.groups()
    if has_commas and not prefix:
        advice = "write 0x before each hex byte, or put decimal ones in brackets"
        raise _refusal(f"{{}} could be hex or decimal; {advice}", word)
    if len(digits) % 2 and not (prefix and len(digits) == 1):
        raise _refusal("{} has an odd number of hex digits", word)
    return digits.zfill(2)


def _refusal(template: str, word: str) -> OptionsError:
    return OptionsError(quoting(template, word, may_be_secret=True))
