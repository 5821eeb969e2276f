"""Duration and Timestamp. Their nanoseconds stay in the message; Python shows microseconds."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone
from typing import Any

from optproto._base.errors import OptionsError, OutOfBoundsError, Problem
from optproto._base.wording import quoting
from optproto._model.kinds.kind import Json, Kind, parse_range
from optproto._model.well_known.simple import WellKnownKind
from optproto._syntax.nodes import Unquoted

_NANOS = 10**9
_UNITS = {"h": 3600 * _NANOS, "m": 60 * _NANOS, "s": _NANOS, "ms": 10**6, "us": 1000, "ns": 1}
_PART = r"(?=\.?[0-9])([0-9]{0,30})(?:\.([0-9]{1,30}))?(ms|us|ns|h|m|s)"
# The same for a JSON Schema, whose validator may be Go's, which has no lookahead.
_PORTABLE_PART = r"([0-9]{1,30}(\.[0-9]{1,30})?|\.[0-9]{1,30})(ms|us|ns|h|m|s)"
_LONGEST_SECONDS = 315_576_000_000
_RFC_3339 = r"(?ai)(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:[0-5]\d)?"
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_SECONDS_OF_TIMESTAMPS = range(-62_135_596_800, 253_402_300_800)
_MICROSECOND = timedelta(microseconds=1)


class _TimeKind(WellKnownKind):
    other_argument_types = ("builtins.str",)
    has_rules = True

    def to_protojson(self, raw: Any) -> str:
        self.to_python(raw)  # Raises if it is out of range.
        return str(raw.ToJsonString())

    def to_shown(self, raw: Any) -> Any:
        is_exact = raw.nanos % 1000 == 0 and super().problem_in(raw) is None
        return self.to_python(raw) if is_exact else self.schema.to_python(raw)


class DurationKind(_TimeKind):
    expected = "a duration with its unit, such as 30s or 500ms"
    python_type = "datetime.timedelta"

    def within(self, text: str) -> Kind:
        kind = DurationKind(self.schema)
        kind.range = parse_range(text, lambda end: self.read(end).ToNanoseconds())
        return kind

    def check(self, value: Any) -> Any:
        raw = super().check(value)
        if self.range and (problem := self.problem_in(raw)):
            raise OutOfBoundsError([problem])
        return raw

    def problem_in(self, raw: Any) -> Problem | None:
        problem = super().problem_in(raw)
        if not problem and self.range and not self.range.holds(raw.ToNanoseconds()):
            return self.range.refusal(Unquoted(self.to_protojson(raw))).problems[0]
        return problem

    def from_python(self, value: Any) -> Any:
        if isinstance(value, timedelta):
            total = value // _MICROSECOND * 1000
        else:
            total = self._parse(value) if isinstance(value, str) else self.refuse_type(value)
        (seconds, nanos), sign = divmod(abs(total), _NANOS), -1 if total < 0 else 1
        if seconds > _LONGEST_SECONDS:
            raise OptionsError(quoting("{} is longer than the limit, 10,000 years", value))
        return self.schema.message_class(seconds=sign * seconds, nanos=sign * nanos)

    def _parse(self, value: str) -> int:
        text = value.strip().replace("\xb5", "u").replace("\u03bc", "u")
        if not re.fullmatch(rf"[+-]?(?:{_PART}){{1,6}}", text):
            raise self.unexpected(value)
        total = 0
        for whole, fraction, unit in re.findall(_PART, text):
            nanos, rest = divmod(int(whole + fraction) * _UNITS[unit], 10 ** len(fraction))
            if rest:
                raise OptionsError(quoting("{} is finer than a nanosecond", value))
            total += nanos
        return -total if text[0] == "-" else total

    def to_python(self, raw: Any) -> timedelta:
        seconds, nanos = raw.seconds, raw.nanos
        if abs(seconds) > _LONGEST_SECONDS or abs(nanos) >= _NANOS or seconds * nanos < 0:
            raise OptionsError(f"{seconds} seconds and {nanos} nanoseconds are not a duration")
        return timedelta(seconds=seconds, microseconds=int(nanos / 1000))

    def json_schema(self, standard: bool) -> Json:
        if standard:
            return {"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]{1,9})?s$"}
        text = {
            "type": "string",
            "pattern": f"^[+-]?({_PORTABLE_PART})+$",
            "patternErrorMessage": f"expected {self.expected}",  # For an editor.
        }
        parts = {name: {"type": ["integer", "string"]} for name in self.schema.fields}
        return {
            "anyOf": [text, {"type": "object", "properties": parts, "additionalProperties": False}]
        }


class TimestampKind(_TimeKind):
    expected = "a time such as 2030-01-31T12:00:00Z"
    python_type = "datetime.datetime"

    def from_python(self, value: Any) -> Any:
        if isinstance(value, datetime):
            moment, nanos = value.replace(microsecond=0), value.microsecond * 1000
        else:
            moment, nanos = (
                self._parse(value) if isinstance(value, str) else self.refuse_type(value)
            )
        if moment.utcoffset() is None:
            raise OptionsError(f"{moment.isoformat()} has no time zone; add Z or one like +02:00")
        seconds = (moment - _EPOCH) // timedelta(seconds=1)
        if seconds not in _SECONDS_OF_TIMESTAMPS:
            raise OptionsError(f"{moment.isoformat()} is outside the years 1 to 9999 in UTC")
        return self.schema.message_class(seconds=seconds, nanos=nanos)

    def _parse(self, value: str) -> tuple[datetime, int]:
        if not (match := re.fullmatch(_RFC_3339, value.strip())):
            raise self.unexpected(value)
        date, time, fraction, zone = match.groups("")
        try:
            moment = datetime.fromisoformat(f"{date}T{time}{zone.upper().replace('Z', '+00:00')}")
        except ValueError as error:
            raise OptionsError(quoting(f"{{}} is not a time: {error}", value)) from None
        return moment, int(fraction.ljust(9, "0"))

    def to_python(self, raw: Any) -> datetime:
        seconds, nanos = raw.seconds, raw.nanos
        if seconds not in _SECONDS_OF_TIMESTAMPS or not 0 <= nanos < _NANOS:
            raise OptionsError(f"{seconds} seconds and {nanos} nanoseconds are not a timestamp")
        return _EPOCH + timedelta(seconds=seconds, microseconds=nanos // 1000)

    def json_schema(self, standard: bool) -> Json:
        return {"type": "string", "format": "date-time"}
