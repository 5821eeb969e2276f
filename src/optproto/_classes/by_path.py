"""Reading the one value at a path."""

from __future__ import annotations

import re
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.paths import split_step
from optproto._base.wording import SECRET, did_you_mean, show
from optproto._classes.options import Options
from optproto._inspect.walk import Part, part_of
from optproto._layers.keys import key_marks, unknown_extension
from optproto._layers.selectors import Selector
from optproto._model import FrozenMap, ListField, MapField, Schema


def get(options: Options, path: str) -> Any:
    """The value at a path such as `layer[name=conv1].rate` or `options.[pkg.Blur.ext].sigma`.

    It is what the properties along the way would give, and None past one that gives None.
    Raises OptionsError if the path does not lead to one value.
    """
    if not isinstance(options, Options) or not isinstance(path, str):
        raise TypeError("expected options and a path")
    part: Part | None = Part(options._schema, options._pb)
    rest = path
    while part and rest:
        try:
            part, after = _step(part.inside(), rest.removeprefix("."))
        except OptionsError as error:
            way = path.removesuffix(rest)
            is_open = not options._schema.has_secrets  # A selector may hold one.
            raise error.under(way if is_open else re.sub(r"=.*\]", f"={SECRET}]", way)) from None
        rest = after
    if part is None:
        return None
    value = part.convert(lambda each: each.kind.to_python(each.raw))
    if isinstance(part.container, ListField):
        return tuple(value)
    return FrozenMap(value) if part.container else value


def _step(part: Part, text: str) -> tuple[Part | None, str]:
    kind, raw, container = part
    if isinstance(container, ListField):
        step, rest = split_step(text, in_list=True)
        if (indices := Selector(kind, raw).indices(step)) is None:
            raise OptionsError(f"is a list, so expected an index such as [0], got {show(text)}")
        if len(indices) > 1:
            raise OptionsError(f"[{step}] means {len(indices)} items, not one")
        return Part(kind, raw[indices[0]]), rest
    if isinstance(container, MapField):
        name, rest = split_step(text, key_marks(kind))
        if (key := container.key_kind.read(name)) not in raw:
            raise OptionsError(f"has no key {show(name)}")
        return Part(kind, raw[key]), rest
    if not isinstance(kind, Schema):
        raise OptionsError(f"is one value, so {show(text)} cannot reach into it")
    name, rest = split_step(text, in_message=True)
    return _field(kind, raw, str(name)), rest


def _field(schema: Schema, message: Any, name: str) -> Part | None:
    if (field := schema.find(name)) is None:
        hint = unknown_extension(schema, name) or did_you_mean(name, schema.fields)
        raise OptionsError(f"{schema.name} has no field {show(name)}{hint}")
    if part := part_of(field, message):
        if field.extension and isinstance(kind := field.kind, Schema):  # It has no defaults in it.
            return part._replace(raw=field.convert(part.raw, kind.adopt))
        return part
    if field.unset_is_none:
        return None
    return Part(field.kind, field.schema.empty if field.schema else field.raw_when_unset)
