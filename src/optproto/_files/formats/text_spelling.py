"""Text format that optproto reads and protoc does not, and how protoc would have it."""

from __future__ import annotations

import re

from google.protobuf import text_format

from optproto._base.errors import OptionsError
from optproto._base.wording import fold
from optproto._files.formats.spelling import enum_name, text_scalar
from optproto._layers import read_whole
from optproto._model import BoolKind, EnumKind, Field, FloatKind, IntKind, Kind, Schema
from optproto._syntax.nodes import Unquoted

_INTEGER = r"0|[1-9][0-9]*|0[0-7]+|0[xX][0-9a-fA-F]+"
_IS_INTEGER = re.compile(rf"-?(?:{_INTEGER})").fullmatch
_IS_FLOAT = re.compile(
    r"-?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?[fF]?|(?i:inf|infinity|nan))"
).fullmatch
_BOOLS = frozenset({"true", "false", "True", "False", "t", "f"})


def is_standard(kind: Kind, word: object) -> bool:
    """For anything but a message in braces, and a string that is given for text or bytes."""
    if type(word) is not Unquoted or kind.schema:
        return False
    # An old name has a warning of its own.
    if isinstance(kind, EnumKind) and (word in kind.values or kind.is_former_name(word)):
        return True
    if isinstance(kind, FloatKind):
        return bool(_IS_FLOAT(word))
    if isinstance(kind, BoolKind) and word in _BOOLS:
        return True
    is_unsigned = isinstance(kind, BoolKind) or kind.name.startswith("uint")
    return bool(_IS_INTEGER(word)) and not (is_unsigned and word[0] == "-")


def standard_value(kind: Kind, value: object) -> str | None:
    """None if the value cannot be read at all, which the reader will say."""
    try:
        raw = read_whole(kind, value) if isinstance(kind, Schema) else kind.read(value)
    except OptionsError:
        return None
    if kind.schema:
        return f"{{ {text_format.MessageToString(raw, as_one_line=True)} }}".replace("{  }", "{}")
    if isinstance(kind, EnumKind):
        return enum_name(kind, raw, "text") if raw in kind.proto_names else str(raw)
    is_word = isinstance(kind, (BoolKind, IntKind, FloatKind))
    return text_scalar(kind.to_python(raw)) if is_word else None


def standard_key(field: Field, key: str) -> str | None:
    """None if `key` is standard, or is an old name, which has a warning of its own."""
    is_fine = key == field.text_name or field.extension or fold(key) in field.former_names
    return None if is_fine else field.name
