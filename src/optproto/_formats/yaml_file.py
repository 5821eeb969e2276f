"""YAML."""

from __future__ import annotations

import re
from typing import Any

import yaml

from optproto._formats.interface import Parsed, layer, typed_dict
from optproto._formats.yaml_document import parse_yaml
from optproto._formats.yaml_events import check_limits
from optproto._options import Options
from optproto._syntax import to_text


def read(data: str | bytes, file: str | None) -> Parsed:
    return layer(parse_yaml(to_text(data)))


def write(options: Options) -> str:
    text = yaml.dump(
        typed_dict(options), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30
    )
    check_limits(text)
    return text


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: _Dumper, text: str) -> yaml.Node:
    # Only double quotes keep every line break. YAML 1.2 reads more as numbers than PyYAML does.
    needs_quotes = not text.isprintable() or re.fullmatch(r"[-+.0-9][-+.0-9eEo]*", text)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"' if needs_quotes else None)


def _represent_list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    is_numbers = all(isinstance(item, (int, float)) for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_numbers)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(list, _represent_list)
