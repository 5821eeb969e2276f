"""One proto3 schema, and typed Python classes, for the options of ML runtimes and compilers.

The classes are in `optproto.tensil`, `optproto.lamp`, `optproto.armnn` and `optproto.tensorflow`.
"""

from optproto._binding import wrap
from optproto._by_name import from_any, json_schema
from optproto._compare import Change
from optproto._errors import Doubt, OptionsError, OptionsWarning, Problem, UnsupportedOptionError
from optproto._formats import dumps, explain, load, loads, save
from optproto._options import Options
from optproto._proto_path import proto_path

__version__ = "0.2.0"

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
