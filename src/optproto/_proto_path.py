from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path


def proto_path() -> Path:
    """The folder to give protoc's -I, under which the files are optproto/<family>/v1/*.proto."""
    from pathlib import Path  # Slow to import, and seldom needed.

    package = Path(__file__).resolve().parent
    # A wheel has the files inside the package; a checkout has them beside src/.
    return package / "proto" if (package / "proto").is_dir() else package.parents[1] / "proto"
