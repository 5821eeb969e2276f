"""Rules written with buf.validate, run by the protovalidate library."""

from __future__ import annotations

from typing import Any

from google.protobuf.message import Message

from optproto._base.errors import Problem
from optproto._base.paths import Path, Step, key_step


def violations(message: Message) -> list[tuple[Path, Problem]]:
    try:
        import protovalidate
    except ImportError:
        advice = "install the extra optproto[validate], on Python 3.11 or later"
        cause = f"its buf.validate rules cannot be checked; {advice}, or allow unchecked"
        return [((), Problem("", cause, code="unchecked"))]
    try:
        found = [each.proto for each in protovalidate.collect_violations(message)]
    except (protovalidate.CompilationError, protovalidate.EvaluationError) as error:
        return [((), Problem("", f"a buf.validate rule cannot be run: {error}"))]
    return [(_path(each), Problem("", _wording(each))) for each in found]


def _path(violation: Any) -> Path:
    steps: list[Step] = []
    for element in violation.field.elements if violation.field else ():
        steps.append(element.field_name)
        if subscript := element.subscript:
            is_index = subscript.field == "index"
            steps.append(subscript.value if is_index else key_step(subscript.value))
    return tuple(steps)


def _wording(violation: Any) -> str:
    message = violation.message or f"breaks the rule {violation.rule_id}"
    return f"the key: {message}" if violation.for_key else message
