"""A field with `replaced_by`, and the field that takes its place."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from optproto._base.errors import OptionsError
from optproto._model.fields import Field


def pass_on(old: Field, message: Any, *, overwrite: bool = False) -> None:
    """Copies a value to its replacement, if that is unset. The old field stays, for old readers."""
    if not old.is_set(message) or (holder_if_set(old, message) is not None and not overwrite):
        return
    holder = message
    for field in old.replaced_by:  # Another member that was chosen must not be pushed out.
        rival = field.choice.chosen(holder) if field.choice else None
        if rival and rival is not field and not (rival is old and holder is message):
            is_default = rival.is_default_member and rival.is_default(getattr(holder, rival.name))
            if not (overwrite and is_default):
                return
        holder = getattr(holder, field.name)
    source = message.__deepcopy__()  # In one oneof, the new field clears the old.
    old.replaced_by[-1].store(holder_of(old.replaced_by, message), getattr(source, old.name))
    if old.may_hold_itself:  # A copy at each level would double the message with every level.
        old.clear(message)


def reconcile(replaced: Iterable[Field], message: Any, given: Mapping[Field, Any]) -> None:
    """After a program has set the `given` fields, so that a receiver reads what the program does.

    A value for an old field goes to the new one too. A change to the new one clears the old.
    None for an old field drops only that, as a program does once it has moved the value.
    """
    for old in replaced:
        first, new = old.replaced_by[0], old.replaced_by[-1]
        if not old.is_set(message):
            if first not in given and _was_zero(old, given.get(old)):
                _pass_on_zero(old, message)
            continue
        holder = holder_if_set(old, message)
        value = None if holder is None else getattr(holder, new.name)
        if old in given:
            if first not in given or value is None or new.is_default(value):
                pass_on(old, message, overwrite=True)
                if first.schema:  # The way to the new field may have been absent.
                    for inner in first.values(message):
                        first.schema.fill_defaults(inner)
        elif first in given and (value is None or value != getattr(message, old.name)):
            old.clear(message)


def _was_zero(old: Field, given: Any) -> bool:
    """Whether a field is unset because it was given 0, false or empty, which it cannot hold."""
    if given is None or (old.has_presence and not old.zero_is_unset):
        return False
    return not (old.may_hold_itself and given)  # `pass_on` clears such a one too.


def _pass_on_zero(old: Field, message: Any) -> None:
    if (holder := holder_if_set(old, message)) is not None:
        new = old.replaced_by[-1]
        try:
            new.set(holder, old.convert(getattr(message, old.name), old.kind.to_python))
        except OptionsError:  # Then it stood for "unset", as it does on the wire.
            new.set(holder, None)


@contextmanager
def changing_part(field: Field, message: Any) -> Iterator[None]:
    """Around a change to a part of a field. In a replaced one, the rest is the new field's."""
    holder = holder_if_set(field, message) if field.replaced_by else None
    if holder is not None:
        field.store(message, getattr(holder.__deepcopy__(), field.replaced_by[-1].name))
    yield
    if holder is not None and field.is_set(message):
        pass_on(field, message, overwrite=True)
    elif holder is not None:
        field.replaced_by[-1].set(holder, None)


def holder_of(way: Sequence[Field], message: Any) -> Any:
    """The message that has the last of these nested fields."""
    for field in way[:-1]:
        message = getattr(message, field.name)
    return message


def holder_if_set(old: Field, message: Any) -> Any:
    """The message that has the replacement; None if that is unset."""
    *way, new = old.replaced_by
    for field in way:
        if not field.is_set(message):
            return None
        message = getattr(message, field.name)
    return message if new.is_set(message) else None
