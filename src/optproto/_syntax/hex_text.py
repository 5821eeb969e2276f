"""Bytes as people write them: hex digits, or a value pasted from a program.

A pasted value is one string or one list of bytes, with some code around it:

    declaration =   wrapper        literal       ending
    val config =    Array[Int]     (50, 2)       .map(_.toByte)

The declaration is free. The wrapper and the ending must be known to leave the bytes as they are.
Both are short, so only the patterns for the literal and for comments ever see a long text.
"""

from __future__ import annotations

import re

from optproto._base.errors import OptionsError
from optproto._base.wording import show
from optproto._syntax.text_format import unescape

_STRINGS_AND_COMMENTS = r"""(?s)("[^"]*"?|'[^']*'?)|/\*.*?(?:\*/|\Z)|(?://|#)[^\r\n]*"""
# OCaml's, Haskell's and MATLAB's. Next to a number, `--` and `%` could be arithmetic.
_OTHER_COMMENTS = r"(?s)\(\* .*?(?:\*\)|\Z)|(?<![^\r\n,;\[\])])[ \t]{0,80}(?:--|%) (?!\d)[^\r\n]*"

_STRING = r"""(?s)([^"']{0,400})("[^"]*"|'[^']*')(.{0,200})"""
_LIST = r"(.{0,400})(\[\||<<|[\[{(])([^\[\]{}()<>|]*)(?:\|\]|>>|[\]})])[\]}),; ]{0,20}"
_DECLARATION = r"""[^"'={}]{0,200}(?:=>?|<-)"""
_TWO_NUMBERS = r"\b\d\w{0,9}[,; ]{1,9}-?\d"
_COMMENTED_OUT = rf"""{_TWO_NUMBERS}|=[^"'=]{{0,80}}["']|\\x"""
_PRIVATE_FIELD = r"""\s*#\w+ ?= ?[\w.(]{0,40}["']"""

_BYTE_TYPE = r"(?:(?:un)?signed )?(?:std::)?(?:[su]?byte|u?char|u?int8(?:_t)?|[ui]8|word8)"
_CAST = rf"(?i)\({_BYTE_TYPE}\)|\.toU?Byte\b(?:\(\))?| as {_BYTE_TYPE}\b"
_CAST_CALL = rf"(?i)(?:\b{_BYTE_TYPE}|static_cast<{_BYTE_TYPE}>)\((-?\d\w{{0,5}})\)"
_ITEM = r"(?i)([\"']?)(0x[0-9a-f]{1,2}|0|-?[1-9][0-9]{0,2})(?:_?[ui]8|u?y|u|l)?\1"

_WRAPPER_WORDS = (
    rf"(?i){_BYTE_TYPE}|\w*hex\w*|(?:u?byte|u?int8?|mutable)?(?:array|list|string|buffer)(?:of)?"
    r"|new|return|const|constexpr|static|inline|unsigned|signed|auto|stackalloc"
    r"|bytes|int|raw|data|vec|vector|seq|span|readonlyspan|box|c"
    r"|as|of|from|fromlist|copyfrom|aslist|wrap|pack|to_array|of_string|decode|decodestring"
)
_SIZES = r"\[(?:\w*|\.\.\.)\]|, ?\d+(?=>)|(?<=Array)\(\d+\) ?$"
# Elsewhere, round brackets hold sizes: `std::vector<uint8_t>(4, 1)`, `zeros(1, 4)`.
_TAKES_ITEMS = r"(?:^|\(|Of|\b(?:c|of|Array|List|Seq|Vector|ByteString)) ?(?:\[\w+\]|<\w+>)?$"
_ENDINGS = (
    r"(?i)\.(?:to_?(?:vec|bytes|u?bytearray|array)|into|hextobytearray)\b(?:\(\))?|\.b\b"
    r"|\.map ?[({] ?(?:_|it)\.toByte(?:\(\))? ?[)}]|\|> (?:Array|List)\.map byte\b"
    r"""|\.pack\(["'][CH]\*["']\)|, ?["']hex["']|, ?(?:dtype ?= ?)?(?:np\.|numpy\.)?uint8\b"""
    rf"|(?:::|\bas) (?:\[{_BYTE_TYPE}\]|(?:\w+\.)?ByteString|const\b)"
)
# What `xxd -i` writes after a list, and what std::string takes after a string.
_LENGTH = r"(?:; ?unsigned int \w+_len = |^ ?, ?)(\d{1,9})(?=[)}; ]*$)"


def parse_bytes(text: str, doubts: list[str]) -> bytes:
    """Adds to `doubts` what reads, but may not be meant."""
    # With these spelt otherwise, a string ends at its next quote.
    text = text.replace("\\\\", r"\x5c").replace('\\"', r"\x22").replace("\\'", r"\x27")
    code = re.sub(_STRINGS_AND_COMMENTS, lambda found: (found[1] or "") + " ", text).strip()
    if not code and re.match(_PRIVATE_FIELD, text):
        raise OptionsError("# starts a comment, except before the name of a JavaScript field")
    if not code and re.search(_COMMENTED_OUT, text):
        doubts.append("all of it is a comment, so it holds no bytes")
    for reader in (_from_string, _from_list):
        if (payload := reader(code, doubts)) is not None:
            return payload
    if "=" in code:
        raise OptionsError("expected one string or one list of bytes, with no other code")
    return from_digits(code.removesuffix(";"))


def _from_string(code: str, doubts: list[str]) -> bytes | None:
    match = re.fullmatch(_STRING, code)
    if not match:
        return None
    before, body, ending = _on_one_line(match[1]), match[2][1:-1], _on_one_line(match[3])
    rest, length = _without_ending(ending)
    if rest.strip(")]}; ") or re.search(r"\]\.pack\($|, ?$", before):
        return None  # The string is an item of a list, or an argument that follows one.
    is_bytes = match[1].endswith("b")
    wrapper = _wrapper_in(before.removesuffix("b") if is_bytes else before)
    _check_wrapper(wrapper, '"', doubts)
    if "\\" not in body and (not is_bytes or re.search(r"(?i)hex", wrapper)):
        return _of_length(from_digits(body), length)
    if not body.isascii():
        raise OptionsError("expected one string literal, in ASCII")
    may_be_decimal = re.search(r'\b(?:let|pack|of_string)\b[^"]*(?<!b)"', match[1] + match[2][0])
    if may_be_decimal and re.search(r"\\0?[1-9]\d", body):
        raise OptionsError(r"an escape such as \050 is decimal in OCaml, F# and Haskell; use \x")
    return _of_length(unescape(body), length)


def _from_list(code: str, doubts: list[str]) -> bytes | None:
    if not any(bracket in code for bracket in "]})>"):
        return None
    code = _on_one_line(re.sub(_OTHER_COMMENTS, " ", code))
    end, length = _without_ending(code[-200:])
    code = re.sub(_CAST, " ", re.sub(_CAST_CALL, r" \1 ", code[:-200] + end))
    match = re.fullmatch(_LIST, code)
    if not match or re.search(r"""=.*["']""", match[1]):  # The brackets follow a declared string.
        return None
    wrapper, bracket, body = _wrapper_in(match[1]), match[2], match[3].strip()
    if bracket == "(" and not (body and re.search(_TAKES_ITEMS, wrapper)):
        raise OptionsError(f"cannot tell that {show(wrapper + '(...)')} lists bytes; use [...]")
    if not body and bracket == "[" and re.search(r"\w \w+$", wrapper):
        raise OptionsError(f"{show(wrapper + '[]')} declares an array, but lists no bytes")
    _check_wrapper(wrapper, bracket, doubts)
    items = _items(body, bracket)
    data = from_items(items)
    _check_quoted_digits(set(items))
    size = re.search(r"\[(?:u8; )?(\d{1,9})\]|, ?(\d{1,9})>", match[1])
    if size and int(declared := size[1] or size[2]) != len(data):
        doubts.append(f"the array has size {declared}, but lists {len(data)} bytes")
    return _of_length(data, length)


def _on_one_line(code: str) -> str:
    return " ".join(code.split())


def _without_ending(code: str) -> tuple[str, int | None]:
    """The code without the endings that change nothing, and the length that it states."""
    code = re.sub(_ENDINGS, "", re.sub(r"""(?<=["']) (?=[),])""", "", code))
    length = re.search(_LENGTH, code)
    return (code[: length.start()], int(length[1])) if length else (code, None)


def _of_length(data: bytes, length: int | None) -> bytes:
    if length not in (None, len(data)):
        raise OptionsError(f"the length is given as {length}, but there are {len(data)} bytes")
    return data


def _wrapper_in(before: str) -> str:
    if re.search(_TWO_NUMBERS, before):
        raise OptionsError("expected one string or one list of bytes, but there are several")
    declaration = re.match(_DECLARATION, before)
    return before[declaration.end() if declaration else 0 :].strip()


def _check_wrapper(wrapper: str, bracket: str, doubts: list[str]) -> None:
    code = re.sub(_SIZES, " ", wrapper).strip()
    # In C++ the variable's name follows its type, and needs no `=`. In Go, braces follow a type.
    if bracket == "{":
        code = re.sub(r"[A-Za-z_][\w.]* ?\{?$|(?<=>) ?[A-Za-z_]\w* ?\($", "", code)
    elif bracket == '"':
        code = re.sub(r"(?<=string) [A-Za-z_]\w* ?[({]$", "", code)
    words = re.findall(r"\b\w+\b(?!\.|::)", code)  # Without the names of modules.
    is_known = all(re.fullmatch(_WRAPPER_WORDS, word) for word in words)
    is_another_list = re.fullmatch(r"\W*\d+\W*", wrapper)
    if is_known and re.fullmatch(r"[&*]?[\w .:<>()\[{}!$@]*&?", code) and not is_another_list:
        return
    function = re.fullmatch(r"(?:new )? ?([A-Za-z&][\w.!]*) ?\(?", code)
    if not function or bracket == "(":
        raise OptionsError(f"cannot tell what {show(wrapper)} does; paste only the bytes")
    doubts.append(f"{function[1]} is not run: the bytes are read as they are written")


def _items(body: str, bracket: str) -> list[str]:
    if ";" not in body:
        return body.replace(",", " ").split()
    # F#, OCaml and MATLAB's columns. With other separators too, it would be a matrix.
    items = [item.strip() for item in body.removesuffix(";").split(";")]
    if len(items) == 2 and bracket != "[|" and not items[1].endswith("y"):
        raise OptionsError(f"in Rust, [{show(body)[1:-1]}] repeats a byte; use commas")
    return items


def _check_quoted_digits(items: set[str]) -> None:
    has_numbers = any(item[0].isdigit() for item in items)
    if has_numbers and any(re.fullmatch(r"'\d'", item) for item in items):
        raise OptionsError("a digit in quotes is a character in C; write its number")


def from_items(items: list[str]) -> bytes:
    values = {item: _byte(item) for item in dict.fromkeys(items)}
    return bytes(map(values.__getitem__, items))


def _byte(item: str) -> int:
    """An item of an array is decimal unless it starts with 0x, as in every language."""
    match = re.fullmatch(_ITEM, re.sub(r"^'\\x", "'0x", item))
    if not match or not -128 <= int(match[2], 0) <= 255:
        raise OptionsError(f"expected a byte such as 0x32 or 50, got {show(item)}")
    return int(match[2], 0) % 256  # Java's bytes are signed.


def from_digits(text: str) -> bytes:
    words, has_commas = text.replace(",", " ").replace("\\x", " 0x").split(), "," in text
    values = {word: _digits(word, has_commas) for word in dict.fromkeys(words)}
    return bytes.fromhex("".join(map(values.__getitem__, words)))


def _digits(word: str, has_commas: bool) -> str:
    match = re.fullmatch(r"(?i)(0x)?([0-9a-f]+)", word, re.ASCII)
    if not match:
        raise OptionsError(f"expected hex digits or an array of bytes, got {show(word)}")
    prefix, digits = match.groups()
    if has_commas and not prefix:
        raise OptionsError(
            f"{show(word)} could be hex or decimal; write 0x before each hex byte, "
            "or put decimal ones in brackets"
        )
    if len(digits) % 2 and not (prefix and len(digits) == 1):
        raise OptionsError(f"{show(word)} has an odd number of hex digits")
    return digits.zfill(2)
