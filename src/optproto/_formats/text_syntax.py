"""The syntax of protobuf text format, with no schema."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NoReturn

from optproto._errors import OptionsError, Problem
from optproto._limits import MAX_LEVELS, check_nesting
from optproto._syntax import Items, Pairs, Text, Unquoted
from optproto._wording import show

_TOKEN = re.compile(r"""[\w.+-]+|"[^"]*"|'[^']*'|#.*|\S""")
_WORD = re.compile(r"[\w.+-]")
_NUMBER = re.compile(r"(?i)[0-9.][\w.+-]*|inf|infinity|nan")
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
    if text.count("{") + text.count("[") + text.count("<") > MAX_LEVELS:
        plain = text.replace("\\\\", "x").replace("\\'", "x").replace("<", "{").replace(">", "}")
        check_nesting(plain, r""""[^"\n]*"?|'[^'\n]*'?|#.*""")
    return _Parser(text).message(_END, 1)


def unescape(body: str) -> bytes:
    """The bytes of a string literal with C's escapes."""
    data = body.encode(errors="surrogatepass")
    return _ESCAPE.sub(_unescape_one, data) if "\\" in body else data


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
        if "\\" in line:  # With the escapes masked, a string needs no pattern that could backtrack.
            matches = _TOKEN.finditer(re.sub(r"\\.", "__", line))
            tokens = [line[match.start() : match.end()] for match in matches]
        else:
            tokens = _TOKEN.findall(line)
        for token in tokens:
            if token[0] != "#":
                yield token, number
    while True:
        yield _END, number


class _Parser:
    def __init__(self, text: str) -> None:
        self._next = _tokens(text).__next__
        self._token, self._line = self._next()

    def _advance(self) -> str:
        token = self._token
        self._token, self._line = self._next()
        return token

    def _accept(self, token: str) -> bool:
        return self._token == token and self._advance() == token

    def _refuse(self, message: str) -> NoReturn:
        raise OptionsError([Problem("", message, line=self._line)])

    def _unexpected(self, wanted: str) -> NoReturn:
        got = "an unclosed string" if self._token in ('"', "'") else show(self._token)
        self._refuse(
            f"not valid text format: expected {wanted}, got {got if self._token else 'the end'}"
        )

    def message(self, closer: str, line: int) -> Pairs:
        pairs = []
        while self._token != closer:
            key_line = self._line
            key = Text(self._advance() if self._token.isidentifier() else self._type_name(closer))
            key.line = key_line
            if self._token == ":":
                self._token, self._line = self._next()
            elif self._token not in ("{", "<", "["):
                self._unexpected(f"a colon after {show(key)}")
            pairs.append((key, self._list() if self._token == "[" else self._value()))
            if self._token in (",", ";"):
                self._token, self._line = self._next()
        self._token, self._line = self._next()
        return Pairs(pairs, line)

    def _type_name(self, closer: str) -> str:
        """The key of an extension, or of what an Any holds. It keeps its brackets."""
        if not self._accept("["):
            self._unexpected(f"a field name or {closer}" if closer else "a field name")
        parts = []
        while self._token in ("/", ":") or _WORD.match(self._token):
            parts.append(self._advance())
        if not (parts and self._accept("]")):
            self._unexpected("a type's name in brackets")
        return f"[{''.join(parts)}]"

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
        token, line = self._token, self._line
        if token in _CLOSERS:
            return self.message(_CLOSERS[self._advance()], line)
        if len(token) > 1 and token[0] in "\"'":
            return self._string()
        if not _WORD.match(token) or "\\" in token:
            self._unexpected("a value")
        self._token, self._line = self._next()
        if token == "-" and _NUMBER.fullmatch(self._token):
            token += self._advance()
        word = Unquoted(token)
        word.line = line
        return word

    def _string(self) -> Quoted:
        """Strings that follow each other are one."""
        line, parts = self._line, []
        while len(self._token) > 1 and self._token[0] in "\"'":
            try:
                parts.append(unescape(self._token[1:-1]))
            except OptionsError as error:
                self._refuse(str(error))
            self._token, self._line = self._next()
        string = Quoted(b"".join(parts))
        string.line = line
        return string
