"""The checks that come before every hand-over to a runtime."""

from __future__ import annotations

import importlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from optproto import _inspect
from optproto._base.errors import (
    Doubt,
    MissingRuntimeError,
    OptionsError,
    Problem,
    UnsupportedOptionError,
    report,
)
from optproto._base.findings import problems_in
from optproto._base.paths import is_within
from optproto._classes.options import Options
from optproto._model import Schema, StepError, follow
from optproto._syntax.nodes import is_list

# The warnings of `validate()` which say that the runtime would drop or misread an option, or fail.
_REFUSED_CODES = (
    "backend-order",
    "misread",
    "no-effect",
    "repeated-key",
    "runtime-fails",
    "shell-path",
    "unknown-backend",
)
AS_IT_IS = " (or name it in ignore, to hand it over as it is)"
# The three usual ones, each from a path and a message.
fails = partial(Doubt, code="runtime-fails")
misread = partial(Doubt, code="misread")
no_effect = partial(Doubt, code="no-effect")


def check_handover(
    options: Options,
    unsupported: Mapping[str, str],
    ignore: Iterable[str] = (),
    *,
    passed_on: Collection[str] = (),
    harmless: Collection[str] = (),
) -> list[str]:
    """Validate, then raise for what would not arrive as it is meant, unless `ignore` covers it.

    `unsupported` maps the path of each option that the route cannot express to the reason and the
    nearest alternative. Unknown fields and enum numbers count too, except under `passed_on`, and
    so do warnings about the runtime, except under `harmless`.
    Gives the paths in `ignore`, for later checks: it may have been an iterator.
    """
    if not (is_list(ignore) or isinstance(ignore, (set, frozenset))):
        raise TypeError(f"ignore: expected a list of paths, got {type(ignore).__name__}")
    ignored = [_checked_path(options._schema, path) for path in ignore]
    found = problems_in(_inspect.validate.findings(options), options._schema.secret_keys)
    report(problem for problem in found if not isinstance(problem, Doubt))
    doubts = outside(found, [*unsupported, *ignored])
    refused = outside((doubt for doubt in doubts if doubt.code in _REFUSED_CODES), harmless)
    schema, message = options._schema, options._pb
    unknown = (
        *_inspect.unknown.unknown_fields(schema, message),
        *_inspect.unknown.unknown_enum_numbers(schema, message),
    )
    problems = [Problem(path, reason) for path, reason in unsupported.items()]
    problems += [Problem(d.path, d.message + AS_IT_IS, code=d.code) for d in refused]
    refuse_unless_ignored([*problems, *outside(unknown, passed_on)], ignored)
    report(doubts)
    return ignored


def refuse_unless_ignored(problems: Iterable[Problem], ignore: Collection[str]) -> None:
    if left := outside(problems, ignore):
        raise UnsupportedOptionError(left)


def outside(problems: Iterable[Problem], paths: Collection[str]) -> list[Problem]:
    """The problems that are neither at one of the paths nor under one."""
    return [p for p in problems if not any(is_within(p.path, path) for path in paths)]


def _checked_path(schema: Schema, path: str) -> str:
    """A misspelt path would excuse nothing, and leave its writer wondering why."""
    if not isinstance(path, str):
        raise TypeError(f"ignore: expected a path, got {type(path).__name__}")
    try:
        # An unknown field goes by its number, which no schema has.
        [*follow(schema, re.sub(r"(?:^|\.)#\d+\Z", "", path) if path else "''")]
    except StepError as error:
        raise OptionsError(f"{path}: {error}").under("ignore") from None
    return path


def shell_doubts(path: str, file_name: str | None) -> Iterator[Doubt]:
    """Warns of a file name that a shell would have expanded. A runtime takes it as it is."""
    if file_name and (found := re.search(r"^~[\w.-]*(?=/|$)|\$\{?[A-Za-z_]\w*\}?", file_name)):
        message = f"only a shell expands {found[0]}; write the path out in full"
        yield Doubt(path, message, code="shell-path")


def import_runtime(name: str) -> Any:
    """The runtime's module. Each runtime's extra has its name."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        raise MissingRuntimeError(
            f"{name} is not installed; install the extra optproto[{name}]"
        ) from error
