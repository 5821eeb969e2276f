"""The `optproto` command."""

from __future__ import annotations

import gc
from collections.abc import Sequence

# Starting up makes many objects and little garbage. A short command stays below this count, and
# a long one still collects.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    """With no `argv` it is the whole process, which ends when this returns."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        from optproto._tools.cli.arguments import run

        return run(argv)
    finally:
        if argv is None:
            gc.freeze()  # Spares the collections at exit.
        gc.set_threshold(*thresholds)
