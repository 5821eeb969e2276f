"""The syntax of protobuf text format, with no schema."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NoReturn

from optproto._errors import OptionsError, Problem
from optproto._limits import check_nesting
from optproto._syntax import Items, Pairs, Unquoted, text_at
from optproto._wording import show

_TOKEN = re.compile(r"""#.*|"[^"]*"|'[^']*'|[\w.+-]+|\S""")
_WORD = re.compile(r"[\w.+-]")
_ESCAPE = re.compile(
    rb"\\(?:([0-7]{1,3})|[xX]([0-9a-fA-F]{1,2})|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.?))"
)
_SIMPLE_ESCAPES = {
    bytes([name]): bytes([byte])
    for name, byte in zip(b"abfnrtv?\\'\"", b"\a\b\f\n\r\t\v?\\'\"", strict=True)
}
_CLOSERS = {"{": "}", "<": ">"}
_END = ""


class Quoted(bytes):
    """A string, whose field says whether it is text or bytes."""

    line: int


def parse_text(text: str) -> Pairs:
    plain = text.replace("\\\\", "x").replace("\\'", "x").replace("<", "{").replace(">", "}")
    check_nesting(plain, r""""[^"\n]*"?|'[^'\n]*'?|#.*""")
    return _Parser(text).message(_END)


def unescape(body: str) -> bytes:
    """The bytes of a string literal with C's escapes."""
    return _ESCAPE.sub(_unescape_one, body.encode(errors="surrogatepass"))


def _unescape_one(escape: re.Match[bytes]) -> bytes:
    octal, hexadecimal, code_point, simple = escape.groups()
    try:
        if code_point:
            return chr(int(code_point[1:], 16)).encode()
        if octal or hexadecimal:
            return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])
        return _SIMPLE_ESCAPES[simple]
    except (KeyError, OverflowError, ValueError):
        spelt = escape[0].decode(errors="replace")
        raise OptionsError(f"{spelt} is not an escape; write a backslash twice") from None


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    number = 1
    for number, line in enumerate(text.rstrip().split("\n"), 1):
        # With the escapes masked, a string needs no pattern that could backtrack.
        masked = re.sub(r"\\.", "__", line) if "\\" in line else line
        for match in _TOKEN.finditer(masked):
            if match[0][0] != "#":
                yield line[match.start() : match.end()], number
    yield _END, number


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens = _tokens(text)
        self._token, self._line = next(self._tokens)

    def _advance(self) -> str:
        token = self._token
        self._token, self._line = next(self._tokens, (_END, self._line))
        return token

    def _accept(self, *tokens: str) -> bool:
        return self._token in tokens and self._advance() in tokens

    def _refuse(self, message: str) -> NoReturn:
        raise OptionsError([Problem("", message, line=self._line)])

    def _unexpected(self, wanted: str) -> NoReturn:
        got = "an unclosed string" if self._token in ('"', "'") else show(self._token)
        self._refuse(
            f"not valid text format: expected {wanted}, got {got if self._token else 'the end'}"
        )

    def message(self, closer: str) -> Pairs:
        message = Pairs([], self._line)
        while not self._accept(closer):
            if not self._token.isidentifier():
                self._unexpected(f"a field name or {closer}" if closer else "a field name")
            key = text_at(self._token, self._line)
            self._advance()
            if not self._accept(":") and self._token not in ("{", "<", "["):
                self._unexpected(f"a colon after {show(key)}")
            message.pairs.append((key, self._list() if self._token == "[" else self._value()))
            self._accept(",", ";")
        return message

    def _list(self) -> Items:
        items = Items()
        items.line = self._line
        self._advance()
        while not self._accept("]"):
            if items and not self._accept(","):
                self._unexpected("a comma or ]")
            items.append(self._value())
        return items

    def _value(self) -> object:
        line = self._line
        if self._token in _CLOSERS:
            message = self.message(_CLOSERS[self._advance()])
            message.line = line
            return message
        parts = []
        while len(self._token) > 1 and self._token[0] in "\"'":
            try:
                parts.append(unescape(self._token[1:-1]))
            except OptionsError as error:
                self._refuse(str(error))
            self._advance()
        if parts:
            string = Quoted(b"".join(parts))
            string.line = line
            return string
        if not _WORD.match(self._token) or "\\" in self._token:
            self._unexpected("a value")
        return text_at(self._advance(), line, Unquoted)
