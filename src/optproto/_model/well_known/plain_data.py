"""Struct, Value and ListValue: plain data, as in JSON."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

from optproto._base.errors import OptionsError, Problem, error_at
from optproto._base.limits import MAX_LEVELS, TOO_DEEP
from optproto._base.paths import print_key
from optproto._base.wording import quoting
from optproto._model.compat import container
from optproto._model.frozen import FrozenMap
from optproto._model.kinds.kind import Json
from optproto._model.kinds.scalars import FloatKind, from_numpy
from optproto._model.kinds.text import TextKind
from optproto._model.well_known.simple import WellKnownKind
from optproto._syntax.nodes import Inherited, Numeral, Unquoted, is_list, pairs_of, span_of

_TEXT, _DOUBLE = TextKind(), FloatKind(64)
# YAML 1.2's core schema.
_TRUTH = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_INTEGER = r"[-+]?[0-9]{1,400}|0o[0-7]{1,400}|0x[0-9a-fA-F]{1,400}"
_FLOAT = r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|[-+]?\.(inf|Inf|INF|nan|NaN|NAN)"


def _typed(text: Unquoted) -> object:
    if re.fullmatch(_INTEGER, text):
        return int(text, 0 if text[:2] in ("0o", "0x") else 10)
    if isinstance(text, Numeral) or re.fullmatch(_FLOAT, text):
        return _DOUBLE.read(Unquoted(re.sub(r"^([-+]?)0+(?=[0-9])", r"\1", text)))
    return _TRUTH.get(text, text)


def _fill_value(raw: Any, value: Any, level: int) -> None:
    value = _typed(value) if isinstance(value, Unquoted) else from_numpy(value)
    if level > MAX_LEVELS:
        raise OptionsError(TOO_DEEP)
    if value is None:
        raw.null_value = 0
    elif isinstance(value, str):
        raw.string_value = _TEXT.check(value)
    elif isinstance(value, bool):
        raw.bool_value = value
    elif isinstance(value, (int, float)):
        raw.number_value = number = _DOUBLE.check(value)
        if math.isinf(number) or (number != value and not _is_printed_as(number, value)):
            raise OptionsError(quoting("JSON's numbers cannot hold {}; write it as text", value))
    elif pairs_of(value) is not None:
        _fill_struct(raw.struct_value, value, level + 1)
    elif is_list(value):
        _fill_list(raw.list_value, value, level + 1)
    else:
        raise TypeError(f"expected plain data, got {type(value).__name__}")


def _is_printed_as(number: float, integer: float) -> bool:
    """Go and JavaScript write a large double as its shortest digits, filled up with zeros."""
    from fractions import Fraction  # Seldom needed.

    return Fraction(repr(number)) == integer


def _fill_struct(raw: Any, mapping: Any, level: int) -> None:
    raw.SetInParent()
    for key, value in pairs_of(mapping) or ():
        try:
            if (name := _TEXT.check(key)) not in raw.fields:
                _fill_value(raw.fields[name], value, level + 1)
            elif not isinstance(key, Inherited):
                raise error_at(span_of(key), "given twice")
        except OptionsError as error:
            raise _under(error, print_key(key)) from None


def _fill_list(raw: Any, items: Any, level: int) -> None:
    raw.SetInParent()
    for index, item in enumerate(items):
        try:
            _fill_value(raw.values.add(), item, level + 1)
        except OptionsError as error:
            raise _under(error, f"[{index}]") from None


def _under(error: OptionsError, step: str) -> OptionsError:
    return error if str(error) == TOO_DEEP else error.under(step)


def _data(raw: Any, as_mapping: Callable[[Any], Any], as_list: Callable[[Any], Any]) -> Any:
    """The plain data in a Struct, a ListValue or a Value."""
    name = raw.DESCRIPTOR.name
    if name == "Struct":
        entries = container(raw, "fields")
        return as_mapping({k: _data(entries[k], as_mapping, as_list) for k in sorted(entries)})
    if name == "ListValue":
        return as_list([_data(item, as_mapping, as_list) for item in container(raw, "values")])
    member = raw.WhichOneof("kind")
    value = None if member in (None, "null_value") else getattr(raw, member)
    if isinstance(value, float):
        if as_list is list and not math.isfinite(value):
            raise OptionsError(f"a Struct's number is {value}, which JSON's data cannot hold")
        is_whole = value.is_integer() and abs(value) <= 2**53 and str(value) != "-0.0"
        return int(value) if is_whole else value
    return _data(value, as_mapping, as_list) if member in ("struct_value", "list_value") else value


class _PlainDataKind(WellKnownKind):
    reads_fields = is_atomic = False

    def to_python(self, raw: Any) -> Any:
        return _data(raw, FrozenMap, tuple)

    def to_protojson(self, raw: Any) -> Any:
        return _data(raw, dict, list)

    def as_container(self, raw: Any) -> tuple[Any, Any] | None:
        return self.parts_field(is_list=False), raw

    def parts_field(self, *, is_list: bool) -> Any:
        """The only field of a Struct or a ListValue."""
        return next(iter(self.schema.fields.values()))


class StructKind(_PlainDataKind):
    expected = "a mapping"
    json_type = "object"
    python_type = "collections.abc.Mapping[builtins.str, typing.Any]"

    def from_python(self, value: Any) -> Any:
        if pairs_of(value) is None:
            self.refuse_type(value)
        _fill_struct(raw := self.schema.message_class(), value, level=2)
        return raw


class ListValueKind(_PlainDataKind):
    expected = "a list"
    json_type = "array"
    python_type = "builtins.tuple[typing.Any, ...]"
    other_argument_types = ("gencode.ListOf[typing.Any]",)

    def from_python(self, value: Any) -> Any:
        if not is_list(value):
            self.refuse_type(value)
        _fill_list(raw := self.schema.message_class(), value, level=2)
        return raw


class ValueKind(_PlainDataKind):
    expected = "plain data"
    python_type = "typing.Any"
    takes_null = True

    def doubt(self, text: str) -> Problem | None:
        if isinstance(text, Unquoted) and re.fullmatch(r"0[0-9]+", text):
            advice = (
                "{} would lose its leading zero; for text quote it, and for a number drop the 0"
            )
            return Problem("", quoting(advice, text), code="leading-zero")
        return None if type(text) is Numeral else _TEXT.doubt(text)

    def from_python(self, value: Any) -> Any:
        _fill_value(raw := self.schema.message_class(), value, level=2)
        return raw

    def as_container(self, raw: Any) -> tuple[Any, Any] | None:
        member = raw.WhichOneof("kind")
        if member not in ("struct_value", "list_value"):
            return None
        return self.schema.fields[member].kind.as_container(getattr(raw, member))

    def parts_field(self, *, is_list: bool) -> Any:
        member = self.schema.fields["list_value" if is_list else "struct_value"]
        return member.kind.parts_field(is_list=is_list)

    def json_schema(self, standard: bool) -> Json:
        return {}
