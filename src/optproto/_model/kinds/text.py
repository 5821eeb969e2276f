"""Text and bytes."""

from __future__ import annotations

import binascii
import os
import re
from typing import Any

from optproto._base.errors import OptionsError, Problem
from optproto._base.spans import Source
from optproto._base.wording import Bare, quoting, worded
from optproto._model.forms import TextForm
from optproto._model.kinds.kind import Json, Kind
from optproto._syntax.nodes import Numeral, Unquoted, Verbatim, span_of

_WORD = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,31}"
_LONGEST_NAME = 16  # Of one in mixed case, such as Conv2D.
# It starts with a drive or a dot, or has a tab before a file's name. A newline may part two names.
_WINDOWS_PATH = (
    r"(?:[A-Za-z]:|\.\.?)[\\\a\b\t\n\v\f\r]\w[^ ]*\Z"
    r"|[\w\\-]{1,99}[\a\b\t\v\f][\w\\-]{1,99}\.[a-z]\w{0,7}\Z"
)
_PLACEHOLDER = r"\$\{[A-Za-z_][\w.:-]*\}"
_PEM = "-----BEGIN "
_ESCAPES = {"\t": "a tab", "\n": "a newline", "\r": "a carriage return", "\b": "a backspace"}
_IN_CURLY_QUOTES = "[\u201c\u201e][^\u201c\u201d]*[\u201c\u201d]|\u2018[^\u2018\u2019]*\u2019"


def may_mislead(source: Source) -> bool:
    """False if no string in a whole file can give a finding, which saves asking of each."""
    text = source.text
    if source.may_mislead:
        return True
    return not text or not text.isascii() or "\\" in text or "${" in text or "None" in text


def is_placeholder(text: str) -> bool:
    return text.startswith("${") and re.fullmatch(_PLACEHOLDER, text) is not None


def _mistake(code: str, template: str, *values: object) -> Problem:
    return Problem("", quoting(template, *values), code=code)


class TextKind(Kind):
    name = "string"
    expected = "text"
    json_type = "string"
    python_type = "builtins.str"
    other_argument_types: tuple[str, ...] = ("os.PathLike[builtins.str]",)
    raw_is_python = True

    def __init__(self, form: TextForm | None = None) -> None:
        self.form = form
        if form is None:
            self.fast_test = "type({value}) is str and {value}.isascii()"
        else:
            self.has_rules, self.split = True, form.split
            self.other_argument_types += (f"<{form.enum}>",) if form.enum else ()

    def is_enum_member(self, value: object) -> bool:
        """Whether `value` is a member of the enum that may stand for this text."""
        enum = getattr(getattr(value, "_kind", None), "full_name", "")
        return self.form is not None and enum == self.form.enum

    def check(self, value: Any) -> str:
        form = self.form
        if form is None and type(value) is str and value.isascii():
            return value
        if form and self.is_enum_member(value):
            return form.normalise(value)
        if type(value) is not str:
            text = os.fspath(value) if isinstance(value, os.PathLike) else value
            value = str.__str__(text) if isinstance(text, str) else self.refuse_type(value)
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise OptionsError(quoting("{} is not valid Unicode", value))
        return form.normalise(value) if form else value

    def read(self, value: Any) -> Any:
        if isinstance(value, str) and self.form is None and value.isascii():
            return value if type(value) is str else str.__str__(value)
        # An integer keeps its digits. A float may not have, so parsers hand those over as text.
        is_digits = type(value) is int and value.bit_length() <= 128
        return super().read(str(value) if is_digits else value)

    def doubt(self, text: str) -> Problem | None:
        if type(text) is Numeral and (span := span_of(text)):
            if (typed := span.source.text[span.start : span.end]) != text:
                advice = "{} is read as the text {}; put the one that is meant in quotes"
                return _mistake("number-as-text", advice, Bare(typed), str(text))
        elif text.isascii() and text.isprintable() and text != "None" and "${" not in text:
            return None  # Fast path.
        if type(text) is Verbatim:
            return None
        is_unquoted = isinstance(text, Unquoted)
        # With a space, it is more likely a shell command.
        is_inside = is_unquoted and re.search(_PLACEHOLDER, text) and not re.search(r"\s", text)
        if is_placeholder(text) or is_inside:
            meant = "allow placeholder" if is_placeholder(text) else "put it in quotes"
            advice = f"nothing fills in {{}}; write the value, or for this very text {meant}"
            return _mistake("placeholder", advice, text)
        if escapes := re.match(_WINDOWS_PATH, text) and re.findall(r"[\a\b\t\n\v\f\r]", text):
            names = dict.fromkeys(_ESCAPES.get(each, "a control code") for each in escapes)
            cause = f"looks like a Windows path, but its escapes became {' and '.join(names)}"
            advice = "write \\\\ or /, or if they are meant, allow path-escapes"
            return _mistake("path-escapes", f"{cause}; {advice}")
        if is_unquoted and text == "None":
            advice = "write null to leave it unset, or quote it"
            return _mistake("none-text", f"is the text 'None'; {advice}")
        if is_unquoted and re.fullmatch(_IN_CURLY_QUOTES, text):
            advice = "use straight ones, or to keep these, put straight ones around them"
            return _mistake("curly-quotes", f"has curly quotes, which stay in the text; {advice}")
        return None

    def to_plain(self, raw: str | bytes) -> str:
        if isinstance(raw, bytes):  # proto2 lets any bytes into a string.
            raise OptionsError("a string is not UTF-8, so only a binary format can hold it")
        return raw

    def to_canonical(self, raw: str | bytes) -> bytes:
        data = raw.encode() if isinstance(raw, str) else raw
        return b"%d:%b" % (len(data), data)


class BytesKind(Kind):
    name = "bytes"
    expected = "bytes (base64 in a file)"
    python_type = "builtins.bytes"
    raw_is_python = True

    def check(self, value: Any) -> bytes:
        is_bytes = isinstance(value, (bytes, bytearray, memoryview))
        return bytes(value) if is_bytes else self.refuse_type(value)

    def read(self, value: Any) -> Any:
        if not isinstance(value, str):
            return super().read(value)
        digits = "".join(value.split()).rstrip("=").replace("-", "+").replace("_", "/")
        if len(digits) % 4 != 1 and re.fullmatch(r"[A-Za-z0-9+/]*", digits):
            data = binascii.a2b_base64(digits + "=" * (-len(digits) % 4))
            # A word with bits left over was never base64.
            if self.to_plain(data).rstrip("=") == digits or not re.fullmatch(_WORD, value):
                return data
        if _PEM in value:
            raise OptionsError([self._is_pem()])
        hint = self._spelt_out(value) if re.fullmatch(_WORD, value) else ""
        raise OptionsError(quoting(f"expected {self.expected}, got {{}}", value, hint=hint))

    def _is_pem(self, code: str | None = None) -> Problem:
        advice = "encode all of it as base64, or on the command line give @FILE"
        return Problem("", worded(f"is a PEM block, and not base64; {advice}"), code=code)

    def doubt(self, text: str) -> Problem | None:
        if _PEM in text:
            return self._is_pem(code="base64-word")
        if not (isinstance(text, Unquoted) and re.fullmatch(_WORD, text)):
            return None
        is_random = len(text) > _LONGEST_NAME and text not in (text.lower(), text.upper())
        if is_random or re.fullmatch(rb"[ -~]*", data := self.read(text)):
            return None
        cause = f"{{}} is read as base64, which gives {len(data)} bytes; for those, quote it"
        return Problem("", quoting(cause, text, hint=self._spelt_out(text)), code="base64-word")

    def _spelt_out(self, word: str) -> str:
        return f"; for the word itself, write {self.to_plain(word.encode())}"

    def to_plain(self, raw: bytes) -> str:
        return binascii.b2a_base64(raw, newline=False).decode()

    to_protojson = to_plain

    def to_canonical(self, raw: bytes) -> bytes:
        return b"%d:%b" % (len(raw), raw)

    def json_schema(self, standard: bool) -> Json:
        return {"type": "string", "contentEncoding": "base64"}
