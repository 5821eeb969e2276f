"""Public functions that are no methods of `Options`, where they would take a field's name."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from optproto._base.errors import OptionsError
from optproto._base.paths import QUOTED
from optproto._classes.options import Options, type_name_in
from optproto._classes.type_names import resolve_type
from optproto._inspect.walk import Part, values_at
from optproto._model import FrozenMap

if TYPE_CHECKING:
    from google.protobuf import any_pb2
    from google.protobuf.message import Message


def get(options: Options, path: str) -> Any:
    """The value at a path such as `layer[name=conv1].rate` or `options.[pkg.Blur.ext].sigma`.

    It is what the properties along the way would give, and None past one that gives None. A path
    with `*` gives a tuple of values. Raises OptionsError if any other does not lead to one value.
    """
    if not isinstance(options, Options) or not isinstance(path, str):
        raise TypeError("expected options and a path")
    values = [
        _to_python(part) for _, part in values_at(Part(options._schema.kind, options._pb), path)
    ]
    if re.search(r"[.\[]\*(?:[.\[\]]|\Z)", re.sub(QUOTED, "", path)):
        return tuple(values)
    if len(values) > 1:
        raise OptionsError(f"the path means {len(values)} items, not one")
    return values[0]


def _to_python(part: Part | None) -> Any:
    if part is None:
        return None
    value = part.convert(lambda each: each.kind.to_python(each.raw))
    return FrozenMap(value) if part.is_map else tuple(value) if part.container else value


def from_any(any: any_pb2.Any) -> Options:
    """Unpack options of any type, without validating. An unknown type raises OptionsError."""
    return resolve_type(type_name_in(any)).from_any(any)


def json_schema(
    type: str | type[Options] | type[Message], *, complete: bool = False
) -> dict[str, Any]:
    """A JSON Schema for the config files of a type, with the fields' comments as descriptions.

    With `complete`, it is that of a whole document in standard ProtoJSON, with its required fields.
    """
    from optproto._inspect.json_schema import to_json_schema

    return to_json_schema(resolve_type(type)._schema, complete)
