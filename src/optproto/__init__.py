"""One proto3 schema, and typed Python classes, for the options of ML runtimes and compilers.

The classes are in `optproto.tensil`, `optproto.lamp`, `optproto.armnn` and `optproto.tensorflow`.
"""

from optproto._core import (
    Change,
    Options,
    OptionsError,
    OptionsWarning,
    Problem,
    UnsupportedOptionError,
)

__version__ = "0.1.0"

__all__ = [
    "Change",
    "Options",
    "OptionsError",
    "OptionsWarning",
    "Problem",
    "UnsupportedOptionError",
]
