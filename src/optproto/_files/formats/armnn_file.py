"""Arm NN's delegate keys, as `backends:CpuAcc;number-of-threads:4`."""

from __future__ import annotations

from optproto._base.errors import OptionsError
from optproto._base.findings import Finding
from optproto._base.spans import Span
from optproto._classes.options import Options
from optproto._files.formats.interface import Parsed, require_class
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


def write(options: Options) -> str:
    return join_pairs(require_class(options, DelegateOptions, "armnn").to_delegate_options())
