"""Options and enums as field types of pydantic 2. Only pydantic calls these."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.paths import parse_path


def field_type(cls: type, read: Callable[[Any], Any], write: Callable[[Any], Any]) -> Any:
    from pydantic_core import PydanticSerializationUnexpectedValue, core_schema

    def validate(value: Any) -> Any:
        try:
            return read(value)
        except OptionsError as error:
            raise _validation_error(error) from None

    def serialize(value: Any, handler: Any, info: Any) -> Any:
        if not isinstance(value, cls):  # In a union, pydantic offers each value to each type.
            raise PydanticSerializationUnexpectedValue(f"expected {cls.__qualname__}")
        if info.mode_is_json():
            return handler(_finite(write(value)))
        # Only plain data can have some of its fields left out.
        return value if info.include is None and info.exclude is None else handler(write(value))

    serialization = core_schema.wrap_serializer_function_ser_schema(
        serialize, schema=core_schema.any_schema(), info_arg=True
    )
    return core_schema.no_info_plain_validator_function(validate, serialization=serialization)


def _validation_error(error: OptionsError) -> Exception:
    from pydantic_core import InitErrorDetails, PydanticCustomError, ValidationError

    details = []
    for problem in error.problems:
        cause = PydanticCustomError("options", "{message}", {"message": problem.message})
        path = parse_path(problem.path)
        steps = (x if isinstance(x, int) or x.isprintable() else repr(x) for x in path)
        # The input is left out: FastAPI would copy it into every entry, and fail on a NaN in it.
        details.append(InitErrorDetails(type=cause, loc=tuple(steps), input=None))
    return ValidationError.from_exception_data("options", details)


def _finite(data: Any) -> Any:
    """pydantic would write infinity as null."""
    if isinstance(data, dict):
        return {key: _finite(value) for key, value in data.items()}
    if isinstance(data, list):
        return [*map(_finite, data)]
    if isinstance(data, float) and not math.isfinite(data):
        return str(data).replace("inf", "Infinity").replace("nan", "NaN")
    return data


def with_definitions(name: str, definitions: dict[str, Any], handler: Any) -> Any:
    """A reference to `name`. pydantic must make each reference itself, to know where it leads."""
    from pydantic_core import core_schema

    def adopted(part: Any, handler: Any) -> Any:
        if isinstance(part, list):
            return [adopted(each, handler) for each in part]
        if not isinstance(part, dict):
            return part
        if isinstance(reference := part.get("$ref"), str):
            return handler(core_schema.definition_reference_schema(reference.rpartition("/")[2]))
        return {key: adopted(value, handler) for key, value in part.items()}

    def definition(name: str) -> Any:
        hooks = {"pydantic_js_functions": [lambda _, inner: adopted(definitions[name], inner)]}
        return core_schema.any_schema(ref=name, metadata=hooks)

    reference = core_schema.definition_reference_schema(name)
    made = handler(core_schema.definitions_schema(reference, [*map(definition, definitions)]))
    return {"allOf": [made]}  # pydantic would replace a bare reference by a copy of its target.


class PydanticSerializer:
    """What pydantic asks a value for under `serialize_as_any`, where it has no field to go by."""

    def __get__(self, instance: object, owner: type) -> Any:
        # Only pydantic asks, and only an instance. Anything that lists a class must not import it.
        if instance is None or "pydantic_core" not in sys.modules:
            return self
        return _serializer_of(owner)


@cache
def _serializer_of(cls: Any) -> Any:
    schema = cls.__get_pydantic_core_schema__(cls, None)
    return sys.modules["pydantic_core"].SchemaSerializer(schema)
