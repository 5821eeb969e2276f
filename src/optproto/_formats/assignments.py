"""What the VALUE of `--set PATH=VALUE` means. The field decides, so that text stays text."""

from __future__ import annotations

from optproto._documents import Layers
from optproto._errors import OptionsError, Problem
from optproto._formats.loading import Source, layers_of, parse_all
from optproto._model import BytesKind, Field, Kind, ListField, MapField, Schema
from optproto._syntax import Unquoted, read_file
from optproto._wording import show

_FLAG = "--set"


def assign(layers: Layers, path: str, text: str) -> None:
    field, kind = _target(layers.schema, path)
    if isinstance(kind, (Schema, BytesKind)) and text.startswith("@"):
        layers.apply({path: _from_file(kind, text[1:])}, text[1:])
        return
    is_one_scalar = kind and not isinstance(kind, Schema) and not isinstance(field, ListField)
    if text == "null":
        value: object = None
    elif text.lstrip().startswith(("[", "{")) and not (is_one_scalar or _is_short_form(kind, text)):
        value = _from_yaml(path, text)
    else:
        value = Unquoted(text)
    layers.apply({path: value}, _FLAG)


def _target(schema: Schema, path: str) -> tuple[Field | None, Kind | None]:
    """The field at `path`, and the kind of its values. A whole map, or a bad path, has no kind."""
    steps = path.split(".")[::-1]
    while field := schema.find(steps.pop()):
        if isinstance(field, MapField):
            if not steps:
                return field, None
            steps.pop()
        if not steps or not field.schema:
            return field, field.kind
        schema = field.schema
    return None, None


def _from_file(kind: Kind, file: str) -> object:
    if not isinstance(kind, Schema):
        return read_file(file)
    return layers_of(parse_all([Source(file)]), kind.cls).finish(validate=False)


def _is_short_form(kind: Kind | None, text: str) -> bool:
    """Tensil's shapes look like YAML lists, in which a blank size would be lost."""
    form = kind.short_form if isinstance(kind, Schema) else None
    if not (kind and form and form.from_text):
        return False
    try:
        return all(map(kind.check, form.split(text) if form.split else [text]))
    except OptionsError:
        return False


def _from_yaml(path: str, text: str) -> object:
    from optproto._formats.yaml_document import parse_yaml

    try:
        return parse_yaml(text)
    except OptionsError as error:
        message = f"{show(text)}: {error.problems[0].message}"
        raise OptionsError([Problem(path, message, _FLAG)]) from None
