"""The ways in: `edit` for a program, and `revise` for the tools, which write for themselves."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from google.protobuf.message import Message

from optproto._base.errors import OptionsError, Problem, report
from optproto._base.findings import allowed_codes
from optproto._classes.options import Options
from optproto._files.formats.interface import Parsed
from optproto._files.reading import Input, TypeOrName, file_inputs
from optproto._syntax.nodes import pairs_of
from optproto._tools.edit.draft import Change, Draft
from optproto._tools.edit.revision import Revision, write_all

_O = TypeVar("_O", bound=Options)
_File = str | os.PathLike[str]


def edit(
    path: _File,
    change: Callable[[_O], _O] | Mapping[str, Any],
    *,
    type: type[_O] | type[Message] | str | None = None,
    format: str | None = None,
    base: _File | Iterable[_File] = (),
    validate: bool = True,
    ignore_unknown: bool = False,
    allow: Iterable[str] = (),
    dry_run: bool = False,
    reveal: bool = False,
) -> str:
    """Change values in a file, and leave its comments and its layout as they are.

    `change` is a function from options to options, or a layer as `updated` takes. `base` is the
    files that this one overrides. Gives the unified diff, which is empty if nothing changed.
    It masks secrets, unless `reveal`.

    Raises OptionsError, and leaves the file as it was, if the result is not valid or cannot be
    written into it.
    """
    if not callable(change) and pairs_of(change) is None:
        got = change.__class__.__name__
        raise TypeError(f"change: expected a function or a mapping, got {got}")
    bases = [base] if isinstance(base, (str, bytes, os.PathLike)) else [*base]
    *under, file = file_inputs([*bases, path], format)
    revision = revise(
        file,
        change if callable(change) else [change],
        type,
        bases=under,
        validate=validate,
        ignore_unknown=ignore_unknown,
        allow=(codes := allowed_codes(allow)),
    )
    diff = revision.diff(reveal)
    if not dry_run:
        write_all([revision], codes)
    return diff


def revise(
    file: Input,
    change: Change,
    type: TypeOrName,
    *,
    bases: Sequence[Input | Parsed] = (),
    validate: bool = True,
    ignore_unknown: bool = False,
    allow: Collection[str] = (),
    warn: Callable[[list[Problem]], None] = report,
) -> Revision:
    """Writes nothing. `warn` gets the warnings about the result. A refusal is an OptionsError."""
    try:
        draft = Draft(file, type, bases, ignore_unknown, allow)
        wanted, warnings = draft.apply(change)
        revision, more = draft.revised(wanted, validate)
    except OptionsError as error:
        raise error.in_file(file.name) from None
    warn([*dict.fromkeys(warnings + more)])
    return revision
