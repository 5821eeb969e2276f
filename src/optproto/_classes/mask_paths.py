"""A path of a field mask, as Google's AIP-161 spells it: reviews.`John Smith`, authors.*.name."""

from __future__ import annotations

import re
from typing import Any, NamedTuple, cast

from optproto._base.errors import OptionsError
from optproto._base.limits import MAX_LEVELS, TOO_DEEP
from optproto._base.paths import print_path, split_step
from optproto._base.wording import did_you_mean, show
from optproto._model import Field, Kind, ListField, MapField, Schema

EVERY: Any = object()
_BACKTICKS = re.compile(r"`((?:[^`]|``)*)`(?=\.|\Z)")
_NO_ITEMS = "a mask cannot pick an item; name the whole list, or every item with .*"
# The fields by which plain data holds its keys. A path leaves them out.
_TO_KEYS = {"google.protobuf.Value": "struct_value", "google.protobuf.Struct": "fields"}


class MaskStep(NamedTuple):
    field: Field
    # One key of a map, or `EVERY` entry of a map or a list. None for the field as a whole.
    key: Any = None


class _Word(NamedTuple):
    text: str
    is_wildcard: bool = False


def parse_mask_path(schema: Schema, path: str) -> list[MaskStep]:
    """The way to the value; for `*`, the whole message, it is empty. Raises OptionsError."""
    words = _words(path)
    while words and words[-1].is_wildcard:  # All that is in a value is that value.
        words.pop()
    steps: list[MaskStep] = []
    for count, word in enumerate(words, 1):
        try:
            _follow(word, schema, steps)
        except OptionsError as error:
            raise error.under(print_path(tuple(each.text for each in words[:count]))) from None
    return steps


def _words(path: str) -> list[_Word]:
    words: list[_Word] = []
    rest = "." + path
    while rest:
        if len(words) > 2 * MAX_LEVELS:
            raise OptionsError(f"the mask's path {show(path)} is {TOO_DEEP}")
        if quoted := _BACKTICKS.match(rest, 1):
            words.append(_Word(quoted[1].replace("``", "`")))
            rest = rest[quoted.end() :]
            continue
        # Our own quotes, and an extension's brackets, mean what they do in `diff`.
        name, after = split_step(rest[1:], ".", in_message=True)
        typed, rest = rest[1 : len(rest) - len(after)], after
        if not typed or typed.startswith("`") or rest.startswith("["):
            raise OptionsError(f"{show(path)} is not a path that a mask can hold")
        words.append(_Word(cast(str, name), typed == "*"))
    return words


def _follow(word: _Word, top: Schema, steps: list[MaskStep]) -> None:
    """Adds to `steps` what one more word means."""
    while steps and not _awaits_key(steps[-1]) and (held := steps[-1].field.schema):
        if held.full_name not in _TO_KEYS:
            break
        steps.append(MaskStep(held.fields[_TO_KEYS[held.full_name]]))
    if steps and _awaits_key(steps[-1]):
        steps[-1] = MaskStep(steps[-1].field, _key(word, steps[-1].field))
        return
    kind: Kind = steps[-1].field.kind if steps else top
    if not (kind.schema and (kind.has_fields or kind.reads_fields)):
        advice = "; put a key that holds a dot in backticks" * (steps[-1].key is not None)
        raise OptionsError(f"lies inside what a mask takes as one value{advice}")
    if not (field := kind.schema.find(word.text)):
        if isinstance(kind.schema.find(word.text.partition("[")[0]), ListField):
            raise OptionsError(_NO_ITEMS)
        raise OptionsError(f"unknown field{did_you_mean(word.text, kind.schema.fields)}")
    steps.append(MaskStep(field))


def _awaits_key(step: MaskStep) -> bool:
    return step.key is None and step.field.is_container


def _key(word: _Word, field: Field) -> Any:
    if word.is_wildcard:
        return EVERY
    if isinstance(field, MapField):
        return field.key_kind.read(word.text)
    raise OptionsError(_NO_ITEMS)
