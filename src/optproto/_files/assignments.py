"""PATH=VALUE, from `--set` or the environment. The field decides what VALUE means."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from optproto._base.errors import MAX_PROBLEMS, Doubt, OptionsError, Problem
from optproto._base.findings import Finding, masked
from optproto._base.limits import MAX_TEXT_BYTES, check_size
from optproto._base.paths import QUOTED, Path, is_in_secret, print_path
from optproto._base.spans import Source, Span
from optproto._base.wording import Bare, fold, quoting, worded
from optproto._classes.options import Options
from optproto._layers import Analysis, Layer, Layers, NamedFileError
from optproto._layers.keys import Edits
from optproto._layers.record import Record, UnknownKey
from optproto._model import (
    AnyKind,
    BytesKind,
    Kind,
    ListField,
    Schema,
    follow,
)
from optproto._syntax.nodes import Assigned, Pairs, Text, Variable, Verbatim, at
from optproto._syntax.source import read_file, to_source

FLAG = "--set"
_UP_TO_VALUE = rf"(?:[^=]*?\.(?:{QUOTED})(?=[.\[=]))?[^=]*"
# Kubernetes gives each pod variables such as JOB_PORT and JOB_SERVICE_HOST, for each service.
_SERVICE_ADDRESS = r"(?:tcp|udp|sctp)://\S+"
_OF_A_SERVICE = (
    r"(?:\A|_)(?:SERVICE_HOST=|SERVICE_PORT[_=]|PORT_\d+_(?:TCP|UDP|SCTP)[_=]"
    rf"|PORT={_SERVICE_ADDRESS})"
)
_is_quoted = re.compile(r""""[^"]*"|'[^']*'""").fullmatch
_EMPTY = 'is empty, which would replace a value; unset it, or for empty text give it as ""'
_NOTHING = (None, "", b"")
_NO_SECRET = (
    "names a file, but only a secret is read from one; mark the field debug_redact, "
    "give its value without _FILE, or allow unknown-variable"
)
# Reads the options in a file, given their class if the field says it, and the allowed codes.
ReadOptions = Callable[[str, Any, Collection[str]], Analysis[Options]]
_FromFile = Callable[[Kind, str, bool], object]
_NAMES_A_FILE = (
    "starts with @, but here that reads no file; for a file use a variable that ends in _FILE, "
    "and for this very text put it in quotes"
)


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
        and "[" in text
        and (opened := re.search(r"\[[\w .-]{1,200}\Z", text[:end]))
        and (closed := re.match(rf"= *(?:(?:{QUOTED}) *|[^\]]*)\]", text[end:]))
        and _names_a_list(schema, text[: opened.start()].strip(), if_unknown=True)
    ):
        end = _end_of_path(text, end + closed.end())
    if not text[:end].strip() or end == len(text):
        # Until the schema is known, what follows the path may be a secret's value.
        shown = text if schema else re.sub(r"(?s)[\s:=].+", " ...", text)
        error = OptionsError(quoting("expected PATH=VALUE, got {}", shown, may_be_secret=True))
        raise masked(error, keys=schema.secret_keys if schema else None).in_file(FLAG)
    return text[:end].strip(), text[end + 1 :]


def _names_a_list(schema: Schema, path: str, *, if_unknown: bool = False) -> bool:
    """Past an unknown field, or inside an `Any`, it cannot tell."""
    try:
        *_, last = follow(schema, path)
    except ValueError:
        return if_unknown
    parts = last.container or last.kind.parts_field(is_list=True)  # Plain data may be a list.
    return if_unknown if last.rest else isinstance(parts, ListField)


def _end_of_path(text: str, start: int) -> int:
    # A quoted step may hold an equals sign.
    path = re.match(_UP_TO_VALUE if "'" in text or '"' in text else "[^=]*", text[start:])
    return start + (path.end() if path else 0)


def assign(
    layers: Layers[Options], assignment: str, read_options: ReadOptions | None = None
) -> None:
    """Applies one assignment as a layer. With `read_options`, VALUE may be @FILE."""
    path, text = split_assignment(assignment, layers.schema)
    flag = assignment.flag if isinstance(assignment, Flagged) else FLAG
    source = Source(flag, text, has_lines=False)
    doubts: list[Finding] = []

    def from_file(kind: Kind, file: str, is_secret: bool) -> object:
        assert read_options
        if is_secret and not isinstance(kind, (Schema, AnyKind)):
            return _secret_in(file, kind, flag)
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
    is_bare = type(value) is Assigned and not text.lstrip().startswith(("[", "{"))
    names = re.findall(r",\s*(\w[\w-]*)[^\s,=]{0,200}=", text) if is_bare and "," in text else []
    advice, folded = None, fold(path)
    if any(map(layers.schema.find, names)):
        advice = (
            "all after the first = is the value; give each field a --set of its own, or quote it"
        )
    elif is_bare and folded in layers.assigned and _names_a_list(layers.schema, path):
        advice = "replaces the list that was just given; write [a, b] for both, or [b] for the last"
    if advice:
        problem = Problem("", worded(advice), code="one-assignment")
        record.findings.append(Finding(_first_path(record), problem, Span(source)))
    if value is None or text == "[]":
        layers.assigned.discard(folded)
    else:
        layers.assigned.add(folded)


def _first_path(record: Record) -> Path:
    """The path that an assignment has named, as far as it could be followed."""
    place = record.top
    while place.entries:
        step, (_, value) = next(iter(place.entries.items()))
        if type(value) is not Edits or step not in place.inner:
            return (*place.path, step)
        place = place.inner[step]
    return place.path


def assign_environment(layers: Layers[Options], prefix: str, folder: str) -> None:
    """Applies the variables that start with `prefix`, as one layer. Paths start at `folder`."""
    if not isinstance(prefix, str):
        raise TypeError(f"env_prefix: expected text, got {type(prefix).__name__}")
    if not prefix:
        raise OptionsError("env_prefix cannot be empty: PATH or HOME would then set a field")
    secrets = _secrets_by_variable(layers, prefix)
    pairs: dict[str, tuple[str, object]] = {}
    found: list[Finding] = []
    for name in sorted(name for name in os.environ if name.startswith(prefix)):
        text = _without_line_end(os.environ[name])
        if re.fullmatch(_SERVICE_ADDRESS, text) and f"{name[:-4]}SERVICE_HOST" in os.environ:
            continue  # Kubernetes has set it, even if `port` is a field.
        source, path = Source(name, text, has_lines=False), _path_of(name, prefix)
        value: object = _value(source, None, is_variable=True)
        if name in secrets:
            if (plain := name.removesuffix("_FILE")) in os.environ:
                raise OptionsError([Problem("", f"is set, and so is {plain}; unset one", name)])
            path, value = _path_of(plain, prefix), _secret_in(text, secrets[name], name, folder)
        pairs[name] = at(Variable(path), Span(source)), value
        if not text and _wipes_a_value(layers, Layer({Variable(path): value}, source)):
            found.append(_about_variable(Problem, name, _EMPTY))
    # An unknown variable is left out whole, so that it does not even make a message present.
    for unknown in layers.try_out(Layer(Pairs([*pairs.values()])))[0].unknown_keys:
        if isinstance(key := unknown.key, Variable) and (name := str(key.source.name)) in pairs:
            del pairs[name]
            if re.search(_OF_A_SERVICE, f"{name}={key.source.text}"):
                continue
            plain = _path_of(name.removesuffix("_FILE"), prefix)
            if any(not (kind and kind.has_fields) for kind, _ in _targets(layers, plain)):
                found.append(_about_variable(Problem, name, _NO_SECRET))
            elif meant := _secret_meant(layers, name, prefix) or _meant(name, prefix, unknown):
                advice = f"did you mean {meant}? If not, allow unknown-variable"
                found.append(_about_variable(Problem, name, f"names no field; {advice}"))
            elif len(found) < MAX_PROBLEMS:
                found.append(_about_variable(Doubt, name, "names no field, and is left out"))
    if pairs or found:
        layers.apply(Layer(Pairs([*pairs.values()]), Source(prefix + "*", has_lines=False), found))


def _meant(name: str, prefix: str, unknown: UnknownKey) -> str | None:
    known = name.removeprefix(prefix).split("__")[: unknown.depth]
    steps = [*known, *(str(step).upper() for step in unknown.meant or ())]
    return prefix + "__".join(steps) if unknown.meant else None


def _secret_meant(layers: Layers[Options], name: str, prefix: str) -> str | None:
    """For a variable that ends in `_FILE`, and without that nearly names a secret."""
    if (plain := name.removesuffix("_FILE")) == name:
        return None
    record, _ = layers.try_out(Layer({Variable(_path_of(plain, prefix)): ""}))
    for meant in filter(None, (_meant(plain, prefix, each) for each in record.unknown_keys)):
        if any(is_in_secret(path) for _, path in _targets(layers, _path_of(meant, prefix))):
            return f"{meant}_FILE"
    return None


def _path_of(variable: str, prefix: str) -> str:
    steps = variable.removeprefix(prefix).split("__")
    return ".".join(step if step == "*" else print_path((step,), whole=True) for step in steps)


def _without_line_end(text: str) -> str:
    """Blank lines after it go too. Text of several lines, such as a certificate, stays as it is."""
    return re.sub(r"\A([^\r\n]*)[\r\n]\s*\Z", r"\1", text)


def secret_files(options: Options, env_prefix: str) -> list[str]:
    """The files that variables name for the secrets of these options."""
    (layers := Layers(type(options))).start_from(Layer(options))
    variables = _secrets_by_variable(layers, env_prefix)
    return [_without_line_end(os.environ[name]) for name in variables]


def _secrets_by_variable(layers: Layers[Options], prefix: str) -> dict[str, Kind | None]:
    """A name that means something as it stands, as a field's or a key, is taken as that."""
    names = (name for name in os.environ if name.startswith(prefix) and name.endswith("_FILE"))
    return {
        name: kind
        for name in names
        if not _targets(layers, _path_of(name, prefix))
        for kind, path in _targets(layers, _path_of(name.removesuffix("_FILE"), prefix))
        if is_in_secret(path)
    }


def _targets(layers: Layers[Options], path: str) -> list[tuple[Kind | None, Path]]:
    """What a variable would set. Only the reader knows the type in an `Any`, so it is asked."""
    targets = []

    def note(kind: Kind | None, is_list: bool, its_path: Path) -> str:
        targets.append((None if is_list else kind, its_path))
        return ""

    (probe := Assigned()).resolve = note
    layers.try_out(Layer({Variable(path): probe}))
    return targets


def _secret_in(file: str, kind: Kind | None, named_by: str, folder: str = "") -> object:
    """The value in a secret's file. `kind` is None for a list or a map."""
    try:
        data: str | bytes = read_file(file and os.path.join(folder, file))
        check_size(len(data), MAX_TEXT_BYTES)
        if not (kind and isinstance(kind.scalar, BytesKind)):
            data = _without_line_end(to_source(data).text)
    except OptionsError as error:
        # The byte that is not UTF-8 is part of the secret.
        cause = re.sub(r"not UTF-8.*", "is not UTF-8 text", error.problems[0].message)
    else:
        if isinstance(data, bytes) and data:
            return data
        if isinstance(data, str) and data:
            source = Source(named_by, data, has_lines=False)
            is_one_value = kind and kind.is_atomic
            return at(Verbatim(data), Span(source)) if is_one_value else _value(source, None)
        cause = "is empty"
    raise NamedFileError([Problem("", f"the file {file!r} {cause}", named_by)])


def _about_variable(kind: type[Problem], name: str, message: str) -> Finding:
    return Finding((), kind("", message, name, code="unknown-variable"))


def _wipes_a_value(layers: Layers[Options], empty_variable: Layer) -> bool:
    record, after = layers.try_out(empty_variable)
    if record.failed or any(each.is_error for each in record.findings):
        return False  # It is refused already.
    before = layers.so_far()
    changes = before.diff(before.from_proto(after))
    return any(old not in _NOTHING and new in _NOTHING for _, old, new in changes)


def _value(
    source: Source, from_file: _FromFile | None, *, is_variable: bool = False
) -> Text | None:
    if source.text == "null":
        return None
    if _is_quoted(source.text):
        return at(Verbatim(source.text[1:-1]), Span(source, 0, len(source.text)))
    value = at(Assigned(source.text), Span(source, 0, len(source.text)))
    value.resolve = partial(_resolve, value, from_file, is_variable)
    return value


def _resolve(
    text: Assigned,
    from_file: _FromFile | None,
    is_variable: bool,
    kind: Kind | None,
    is_list: bool,
    path: Path,
) -> object:
    if text.startswith("@") and kind:
        is_secret = is_in_secret(path)
        if from_file and (is_secret or isinstance(kind, (Schema, AnyKind, BytesKind))):
            return from_file(kind, text[1:], is_secret)
        # Generated passwords come in variables, and some start with @.
        if is_secret and (not is_variable or os.path.exists(text[1:])):
            raise OptionsError(worded(_NAMES_A_FILE))
    is_one_scalar = kind and not is_list and kind.scalar.schema is None
    if is_one_scalar or not text.lstrip().startswith(("[", "{")) or _is_short_form(kind, text):
        return text
    from optproto._syntax.yaml_text import parse_yaml

    try:
        return parse_yaml(text.source)
    except OptionsError as error:
        template, values, _ = error.problems[0]._parts or (error.problems[0].message, (), False)
        is_near = kind is None or kind.may_hold_secret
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
