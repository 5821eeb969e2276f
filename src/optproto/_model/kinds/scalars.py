"""Booleans, integers and floats."""

from __future__ import annotations

import binascii
import enum
import math
import re
import struct
from typing import Any

from optproto._base.errors import Doubt, OptionsError, OutOfBoundsError, Problem
from optproto._base.wording import Bare, quoting, worded
from optproto._model.kinds.kind import Json, Kind, parse_range
from optproto._syntax.nodes import Unquoted

_DECIMAL = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_INFINITY = r"(?i)([+-]?)(?:\.?inf|infinity)"
_is_plain_decimal = re.compile(r"(?:0|[1-9][0-9]{0,15})(?:\.[0-9]{1,20})?").fullmatch
_FLOAT32_MAX = (2 - 2**-23) * 2**127
_TRUTH = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


def from_numpy(value: Any) -> Any:
    is_scalar = type(value).__module__ == "numpy" and getattr(value, "shape", None) == ()
    return value.item() if is_scalar else value


def _is_number(value: object, kinds: type | tuple[type, ...]) -> bool:
    return isinstance(value, kinds) and not isinstance(value, (bool, enum.Enum))


def _number_text(value: str) -> str:
    """Unquoted, YAML and TOML allow 1_000. In quotes it is text, as ProtoJSON has it."""
    text = value.strip()
    return re.sub(r"(?<=[0-9])_(?=[0-9])", "", text) if isinstance(value, Unquoted) else text


class BoolKind(Kind):
    name = "bool"
    expected = "true or false"
    json_type = "boolean"
    python_type = "builtins.bool"
    raw_is_python = True
    fast_test = "{value} is True or {value} is False"

    def check(self, value: Any) -> bool:
        if value is True or value is False:
            return value
        unwrapped = from_numpy(value)
        return unwrapped if isinstance(unwrapped, bool) else self.refuse_type(value)

    def read(self, value: Any) -> Any:
        if value is True or value is False:
            return value
        if isinstance(value, str) and (truth := _TRUTH.get(value.strip().lower())) is not None:
            return truth
        if _is_number(value, int) and value in (0, 1):
            return bool(value)
        return super().read(value)


class IntKind(Kind):
    expected = "an integer"
    python_type = "builtins.int"
    raw_is_python = True

    def __init__(
        self, bits: int, signed: bool, low: int | None = None, high: int | None = None
    ) -> None:
        self.name = f"int{bits}" if signed else f"uint{bits}"
        self.is_wide = bits == 64
        self.has_rules = low is not None or high is not None
        self.low = (-(2 ** (bits - 1)) if signed else 0) if low is None else low
        self.high = 2 ** (bits - signed) - 1 if high is None else high
        self.fast_test = f"type({{value}}) is int and {self.low} <= {{value}} <= {self.high}"

    def bounded(self, low: int | None, high: int | None) -> Kind:
        kind = IntKind(64 if self.is_wide else 32, self.low < 0, low, high)
        if not self.low <= kind.low <= kind.high <= self.high:
            raise OptionsError(f"min {kind.low} and max {kind.high} are not a range of {self.name}")
        return kind

    def within(self, text: str) -> Kind:
        _, low, high, is_low_open, is_high_open = parse_range(text, self.read)
        least = None if low is None else int(low) + is_low_open
        most = None if high is None else int(high) - is_high_open
        if least is not None and most is not None and least > most:
            raise OptionsError(f"the range {text} holds no integer")
        return self.bounded(least, most)

    def check(self, value: Any) -> int:
        if type(value) is not int:
            unwrapped = from_numpy(value)
            value = int(unwrapped) if _is_number(unwrapped, int) else self.refuse_type(value)
        if value < self.low:
            raise OutOfBoundsError(quoting(f"{{}} is below the minimum, {self.low}", value))
        if value > self.high:
            raise OutOfBoundsError(quoting(f"{{}} is above the maximum, {self.high}", value))
        return value  # type: ignore[no-any-return]

    def read(self, value: Any) -> Any:
        # Digits alone are the usual text: YAML has any number so, and ProtoJSON those of 64 bits.
        if type(value) is not int and isinstance(value, str):
            is_plain = value.isdigit() and value.isascii() and len(value) < 21
            value = int(value) if is_plain and (value[0] != "0" or value == "0") else value
        if type(value) is int and self.low <= value <= self.high:
            return value
        if isinstance(value, float):
            value = Unquoted(float(value))
        return super().read(self._parse(value) if isinstance(value, str) else value)

    def problem_in(self, raw: int) -> Problem | None:
        return None if self.low <= raw <= self.high else super().problem_in(raw)

    def _parse(self, value: str) -> int:
        if re.fullmatch(r"-[1-9][0-9]{0,18}", value):  # Fast path, as for -1 in a shape.
            return int(value)
        text = _number_text(value)
        if isinstance(value, Unquoted) and re.fullmatch(r"0x[0-9a-fA-F]{1,32}", text):
            return int(text, 16)
        if len(text) > 100 or not re.fullmatch(_DECIMAL, text):
            raise self.unexpected(value)
        if re.match(r"[+-]?0[0-9]", text):
            raise OptionsError(
                quoting("{} has a leading zero, which some readers take for octal", Bare(text))
            )
        if text.lstrip("+-").isdigit():
            return int(text)
        if abs(float(text)) >= 2**53:
            raise OptionsError(
                quoting("{} is too large to be exact; write it with digits alone", Bare(text))
            )
        # Comparing digits tells 8.0 from 8.0000000000000000001, which are the same float.
        whole = round(float(text))
        digits = re.sub(r"[eE].*|\D", "", text).strip("0")
        if whole != float(text) or digits != str(abs(whole)).strip("0"):
            raise self.unexpected(value)
        return whole

    def to_protojson(self, raw: int) -> int | str:
        return str(raw) if self.is_wide else raw

    def json_schema(self, standard: bool) -> Json:
        number = {"type": "integer", "minimum": self.low, "maximum": self.high}
        return {"anyOf": [number, self._quoted_json_schema()]} if self.is_wide else number

    def _quoted_json_schema(self) -> Json:
        """ProtoJSON quotes 64-bit numbers, so their bounds take a pattern."""
        signs = [_up_to(self.high)] if self.high >= 0 else []
        signs += ["-" + _up_to(-self.low)] if self.low < 0 else []
        quoted: Json = {"type": "string", "pattern": f"^({'|'.join(signs)})$"}
        if self.low > 0 or self.high < 0:
            too_near = _up_to(self.low - 1) if self.low > 0 else "-" + _up_to(-self.high - 1)
            quoted["not"] = {"pattern": f"^{too_near}$"}
        return quoted


def _up_to(most: int) -> str:
    """A pattern for the numbers from 0 to `most`. A type's own limit is left out, as too long."""
    if most >= 2**63 - 1:
        return "[0-9]+"
    digits = str(most)
    shorter = [f"[0-9]{{1,{len(digits) - 1}}}"] * (most > 9)
    lower = [
        f"{digits[:place]}[0-{int(digit) - 1}][0-9]{{{len(digits) - place - 1}}}"
        for place, digit in enumerate(digits)
        if digit != "0"
    ]
    return f"({'|'.join([*shorter, *lower, digits])})"


class FloatKind(Kind):
    expected = "a number"
    python_type = "builtins.float"
    has_rules = True

    def __init__(self, bits: int) -> None:
        self.name = "float" if bits == 32 else "double"
        self.is_wide = self.raw_is_python = bits == 64
        if self.is_wide:
            self.fast_test = "type({value}) is float and {value} == {value}"  # NaN fails this.

    def within(self, text: str) -> Kind:
        kind = FloatKind(64 if self.is_wide else 32)
        kind.range = parse_range(text, self.read)
        if self.is_wide:
            kind.fast_test = f"type({{value}}) is float and {kind.range.test_source}"
        return kind

    def check(self, value: Any) -> float:
        number = from_numpy(value)
        if not _is_number(number, (int, float)):
            self.refuse_type(value)
        try:
            stored = float(number) if self.is_wide else _to_float32(float(number))
        except OverflowError:
            raise OptionsError(quoting(f"{{}} is too large for a {self.name}", number)) from None
        if math.isnan(stored):
            raise OptionsError(worded("NaN is not allowed"))
        if number and not stored:
            raise OptionsError(
                quoting(f"{{}} is too small for a {self.name}; it would be 0", number)
            )
        if self.range and not self.range.holds(stored):
            raise self.range.refusal(number)
        return stored

    def read(self, value: Any) -> Any:
        number = self._parse(value) if isinstance(value, str) else value
        if type(number) is float and self.is_wide and (not self.range or self.range.holds(number)):
            return number
        # A NaN may come from the wire and be written out, so it must read back.
        if not (type(number) is float and math.isnan(number)):
            return super().read(number)
        if self.range:
            raise self.range.refusal(number)
        return number

    def problem_in(self, raw: float) -> Problem | None:
        if self.range and not self.range.holds(raw):
            return self.range.refusal(self.to_python(raw)).problems[0]
        return Doubt("", "is NaN, not a number", code="nan") if math.isnan(raw) else None

    def _parse(self, value: str) -> float:
        if _is_plain_decimal(value):
            return float(value)
        text = _number_text(value)
        if infinity := re.fullmatch(_INFINITY, text, re.ASCII):
            return float(infinity[1] + "inf")
        if text.lower().lstrip("+-.") == "nan":
            return math.nan
        if not re.fullmatch(_DECIMAL, text):
            raise self.unexpected(value)
        if re.match(r"[+-]?0[0-9]", text):
            raise OptionsError(quoting("{} has a leading zero, which may mean octal", value))
        number = float(text)
        if math.isinf(number) or (not number and re.match(r"[^eE]*[1-9]", text)):
            raise OptionsError(quoting(f"{{}} is outside the range of a {self.name}", value))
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
            return raw if self.is_wide else self.to_python(raw)
        return "NaN" if math.isnan(raw) else "Infinity" if raw > 0 else "-Infinity"

    def to_canonical(self, raw: float) -> bytes:
        if math.isnan(raw):
            return b"7ff8000000000000"
        return binascii.hexlify(struct.pack(">d", raw + 0.0))

    def json_schema(self, standard: bool) -> Json:
        number: Json = {"type": "number"}
        words = ["Infinity", "-Infinity", "NaN"]
        if bounds := self.range:
            words = [word for word in words if bounds.holds(float(word))]
            low = "exclusiveMinimum" if bounds.is_low_open else "minimum"
            high = "exclusiveMaximum" if bounds.is_high_open else "maximum"
            ends = {low: bounds.low, high: bounds.high}.items()
            number |= {
                k: self.to_python(end) for k, end in ends if end is not None and math.isfinite(end)
            }
        return {"anyOf": [number, {"enum": words}]} if words else number


def _to_float32(number: float) -> float:
    rounded: float = struct.unpack("<f", struct.pack("<f", number))[0]
    return rounded
