# torch's classes as argument types, or classes that nothing fits where torch is not installed.
#
# A Protocol cannot do this, because torch declares no member of `layout` or `memory_format`. A plain
# import cannot either: without torch it gives Any, and every wrong argument would pass. A star
# import of a missing module gives nothing. It comes twice, since mypy keeps a name's first
# definition, and pyright would drop one that a later import replaces.
#
# mypy: ignore-errors
# pyright: basic, reportMissingImports=false
# ruff: noqa
from typing import TypeAlias

from torch._C import *
from optproto.lamp._torch_absent import *
from torch._C import *

TorchDType: TypeAlias = dtype
TorchDevice: TypeAlias = device
TorchLayout: TypeAlias = layout
TorchMemoryFormat: TypeAlias = memory_format
