"""Arm NN's delegate keys, as `backends:CpuAcc;number-of-threads:4`."""

from __future__ import annotations

from optproto._formats.interface import Parsed, require_class
from optproto._options import Options
from optproto._syntax import to_text
from optproto.armnn import DelegateOptions
from optproto.armnn._delegate_keys import read_keys
from optproto.armnn._key_string import join_pairs


def read(data: str | bytes, file: str | None) -> Parsed:
    options = read_keys(DelegateOptions(), to_text(data), file)
    return Parsed(DelegateOptions._schema.short_name, lambda _: options)


def write(options: Options) -> str:
    return join_pairs(require_class(options, DelegateOptions, "armnn").to_delegate_options())
