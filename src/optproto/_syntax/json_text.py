"""JSON text to a document. The syntax is left to the json module."""

from __future__ import annotations

import json

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_LEVELS, check_nesting
from optproto._base.spans import Source
from optproto._syntax.causes import syntax_error
from optproto._syntax.nodes import Numeral, Pairs

_DECODER = json.JSONDecoder(object_pairs_hook=Pairs, parse_float=Numeral, parse_constant=Numeral)


def parse_json(source: Source) -> object:
    text = source.text
    if len(text) > 2 * MAX_LEVELS:  # Each level takes two brackets.
        check_nesting(text)
    try:
        if text.startswith("{"):  # Fast path: `decode` spends a regular expression on each end.
            document, end = _DECODER.raw_decode(text)
            if end == len(text) or not text[end:].strip(" \t\r\n"):
                return document
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        message = f"not valid JSON at column {error.colno}: {_cause(text, error)}"
        raise syntax_error(source, error.pos, message) from None
    except ValueError:
        raise OptionsError("holds a number with thousands of digits") from None


def _cause(text: str, error: json.JSONDecodeError) -> str:
    before, after = text[: error.pos].rstrip(), text[error.pos :]
    if not before and not after:
        return "it is empty"
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments; YAML and TOML do"
    if after.startswith("'"):
        return 'JSON needs double quotes (")'
    if "trailing comma" in error.msg or (before.endswith(",") and after.startswith(("]", "}"))):
        return "JSON allows no trailing comma"
    return error.msg.removesuffix(" at").lower()
