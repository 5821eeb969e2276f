"""A parser's complaint, with the likely cause where a person could not see it."""

from __future__ import annotations

import re

from optproto._errors import OptionsError, Problem

_CAUSES = {
    r"^\s*```": "remove the Markdown fence",
    "[\xa0\u2000-\u200b\u202f\u3000]": "there is a no-break or other special space; retype it",
    "[\u2018\u2019\u201c\u201d]": "there are curly quotes; use straight ones",
    r"\r.": "lines end in CR alone; save the file with LF or CRLF",
}


def syntax_error(text: str, line: int, message: str) -> OptionsError:
    # A parser may notice only on the next line.
    nearby = text.split("\n", line)[max(line - 2, 0) : line]
    causes = [cause for mark, cause in _CAUSES.items() if any(re.search(mark, s) for s in nearby)]
    return OptionsError([Problem("", "; ".join([message, *causes]), line=line)])
