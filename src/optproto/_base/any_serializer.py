"""What pydantic asks a value for under `serialize_as_any`, where it has no field to go by."""

from __future__ import annotations

import sys
from functools import cache
from typing import Any


class PydanticSerializer:
    def __get__(self, instance: object, owner: type) -> Any:
        # Only pydantic asks, and only an instance. Anything that lists a class must not import it.
        if instance is None or "pydantic_core" not in sys.modules:
            return self
        return _serializer_of(owner)


@cache
def _serializer_of(cls: Any) -> Any:
    schema = cls.__get_pydantic_core_schema__(cls, None)
    return sys.modules["pydantic_core"].SchemaSerializer(schema)
