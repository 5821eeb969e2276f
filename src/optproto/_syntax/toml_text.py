"""TOML text to a document. The syntax is left to tomli, since tomllib's varies with Python."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

import tomli

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_LEVELS, TOO_DEEP, check_brackets, structure_of
from optproto._base.spans import Source, Span
from optproto._syntax.causes import syntax_error
from optproto._syntax.nodes import Numeral
from optproto._syntax.source import without_escapes

_KEY_BYTES = b" \t_-" + bytes(byte for byte in range(128) if chr(byte).isalnum())
STRINGS_AND_COMMENTS = (
    r'''(?s)""".*?(?:"{3,5}|\Z)|\'\'\'.*?(?:'{3,5}|\Z)|"[^"\n]*"?|'[^'\n]*'?|#[^\n]*'''
)
_FINE_TIME = r":[0-9]{2}\.[0-9]{6}0{0,9}[1-9][0-9]*"
# A date, a time, or an integer that is not just its digits.
_RESPELT = r"[=\[,]\s*(?:[0-9]{4}-|[0-9]{2}:|\+|-0|0[xob]|-?[0-9]+_)"


def loses_spelling(text: str) -> bool:
    """Whether the text may have a value that its parser gives in another spelling."""
    return re.search(_RESPELT, text) is not None


def parse_toml(source: Source) -> tuple[dict[str, Any], list[Span]]:
    """The document, and each time in it that tomli has cut to microseconds."""
    structure = structure_of(source.text, STRINGS_AND_COMMENTS)
    check_brackets(structure)
    _check_key_depth(structure.translate(None, _KEY_BYTES))
    try:
        document = tomli.loads(source.text, parse_float=Numeral)
    except tomli.TOMLDecodeError as error:
        raise _explained(source, error) from None
    except ValueError:
        raise OptionsError("holds a number with thousands of digits") from None
    cut = []
    if re.search(_FINE_TIME.encode(), structure):
        found = re.finditer(f"{STRINGS_AND_COMMENTS}|({_FINE_TIME})", without_escapes(source.text))
        cut = [Span(source, *match.span()) for match in found if match[1]]
    # Typed by a person, as in YAML, and so not to be taken for ProtoJSON's enum numbers.
    return map_integers(document, lambda n: Numeral(n) if n.bit_length() <= 64 else n), cut


def read_key(token: str) -> str:
    return next(iter(tomli.loads(f"{token} = 0"))) if token[0] in "\"'" else token


def _check_key_depth(structure: bytes) -> None:
    """Refuses deep keys before tomli, which is slow, and quadratic in one key's length."""
    if b"." * MAX_LEVELS in structure:
        raise OptionsError(TOO_DEEP)
    if b"." * (MAX_LEVELS // 2 - 1) in structure:  # A header and a key under it add up.
        _, *parts = re.split(rb"(?m)^\[\[?(\.*)\]\]?\r?$", structure)
        for header, body in zip(parts[::2], parts[1::2], strict=True):
            if b"." * (MAX_LEVELS - 1 - len(header)) + b"=" in body:
                raise OptionsError(TOO_DEEP)


def _explained(source: Source, error: tomli.TOMLDecodeError) -> OptionsError:
    cause, lines = error.msg, source.text.rstrip().split("\n")
    number, column = min(error.lineno, len(lines)), error.colno - 1
    if error.lineno > len(lines):
        column = len(lines[-1])
    key = r"\(.*\)|'[^']{3,}'"
    template, quoted = re.sub(key, "{}", cause), re.findall(key, cause)
    if cause.endswith("not overwrite a value"):
        key = lines[number - 1].partition("=")[0]
        template, quoted, column = "{} is given twice", [key.strip()], len(key) - len(key.lstrip())
    elif cause == "Invalid value":
        template = (
            "invalid value; text and enum names need quotes, and true and false are lower case"
        )
    offset = sum(len(line) + 1 for line in lines[: number - 1]) + column
    return syntax_error(source, offset, f"not valid TOML: {template}", *quoted)


def map_integers(value: Any, convert: Callable[[int], object], level: int = 1) -> Any:
    """`value` with its integers converted, and its keys as text."""
    if isinstance(value, (dict, list)) and level > MAX_LEVELS:
        raise OptionsError(TOO_DEEP)
    if isinstance(value, dict):
        keys = (str(key).lower() if isinstance(key, bool) else str(key) for key in value)
        items = [map_integers(item, convert, level + 1) for item in value.values()]
        return dict(zip(keys, items, strict=True))
    if isinstance(value, list):
        return [map_integers(item, convert, level + 1) for item in value]
    if value is None:
        raise OptionsError("TOML has no null; use JSON or YAML")
    return convert(value) if type(value) is int else value
