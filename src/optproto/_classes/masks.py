"""Field masks: which paths differ, and an update that changes only some paths."""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from optproto._base.errors import OptionsError, Problem, capped
from optproto._base.findings import masked
from optproto._base.limits import MAX_LEVELS, TOO_DEEP
from optproto._base.paths import (
    Extension,
    Path,
    parse_path,
    print_hidden,
    print_key,
    print_path,
    split_step,
    starts_of,
)
from optproto._base.wording import quoting
from optproto._classes.options import Options
from optproto._inspect.compare import is_same
from optproto._inspect.unknown import unknown_values
from optproto._inspect.walk import messages, part_at, part_of
from optproto._model import (
    Container,
    Field,
    Kind,
    ListField,
    MapField,
    Schema,
    changing_part,
    container,
    holder_if_set,
    is_output_only,
    listed,
    next_step,
    reconcile,
)

_O = TypeVar("_O", bound=Options)
_EVERY: Any = object()
_BACKTICKS = re.compile(r"`((?:[^`]|``)*)`(?=\.|\Z)")
_NO_ITEMS = "a mask cannot pick an item; name the whole list, or every item with .*"


class MaskStep(NamedTuple):
    field: Field
    # One key of a map, or `_EVERY` entry of a map or a list. None for the field as a whole.
    key: Any = None
    # Whether it is a Struct's `fields`, as protobuf's own masks spell it. A key could be meant.
    may_be_key: bool = False


def field_mask(old: _O, new: _O) -> tuple[str, ...]:
    """The paths that differ, for protobuf's `FieldMask`.

    A list, a map or a well-known type is named whole. Raises OptionsError if the message itself
    differs in an unknown field or an extension, since a mask has no name for those.
    """
    if not isinstance(old, Options):
        raise TypeError(f"expected options, got {type(old).__name__}")
    paths = {}
    for change in old.diff(new):
        if not (names := tuple(_names_in(old._schema, parse_path(change.path)))):
            cause = "a field mask cannot name this; send the whole value"
            raise OptionsError(cause).under(change.path)
        paths[names] = ".".join(names)
    return tuple(
        path
        for names, path in paths.items()
        if not any(start in paths for start in starts_of(names)[:-1])
    )


def _names_in(schema: Schema, path: Path) -> Iterator[str]:
    """The start of `path` that protobuf's masks can say."""
    for step in path:
        if not (field := schema.fields.get(str(step))):
            return
        yield field.name
        if not (field.takes_function and field.schema):
            return
        schema = field.schema


def apply_mask(current: _O, update: _O | Message, mask: Iterable[str] | FieldMask | None) -> _O:
    """A copy of `current` in which each path of `mask` is as in `update`. It is not validated.

    A path that `update` leaves unset is reset. A path may name a map's key, and `*` is everything.
    With None or an empty FieldMask, every field that `update` sets is taken, so it must be the
    protobuf message as it arrived. Fields marked OUTPUT_ONLY stay as they are.

    Raises OptionsError with every path that cannot be applied.
    """
    if not isinstance(current, Options):
        raise TypeError(f"expected options, got {type(current).__name__}")
    schema, target = current._schema, current.to_proto()
    paths = [] if mask is None else _paths_of(mask)
    given = update if isinstance(update, Options) else current.from_proto(update)
    if given._schema is not schema:
        raise TypeError(f"expected {schema.name}, got {type(update).__name__}")
    source = schema.message_class()
    source.CopyFrom(given._pb if given is update else update)
    _keep_output_only(schema, source, target)
    if paths:
        found = _copy_paths(schema, target, source, paths)
    elif given is not update and (mask is None or isinstance(mask, Message)):
        found = _copy_what_is_set(schema, target, source, ())
    elif mask is None:
        raise TypeError(
            "without a mask, the update must be the protobuf message as it arrived: "
            "options have had their defaults filled in, and those would count as set"
        )
    elif given == current:  # `field_mask` gives no paths for these two.
        return current
    else:
        raise OptionsError(
            "the mask has no paths, which could mean no field or every field that is set; "
            "for every field, give the protobuf message with None or the FieldMask itself"
        )
    if problems := capped(found):
        raise OptionsError(problems)
    if schema.has_retired:
        _reconcile_replaced(schema, current._pb, target)
    return current.from_proto(target)


def _reconcile_replaced(schema: Schema, old: Message, new: Message) -> None:
    """As after a setter, so that a client that knows only a replaced field still has an effect."""
    earlier = {(path, owner): message for path, owner, message in messages(schema, old)}
    for path, owner, message in [*messages(schema, new)]:
        before = earlier.get((path, owner))
        for field in owner.replaced if before is not None else ():
            ways = [field], field.replaced_by
            changed = (w[0] for w in ways if not is_same(part_at(w, before), part_at(w, message)))
            reconcile([field], message, dict.fromkeys(changed))


def _paths_of(mask: Any) -> list[str]:
    # By name, since a mask may come from another descriptor pool.
    if isinstance(mask, Message) and mask.DESCRIPTOR.full_name == FieldMask.DESCRIPTOR.full_name:
        mask = container(mask, "paths")
    paths = [*mask] if isinstance(mask, Iterable) and not isinstance(mask, str) else None
    if paths is None or not all(isinstance(path, str) for path in paths):
        raise TypeError("mask: expected a list of paths, a FieldMask or None")
    return paths


def _keep_output_only(schema: Schema, update: Any, current: Any) -> None:
    """Gives the update the current values of the fields that only the server sets."""
    for field in schema.fields.values() if _has_output_only(schema) else ():
        if is_output_only(field.descriptor):
            field.clear(update)
            has_other = field.choice and field.choice.chosen(update)
            if current is not None and field.is_set(current) and not has_other:
                field.store(update, getattr(current, field.name))
        elif field.schema:
            if field.is_always_there and current is not None:
                getattr(update, field.name).SetInParent()
            known = dict(field.items(current)) if current else {}
            if isinstance(field, ListField) and _has_output_only(field.schema):
                known = dict(_unchanged_items(field.schema, field.items(update), known.values()))
            for path, inner in field.items(update):
                _keep_output_only(field.schema, inner, known.get(path))


def _unchanged_items(
    schema: Schema, sent: Iterable[tuple[Path, Any]], stored: Iterable[Any]
) -> Iterator[tuple[Path, Any]]:
    """The stored item that each sent one repeats. Nothing tells which one a changed item was."""

    def clients_part(item: Any) -> bytes:
        _keep_output_only(schema, item := item.__deepcopy__(), None)
        schema.fill_defaults(item)
        return schema.to_canonical(item)

    alike: dict[bytes, deque[Any]] = defaultdict(deque)
    for item in stored:
        alike[clients_part(item)].append(item)
    for path, item in sent if alike else ():
        if found := alike[clients_part(item)]:
            yield path, found.popleft()


@cache
def _has_output_only(schema: Schema) -> bool:
    schemas = (schema, *schema.held_types)
    return any(is_output_only(f.descriptor) for each in schemas for f in each.fields.values())


def _copy_what_is_set(schema: Schema, target: Any, source: Any, path: Path) -> Iterator[Problem]:
    for step in unknown_values(source):
        yield Problem(print_path((*path, step)), f"not a field of {schema.short_name}")
    # Then it may come from options, and nothing says which of its defaults are meant.
    defaulted = (f for f in schema.fields.values() if f.default is not None or f.is_always_there)
    has_every_default = all(field.is_set(source) for field in defaulted) and all(
        choice.chosen(source) for choice in schema.choices.values() if choice.default
    )
    for field, raw in listed(schema.by_descriptor, source):
        holder = field.holder(target)
        is_merged = field.takes_function and not field.kind.is_atomic
        if is_output_only(field.descriptor):
            continue
        if has_every_default and _resets(field, raw, target, is_merged):
            cause = "would be reset by a default that the update may not mean; send a mask"
            yield Problem(print_hidden((*path, field.name)), cause)
        elif is_merged and field.schema:
            with changing_part(field, holder):
                (inner := getattr(holder, field.name)).SetInParent()
                yield from _copy_what_is_set(field.schema, inner, raw, (*path, field.name))
        else:
            field.store(holder, raw)


def _resets(field: Field, raw: Any, target: Any, is_merged: bool) -> bool:
    """Whether `raw` is the field's default, or its oneof's, and `target` has something else."""
    is_default, choice = field.is_default(raw), field.choice
    if choice and choice.default is field and choice.chosen(target) not in (None, field):
        return is_default
    stored = field.holder(target)
    return (
        is_default and not is_merged and field.is_set(stored) and getattr(stored, field.name) != raw
    )


def _copy_paths(
    schema: Schema, target: Message, source: Message, paths: Iterable[str]
) -> Iterator[Problem]:
    parsed = {}
    for path in dict.fromkeys(paths):
        try:
            parsed[path] = _steps_of(schema, path)
        except OptionsError as error:
            yield from masked(error, keys=schema.secret_keys).problems
    # Whole values come first, so that the order of the paths does not matter.
    for path, steps in sorted(parsed.items(), key=lambda each: len(each[1])):
        try:
            if not any(is_output_only(step.field.descriptor) for step in steps):
                _copy(steps, target, source)
        except OptionsError as error:
            yield from _blamed(error, path, steps).problems


def _blamed(error: OptionsError, typed: str, steps: Sequence[MaskStep]) -> OptionsError:
    """A key inside a secret is part of it, so such a path is shown only as far as the secret."""
    for count, step in enumerate(steps, 1):
        if step.field.is_secret:
            return masked(error, tuple(each.field.name for each in steps[:count]))
    return error.under(typed)


def _copy(steps: Sequence[MaskStep], target: Any, source: Any) -> None:
    """Makes what `steps` lead to in the message `target` as it is in `source`."""
    if not steps:
        target.CopyFrom(source)
        return
    (field, key, may_be_key), *rest = steps
    if may_be_key and any(field.name in container(side, field.name) for side in (target, source)):
        raise OptionsError("could mean the Struct's key `fields`; for that, put it in backticks")
    part, target = part_of(field, source), field.holder(target)
    if rest or key is not None:
        with changing_part(field, target):
            _copy_inside(field, key, rest, target, part.raw if part else None)
    elif field.is_closed_enum and f"#{field.number}" in unknown_values(source):
        raise OptionsError(f"the update's number is not a known {field.kind.name}")
    else:
        if part and (part.raw or not field.is_container):
            field.store(target, part.raw)
        else:
            field.clear(target)
        if field.replaced_by and not field.is_set(target) and holder_if_set(field, target):
            # That is how an older client sends 0, false or empty. A newer one sets the new field.
            _copy([*map(MaskStep, field.replaced_by)], target, source)


def _copy_inside(
    field: Field, key: Any, rest: Sequence[MaskStep], target: Any, theirs: Any
) -> None:
    ours = getattr(target, field.name)
    if isinstance(field, MapField):
        for each in {*ours, *theirs} if key is _EVERY else [key]:
            _copy_entry(field, each, rest, ours, theirs)
    elif isinstance(field, ListField):
        _copy_items(rest, ours, theirs)
    elif theirs is not None or field.is_set(target):  # Otherwise a reset would create the message.
        ours.SetInParent()
        _copy(rest, ours, type(ours)() if theirs is None else theirs)


def _copy_entry(field: Field, key: Any, rest: Sequence[MaskStep], ours: Any, theirs: Any) -> None:
    if key not in theirs and not (rest and key in ours):
        ours.pop(key, None)
    elif key not in theirs:
        _copy(rest, ours[key], type(ours[key])())
    elif not field.schema:
        ours[key] = theirs[key]
    elif rest and field.kind.takes_null and not theirs[key].HasField("struct_value"):
        raise OptionsError("goes into a value that is not a mapping in the update")
    else:
        _copy(rest, ours[key], theirs[key])


def _copy_items(rest: Sequence[MaskStep], ours: Any, theirs: Any) -> None:
    if len(ours) != len(theirs):
        counts = f"the list has {len(ours)}, and the update's has {len(theirs)}"
        raise OptionsError(f"* pairs the items by position, but {counts}")
    for item, given in zip(ours, theirs, strict=True):
        _copy(rest, item, given)


def _steps_of(schema: Schema, path: str) -> list[MaskStep]:
    """Reads AIP-161's spelling: reviews.`John Smith`, authors.*.name. A lone `*` has no steps."""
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
            raise _blamed(OptionsError(error.problems), ".".join(words[:count]), steps) from None
    return steps


def _words(path: str) -> list[str]:
    """Each step, as any other path spells it."""
    words: list[str] = []
    rest = "." + path
    while rest:
        if len(words) > 2 * MAX_LEVELS:
            raise OptionsError(
                quoting(f"the mask's path {{}} is {TOO_DEEP}", path, may_be_secret=True)
            )
        if quoted := _BACKTICKS.match(rest, 1):
            words.append(repr(quoted[1].replace("``", "`")))
            rest = rest[quoted.end() :]
            continue
        # Our own quotes, and an extension's brackets, mean what they do in `diff`.
        name, after = split_step(rest[1:], ".", in_message=True)
        typed, rest = rest[1 : len(rest) - len(after)], after
        if not typed or typed.startswith("`") or rest.startswith("["):
            raise OptionsError(quoting("{} is not a mask's path", path, may_be_secret=True))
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
        raise OptionsError(f"is inside a value that a mask can only replace whole{advice}")
    if not container and re.search(r"\w\[", word):
        raise OptionsError(_NO_ITEMS)
    step = next_step(kind, container, word)
    if step.role == "choice":
        raise OptionsError(f"is a oneof, which a mask cannot name; name {step.value.listed()}")
    if step.rest:
        raise OptionsError("a mask cannot append or remove; name the whole list")
    if container:
        steps[-1] = steps[-1]._replace(key=_EVERY if step.role == "every" else step.value)
    else:
        steps.append(MaskStep(step.value))
    return step.kind, step.container
