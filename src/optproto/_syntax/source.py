"""From a path to text within the limits, and what the parsers of that text have in common."""

from __future__ import annotations

import os
import re
from itertools import accumulate

from optproto._base.errors import OptionsError, Problem, error_at
from optproto._base.limits import MAX_BINARY_BYTES, MAX_LEVELS, MAX_TEXT_BYTES, TOO_DEEP, check_size
from optproto._base.spans import Source, Span
from optproto._base.wording import Bare, cause_of, quoting

_USUAL_BYTES = 2**16
_TO_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_STEPS = dict.fromkeys(b"[{", 1) | dict.fromkeys(b"]}", -1)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEPS)
_CAUSES = {
    r"^\s*```": "remove the Markdown fence",
    "[\xa0\u2000-\u200b\u202f\u3000]": "there is a no-break or other special space; retype it",
    "[\u2018\u2019\u201c\u201d]": "there are curly quotes; use straight ones",
    r"\r.": "lines end in CR alone; save the file with LF or CRLF",
}


def read_file(path: str) -> bytes:
    """The file's bytes; of one that is past every limit, only enough to tell."""
    try:
        # A file object would cost more than the reading, and so would room for the limit at once.
        file, chunks, size = os.open(path, _TO_READ), [], 0
        try:
            while size <= MAX_BINARY_BYTES and (chunk := os.read(file, _USUAL_BYTES)):
                chunks.append(chunk)
                size += len(chunk)
        finally:
            os.close(file)
        return b"".join(chunks)
    except (OSError, ValueError) as error:
        raise OptionsError([Problem("", f"cannot be read: {cause_of(error)}", path)]) from error


def to_source(data: str | bytes, name: str | None = None) -> Source:
    if type(data) is str and data.isascii() and len(data) <= MAX_TEXT_BYTES:  # Fast path.
        return Source(name, data)
    return Source(name, _to_text(data))


def _to_text(data: str | bytes) -> str:
    if isinstance(data, str):
        size = len(data) if data.isascii() else len(data.encode(errors="replace"))
        check_size(size, MAX_TEXT_BYTES)
        return data.removeprefix("\ufeff")
    if not isinstance(data, (bytes, bytearray)):
        raise TypeError(f"expected text or bytes, got {type(data).__name__}")
    check_size(len(data), MAX_TEXT_BYTES)
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode("utf-8-sig")
        message = f"not UTF-8 text (byte {error.object[error.start]:#04x}); save it as UTF-8"
        raise error_at(Span(Source(None, before), len(before), len(before) + 1), message) from None


def without_escapes(text: str) -> str:
    """Text of the same length, in which every string ends at its next quote."""
    # TOML's literal strings have no escapes, but there these two pairs cannot hold an end either.
    return text.replace("\\\\", "__").replace('\\"', "__")


def syntax_error(source: Source, offset: int, template: str, *quoted: str) -> OptionsError:
    """A parser's complaint, with the likely cause where a person could not see it.

    It is at the character at `offset`. Trouble at the very end marks the last one that was typed.
    `template` has {} for each piece of the text that it quotes.
    """
    text = source.text
    start = max(min(offset, len(text.rstrip()) - 1), 0)
    # A parser may notice only on the next line.
    line = text.count("\n", 0, start) + 1
    nearby = text.split("\n", line)[max(line - 2, 0) : line]
    causes = [cause for mark, cause in _CAUSES.items() if any(re.search(mark, s) for s in nearby)]
    end = start + bool(text[start : start + 1].strip("\r\n"))
    message = quoting("; ".join([template, *causes]), *map(Bare, quoted), may_be_secret=True)
    return error_at(Span(source, start, end), message)


def check_nesting(text: str, strings_and_comments: str = r'"[^"]*"?') -> None:
    """Refuse deep brackets before a recursive parser meets them."""
    if text.count("{") + text.count("[") > MAX_LEVELS:
        check_brackets(structure_of(text, strings_and_comments))


def check_brackets(structure: bytes) -> None:
    brackets = structure.translate(None, _NOT_BRACKETS)
    if MAX_LEVELS + 1 in accumulate(map(_STEPS.__getitem__, brackets)):
        raise OptionsError(TOO_DEEP)


def structure_of(text: str, strings_and_comments: str) -> bytes:
    """`text` without the stretches that the regular expression matches.

    It need not know of escapes. To stay linear, it must match an unclosed string too.
    """
    return re.sub(strings_and_comments, "", without_escapes(text)).encode(errors="replace")
