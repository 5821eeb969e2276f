"""Reading the value at a path."""

from __future__ import annotations

import re
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.paths import QUOTED
from optproto._classes.options import Options
from optproto._inspect.lookup import values_at
from optproto._inspect.walk import Part
from optproto._model import FrozenMap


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
