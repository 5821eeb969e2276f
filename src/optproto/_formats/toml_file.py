"""TOML."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import Any

from optproto._errors import Doubt, OptionsError, report
from optproto._formats.interface import Parsed, layer, typed_dict
from optproto._limits import MAX_LEVELS, TOO_DEEP, check_brackets, structure_of
from optproto._options import Options
from optproto._syntax import Numeral, syntax_error, to_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_KEY_BYTES = b" \t_-" + bytes(byte for byte in range(128) if chr(byte).isalnum())
_STRINGS_AND_COMMENTS = (
    r'''(?s)""".*?(?:"{3,5}|\Z)|\'\'\'.*?(?:'{3,5}|\Z)|"[^"\n]*"?|'[^'\n]*'?|#[^\n]*'''
)


def read(data: str | bytes, file: str | None) -> Parsed:
    text = to_text(data)
    structure = structure_of(text, _STRINGS_AND_COMMENTS)
    check_brackets(structure)
    _check_key_depth(structure.translate(None, _KEY_BYTES))
    if re.search(rb":[0-9]{2}\.[0-9]{6}0{0,9}[1-9]", structure):
        report([Doubt("", "TOML cuts a time to microseconds; put it in quotes", file)])
    try:
        document = tomllib.loads(text, parse_float=Numeral)
    except tomllib.TOMLDecodeError as error:
        raise _explained(text, str(error)) from None
    except ValueError:
        raise OptionsError("holds a number with thousands of digits") from None
    # Typed by a person, as in YAML, and so not to be taken for ProtoJSON's enum numbers.
    return layer(_map_integers(document, lambda n: Numeral(n) if n.bit_length() <= 64 else n))


def _check_key_depth(structure: bytes) -> None:
    """Refuses deep keys before tomllib, which is slow, and quadratic in one key's length."""
    if b"." * MAX_LEVELS in structure:
        raise OptionsError(TOO_DEEP)
    if b"." * (MAX_LEVELS // 2 - 1) in structure:  # A header and a key under it add up.
        _, *parts = re.split(rb"(?m)^\[\[?(\.*)\]\]?\r?$", structure)
        for header, body in zip(parts[::2], parts[1::2], strict=True):
            if b"." * (MAX_LEVELS - 1 - len(header)) + b"=" in body:
                raise OptionsError(TOO_DEEP)


def _explained(text: str, report: str) -> OptionsError:
    cause, _, place = report.rpartition(" (at ")
    lines = text.rstrip().split("\n")
    found = re.match(r"line (\d+)", place)
    number = min(int(found[1]), len(lines)) if found else len(lines)
    if cause.endswith("not overwrite a value"):
        cause = f"{lines[number - 1].partition('=')[0].strip()[:60]} is given twice"
    elif cause == "Invalid value":
        cause = "invalid value; text and enum names need quotes, and true and false are lower case"
    return syntax_error(text, number, f"not valid TOML: {cause}")


def write(options: Options) -> str:
    import tomli_w

    # TOML's integers have 64 bits, with a sign.
    return tomli_w.dumps(_map_integers(typed_dict(options), lambda n: n if n < 2**63 else str(n)))


def _map_integers(value: Any, convert: Callable[[int], object], level: int = 1) -> Any:
    """`value` with its integers converted, and its keys as text."""
    if isinstance(value, (dict, list)) and level > MAX_LEVELS:
        raise OptionsError(TOO_DEEP)
    if isinstance(value, dict):
        return {
            str(key).lower() if isinstance(key, bool) else str(key): _map_integers(
                item, convert, level + 1
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_map_integers(item, convert, level + 1) for item in value]
    if value is None:
        raise OptionsError("TOML has no null; use JSON or YAML")
    return convert(value) if type(value) is int else value
