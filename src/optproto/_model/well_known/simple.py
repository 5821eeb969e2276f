"""What the well-known types have in common; the wrappers of one scalar; and FieldMask."""

from __future__ import annotations

import re
from typing import Any

from optproto._base.errors import OptionsError, Problem
from optproto._model.kinds.kind import Json, Kind
from optproto._model.kinds.text import TextKind
from optproto._model.schema import Schema
from optproto._syntax.nodes import is_list

_TEXT = TextKind()


class WellKnownKind(Kind):
    """A message on the wire and in a fingerprint, and a plain value everywhere else."""

    schema: Schema
    reads_fields = True

    def __init__(self, schema: Schema) -> None:
        self.schema, self.name = schema, schema.name

    def check(self, value: Any) -> Any:
        is_options = getattr(type(value), "_schema", None) is self.schema
        if is_options or isinstance(value, self.schema.message_class):
            raw = self.schema.check(value)
            self.to_python(raw)  # Raises if it is out of range.
            return raw
        return self.from_python(value)

    def from_python(self, value: Any) -> Any:
        raise NotImplementedError

    def problem_in(self, raw: Any) -> Problem | None:
        try:
            self.to_python(raw)
        except OptionsError as error:
            return error.problems[0]
        return None

    def to_plain(self, raw: Any) -> Any:
        return self.to_protojson(raw)

    def to_canonical(self, raw: Any) -> bytes:
        return self.schema.to_canonical(raw)


class WrapperKind(WellKnownKind):
    def __init__(self, schema: Schema, scalar: Kind) -> None:
        super().__init__(schema)
        self.scalar, self.range = scalar, scalar.range
        self.expected, self.has_rules, self.doubt = scalar.expected, scalar.has_rules, scalar.doubt
        self.python_type = scalar.python_type
        self.other_argument_types = scalar.other_argument_types

    def bounded(self, low: int | None, high: int | None) -> Kind:
        return WrapperKind(self.schema, self.scalar.bounded(low, high))

    def within(self, text: str) -> Kind:
        return WrapperKind(self.schema, self.scalar.within(text))

    def check(self, value: Any) -> Any:
        return self.from_python(super().check(value).value)  # A whole message has bounds too.

    def from_python(self, value: Any) -> Any:
        return self.schema.message_class(value=self.scalar.check(value))

    def read(self, value: Any) -> Any:
        return self.schema.message_class(value=self.scalar.read(value))

    def problem_in(self, raw: Any) -> Problem | None:
        return self.scalar.problem_in(raw.value)

    def to_python(self, raw: Any) -> Any:
        return self.scalar.to_python(raw.value)

    def to_plain(self, raw: Any) -> Any:
        return self.scalar.to_plain(raw.value)

    def to_protojson(self, raw: Any) -> Any:
        return self.scalar.to_protojson(raw.value)

    def json_schema(self, standard: bool) -> Json:
        return self.scalar.json_schema(standard)


class FieldMaskKind(WellKnownKind):
    expected = "a list of paths"
    python_type = "builtins.tuple[builtins.str, ...]"
    other_argument_types = ("gencode.ListOf[builtins.str]",)

    def from_python(self, value: Any) -> Any:
        paths = map(_TEXT.check, value) if is_list(value) else self.refuse_type(value)
        return self.schema.message_class(paths=list(paths))

    def read(self, value: Any) -> Any:
        if isinstance(value, str):  # ProtoJSON's text, in which the names are in camelCase.
            text = re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), value)
            value = [path.strip() for path in text.split(",") if path.strip()]
        return super().read(value)

    def to_python(self, raw: Any) -> tuple[str, ...]:
        return tuple(raw.paths)

    def to_plain(self, raw: Any) -> list[str]:
        return list(raw.paths)

    def to_protojson(self, raw: Any) -> str:
        text = re.sub("_([a-z])", lambda letter: letter[1].upper(), ",".join(raw.paths))
        if "_" in text or self.read(text).paths != raw.paths:
            raise OptionsError(f"JSON cannot spell the field mask {list(raw.paths)}")
        return text

    def json_schema(self, standard: bool) -> Json:
        paths = {"type": "array", "items": {"type": "string"}}
        return {"type": "string"} if standard else {"anyOf": [{"type": "string"}, paths]}
