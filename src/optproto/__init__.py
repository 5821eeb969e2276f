"""Typed, checked options from any protobuf message, in Python and in config files.

Those of four ML runtimes are built in: see `optproto.tensil`, `optproto.lamp`, `optproto.armnn` and
`optproto.tensorflow`.
"""

import importlib
from typing import TYPE_CHECKING

from optproto import _old_names  # noqa: F401
from optproto._base.errors import (
    Doubt,
    OptionsError,
    OptionsWarning,
    Problem,
    UnsupportedOptionError,
)
from optproto._proto_path import proto_path

if TYPE_CHECKING:
    from optproto._classes.binding import wrap
    from optproto._classes.functions import from_any, get, json_schema
    from optproto._classes.masks import apply_mask, field_mask
    from optproto._classes.options import Options
    from optproto._classes.patches import make_patch
    from optproto._files.flags import parse_args
    from optproto._files.loading import check, explain, load, loads
    from optproto._files.saving import dumps, save
    from optproto._files.watching import watch
    from optproto._inspect.compare import Change
    from optproto._layers.origins import Setting
    from optproto._tools.edit import edit
else:
    # Each is imported on first use. A program that only builds and sends options needs few.
    _MODULES = {
        "_classes.binding": ["wrap"],
        "_classes.functions": ["from_any", "get", "json_schema"],
        "_classes.masks": ["apply_mask", "field_mask"],
        "_classes.options": ["Options"],
        "_classes.patches": ["make_patch"],
        "_files.flags": ["parse_args"],
        "_files.loading": ["check", "explain", "load", "loads"],
        "_files.saving": ["dumps", "save"],
        "_files.watching": ["watch"],
        "_inspect.compare": ["Change"],
        "_layers.origins": ["Setting"],
        "_tools.edit": ["edit"],
    }
    _HOMES = {name: module for module, names in _MODULES.items() for name in names}

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})


__version__ = "0.4.0"

__all__ = [
    "Change",
    "Doubt",
    "Options",
    "OptionsError",
    "OptionsWarning",
    "Problem",
    "Setting",
    "UnsupportedOptionError",
    "apply_mask",
    "check",
    "dumps",
    "edit",
    "explain",
    "field_mask",
    "from_any",
    "get",
    "json_schema",
    "load",
    "loads",
    "make_patch",
    "parse_args",
    "proto_path",
    "save",
    "watch",
    "wrap",
]

# Pickles and tracebacks name these by their public home.
for _public in (Doubt, OptionsError, OptionsWarning, Problem, UnsupportedOptionError):
    _public.__module__ = __name__
