"""The options of the Tensil compiler, and the accelerators that it compiles for."""

from optproto.tensil._architecture import Architecture
from optproto.tensil._compiler_options import CompilerOptions, InputShape
from optproto.tensil.v1.architecture_opt import DataType
from optproto.tensil.v1.compiler_options_opt import MemoryTag, Strategy, TracepointCondition

__all__ = [
    "Architecture",
    "CompilerOptions",
    "DataType",
    "InputShape",
    "MemoryTag",
    "Strategy",
    "TracepointCondition",
]
