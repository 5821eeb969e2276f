"""Looking at a finished message: checking, comparing, reporting and describing it.

Each module is imported when it is first named, as in `_inspect.compare.changes`. Many programs need
none of them, and an import statement inside a method would cost its time on every call.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from optproto._inspect import compare, report, unknown, validate
else:

    def __getattr__(name):
        if name not in ("compare", "report", "unknown", "validate"):
            raise AttributeError(name)
        return importlib.import_module(f"{__name__}.{name}")
