"""Enums: the base of the public classes, and the kind that fields hold."""

from __future__ import annotations

import enum
import os
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from google.protobuf.descriptor import EnumDescriptor

from optproto._core.errors import OptionsError, did_you_mean, fold, show
from optproto._core.scalars import IntKind, Kind, from_numpy
from optproto.v1 import annotations_pb2

_E = TypeVar("_E", bound="OptionsEnum")
_UNRECOGNIZED = "UNRECOGNIZED"
_NUMBER = IntKind(32, signed=True)
_MOST_NAMES_LISTED = 10
_kinds: dict[str, EnumKind] = {}


class OptionsEnum(enum.IntEnum):
    """An enum that keeps a number it does not know, under the name UNRECOGNIZED."""

    @property
    def is_recognized(self) -> bool:
        """False for a number that a newer schema sent."""
        return self._name_ != _UNRECOGNIZED

    @classmethod
    def _missing_(cls: type[_E], value: object) -> _E | None:
        # Zero is a member, or means unspecified, which reads as None.
        if type(value) is not int or value == 0 or not _NUMBER.low <= value <= _NUMBER.high:
            return None
        member = int.__new__(cls, value)
        member._name_, member._value_ = _UNRECOGNIZED, value
        return member

    def __repr__(self) -> str:
        name = type(self).__qualname__
        return f"{name}.{self._name_}" if self.is_recognized else f"{name}({self._value_})"

    def __str__(self) -> str:
        return self._name_ if self.is_recognized else repr(self)

    def __format__(self, spec: str) -> str:
        return format(self._value_ if spec.endswith(tuple("bdoxX")) else str(self), spec)

    def __hash__(self) -> int:
        return hash(self._value_)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return type(self), (self._value_,)


def member_names(proto_names: list[str]) -> list[str]:
    """An enum's value names without the prefix that they share."""
    prefix = os.path.commonprefix(proto_names).rfind("_") + 1  # noqa: RUF071 (not paths)
    return [name[prefix:] for name in proto_names]


class _Members(dict[int, "OptionsEnum | None"]):
    """Members by number. A lookup here is several times quicker than calling the enum."""

    cls: type[OptionsEnum]

    def __missing__(self, number: int) -> OptionsEnum:
        return self.cls(number)


class EnumKind(Kind):
    cls: type[OptionsEnum]

    def __init__(self, descriptor: EnumDescriptor) -> None:
        self.descriptor = descriptor
        self.members = _Members({0: None})
        self.to_python = self.members.__getitem__  # type: ignore[method-assign,assignment]
        self.name = descriptor.full_name.removeprefix(descriptor.file.package + ".")
        self.expected = f"{descriptor.name} or its name"
        self.proto_names = {value.number: value.name for value in descriptor.values}
        self.names = dict(
            zip(self.proto_names, member_names([*self.proto_names.values()]), strict=True)
        )
        self.zero_is_unset = self.names[0] == "UNSPECIFIED"
        if self.zero_is_unset:
            del self.names[0]

    @cached_property
    def aliases(self) -> dict[str, int]:
        return {
            alias: value.number
            for value in self.descriptor.values
            for alias in value.GetOptions().Extensions[annotations_pb2.enum_value].aliases
        }

    @cached_property
    def qualifier(self) -> str:
        return self.descriptor.GetOptions().Extensions[annotations_pb2.enum_type].qualifier

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Every spelling: the usual ones as they are, which is quick, and all of them folded."""
        short = {name: number for number, name in self.names.items()} | self.aliases
        exact = short | {name: number for number, name in self.proto_names.items()}
        qualified = {self.qualifier + name: number for name, number in short.items()}
        return exact | {fold(name): number for name, number in (exact | qualified).items()}

    def check(self, value: Any) -> int:
        if type(value) is self.cls:
            return value._value_
        if "true" in self.aliases and isinstance(truth := from_numpy(value), bool):
            return self.aliases[show(truth)]
        if not isinstance(value, str):
            self.refuse_type(value)
        number = self.numbers.get(value)
        if number is None:
            number = self.numbers.get(fold(value))
        if number not in self.names:
            raise OptionsError(f"unknown {self.descriptor.name} {show(value)}{self._hint(value)}")
        return number

    def _hint(self, value: str) -> str:
        names = self.names.values()
        choices = f"; use one of {', '.join(names)}" if len(names) <= _MOST_NAMES_LISTED else ""
        return did_you_mean(value.removeprefix(self.qualifier), names) or choices

    def read(self, value: Any) -> Any:
        if isinstance(value, str) and (number := self.numbers.get(value)) is not None:
            return number  # ProtoJSON may name the unspecified value; a setter may not.
        if type(value) is int:
            return _NUMBER.read(value)
        if isinstance(value, str) and re.fullmatch(r"\s*-?\d+\s*", value):
            number = _NUMBER.read(value)
            # Our numbers are not the runtime's: 6 is float32 to c10, and FLOAT16 here.
            if self.zero_is_unset and number in self.proto_names:
                raise OptionsError(
                    f"write a name, not {number}: the runtime numbers them otherwise"
                )
            return number
        return super().read(value)

    def to_plain(self, raw: int) -> str | int:
        return self.names.get(raw, raw)

    def to_protojson(self, raw: int) -> str | int:
        return self.proto_names.get(raw, raw)


def enum_kind(descriptor: EnumDescriptor) -> EnumKind:
    if descriptor.full_name not in _kinds:
        _kinds[descriptor.full_name] = EnumKind(descriptor)
    return _kinds[descriptor.full_name]


def declares(descriptor: Any) -> Callable[[type[_E]], type[_E]]:
    """Marks a generated class as the Python form of a proto enum."""

    def bind(cls: type[_E]) -> type[_E]:
        kind = enum_kind(descriptor)
        kind.cls = kind.members.cls = cls
        kind.members.update({member._value_: member for member in cls})
        cls.__module__ = public_module(descriptor)
        return cls

    return bind


def public_module(descriptor: Any) -> str:
    """The family's package. Pickles name it, so that they outlive a move of private files."""
    package: str = descriptor.file.package
    return package.rpartition(".")[0]
