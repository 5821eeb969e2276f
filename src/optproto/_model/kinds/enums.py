"""Enums: the base of the public classes, and the kind that fields hold."""

from __future__ import annotations

import enum
import re
from functools import cached_property
from typing import Any, TypeVar

from optproto._base.errors import Doubt, OptionsError, Problem, UnknownNameError
from optproto._base.pydantic_types import PydanticSerializer, field_type
from optproto._base.wording import Bare, Spellings, did_you_mean, fold, quoting, show
from optproto._model.forms import EnumForm, family_of, form_of
from optproto._model.kinds.kind import Binder, Json, NamedKind
from optproto._model.kinds.scalars import IntKind, from_numpy
from optproto._model.names import member_names
from optproto._syntax.nodes import Unquoted
from optproto.v1 import annotations_pb2

_E = TypeVar("_E", bound="OptionsEnum")
_NUMBER = IntKind(32, signed=True)
_DIGITS = r"\s*-?[0-9]{1,20}\s*"
_MOST_NAMES_LISTED = 10


class OptionsEnum(enum.IntEnum):
    """An enum that keeps a number it does not know, under the name UNRECOGNIZED.

    Called with text, it reads that as a config file does.
    """

    _value_: int
    _kind: EnumKind

    @property
    def is_recognized(self) -> bool:
        """False for a number that a newer schema sent."""
        return self._value_ in self._kind.proto_names

    @classmethod
    def _missing_(cls: type[_E], value: object) -> _E | None:
        if isinstance(value, str):
            return cls(cls._kind.read(Unquoted(value)))
        # Zero is a member, or means unspecified, which reads as None.
        if type(value) is not int or value == 0 or not _NUMBER.low <= value <= _NUMBER.high:
            return None
        member = int.__new__(cls, value)
        member._name_, member._value_ = "UNRECOGNIZED", value
        return member

    def __repr__(self) -> str:
        name = type(self).__qualname__
        return f"{name}.{self._name_}" if self.is_recognized else f"{name}({self._value_})"

    def __str__(self) -> str:
        return self._name_ if self.is_recognized else repr(self)

    def __format__(self, spec: str) -> str:
        return format(self._value_ if spec.endswith(tuple("bdoxX")) else str(self), spec)

    __hash__ = int.__hash__

    __pydantic_serializer__ = PydanticSerializer()

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        def read(value: object) -> OptionsEnum:
            if (member := cls._kind.to_python(cls._kind.read(value))) is None:
                raise cls._kind.unexpected(value)
            return cls(member)

        return field_type(cls, read, lambda member: cls._kind.to_plain(int(member)))

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: object, handler: object) -> Json:
        return cls._kind.json_schema(standard=False)

    def __deepcopy__(self: _E, memo: object = None) -> _E:
        return self

    __copy__ = __deepcopy__

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return self._kind.binder.reduce(self._kind, type(self), self._value_)


class _Members(dict[int, "OptionsEnum | None"]):
    """Members by number. A lookup here is several times quicker than calling the enum."""

    kind: EnumKind

    def __missing__(self, number: int) -> OptionsEnum | None:
        kind = self.kind
        member = None if kind.zero_is_unset and not number else kind.cls(number)
        if member is None or (number in kind.names and kind._cls is not None):
            self[number] = member
        return member


class EnumKind(NamedKind):
    fast_test, fast_raw = "type({value}) in {classes}", "{value}._value_"

    def __init__(self, descriptor: Any, binder: Binder) -> None:
        super().__init__(descriptor, binder, family_of(descriptor))
        self.form: EnumForm = form_of(descriptor) or EnumForm()
        self.expected = f"{descriptor.name} or its name"
        # A closed enum, as in proto2, cannot hold a number that it does not know.
        self.is_closed: bool = descriptor.is_closed
        self.takes_null = self.full_name == "google.protobuf.NullValue"
        self.values: dict[str, int] = {value.name: value.number for value in descriptor.values}
        python_names = member_names(descriptor.name, self.values, self.form.prefix)
        # The members of the Python class. Of several names for one number, the first is its own.
        self.member_numbers = {python_names[name]: n for name, n in self.values.items()}
        # In a built-in enum, UNSPECIFIED is no member: it reads as None.
        self.zero_is_unset = bool(self.family) and self.member_numbers.get("UNSPECIFIED") == 0
        if self.zero_is_unset:
            del self.member_numbers["UNSPECIFIED"]
        self.proto_names: dict[int, str] = {}
        self.names: dict[int, str] = {}  # As YAML and `to_dict` spell them.
        for name, number in self.values.items():
            self.proto_names.setdefault(number, name)
            if (short := python_names[name]) in self.member_numbers:
                is_clear = name.endswith(short) and short not in self.values
                self.names.setdefault(number, short if is_clear else name)
        with_options = [value for value in descriptor.values if value.has_options]
        # A number is deprecated only if each of its names is.
        gone = [value for value in with_options if value.GetOptions().deprecated]
        self.deprecated_numbers = {value.number for value in gone} - {
            value.number for value in descriptor.values if gone and value not in gone
        }
        self.former_names = {
            spelt: value.number
            for value in with_options
            for name in value.GetOptions().Extensions[annotations_pb2.enum_value].formerly
            for spelt in (name, *member_names(descriptor.name, [name], self.form.prefix).values())
        }
        self.members = _Members()
        self.members.kind = self
        self.to_python = self.members.__getitem__  # type: ignore[method-assign,assignment]

    def forget_class(self) -> None:
        super().forget_class()
        self.members.clear()

    @cached_property
    def aliases(self) -> dict[str, int]:
        return {
            alias: value.number
            for value in self.descriptor.values
            for alias in value.GetOptions().Extensions[annotations_pb2.enum_value].aliases
        }

    @cached_property
    def other_argument_types(self) -> tuple[str, ...]:  # type: ignore[override]
        truth = "builtins.bool" if "true" in self.aliases else None
        return tuple(filter(None, ("builtins.str", truth, self.form.runtime_type)))

    @cached_property
    def qualifier(self) -> str:
        return str(self.descriptor.GetOptions().Extensions[annotations_pb2.enum_type].qualifier)

    @cached_property
    def numbers(self) -> Spellings[int]:
        """By every name that a file may use."""
        short = self.aliases | self.member_numbers
        qualified = {self.qualifier + name: number for name, number in short.items()}
        return Spellings(self.former_names | qualified | short | self.values)

    def is_former_name(self, text: str) -> bool:
        current = map(fold, (*self.values, *self.member_numbers))
        return fold(text) in map(fold, self.former_names) and fold(text) not in current

    def doubt(self, text: str) -> Problem | None:
        if re.fullmatch(_DIGITS, text) and (given := int(text.strip())) not in self.proto_names:
            advice = "to keep a number from a newer schema, allow newer-schema"
            cause = f"{{}} is not a known {self.name}{self._hint(text)}; {advice}"
            return Problem("", quoting(cause, given), code="newer-schema")
        if (
            not (self.former_names and self.is_former_name(text))
            or (number := self.numbers.find(text)) is None
        ):
            return None
        message = quoting("{} is an old name; write {}", Bare(text), Bare(self.proto_names[number]))
        return Doubt("", message, code="old-name")

    def check(self, value: Any) -> int:
        if isinstance(value, OptionsEnum) and value._kind.full_name == self.full_name:
            if not self.is_closed:
                self.classes.add(type(value))
            return self._storable(value._value_)
        if "true" in self.aliases and isinstance(truth := from_numpy(value), bool):
            return self.aliases[show(truth)]
        if not isinstance(value, str):
            from_runtime = self.form.from_runtime
            value = (from_runtime and from_runtime(value)) or self.refuse_type(value)
        number = self.numbers.find(value)
        if number not in self.names:
            unknown = f"unknown {self.descriptor.name} {{}}"
            raise UnknownNameError(quoting(unknown, value, hint=self._hint(value)))
        return number

    def _storable(self, number: int) -> int:
        if self.is_closed and number not in self.proto_names:
            unknown = f"unknown {self.descriptor.name} {{}}"
            raise OptionsError(quoting(unknown, number, hint=self._hint(str(number))))
        return number

    def _hint(self, value: str) -> str:
        if self.form.hint and (hint := self.form.hint(value)):
            return hint
        names = self.names.values()
        choices = f"; use one of {', '.join(names)}" if len(names) <= _MOST_NAMES_LISTED else ""
        return did_you_mean(value.removeprefix(self.qualifier), names) or choices

    def read(self, value: Any) -> Any:
        if isinstance(value, str) and (number := self.numbers.get(value)) is not None:
            return number  # ProtoJSON may name the unspecified value; a setter may not.
        if type(value) is int or (isinstance(value, str) and re.fullmatch(_DIGITS, value)):
            number = _NUMBER.read(value)
            # Such an enum is numbered from 1, unlike its runtime's, so a number is ambiguous.
            if self.zero_is_unset and number in self.proto_names:
                advice = "write a name, not {}: the runtime numbers them otherwise"
                raise OptionsError(quoting(advice, number))
            return self._storable(number)
        if value is None and self.takes_null:
            return 0
        return super().read(value)

    def to_plain(self, raw: int) -> str | int:
        return self.names.get(raw, raw)

    def to_protojson(self, raw: int) -> str | int | None:
        return None if self.takes_null else self.proto_names.get(raw, raw)

    def json_schema(self, standard: bool) -> Json:
        if standard:
            return {"enum": [None] if self.takes_null else [*self.values]}
        names = [*self.names.values(), *map(str.lower, self.names.values()), *self.aliases]
        names += self.former_names
        booleans = [True, False] if "true" in self.aliases else []
        numbers = [] if self.family else [*self.proto_names]
        return {"enum": [*dict.fromkeys([*names, *self.values]), *booleans, *numbers]}
