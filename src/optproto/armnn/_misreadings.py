"""Values whose meaning is plain, but which Arm NN's own parser reads otherwise, or refuses."""

from __future__ import annotations

import enum
import re
from typing import Any

from optproto._base.wording import show
from optproto._syntax.nodes import is_list

_READ_BY_FIRST_CHARACTER = ("gpu-enable-profiling", "enable-internal-profiling")
# Where no digit comes first, these two read as 0. The other numbers are refused.
_READ_BY_ATOI = ("gpu-tuning-level", "number-of-threads")


def misreading(key: str, given: Any, meant: Any) -> str | None:
    """What goes wrong if Arm NN gets `given` as it is. We read it as `meant`."""
    # A list or an enum's member was written for optproto, and not for Arm NN.
    if is_list(given) or isinstance(given, enum.Enum):
        return None
    text = str(given)  # As load_delegate does, so False arrives as "False".
    read = _as_armnn_reads(key, text, meant)
    if read == meant:
        return None
    if key == "backends":
        unknown = ", ".join(show(backend) for backend in read if backend not in meant)
        return f"Arm NN would not know {unknown}; write {show(','.join(meant))}"
    right = show(int(meant) if isinstance(meant, int) else meant)
    if read is None:
        return f"Arm NN would refuse {show(text)}; write {right}"
    if isinstance(read, str):
        return f"Arm NN would take {show(text)} as it stands; write {right}"
    return f"Arm NN would read {show(text)} as {show(read)}; write {right}"


def _as_armnn_reads(key: str, text: str, meant: Any) -> Any:
    """None if it refuses the text. This holds only for text that we could read."""
    if key == "backends":
        return tuple(filter(None, text.split(",")))
    if key == "logging-severity":
        return meant if text.lower() == meant else None
    if key in _READ_BY_FIRST_CHARACTER:
        return not text.startswith("0")
    if isinstance(meant, bool):
        word = re.match(r"\s*(?:(1|true)|0|false)", text.lower(), re.ASCII)
        return word and bool(word[1])
    if isinstance(meant, int):
        digits = re.match(r"\s*[+-]?\d+", text, re.ASCII)
        return int(digits[0]) if digits else 0 if key in _READ_BY_ATOI else None
    return text
