"""What the well-known types have in common."""

from __future__ import annotations

from typing import Any

from optproto._base.errors import OptionsError, Problem
from optproto._model.kinds.kind import Kind
from optproto._model.schema import Schema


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
