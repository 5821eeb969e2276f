"""How values and near misses are worded in messages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

SECRET = "<secret>"
# What a terminal would act on, or a reader would take for the end of a line. A tab is harmless.
CONTROLS = "[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
# What `show` gives for the values that it does not quote.
SHAPES = ("null", "a mapping", "a list")
_T = TypeVar("_T")
_LONGEST_QUOTE = 60
_CLOSE = 0.7  # On difflib's scale, where 1 is equal.


def show(value: object) -> str:
    """`value` for an error message: short, on one line, and in the words of a config file."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    if isinstance(value, Mapping):
        return "a mapping"
    if isinstance(value, (list, tuple)):
        return "a list"
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "..."


class Bare(str):
    """A value that a message shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


class Wording(str):
    """A message that keeps its values apart, so that it can be worded again without them."""

    # The template and the values as they are shown; and whether they stand where a secret could.
    parts: tuple[str, tuple[str, ...], bool]


def quoting(template: str, *values: object, hint: str = "", may_be_secret: bool = False) -> Wording:
    """`template` has {} for each value. The hint goes with the values, since it may betray one."""
    shown = tuple(map(show, values))
    wording = Wording(filled(template, shown) + hint)
    wording.parts = template, shown, may_be_secret
    return wording


def worded(message: str) -> Wording:
    """A message that is known to quote nothing."""
    return quoting(message)


def filled(template: str, values: Sequence[str]) -> str:
    *starts, end = template.split("{}", len(values))
    return "".join(map(str.__add__, starts, values)) + end


def printable(text: str) -> str:
    """With control characters escaped."""
    if text.isprintable():
        return text
    return re.sub(CONTROLS, lambda found: ascii(found[0])[1:-1], text)


def first_word(name: str) -> str:
    """A type's name for a message. What follows a space is likely the next line, and its value."""
    word, *rest = name.split(maxsplit=1) or [""]
    return word + " ..." * bool(rest)


def fold(name: str) -> str:
    """What snake_case, camelCase and kebab-case spellings of one name have in common."""
    return name.strip().lower().replace("_", "").replace("-", "")


class Spellings(dict[str, _T]):
    """Values by their exact names. `find` also takes a loose spelling, if it fits only one."""

    def __init__(self, exact: dict[str, _T]) -> None:
        folded = {fold(name): value for name, value in exact.items()}
        ambiguous = {fold(name) for name, value in exact.items() if folded[fold(name)] != value}
        self._folded = {name: value for name, value in folded.items() if name not in ambiguous}
        super().__init__(self._folded | exact)

    def forget(self, name: str) -> None:
        for table in (self, self._folded):
            table.pop(name, None)
            table.pop(fold(name), None)

    def find(self, name: str) -> _T | None:
        return self[name] if name in self else self._folded.get(fold(name))


def closest(name: str, known: Iterable[str], cutoff: float = _CLOSE) -> str | None:
    """The known name that `name` is most likely a misspelling of."""
    import difflib  # Only errors need it.

    by_folded = {fold(candidate): candidate for candidate in known}
    matches = difflib.get_close_matches(fold(name[:100]), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def did_you_mean(name: str, known: Iterable[str], cutoff: float = _CLOSE) -> str:
    """The end of a message about an unknown name; empty when nothing is close."""
    match = closest(name, known, cutoff)
    return f"; did you mean {match}?" if match else ""


def cause_of(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()
