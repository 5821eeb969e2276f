"""The syntax of protobuf text format, with no schema."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, chain, repeat, takewhile
from operator import itemgetter
from typing import NoReturn

from optproto._base.errors import OptionsError, error_at
from optproto._base.limits import MAX_LEVELS
from optproto._base.spans import Source, Span, at_span
from optproto._base.wording import Bare, quoting, show
from optproto._syntax.nodes import Items, Node, Pairs, Text, Unquoted, at
from optproto._syntax.source import check_nesting

# What lies before a token, and the token. At the end of the text, that is empty.
_TOKEN = re.compile(r"""(\s*(?:#.*\s*)*)([\w.+-]+|\$\{[\w.:-]+\}|"[^"\n]*"|'[^'\n]*'|\S|)""")
_WORD = re.compile(r"[\w.+-]")
_STARTS_A_WORD = re.compile(r"[\w.+-]|\$\{").match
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


class Escaped(bytes, Node):
    """A string with escapes, whose field says whether it is text or bytes."""


def parse_text(source: Source) -> Pairs:
    # For protoc only LF ends a comment. A file with no LF at all was saved with CR alone.
    text = source.text if "\n" in source.text else source.text.replace("\r", "\n")
    if text.count("{") + text.count("[") + text.count("<") > MAX_LEVELS:
        plain = text.replace("\\\\", "x").replace("\\'", "x").replace("<", "{").replace(">", "}")
        check_nesting(plain, r""""[^"\n]*"?|'[^'\n]*'?|#.*""")
    return _Parser(source, text).message(_END, 0)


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
        advice = "{} is not an escape; write a backslash twice"
        raise OptionsError(quoting(advice, Bare(spelt), may_be_secret=True)) from None


def _tokens(text: str) -> Iterator[tuple[str, int, int]]:
    """Each token with its start and end, and then the end for ever. It has no loop, for speed."""
    # With the escapes masked, a string needs no pattern that could backtrack.
    masked = re.sub(r"\\.", "__", text) if "\\" in text else text
    pieces = [*chain.from_iterable(_TOKEN.findall(masked.rstrip()))]
    offsets = [*accumulate(map(len, pieces))]
    starts, ends = offsets[::2], offsets[1::2]
    tokens = pieces[1::2] if masked is text else map(text.__getitem__, map(slice, starts, ends))
    return chain(zip(tokens, starts, ends, strict=True), repeat((_END, ends[-1], ends[-1])))


def _never_closed(text: str) -> int:
    """Where the brace without an end is. Indentation shows if one has taken an outer one's."""

    def before(offset: int) -> str:
        return text[max(offset - 200, 0) : offset].rpartition("\n")[2]

    opened: list[int] = []
    for token, start, _ in takewhile(itemgetter(0), _tokens(text)):
        if token in _CLOSERS:
            opened.append(start)
        elif token in _CLOSERS.values():
            opener = opened.pop()
            if not (indent := before(start)).strip():
                line = before(opener)
                if len(indent) < len(line) - len(line.lstrip()):
                    return opener
    return opened[-1]


class _Parser:
    def __init__(self, source: Source, text: str) -> None:
        self._source, self._text, self._next = source, text, _tokens(text).__next__
        self._token, self._start, self._end = self._next()

    def _advance(self) -> str:
        token = self._token
        self._token, self._start, self._end = self._next()
        return token

    def _accept(self, token: str) -> bool:
        return self._token == token and self._advance() == token

    def _refuse(self, message: str) -> NoReturn:
        raise error_at(Span(self._source, self._start, self._end), message)

    def _unexpected(self, wanted: str, key: str = "") -> NoReturn:
        """`wanted` has {} for the key, if there is one."""
        quoted = [key] * ("{}" in wanted)
        if self._token in ('"', "'", _END):
            got = "an unclosed string" if self._token else "the end"
        elif len(self._token) < 2 and not self._token.isalnum():  # A mark is no secret.
            got = show(self._token)
        else:
            got, quoted = "{}", [*quoted, self._token]
        rest_of_line = self._text[self._start : self._start + 500].partition("\n")[0]
        suspect = rest_of_line if got == "an unclosed string" else self._token
        curly = re.search("[\u2018\u2019\u201c-\u201e]", suspect)
        hint = f"; {curly[0]} is a curly quote, so use a straight one" if curly else ""
        line = self._text[max(self._start - 200, 0) : self._start + 2].rpartition("\n")[2]
        hint += "; this looks like an unfilled template" * ("{{" in line)
        template = f"not valid text format: expected {wanted}, got {got}{hint}"
        self._refuse(quoting(template, *quoted, may_be_secret=True))

    def message(self, closer: str, start: int) -> Pairs:
        message, source = Pairs([]), self._source
        while self._token != closer:
            if self._token.isidentifier():
                key = Text(self._token)
                key.source, key.start, key.end = source, self._start, self._end
                self._token, self._start, self._end = self._next()
            else:
                key = self._type_name(closer)
            if self._token == ":":
                self._token, self._start, self._end = self._next()
            elif self._token not in ("{", "<", "["):
                self._unexpected("a colon after {}", key)
            message.pairs.append((key, self._list() if self._token == "[" else self._value()))
            if self._token in (",", ";"):
                self._token, self._start, self._end = self._next()
        message.source, message.start, message.end = source, start, self._end
        self._token, self._start, self._end = self._next()
        return message

    def _type_name(self, closer: str) -> Text:
        """The key of an extension, or of what an Any holds. It keeps its brackets."""
        start, parts = self._start, []
        if self._token == _END:
            opener = _never_closed(self._text)
            message = f"not valid text format: this {self._text[opener]} is never closed"
            raise error_at(Span(self._source, opener, opener + 1), message)
        if not self._accept("["):
            self._unexpected(f"a field name or {closer}" if closer else "a field name")
        while self._token in ("/", ":") or _WORD.match(self._token):
            parts.append(self._advance())
        span = Span(self._source, start, self._end)
        if not (parts and self._accept("]")):
            self._unexpected("a type's name in brackets")
        return at(Text(f"[{''.join(parts)}]"), span)

    def _list(self) -> Items:
        items, start = Items(), self._start
        self._advance()
        while self._token != "]":
            if items and not self._accept(","):
                self._unexpected("a comma or ]")
            items.append(self._value())
        items.source, items.start, items.end = self._source, start, self._end
        self._advance()
        return items

    def _value(self) -> Node:
        token, start, end = self._token, self._start, self._end
        if token in _CLOSERS:
            self._token, self._start, self._end = self._next()
            return self.message(_CLOSERS[token], start)
        if len(token) > 1 and token[0] in "\"'":
            return self._string()
        if not token.isalnum() and (not _STARTS_A_WORD(token) or "\\" in token):
            self._unexpected("a value")
        self._token, self._start, self._end = self._next()
        if token == "-" and _NUMBER.fullmatch(self._token):
            end = self._end
            token += self._advance()
        word = Unquoted(token)
        word.source, word.start, word.end = self._source, start, end
        return word

    def _string(self) -> Text | Escaped:
        """Strings that follow each other are one."""
        start, end, parts = self._start, self._end, [self._token[1:-1]]
        self._token, self._start, self._end = self._next()
        while len(self._token) > 1 and self._token[0] in "\"'":
            parts.append(self._token[1:-1])
            end = self._end
            self._token, self._start, self._end = self._next()
        string: Text | Escaped = Text(joined := "".join(parts))
        if "\\" in joined:
            try:
                string = Escaped(b"".join(map(unescape, parts)))
            except OptionsError as error:
                span = Span(self._source, start, end)
                raise OptionsError([at_span(error.problems[0], span)]) from None
        string.source, string.start, string.end = self._source, start, end
        return string
