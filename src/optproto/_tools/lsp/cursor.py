"""Where the cursor stands in YAML or text format that need not parse yet. It knows no schema.

A mark is put into the text at the cursor, so that even an empty place is a word. The whole text is
scanned, since the keys after the cursor are its siblings too.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_MARK = "\0"
_QUOTED = r""""(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?"""
# A plain YAML scalar ends before ": " and " #", and in brackets also at a comma or a bracket.
_PLAIN = r"(?:[^\s:{0}]+|:(?=[^\s{0}])|[ \t]+(?=[^\s:#{0}]))+"
_YAML = (
    r"[ \t]*(?:(?P<sign>-(?!\S)|[\[\]{{}},])|(?P<skipped>#.*|[&!][^\s,\]}}]*)|(?P<literal>[|>].*)"
    r"|(?P<word>{0}|{1})(?P<colon>[ \t]*:)?|\S)"
)
_BLOCK_TOKEN = re.compile(_YAML.format(_QUOTED, _PLAIN.format("")))
_FLOW_TOKEN = re.compile(_YAML.format(_QUOTED, _PLAIN.format(r",\[\]{}")))
_TEXT = r"\s*(?:#.*|(?P<word>{0}[\w.+\0-]+)(?P<colon>[ \t]*(?::|(?=[{{<])))?|{1}|(?P<sign>\S))"
# Where a key is due, a bracket starts the name of an extension, and not a list.
_KEY_TOKEN = re.compile(_TEXT.format(r"\[[\w./\0-]*\]?|", _QUOTED))
_VALUE_TOKEN = re.compile(_TEXT.format("", _QUOTED))
_LIST_START = re.compile(r"\s*\[")
_NAME = re.compile(r"[\w.@=*\[\]-]*")


class Scope:
    """A mapping or a list."""

    __slots__ = ("column", "is_list", "key", "open_key", "outer", "values")

    def __init__(self, outer: Scope | None, is_list: bool = False, column: int = -1) -> None:
        self.outer, self.is_list, self.column = outer, is_list, column
        # The key that it stands under; None for the whole document, and for a list's item.
        self.key: str | None = outer.open_key if outer else None
        # The key whose value comes next.
        self.open_key: str | None = None
        # Its keys but the cursor's, each with its value if that is one word.
        self.values: dict[str, str] = {}


class Cursor(NamedTuple):
    # From the outside in. The cursor is in the last one, which for a value is empty.
    scopes: list[Scope]
    # The word there, without its quotes. It may be empty.
    start: int
    end: int
    # Whether a key may stand there.
    takes_key: bool
    has_colon: bool
    is_quoted: bool


def cursor_in(text: str, offset: int, format: str) -> Cursor | None:
    """None where no name can stand, as in a comment. `format` is "yaml" or "text"."""
    text = text.replace(_MARK, " ").replace("\r\n", " \n").replace("\r", "\n")
    scan = _Scan()
    (scan.yaml if format == "yaml" else scan.text)(text[:offset] + _MARK + text[offset:])
    return scan.cursor


class _Scan:
    def __init__(self) -> None:
        self.scope = Scope(None)
        self.cursor: Cursor | None = None
        self._brackets = 0  # How many are open, in YAML.

    def _key(self, token: re.Match[str], base: int = 0) -> None:
        self.scope.open_key = key = token["word"].strip("\"'")
        if _MARK in key:
            self._found(self.scope, token, base, takes_key=True)
        else:
            self.scope.values[key] = ""

    def _value(self, token: re.Match[str], base: int = 0) -> None:
        scope = self.scope
        if _MARK in token["word"]:
            self._found(Scope(scope), token, base, takes_key=False)
        elif scope.open_key in scope.values:
            scope.values[scope.open_key] = token["word"].strip("\"'")
        scope.open_key = None

    def _found(self, inner: Scope, token: re.Match[str], base: int, *, takes_key: bool) -> None:
        word, (start, end) = token["word"], token.span("word")
        if is_quoted := word[0] in "\"'":
            start, end = start + 1, end - (word[-1] == word[0])
        if _NAME.fullmatch(token.string[start:end].replace(_MARK, "")):
            scopes = [inner]
            while outer := scopes[-1].outer:
                scopes.append(outer)
            span = base + start, base + end - len(_MARK)
            self.cursor = Cursor(scopes[::-1], *span, takes_key, bool(token["colon"]), is_quoted)

    def _leave(self) -> None:
        self.scope = self.scope.outer or self.scope
        self.scope.open_key = None

    def text(self, text: str) -> None:
        position, wants_value, text = 0, False, text.rstrip()
        while position < len(text):
            is_value = wants_value or self.scope.is_list
            token = (_VALUE_TOKEN if is_value else _KEY_TOKEN).match(text, position)
            assert token
            position, word, sign = token.end(), token["word"], token["sign"]
            if word and (token["colon"] is not None or not is_value):
                if self.scope.is_list:  # Its bracket was never closed.
                    self._leave()
                self._key(token)
                wants_value = bool(token["colon"] or _LIST_START.match(text, position))
            elif word:
                self._value(token)
                wants_value = False
            elif not token[0].lstrip().startswith("#"):
                wants_value = sign == ":"
                if sign in ("{", "<", "["):
                    self.scope = Scope(self.scope, sign == "[")
                elif sign in ("}", ">", "]"):
                    self._leave()

    def yaml(self, text: str) -> None:
        base, literal_past = 0, None
        for line in text.split("\n"):
            if content := line.lstrip():
                indent = len(line) - len(content)
                if literal_past is None or indent <= literal_past:
                    # What is not indented lies outside brackets, so these were never closed.
                    while (
                        self._brackets and indent <= self.scope.column and content[0] not in "]}#"
                    ):
                        self._sign("]", indent)
                    literal_past = self._line(line.rstrip(), base)
            base += len(line) + 1

    def _line(self, line: str, base: int) -> int | None:
        """If a literal scalar starts here, gives the column that its lines are indented past."""
        position, wants_value = 0, False
        while token := (_FLOW_TOKEN if self._brackets else _BLOCK_TOKEN).match(line, position):
            position, word = token.end(), token["word"]
            if token["literal"]:
                return self.scope.column
            if sign := token["sign"]:
                self._sign(sign, token.start("sign"))
            elif word and self._brackets:
                is_value = self.scope.is_list or self.scope.open_key is not None
                (self._value if is_value and not token["colon"] else self._key)(token, base)
            elif word and wants_value:
                self._value(token, base)
            elif word and (token["colon"] or _MARK in word):
                self._enter(token.start("word"), is_list=False)
                self._key(token, base)
                wants_value = True
        return None

    def _sign(self, sign: str, column: int) -> None:
        if sign in "[{":
            self.scope = Scope(self.scope, sign == "[", self.scope.column)
            self._brackets += 1
        elif not self._brackets:
            if sign == "-":
                self._enter(column, is_list=True)
        elif sign == ",":
            self.scope.open_key = None
        elif sign != "-":
            self._leave()
            self._brackets -= 1

    def _enter(self, column: int, *, is_list: bool) -> None:
        """Goes to the block that has a key or a dash there. A dash may be level with its key."""
        scope = self.scope
        while scope.outer and (column, is_list) < (scope.column, scope.is_list):
            scope = scope.outer
        is_same = (column, is_list) == (scope.column, scope.is_list)
        self.scope = scope if is_same else Scope(scope, is_list, column)
