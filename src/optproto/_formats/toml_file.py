"""TOML."""

from __future__ import annotations

import re
import sys
from typing import Any

from optproto._core import Options, OptionsError, to_text
from optproto._core.document import Bare
from optproto._core.limits import MAX_LEVELS, TOO_DEEP, check_nesting, structure_of
from optproto._core.syntax_error import syntax_error
from optproto._formats.table import Parsed, layer, typed_dict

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
    check_nesting(text, _STRINGS_AND_COMMENTS)
    # tomllib takes quadratic time and memory over one long dotted key.
    if b"." * MAX_LEVELS in structure_of(text, _STRINGS_AND_COMMENTS).translate(None, _KEY_BYTES):
        raise OptionsError(TOO_DEEP)
    try:
        return layer(tomllib.loads(text, parse_float=Bare))
    except tomllib.TOMLDecodeError as error:
        raise _explained(text, str(error)) from None
    except ValueError:
        raise OptionsError("holds a number with thousands of digits") from None


def _explained(text: str, report: str) -> OptionsError:
    cause, _, place = report.rpartition(" (at ")
    lines = text.rstrip().split("\n")
    found = re.match(r"line (\d+)", place)
    number = min(int(found[1]), len(lines)) if found else len(lines)
    if cause == "Cannot overwrite a value":
        cause = f"{lines[number - 1].partition('=')[0].strip()[:60]} is given twice"
    elif cause == "Invalid value":
        cause = "invalid value; text and enum names need quotes, and true and false are lower case"
    return syntax_error(text, number, f"not valid TOML: {cause}")


def write(options: Options) -> str:
    import tomli_w

    return tomli_w.dumps(_for_toml(typed_dict(options), 1))


def _for_toml(value: Any, level: int) -> Any:
    """TOML's keys are text, and its integers have 64 bits with a sign."""
    if isinstance(value, (dict, list)) and level > MAX_LEVELS:
        raise OptionsError(TOO_DEEP)
    if isinstance(value, dict):
        return {str(key): _for_toml(item, level + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_for_toml(item, level + 1) for item in value]
    return str(value) if isinstance(value, int) and value >= 2**63 else value
