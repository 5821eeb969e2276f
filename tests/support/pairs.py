"""Two values of one class that are alike, as the versions of one config are."""

from collections.abc import Mapping

from awkward.secret_opt import Vault
from hypothesis import strategies as st
from support.strategies import AWKWARD, CLASSES, MAIN_CLASSES, arguments, instances

from optproto import Options

CHANGING_CLASSES = [
    *MAIN_CLASSES,
    *(cls for cls in CLASSES if cls.__name__ in ("ConfigProto", "AttrValue")),
    *(cls for cls in AWKWARD if cls._fields),
    Vault,
]


@st.composite
def pairs(draw, cls):
    """Values that are drawn apart would seldom share a message or a map's key to differ inside."""
    old = draw(instances(cls))
    return old, _changed(draw, old, 3)


def _changed(draw, options, depth):
    fields = [field for field in options._fields.values() if depth or not field.schema]
    present = [field for field in fields if options.has(field.name)]
    chosen = draw(st.lists(st.sampled_from(present * 8 + fields), max_size=5)) if fields else []
    for field in chosen:
        value = getattr(options, field.python_name)
        new = draw(arguments(type(options), field.python_name, depth))
        how = draw(st.sampled_from(["inside", "inside", "replace", "reset"]))
        if how == "inside":
            new = _mixed(draw, value, new, depth - 1)
        options = options.replace(**{field.python_name: None if how == "reset" else new})
    return options


def _mixed(draw, old, new, depth):
    if isinstance(old, Options) and not old._schema.is_well_known:
        return _changed(draw, old, max(depth, 0))
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        kept = [key for key in old if draw(st.booleans())]
        inside = {key: {} if isinstance(old[key], Mapping) else old[key] for key in kept}
        return {key: _mixed(draw, old[key], inside[key], depth) for key in kept} | new
    return new
