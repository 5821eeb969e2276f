"""The formats, by name and by suffix. Content is never sniffed."""

from __future__ import annotations

import importlib
import os
from functools import cache
from typing import NamedTuple, cast

from optproto._base.errors import OptionsError
from optproto._base.wording import did_you_mean, show
from optproto._files.formats.interface import Codec


class Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    # Whether a file tells false, 0 and an empty list from "not mentioned", as a later layer must.
    is_layer: bool = False
    # Whether a comment can mark a file as a whole value. In JSON, the type's URL does.
    has_mark: bool = False
    # Whether it has a second spelling, plain ProtoJSON.
    has_standard: bool = False
    # Whether it can hold `<secret>` in place of a value of any type.
    can_redact: bool = False
    names_type: bool = False
    keeps_unknown_fields: bool = False
    # The other formats whose readers take its files.
    also_read_as: tuple[str, ...] = ()

    @property
    def module(self) -> Codec:
        return _codec(self.name)


FORMATS = {
    format.name: format
    for format in (
        Format(
            "json",
            (".json",),
            is_layer=True,
            has_standard=True,
            can_redact=True,
            names_type=True,
            also_read_as=("yaml",),
        ),
        Format(
            "yaml",
            (".yaml", ".yml"),
            is_layer=True,
            has_mark=True,
            has_standard=True,
            can_redact=True,
            names_type=True,
        ),
        Format("toml", (".toml",), is_layer=True, has_mark=True, can_redact=True, names_type=True),
        Format(
            "text",
            (".txtpb", ".textproto", ".pbtxt", ".prototxt", ".textpb", ".pb.txt"),
            is_layer=True,
            has_mark=True,
            names_type=True,
        ),
        Format("binpb", (".binpb",), names_type=True, keeps_unknown_fields=True),
        Format("pb", (".pb",), keeps_unknown_fields=True),
        Format("hex", (".hex",), keeps_unknown_fields=True),
        Format("tarch", (".tarch", ".tmodel"), also_read_as=("json", "yaml")),
        Format("armnn", ()),
    )
}
_BY_SUFFIX = {suffix: format.name for format in FORMATS.values() for suffix in format.suffixes}


@cache
def _codec(name: str) -> Codec:
    """Imported on first use, since most programs need one parser."""
    if FORMATS[name].keeps_unknown_fields:
        from optproto._files.formats.binary_files import CODECS

        return CODECS[name]
    return cast(Codec, importlib.import_module(f"optproto._files.formats.{name}_file"))


def format_named(name: str) -> Format:
    if name not in FORMATS:
        hint = did_you_mean(str(name), FORMATS) or f"; use one of {', '.join(FORMATS)}"
        raise OptionsError(f"unknown format {show(name)}{hint}")
    return FORMATS[name]


def format_by_suffix(path: str) -> str | None:
    suffix = os.path.splitext(path := path.lower())[1]
    return _BY_SUFFIX.get(".pb.txt" if path.endswith(".pb.txt") else suffix)


def format_of(path: str) -> str:
    if format := format_by_suffix(path):
        return format
    raise OptionsError(
        f"the name does not say which format this is; choose one of {', '.join(FORMATS)}, "
        "with --from (or --to), format= or an entry in the project file"
    )
