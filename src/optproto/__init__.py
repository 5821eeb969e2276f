"""Typed, checked options from any protobuf message, in Python and in config files.

Those of four ML runtimes are built in: see `optproto.tensil`, `optproto.lamp`, `optproto.armnn` and
`optproto.tensorflow`.
"""

import importlib
from typing import TYPE_CHECKING

from optproto._binding import wrap
from optproto._compare import Change
from optproto._errors import Doubt, OptionsError, OptionsWarning, Problem, UnsupportedOptionError
from optproto._options import Options
from optproto._proto_path import proto_path

if TYPE_CHECKING:
    from optproto._by_name import from_any, json_schema
    from optproto._formats import dumps, explain, load, loads, save
else:
    # A program that only builds and sends options need not import what reads files.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "_by_name" if name in ("from_any", "json_schema") else "_formats"
        globals()[name] = getattr(importlib.import_module(f"{__name__}.{home}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})


__version__ = "0.3.0"

__all__ = [
    "Change",
    "Doubt",
    "Options",
    "OptionsError",
    "OptionsWarning",
    "Problem",
    "UnsupportedOptionError",
    "dumps",
    "explain",
    "from_any",
    "json_schema",
    "load",
    "loads",
    "proto_path",
    "save",
    "wrap",
]

# Pickles and tracebacks name these by their public home.
for _public in (Change, Doubt, OptionsError, OptionsWarning, Problem, UnsupportedOptionError):
    _public.__module__ = __name__
