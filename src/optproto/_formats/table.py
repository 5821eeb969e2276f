"""The formats, by name and by suffix. Content is never sniffed."""

from __future__ import annotations

import importlib
import os
from functools import cache
from typing import cast

from optproto._errors import OptionsError
from optproto._formats.interface import Format
from optproto._wording import did_you_mean, show

SUFFIXES = {
    "json": (".json",),
    "yaml": (".yaml", ".yml"),
    "toml": (".toml",),
    "text": (".txtpb", ".textproto", ".pbtxt", ".prototxt"),
    "binpb": (".binpb",),
    "pb": (".pb",),
    "hex": (".hex",),
    "tarch": (".tarch", ".tmodel"),
    "armnn": (),
}
_BY_SUFFIX = {suffix: format for format, suffixes in SUFFIXES.items() for suffix in suffixes}
# The others hold whole values, in which false, 0 and an empty list look like "not mentioned".
LAYER_FORMATS = ("json", "yaml", "toml")
STANDARD_FORMATS = ("json", "yaml")
NAMING_FORMATS = ("json", "yaml", "toml", "text", "binpb")  # Their files say which type they hold.
WIRE_FORMATS = ("binpb", "pb", "hex")


@cache
def module_for(format: str) -> Format:
    if format not in SUFFIXES:
        hint = did_you_mean(str(format), SUFFIXES) or f"; use one of {', '.join(SUFFIXES)}"
        raise OptionsError(f"unknown format {show(format)}{hint}")
    return cast(Format, importlib.import_module(f"optproto._formats.{format}_file"))


def format_by_suffix(path: str) -> str | None:
    return _BY_SUFFIX.get(os.path.splitext(path)[1].lower())


def format_of(path: str) -> str:
    if format := format_by_suffix(path):
        return format
    choices = ", ".join(SUFFIXES)
    raise OptionsError(f"the name does not say which format this is; choose one of {choices}")
