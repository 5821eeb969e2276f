"""YAML."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import Any

import yaml

from optproto._base.limits import MAX_TEXT_BYTES, check_size
from optproto._base.spans import Source
from optproto._classes.options import Options
from optproto._files.formats.interface import Parsed, from_document, hiding, typed_dict
from optproto._inspect.walk import messages
from optproto._model import BytesKind, TextKind
from optproto._syntax.source import to_source
from optproto._syntax.yaml_events import check_limits
from optproto._syntax.yaml_text import parse_yaml

_TEXT = TextKind()


def read(data: str | bytes, file: str | None) -> Parsed:
    source = to_source(data, file)
    return from_document(source, parse_yaml(source))


def write(options: Options) -> str:
    return write_data(options, standard=False, redact=False)


def write_data(options: Options, *, standard: bool, redact: bool) -> str:
    whole = options._schema.to_protojson(options._pb) if standard else typed_dict(options)
    document = hiding(options, whole, redact)
    check_size(_least_size(document), MAX_TEXT_BYTES)  # PyYAML takes a second for each megabyte.
    dumper = _Dumper(stream := io.StringIO(), sort_keys=False, allow_unicode=True, width=2**30)
    dumper.to_quote = {"None", "y", "Y", "n", "N", *_base64_texts(options)}
    dumper.open()
    dumper.represent(document)
    dumper.close()
    check_limits(Source(None, stream.getvalue()))
    return stream.getvalue()


def _least_size(data: Any) -> int:
    if isinstance(data, dict):
        return sum(map(_least_size, data)) + sum(map(_least_size, data.values()))
    if isinstance(data, list):
        return sum(map(_least_size, data))
    return len(_TEXT.to_plain(data)) if isinstance(data, (str, bytes)) else 1


def _base64_texts(options: Options) -> Iterator[str]:
    """Unquoted, base64 that looks like a word is read with a warning."""
    for _, schema, message in messages(options._schema.kind, options._pb):
        for field in schema.fields.values():
            if isinstance(field.kind, BytesKind):
                yield from (field.kind.to_plain(raw) for raw in field.values(message))


class _Dumper(yaml.SafeDumper):
    to_quote: set[str]

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    # Only double quotes keep every line break. YAML 1.2 reads more as numbers than PyYAML does.
    is_unsafe = not text.isprintable() or re.fullmatch(r"[-+.0-9][-+.0-9eEo]*", text)
    style = '"' if is_unsafe or text in dumper.to_quote else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _represent_list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    is_numbers = all(isinstance(item, (int, float)) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_numbers)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(list, _represent_list)
