"""JSON text to a document. The syntax is left to the json module."""

from __future__ import annotations

import json

from optproto._core.document import Bare, Pairs
from optproto._core.errors import OptionsError, Problem
from optproto._core.limits import check_nesting

_DECODER = json.JSONDecoder(object_pairs_hook=Pairs, parse_float=Bare, parse_constant=Bare)


def parse_json(text: str) -> object:
    check_nesting(text)
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        message = f"not valid JSON at column {error.colno}: {_cause(text, error)}"
        raise OptionsError([Problem("", message, line=error.lineno)]) from None
    except ValueError:
        raise OptionsError("holds a number with thousands of digits") from None


def _cause(text: str, error: json.JSONDecodeError) -> str:
    before, after = text[: error.pos].rstrip(), text[error.pos :]
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments; YAML and TOML do"
    if after.startswith(("'", "\u201c")):
        return 'JSON needs straight double quotes (")'
    if before.endswith(",") and after.startswith(("]", "}")):
        return "JSON allows no trailing comma"
    return error.msg.removesuffix(" at").lower()
