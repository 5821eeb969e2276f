"""The kinds of scalar that a field can hold, each with its checks and its spellings."""

from __future__ import annotations

import binascii
import enum
import math
import os
import re
import struct
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from optproto._core.document import Bare
from optproto._core.errors import OptionsError, OutOfBoundsError, show

_DECIMAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_INFINITY = r"(?i)([+-]?)(?:\.?inf|infinity)"
_FLOAT32_MAX = (2 - 2**-23) * 2**127
_TRUTH = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


class Kind:
    """A type of value. "Raw" is the form in which a protobuf message holds it."""

    name: str
    expected: str
    can_fault = False

    def check(self, value: Any) -> Any:
        """The raw form of a setter's argument. Raises TypeError or OptionsError."""
        raise NotImplementedError

    def read(self, value: Any) -> Any:
        """The raw form of a value in a document. Raises OptionsError."""
        try:
            return self.check(value)
        except TypeError:
            raise self.misfit(value) from None

    def fault(self, raw: Any) -> str | None:
        """What is wrong with a value that came off the wire, and so past every check."""
        try:
            self.check(raw)
        except OptionsError as error:
            return str(error)
        return None

    def to_python(self, raw: Any) -> Any:
        return raw

    def to_plain(self, raw: Any) -> Any:
        return raw

    def to_protojson(self, raw: Any) -> Any:
        return raw

    def to_canonical(self, raw: Any) -> bytes:
        """The value's part of a fingerprint."""
        return b"%d" % raw

    def misfit(self, value: object) -> OptionsError:
        return OptionsError(f"expected {self.expected}, got {show(value)}")

    def refuse_type(self, value: object) -> NoReturn:
        got = f"{type(value).__module__}.{type(value).__name__}".removeprefix("builtins.")
        raise TypeError(f"expected {self.expected}, got {got}")


def from_numpy(value: Any) -> Any:
    return value.item() if type(value).__module__ == "numpy" and value.shape == () else value


def _is_number(value: object, kinds: type | tuple[type, ...]) -> bool:
    return isinstance(value, kinds) and not isinstance(value, (bool, enum.Enum))


def _number_text(value: str) -> str:
    """Unquoted, YAML and TOML allow 1_000. In quotes it is text, as ProtoJSON has it."""
    text = value.strip()
    return re.sub(r"(?<=[0-9])_(?=[0-9])", "", text) if isinstance(value, Bare) else text


class BoolKind(Kind):
    name = "bool"
    expected = "true or false"

    def check(self, value: Any) -> bool:
        if value is True or value is False:
            return value
        unwrapped = from_numpy(value)
        return unwrapped if isinstance(unwrapped, bool) else self.refuse_type(value)

    def read(self, value: Any) -> Any:
        if value is True or value is False:
            return value
        if _is_number(value, int) and value in (0, 1):
            return bool(value)
        if isinstance(value, str) and value.strip().lower() in _TRUTH:
            return _TRUTH[value.strip().lower()]
        return super().read(value)


class IntKind(Kind):
    expected = "an integer"

    def __init__(
        self, bits: int, signed: bool, low: int | None = None, high: int | None = None
    ) -> None:
        self.name = f"int{bits}" if signed else f"uint{bits}"
        self.is_wide = bits == 64
        self.can_fault = low is not None or high is not None
        self.low = (-(2 ** (bits - 1)) if signed else 0) if low is None else low
        self.high = 2 ** (bits - signed) - 1 if high is None else high

    def check(self, value: Any) -> int:
        if type(value) is not int:
            unwrapped = from_numpy(value)
            value = int(unwrapped) if _is_number(unwrapped, int) else self.refuse_type(value)
        if value < self.low:
            raise OutOfBoundsError(f"{show(value)} is below the minimum, {self.low}")
        if value > self.high:
            raise OutOfBoundsError(f"{show(value)} is above the maximum, {self.high}")
        return value  # type: ignore[no-any-return]

    def read(self, value: Any) -> Any:
        if type(value) is str and len(value) < 21 and value.isascii() and value.isdigit():
            value = value if value[0] == "0" else int(value)  # As ProtoJSON writes 64 bits.
        if type(value) is int and self.low <= value <= self.high:
            return value
        if isinstance(value, float):
            value = Bare(float(value))
        return super().read(self._parse(value) if isinstance(value, str) else value)

    def _parse(self, value: str) -> int:
        text = _number_text(value)
        if isinstance(value, Bare) and re.fullmatch(r"0x[0-9a-fA-F]{1,32}", text):
            return int(text, 16)
        if len(text) > 100 or not re.fullmatch(_DECIMAL, text):
            raise self.misfit(value)
        if re.match(r"[+-]?0[0-9]", text):
            raise OptionsError(f"{text} has a leading zero, which some readers take for octal")
        if text.lstrip("+-").isdigit():
            return int(text)
        if abs(float(text)) >= 2**53:
            raise OptionsError(f"{text} is too large to be exact; write it with digits alone")
        # Comparing digits tells 8.0 from 8.0000000000000000001, which are the same float.
        whole = round(float(text))
        digits = re.sub(r"[eE].*|\D", "", text).strip("0")
        if whole != float(text) or digits != str(abs(whole)).strip("0"):
            raise self.misfit(value)
        return whole

    def to_protojson(self, raw: int) -> int | str:
        return str(raw) if self.is_wide else raw


class FloatKind(Kind):
    expected = "a number"
    can_fault = True

    def __init__(self, bits: int) -> None:
        self.name = "float" if bits == 32 else "double"
        self.is_wide = bits == 64

    def check(self, value: Any) -> float:
        number = from_numpy(value)
        if not _is_number(number, (int, float)):
            self.refuse_type(value)
        try:
            stored = float(number) if self.is_wide else _to_float32(float(number))
        except OverflowError:
            raise OptionsError(f"{show(number)} is too large for a {self.name}") from None
        if math.isnan(stored):
            raise OptionsError("NaN is not allowed")
        if number and not stored:
            raise OptionsError(f"{show(number)} is too small for a {self.name}; it would be 0")
        return stored + 0.0  # Turns -0.0, on whose equality the backends disagree, into 0.0.

    def read(self, value: Any) -> Any:
        return super().read(self._parse(value) if isinstance(value, str) else value)

    def _parse(self, value: str) -> float:
        text = _number_text(value)
        if infinity := re.fullmatch(_INFINITY, text, re.ASCII):
            return float(infinity[1] + "inf")
        if text.lower().lstrip("+-.") == "nan":
            return math.nan
        if not re.fullmatch(_DECIMAL, text):
            raise self.misfit(value)
        if re.match(r"[+-]?0[0-9]", text):
            raise OptionsError(f"{show(value)} has a leading zero, which may mean octal")
        number = float(text)
        if math.isinf(number) or (not number and re.match(r"[^eE]*[1-9]", text)):
            raise OptionsError(f"{show(value)} is outside the range of a {self.name}")
        return number

    def to_python(self, raw: float) -> float:
        """For 32 bits, the shortest decimal that is stored alike: 0.1, not 0.10000000149."""
        if not self.is_wide and math.isfinite(raw):
            for digits in range(1, 10):
                short = float(f"{raw:.{digits}g}")
                if abs(short) <= _FLOAT32_MAX and _to_float32(short) == _to_float32(raw):
                    return short
        return raw

    to_plain = to_python

    def to_protojson(self, raw: float) -> float | str:
        if math.isfinite(raw):
            return self.to_python(raw)
        return "NaN" if math.isnan(raw) else "Infinity" if raw > 0 else "-Infinity"

    def to_canonical(self, raw: float) -> bytes:
        if math.isnan(raw):
            return b"7ff8000000000000"
        return binascii.hexlify(struct.pack(">d", raw + 0.0))


def _to_float32(number: float) -> float:
    rounded: float = struct.unpack("<f", struct.pack("<f", number))[0]
    return rounded


class TextForm(NamedTuple):
    """How a family spells the text in one of its fields."""

    # Gives the spelling to store, or raises OptionsError.
    normalise: Callable[[Any], str]
    # An enum whose members may stand for the text; a list takes a lone one too.
    members: type[enum.Enum] | None = None
    # In a document, splits one text that is given for a whole list.
    split: Callable[[str], list[str]] | None = None


class TextKind(Kind):
    name = "string"
    expected = "text"
    form: TextForm | None = None

    def check(self, value: Any) -> str:
        form = self.form
        if form is None and type(value) is str and value.isascii():
            return value
        if form and form.members and isinstance(value, form.members):
            return form.normalise(value)
        if type(value) is not str:
            text = os.fspath(value) if isinstance(value, os.PathLike) else value
            value = str.__str__(text) if isinstance(text, str) else self.refuse_type(value)
        if not value.isascii() and re.search("[\ud800-\udfff]", value):
            raise OptionsError(f"{show(value)} is not valid Unicode")
        return form.normalise(value) if form else value

    def read(self, value: Any) -> Any:
        if type(value) is str and self.form is None and value.isascii():
            return value
        # An integer keeps its digits. A float may not have, so parsers hand those over as text.
        is_digits = type(value) is int and value.bit_length() <= 128
        return super().read(str(value) if is_digits else value)

    def to_canonical(self, raw: str) -> bytes:
        data = raw.encode()
        return b"%d:%b" % (len(data), data)


class BytesKind(Kind):
    name = "bytes"
    expected = "bytes (base64 in a file)"

    def check(self, value: Any) -> bytes:
        is_bytes = isinstance(value, (bytes, bytearray, memoryview))
        return bytes(value) if is_bytes else self.refuse_type(value)

    def read(self, value: Any) -> Any:
        if not isinstance(value, str):
            return super().read(value)
        digits = "".join(value.split()).rstrip("=").replace("-", "+").replace("_", "/")
        if len(digits) % 4 != 1 and re.fullmatch(r"[A-Za-z0-9+/]*", digits):
            data = binascii.a2b_base64(digits + "=" * (-len(digits) % 4))
            # Leftover bits mean that the text was never base64.
            if self.to_plain(data).rstrip("=") == digits:
                return data
        raise self.misfit(value)

    def to_plain(self, raw: bytes) -> str:
        return binascii.b2a_base64(raw, newline=False).decode()

    to_protojson = to_plain

    def to_canonical(self, raw: bytes) -> bytes:
        return b"%d:%b" % (len(raw), raw)
