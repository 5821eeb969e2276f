"""A path of a field mask, as Google's AIP-161 spells it: reviews.`John Smith`, authors.*.name."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_LEVELS, TOO_DEEP
from optproto._base.paths import Extension, print_key, split_step
from optproto._base.wording import show
from optproto._model import Container, Field, Kind, ListField, Schema, next_step

EVERY: Any = object()
_BACKTICKS = re.compile(r"`((?:[^`]|``)*)`(?=\.|\Z)")
_NO_ITEMS = "a mask cannot pick an item; name the whole list, or every item with .*"


class MaskStep(NamedTuple):
    field: Field
    # One key of a map, or `EVERY` entry of a map or a list. None for the field as a whole.
    key: Any = None
    # Whether it is a Struct's `fields`, as protobuf's own masks spell it. A key could be meant.
    may_be_key: bool = False


def parse_mask_path(schema: Schema, path: str) -> list[MaskStep]:
    """The way to the value; for `*`, the whole message, it is empty. Raises OptionsError."""
    words = _words(path)
    while words and words[-1] == "*":  # All that is in a value is that value.
        words.pop()
    steps: list[MaskStep] = []
    kind: Kind = schema
    container: Container = None
    for count, word in enumerate(words, 1):
        try:
            kind, container = _add_step(kind, container, word, steps)
        except OptionsError as error:
            raise OptionsError(error.problems).under(".".join(words[:count])) from None
    return steps


def _words(path: str) -> list[str]:
    """Each step, as any other path spells it."""
    words: list[str] = []
    rest = "." + path
    while rest:
        if len(words) > 2 * MAX_LEVELS:
            raise OptionsError(f"the mask's path {show(path)} is {TOO_DEEP}")
        if quoted := _BACKTICKS.match(rest, 1):
            words.append(repr(quoted[1].replace("``", "`")))
            rest = rest[quoted.end() :]
            continue
        # Our own quotes, and an extension's brackets, mean what they do in `diff`.
        name, after = split_step(rest[1:], ".", in_message=True)
        typed, rest = rest[1 : len(rest) - len(after)], after
        if not typed or typed.startswith("`") or rest.startswith("["):
            raise OptionsError(f"{show(path)} is not a path that a mask can hold")
        words.append(typed if typed == "*" or isinstance(name, Extension) else print_key(name))
    return words


def _add_step(
    kind: Kind, container: Container, word: str, steps: list[MaskStep]
) -> tuple[Kind, Container]:
    """Gives what the word leads to."""
    if isinstance(container, ListField) and word != "*":
        raise OptionsError(_NO_ITEMS)
    if not container and (keys := kind.parts_field(is_list=False)) and kind.schema:
        # The fields by which plain data holds its keys, which a path leaves out.
        way = [kind.schema.fields["struct_value"], keys] if kind.takes_null else [keys]
        steps += map(MaskStep, way)
        if word == keys.name and not kind.takes_null:
            steps[-1] = MaskStep(keys, may_be_key=True)
            return keys.kind, keys  # type: ignore[return-value]
        return _add_step(keys.kind, keys, word, steps)  # type: ignore[arg-type]
    if not (container or kind.has_fields or kind.reads_fields):
        advice = "; put a key that holds a dot in backticks" * (steps[-1].key is not None)
        raise OptionsError(f"lies inside what a mask takes as one value{advice}")
    if not container and re.search(r"\w\[", word):
        raise OptionsError(_NO_ITEMS)
    step = next_step(kind, container, word)
    if step.rest:
        raise OptionsError("a mask cannot append or remove; name the whole list")
    if container:
        steps[-1] = steps[-1]._replace(key=EVERY if step.role == "every" else step.value)
    else:
        steps.append(MaskStep(step.value))
    return step.kind, step.container
