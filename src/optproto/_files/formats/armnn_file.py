"""Arm NN's delegate keys, as `backends:CpuAcc;number-of-threads:4`."""

from __future__ import annotations

from collections.abc import Collection

from optproto._base.errors import OptionsError, Problem, UnsupportedOptionError
from optproto._base.findings import Finding
from optproto._base.spans import Span
from optproto._classes.handover import AS_IT_IS
from optproto._classes.options import Options
from optproto._files.formats.table import Parsed, require_class
from optproto._layers import Layer
from optproto._syntax.source import to_source
from optproto.armnn import DelegateOptions
from optproto.armnn._delegate_keys import join_pairs, read_keys


def read(data: str | bytes, file: str | None) -> Parsed:
    source = to_source(data, file)
    options, problems = read_keys(DelegateOptions(), source.text)
    found = [Finding((), problem, Span(source)) for problem in problems]
    if any(finding.is_error for finding in found):
        raise OptionsError(problems)
    layer = Layer(options, source, found)
    return Parsed(source, lambda _: layer, found, DelegateOptions._schema.short_name)


def write(options: Options, *, allow: Collection[str] = ()) -> str:
    """A hand-over, in which a finding's code in `allow` does what its path in `ignore` would."""
    delegate = require_class(options, DelegateOptions, "armnn")
    try:
        keys = delegate.to_delegate_options()
    except UnsupportedOptionError as error:
        if left := [_with_advice(each) for each in error.problems if each.code not in allow]:
            raise UnsupportedOptionError(left) from None
        keys = delegate.to_delegate_options(ignore=[each.path for each in error.problems])
    return join_pairs(keys)


def _with_advice(problem: Problem) -> Problem:
    way = f"allow {problem.code}, to write it as it is" if problem.code else "reset it"
    return problem._replace(message=f"{problem.message.removesuffix(AS_IT_IS)} (or {way})")
