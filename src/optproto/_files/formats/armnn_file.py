"""Arm NN's delegate keys, as `backends:CpuAcc;number-of-threads:4`."""

from __future__ import annotations

from optproto._base.errors import OptionsError, UnsupportedOptionError
from optproto._base.findings import Finding
from optproto._base.spans import Span
from optproto._classes.handover import AS_IT_IS
from optproto._classes.options import Options
from optproto._files.formats.interface import Parsed, require_class
from optproto._layers import Layer
from optproto._syntax.source import to_source
from optproto.armnn import DelegateOptions
from optproto.armnn._delegate_keys import join_pairs, read_keys

_NO_IGNORE = " (the armnn format ignores nothing; reset it, or use to_delegate_options(ignore=...))"


def read(data: str | bytes, file: str | None) -> Parsed:
    source = to_source(data, file)
    options, problems = read_keys(DelegateOptions(), source.text)
    found = [Finding((), problem, Span(source)) for problem in problems]
    if any(finding.is_error for finding in found):
        raise OptionsError(problems)
    layer = Layer(options, source, found)
    return Parsed(source, lambda _: layer, found, DelegateOptions._schema.short_name)


def write(options: Options) -> str:
    try:
        keys = require_class(options, DelegateOptions, "armnn").to_delegate_options()
    except UnsupportedOptionError as error:
        raise UnsupportedOptionError(
            problem._replace(message=problem.message.removesuffix(AS_IT_IS) + _NO_IGNORE)
            for problem in error.problems
        ) from None
    return join_pairs(keys)
