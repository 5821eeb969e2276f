"""PATH=VALUE, from `--set` or the environment. The field decides what VALUE means."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from optproto._base.errors import MAX_PROBLEMS, Doubt, OptionsError
from optproto._base.findings import Finding, masked
from optproto._base.paths import QUOTED, print_path
from optproto._base.spans import Source, Span
from optproto._base.wording import Bare, quoting, worded
from optproto._classes.options import Options
from optproto._layers import Analysis, Layer, Layers, NamedFileError
from optproto._model import AnyKind, BytesKind, Kind, ListField, Schema, StepError, follow
from optproto._syntax.nodes import Assigned, Pairs, Variable, at
from optproto._syntax.source import read_file

FLAG = "--set"
# Reads the options in a file, given their class if the field says it, and the allowed codes.
ReadOptions = Callable[[str, Any, Collection[str]], Analysis[Options]]
_FromFile = Callable[[Kind, str], object]


class Flagged(str):
    """An assignment that came from another flag than --set."""

    flag: str


def split_assignment(text: str, schema: Schema | None = None) -> tuple[str, str]:
    """Only the schema can tell the equals sign in `layer[name=a]` from that in `labels.[a=b]`."""
    if not isinstance(text, str):
        raise TypeError(f"expected PATH=VALUE as text, got {type(text).__name__}")
    end = _end_of_path(text, 0)
    while (
        schema
        and (opened := re.search(r"\[[\w .-]{1,200}\Z", text[:end]))
        and (closed := re.match(rf"= *(?:(?:{QUOTED}) *|[^\]]*)\]", text[end:]))
        and _may_name_a_list(schema, text[: opened.start()].strip())
    ):
        end = _end_of_path(text, end + closed.end())
    if not text[:end].strip() or end == len(text):
        # Until the schema is known, what follows the path may be a secret's value.
        shown = text if schema else re.sub(r"(?s)[\s:=].+", " ...", text)
        error = OptionsError(quoting("expected PATH=VALUE, got {}", shown, may_be_secret=True))
        raise masked(error, keys=schema.secret_keys if schema else None).in_file(FLAG)
    return text[:end].strip(), text[end + 1 :]


def _may_name_a_list(schema: Schema, path: str) -> bool:
    """Past an unknown field, or inside an `Any`, it cannot tell."""
    try:
        *_, last = follow(schema, path)
    except (StepError, ValueError):
        return True
    return bool(last.rest) or isinstance(last.container, ListField)


def _end_of_path(text: str, start: int) -> int:
    # A quoted step may hold an equals sign.
    path = re.match(rf"(?:[^=]*?\.(?:{QUOTED})(?=[.\[=]))?[^=]*", text[start:])
    return start + (path.end() if path else 0)


def assign(
    layers: Layers[Options],
    assignment: str,
    read_options: ReadOptions | None = None,
) -> None:
    """Applies one assignment as a layer. With `read_options`, VALUE may be @FILE."""
    path, text = split_assignment(assignment, layers.schema)
    flag = assignment.flag if isinstance(assignment, Flagged) else FLAG
    source = Source(flag, text, has_lines=False)
    doubts: list[Finding] = []

    def from_file(kind: Kind, file: str) -> object:
        assert read_options
        source.name = file  # The file, and not the flag, is who set these values.
        try:
            if isinstance(kind, BytesKind):
                return read_file(file)
            analysis = read_options(
                file, kind.cls if isinstance(kind, Schema) else None, layers.allow
            )
            if analysis.has_error:
                raise OptionsError(analysis.problems)
        except OptionsError as error:
            raise NamedFileError(error.problems) from None
        doubts.extend(analysis.findings)
        return analysis.options

    value = _value(source, from_file if read_options else None)
    record = layers.apply(Layer({path: value}, source))
    record.findings += doubts
    is_yaml = text.startswith(("[", "{"))
    names = [] if is_yaml else re.findall(r",\s*(\w[\w-]*)[^\s,=]{0,200}=", text)
    if any(map(layers.schema.find, names)):
        advice = "all after the first = is the value; give each field a --set of its own"
        doubt = Doubt(path, worded(advice), flag, code="one-assignment")
        record.findings.append(Finding((), doubt))


def assign_environment(layers: Layers[Options], prefix: str) -> None:
    """Applies the variables that start with `prefix`, as one layer."""
    if not isinstance(prefix, str):
        raise TypeError(f"env_prefix: expected text, got {type(prefix).__name__}")
    if not prefix:
        raise OptionsError("env_prefix cannot be empty: PATH or HOME would then set a field")
    pairs: dict[str, tuple[str, object]] = {}
    for name in sorted(name for name in os.environ if name.startswith(prefix)):
        source = Source(name, os.environ[name], has_lines=False)
        steps = name.removeprefix(prefix).split("__")
        path = ".".join(step if step == "*" else print_path((step,), whole=True) for step in steps)
        pairs[name] = at(Variable(path), Span(source)), _value(source, None)
    # An unknown variable is left out whole, so that it does not even make a message present.
    doubts = []
    for key, depth, meant in layers.try_out(Pairs([*pairs.values()])).unknown_keys:
        if isinstance(key, Variable) and (name := str(key.source.name)) in pairs:
            del pairs[name]
            known = name.removeprefix(prefix).split("__")[:depth]
            known += (str(step).upper() for step in meant or ())
            hint = f"; did you mean {prefix}{'__'.join(known)}?" if meant else ""
            message = "names no field, and is left out" + hint
            doubts.append(Finding((), Doubt("", message, name, code="unknown-variable")))
    if (more := len(doubts) - MAX_PROBLEMS) > 0:
        rest = Doubt("", f"{more} more name no field", prefix + "*", code="unknown-variable")
        doubts[MAX_PROBLEMS:] = [Finding((), rest)]
    if pairs or doubts:
        layers.apply(Layer(Pairs([*pairs.values()]), Source(prefix + "*", has_lines=False), doubts))


def _value(source: Source, from_file: _FromFile | None) -> Assigned | None:
    if source.text == "null":
        return None
    value = at(Assigned(source.text), Span(source, 0, len(source.text)))
    value.resolve = partial(_resolve, value, from_file)
    return value


def _resolve(
    text: Assigned, from_file: _FromFile | None, kind: Kind | None, is_list: bool
) -> object:
    if from_file and isinstance(kind, (Schema, AnyKind, BytesKind)) and text.startswith("@"):
        return from_file(kind, text[1:])
    is_one_scalar = kind and not is_list and kind.scalar.schema is None
    if is_one_scalar or not text.lstrip().startswith(("[", "{")) or _is_short_form(kind, text):
        return text
    from optproto._syntax.yaml_text import parse_yaml

    try:
        return parse_yaml(text.source)
    except OptionsError as error:
        template, values, _ = error.problems[0]._parts or (error.problems[0].message, (), False)
        is_near = kind is None or bool(kind.schema and kind.schema.secret_keys is not None)
        cause = quoting("{}: " + template, str(text), *map(Bare, values), may_be_secret=is_near)
        raise OptionsError(cause) from None


def _is_short_form(kind: Kind | None, text: str) -> bool:
    """A short form may look like a YAML list, in which a blank size would be lost."""
    if not (isinstance(kind, Schema) and kind.short_form and kind.short_form.from_text):
        return False
    try:
        return all(map(kind.check, kind.split(text) if kind.split else [text]))
    except OptionsError:
        return False
