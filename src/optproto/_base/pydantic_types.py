"""Options and enums as field types of pydantic 2. Only pydantic causes this to be imported."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from pydantic_core import (
    InitErrorDetails,
    PydanticCustomError,
    PydanticSerializationUnexpectedValue,
    ValidationError,
    core_schema,
)

from optproto._base.errors import OptionsError, Problem
from optproto._base.paths import Step, parse_path


def field_type(cls: type, read: Callable[[Any], Any], write: Callable[[Any], Any]) -> Any:
    def validate(value: Any) -> Any:
        try:
            return read(value)
        except OptionsError as error:
            details = [*map(_details, error.problems)]
            raise ValidationError.from_exception_data("options", details) from None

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


def _details(problem: Problem) -> InitErrorDetails:
    error = PydanticCustomError("options", "{message}", {"message": problem.message})
    # The input is left out: FastAPI would copy it into every entry, and fail on a NaN in it.
    return {"type": error, "loc": tuple(map(_location, parse_path(problem.path))), "input": None}


def _location(step: Step) -> Step:
    return step if isinstance(step, int) or step.isprintable() else repr(step)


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
