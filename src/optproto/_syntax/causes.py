"""A parser's complaint, with the likely cause where a person could not see it."""

from __future__ import annotations

import re

from optproto._base.errors import OptionsError, error_at
from optproto._base.spans import Source, Span
from optproto._base.wording import Bare, quoting

_CAUSES = {
    r"^\s*```": "remove the Markdown fence",
    "[\xa0\u2000-\u200b\u202f\u3000]": "there is a no-break or other special space; retype it",
    "[\u2018\u2019\u201c\u201d]": "there are curly quotes; use straight ones",
    r"\r.": "lines end in CR alone; save the file with LF or CRLF",
}


def syntax_error(source: Source, offset: int, template: str, *quoted: str) -> OptionsError:
    """At the character at `offset`. Trouble at the very end marks the last one that was typed.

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
