"""How one value is written in each format, by `save`, `edit`, `migrate` and completion alike.

A `quote` is the quotation mark that the file's author prefers. It is used where it can be.
"""

from __future__ import annotations

import re
from typing import Any

from optproto._base.limits import LARGEST_EXACT
from optproto._base.wording import fold
from optproto._model import EnumKind

# The starts of text that is YAML's syntax, or that some reader takes for no text: PyYAML, Go's
# yaml.v3, js-yaml or ours. Their numbers and dates differ, so whatever is close to one counts.
_MISREAD = re.compile(
    r"""[-?:,\[\]{}#&*!|>'"%@` \u2018\u201c\u201e]|\.\.\.|(?:
        |~|=|<<|None|(?i:null|true|false|yes|no|on|off|y|n|\+?\.(?:inf|nan))
        |[+.0-9][-+.0-9_:eE]*|\+?_*0_*[bBoOxX][-+_0-9a-fA-F]*|[0-9]{4}-[0-9-]{3,5}[Tt ].*
    )\Z""",
    re.VERBOSE,
).match
_SYNTAX = re.compile(r": | #|\$\{|[: ]\Z").search
_SYNTAX_IN_BRACKETS = re.compile(r"[,\[\]{}?:]").search
_NOT_ASCII = re.compile(r"[^ -~]")
# Readers look 1,024 bytes ahead for a key's colon, and a character has up to four.
_LONGEST_SIMPLE_KEY = 250


class Word(str):
    """Text that is written as it stands, such as an enum's name in text format."""

    __slots__ = ()


def enum_name(
    kind: EnumKind, number: int, format: str, *, standard: bool = False, like: object = None
) -> str:
    """The full name for a reader without optproto, and otherwise the short one. If it replaces or
    follows the name `like`, it copies that one's prefix and case.
    """
    full = kind.proto_names[number]
    if standard or format == "text":
        return full
    short = kind.names.get(number, full)
    if not isinstance(like, str):
        return short
    name = full if fold(like).startswith(fold(full.removesuffix(short))) else short
    return name.lower() if like.islower() and kind.numbers.find(name.lower()) == number else name


def is_plain_yaml(text: str, in_brackets: bool = False) -> bool:
    """Whether every reader takes it for this very text without quotes."""
    is_unsafe = _MISREAD(text) or _SYNTAX(text) or (in_brackets and _SYNTAX_IN_BRACKETS(text))
    return not is_unsafe and text.isprintable()


def yaml_scalar(value: Any, quote: str = "", *, in_brackets: bool = False) -> str:
    if isinstance(value, str):
        is_bare = type(value) is Word or (not quote and is_plain_yaml(value, in_brackets))
        return value if is_bare else _yaml_quoted(value, quote)
    if isinstance(value, float):  # YAML 1.1 takes 1e-05 for text.
        text = re.sub(r"^(-?[0-9]+)e", r"\1.0e", repr(value))
        return text.replace("inf", ".inf").replace("nan", ".nan")
    if type(value) is int:
        return str(value) if abs(value) <= LARGEST_EXACT else f'"{value}"'
    return "null" if value is None else str(value).lower()


def _yaml_quoted(text: str, quote: str) -> str:
    if quote == "'" and text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    quoted = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if quoted.isprintable():
        return quoted
    # YAML has each escape that `ascii` writes.
    return _NOT_ASCII.sub(lambda c: c[0] if c[0].isprintable() else ascii(c[0])[1:-1], quoted)


def yaml_key(key: Any, quote: str = "", indent: str | None = None) -> str:
    """Up to its colon. `indent` is None in brackets."""
    text = yaml_scalar(key, quote, in_brackets=indent is None)
    if len(text) <= _LONGEST_SIMPLE_KEY:
        return text
    return f"? {text}" if indent is None else f"? {text}\n{indent}"


def yaml_block(text: str, indent: str, style: str = "|") -> tuple[str, str] | None:
    """The header and the lines of a block of text; None if only quotes keep it as it is."""
    body = text.removesuffix("\n")
    is_printable = body.replace("\n", "").replace("\t", "").isprintable()
    if not (is_printable and body[:1].strip() and body.rpartition("\n")[2].strip()):
        return None
    lines = indent + body.replace("\n", "\n" + indent) + "\n"
    for _ in range(2):  # Of two empty lines in a row, one pass finds only the first.
        lines = lines.replace(f"\n{indent}\n", "\n\n")
    return ("|" if "\n" in body else style) + "-" * (body == text), lines


def toml_scalar(value: Any, quote: str = "") -> str:
    """`quote` may be one mark or three."""
    import tomli_w

    if isinstance(value, str) and len(quote) == 3 and "\n" in value:
        is_printable = value.replace("\n", "").replace("\t", "").isprintable()
        if is_printable and quote[0] not in value and (quote == "'''" or "\\" not in value):
            return f"{quote}\n{value}{quote}"
    if isinstance(value, str) and quote[:1] == "'" and value.isprintable() and "'" not in value:
        return f"'{value}'"
    return tomli_w.dumps({"key": value}).removeprefix("key = ")[:-1]


def toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_scalar(key)


def text_scalar(value: Any, quote: str = '"') -> str:
    """For text format. A lone surrogate stands for a byte, as `surrogateescape` gives it."""
    from google.protobuf.text_encoding import CEscape

    def escaped(found: re.Match[str]) -> str:
        is_plain = found[0].isprintable()
        return found[0] if is_plain else CEscape(found[0].encode(errors="surrogateescape"), False)

    if isinstance(value, Word):
        return value
    if not isinstance(value, (str, bytes)):
        return str(value).lower()
    text = value.decode("ascii", "surrogateescape") if isinstance(value, bytes) else value
    text = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    return quote + (text if text.isprintable() else _NOT_ASCII.sub(escaped, text)) + quote
