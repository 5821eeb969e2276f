"""PATH=VALUE, from `--set` or the environment. The field decides what VALUE means."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from optproto._documents import Layers
from optproto._errors import Doubt, OptionsError
from optproto._model import AnyKind, BytesKind, Kind, Schema
from optproto._paths import QUOTED, whole_step
from optproto._syntax import Assigned, Items, Pairs, Text, Variable, read_file, text_at
from optproto._wording import show

FLAG = "--set"
# Reads the options in a file, given their class if the field says it.
ReadOptions = Callable[[str, Any], object]


def split_assignment(text: str) -> tuple[str, str]:
    if not isinstance(text, str):
        raise TypeError(f"expected PATH=VALUE as text, got {type(text).__name__}")
    # A quoted step may hold an equals sign.
    path = re.match(rf"(?:[^=]*?\.(?:{QUOTED})(?=[.\[=]))?[^=]*", text)
    if not path or not path[0].strip() or path.end() == len(text):
        raise OptionsError(f"expected PATH=VALUE, got {show(text)}").in_file(FLAG)
    return path[0].strip(), text[path.end() + 1 :]


def assign(layers: Layers, path: str, text: str, read_options: ReadOptions | None = None) -> None:
    """Applies one assignment as a layer. With `read_options`, VALUE may be @FILE."""
    files: list[str] = []

    def from_file(kind: Kind, file: str) -> object:
        assert read_options
        files.append(file)
        if isinstance(kind, BytesKind):
            return read_file(file)
        return read_options(file, kind.cls if isinstance(kind, Schema) else None)

    record = layers.apply({path: _value(text, None, from_file if read_options else None)}, FLAG)
    record.file = files[0] if files else FLAG
    names = (
        [] if text.startswith(("[", "{")) else re.findall(r",\s*(\w[\w-]*)[^\s,=]{0,200}=", text)
    )
    if any(map(layers.schema.find, names)):
        advice = "all after the first = is the value; give each field a --set of its own"
        layers.add_doubts([Doubt(path, advice, FLAG)])


def assign_environment(layers: Layers, prefix: str) -> None:
    """Applies the variables that start with `prefix`, as one layer."""
    if not isinstance(prefix, str):
        raise TypeError(f"env_prefix: expected text, got {type(prefix).__name__}")
    if not prefix:
        raise OptionsError("env_prefix cannot be empty: PATH or HOME would then set a field")
    names = sorted(name for name in os.environ if name.startswith(prefix))
    steps = [name.removeprefix(prefix).split("__") for name in names]
    # Each variable counts as a line of the layer.
    pairs = {
        line: (
            text_at(".".join(map(whole_step, steps[line - 1])), line, Variable),
            _value(os.environ[name], line, None),
        )
        for line, name in enumerate(names, 1)
    }
    # An unknown variable is left out whole, so that it does not even make a message present.
    doubts = []
    for key, depth, meant in layers.try_out(Pairs([*pairs.values()])).unknown_keys:
        if isinstance(key, Variable) and key.line and pairs.pop(key.line, None):
            known = [*steps[key.line - 1][:depth], (meant or "").upper().replace(".", "__")]
            hint = f"; did you mean {prefix}{'__'.join(known)}?" if meant else ""
            doubts.append(Doubt("", "names no field, and is left out" + hint, names[key.line - 1]))
    if pairs or doubts:
        layers.apply(Pairs([*pairs.values()]), prefix + "*", line_names=names)
        layers.add_doubts(doubts)


def _value(text: str, line: int | None, from_file: Any) -> Assigned | None:
    if text == "null":
        return None
    value = Assigned(text)
    value.line, value.resolve = line, partial(_resolve, value, from_file)
    return value


def _resolve(text: Assigned, from_file: Any, kind: Kind | None, is_list: bool) -> object:
    if from_file and isinstance(kind, (Schema, AnyKind, BytesKind)) and text.startswith("@"):
        return from_file(kind, text[1:])
    is_one_scalar = kind and not is_list and getattr(kind, "scalar", kind).schema is None
    if is_one_scalar or not text.lstrip().startswith(("[", "{")) or _is_short_form(kind, text):
        return text
    from optproto._formats.yaml_document import parse_yaml

    try:
        return _on_line(parse_yaml(str(text)), text.line)
    except OptionsError as error:
        raise OptionsError(f"{show(str(text))}: {error.problems[0].message}") from None


def _is_short_form(kind: Kind | None, text: str) -> bool:
    """A short form may look like a YAML list, in which a blank size would be lost."""
    if not (isinstance(kind, Schema) and kind.short_form and kind.short_form.from_text):
        return False
    try:
        return all(map(kind.check, kind.split(text) if kind.split else [text]))
    except OptionsError:
        return False


def _on_line(node: Any, line: int | None) -> Any:
    """A value's own lines mean nothing to whoever typed it."""
    if isinstance(node, (Text, Items, Pairs)):
        node.line = line
    if isinstance(node, (Items, Pairs, tuple)):
        for inner in node.pairs if isinstance(node, Pairs) else node:
            _on_line(inner, line)
    return node
