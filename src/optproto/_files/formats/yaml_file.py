"""YAML."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_LEVELS, MAX_TEXT_BYTES, MAX_YAML_VALUES, TOO_DEEP, check_size
from optproto._classes.options import Options
from optproto._files.formats.spelling import yaml_block, yaml_key, yaml_scalar
from optproto._files.formats.table import Parsed, from_document, to_document
from optproto._inspect.walk import messages
from optproto._model import BytesKind, TextKind, listed
from optproto._syntax.source import to_source
from optproto._syntax.yaml_text import parse_yaml

_TEXT = TextKind()


def read(data: str | bytes, file: str | None) -> Parsed:
    source = to_source(data, file)
    return from_document(source, parse_yaml(source))


def write(options: Options, *, standard: bool = False, redact: bool = False) -> str:
    printer = _Printer(options)
    printer.write(to_document(options, standard=standard, redact=redact), "", "", "")
    return "".join(printer.lines)


class _Printer:
    """Writes blocks, but a list of numbers on one line."""

    def __init__(self, options: Options) -> None:
        self._options, self._values = options, 1
        self.lines: list[str] = []
        self._keys: dict[str, str] = {"@type": "'@type'"}

    def write(self, value: Any, beside: str, above: str, indent: str) -> None:
        """A value on one line comes after `beside`. A block's first line comes after `above`, and
        its others after `indent`.
        """
        if isinstance(value, (str, bytes)):  # A string that is not UTF-8 is refused.
            self.lines.append(beside + self._text(_TEXT.to_plain(value), indent))
            return
        if not isinstance(value, (dict, list)):
            self.lines.append(f"{beside}{yaml_scalar(value)}\n")
            return
        self._values += len(value)
        if self._values > MAX_YAML_VALUES:
            raise OptionsError(f"more than {MAX_YAML_VALUES:,} values")
        if len(indent) >= 2 * MAX_LEVELS:
            raise OptionsError(TOO_DEEP)
        inner = indent + "  "
        if isinstance(value, dict):
            if not value:
                self.lines.append(beside + "{}\n")
            for key, item in value.items():
                head = above + (self._keys.get(key) or self._key(key, indent))
                self.write(item, head + ": ", f"{head}:\n{inner}", inner)
                above = indent
        elif all(isinstance(item, (int, float)) for item in value):
            self.lines.append(f"{beside}[{', '.join(map(yaml_scalar, value))}]\n")
        else:
            for item in value:
                self.write(item, above + "- ", above + "- ", inner)
                above = indent

    def _key(self, key: Any, indent: str) -> str:
        spelt = yaml_key(_TEXT.to_plain(key), indent=indent)
        if spelt is key:
            self._keys[key] = spelt
        return spelt

    def _text(self, text: str, indent: str) -> str:
        check_size(len(text), MAX_TEXT_BYTES)  # Before the work of spelling it.
        if "\n" in text[:-1] and (block := yaml_block(text, indent)):
            return "\n".join(block)
        is_base64 = len(text) % 4 == 0 and text.isalnum() and text in self._base64_texts
        return yaml_scalar(text, '"' * is_base64) + "\n"

    @cached_property
    def _base64_texts(self) -> set[str]:
        """Without quotes, base64 such as FP16 would look like a word."""
        return {
            field.kind.to_plain(raw)
            for _, schema, message in messages(self._options._schema.kind, self._options._pb)
            for field, _ in listed(schema.by_descriptor, message)
            if isinstance(field.kind, BytesKind)
            for raw in field.values(field.holder(message))
        }
