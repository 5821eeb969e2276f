"""The layer that turns one value into another."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from google.protobuf.message import Message

from optproto._base.errors import OptionsError, Problem
from optproto._base.limits import LARGEST_EXACT
from optproto._base.paths import Path, key_step, print_path
from optproto._classes.options import Options
from optproto._inspect.compare import Change, is_same
from optproto._inspect.walk import Part, part_of
from optproto._layers import Layer, Layers
from optproto._model import AnyKind, FloatKind, Json, MapField, Schema, listed

_O = TypeVar("_O", bound=Options)
_DOUBLE = FloatKind(64)


def make_patch(old: _O, new: _O) -> dict[str, Any]:
    """A layer that `json.dumps` takes, and for which `old.updated(patch) == new`.

    It names only what differs, spelt as in `to_dict`, and is a JSON Merge Patch outside plain data
    and short forms. Raises OptionsError for a change that a patch cannot express.
    """
    if not (isinstance(old, Options) and getattr(new, "_schema", None) is old._schema):
        got = f"{type(old).__name__} and {type(new).__name__}"
        raise TypeError(f"expected two options of one type, got {got}")
    if (schema := old._schema).is_struct:
        patch = _struct_patch(Part(schema.kind, old._pb), Part(schema.kind, new._pb))
    else:
        patch = _message_patch(schema, old._pb, new._pb, ())
    strict: Json = strict_json(patch)
    if problems := [*_left_over(old, strict, new)]:
        raise OptionsError(problems)
    return strict


def _struct_patch(old: Part, new: Part) -> Json:
    """At the top, `updated` takes its keys as paths."""
    removed: list[Path] = []
    changed = _patch(old, new, (), removed).items()
    patch = {print_path((key,), whole=True): value for key, value in changed}
    return patch | {print_path(path, whole=True): None for path in removed}


def _message_patch(schema: Schema, old: Message, new: Message, path: Path) -> Json:
    patch: Json = {}
    written = [field for field, _ in listed(schema.by_descriptor, new)]
    for field in schema.fields_in(old, new):
        before, after = part_of(field, old), part_of(field, new)
        if is_same(before, after):
            continue
        if after and field in written:
            removed: list[Path] = []
            value = _patch(before, after, (*path, field.name), removed)
            if value != {} or not removed:
                patch[field.key] = value
            patch |= {print_path(each[len(path) :], whole=True): None for each in removed}
        elif not (field.kind.takes_null and field.has_presence):  # There, null would be a value.
            patch[field.key] = None
    return patch


def _patch(old: Part | None, new: Part, path: Path, removed: list[Path]) -> Any:
    """What a layer says for a value that differs.

    In plain data null is a value, so keys that leave it go into `removed`, to become dotted keys.
    """
    if old is None or not _merges(old, new):
        return _whole(new, path)
    if not new.container and isinstance(new.kind, Schema):
        return _message_patch(new.kind, old.raw, new.raw, path)
    if not new.container and isinstance(new.kind, AnyKind):
        return _packed_patch(new.kind, old, new, path)
    before, after = old.inside().items(), new.inside().items()
    patch: dict[object, Any] = {}
    for key in sorted(before | after):
        inner = (*path, key_step(key))
        if key not in after and before[key].kind.takes_null:
            removed.append(inner)
        elif key not in after:
            patch[key] = None
        elif not is_same(before.get(key), after[key]):
            patch[key] = _patch(before.get(key), after[key], inner, removed)
    return patch


def _merges(old: Part, new: Part) -> bool:
    """Whether a layer that gives `new` as a mapping merges it into `old`."""
    if new.container or new.kind.is_atomic:
        return isinstance(new.container, MapField)
    if isinstance(new.kind, Schema):
        return new.kind.to_short_form(new.raw) is None
    if isinstance(new.kind, AnyKind):
        return new.kind.name_in(old.raw) == new.kind.name_in(new.raw)
    return all(isinstance(side.inside().container, MapField) for side in (old, new))


def _packed_patch(kind: AnyKind, old: Part, new: Part, path: Path) -> Any:
    before, after = kind.unpack(old.raw), kind.unpack(new.raw)
    if not (before and after) or (after[0].kind.is_atomic and after[0].is_well_known):
        return _whole(new, path)
    if isinstance(inner := after[0].kind, AnyKind):
        return {"value": _patch(Part(inner, before[1]), Part(inner, after[1]), path, [])}
    # For plain data too: under "value", no key could be removed.
    return _message_patch(after[0], before[1], after[1], path)


def _whole(part: Part, path: Path) -> Any:
    try:
        return part.convert(lambda each: each.kind.to_plain(each.raw))
    except OptionsError as error:
        raise error.under(print_path(path)) from None


def strict_json(data: Any) -> Any:
    """JSON has only text for keys, and no number for infinity or NaN. JavaScript would round
    an integer past 2^53.
    """
    if isinstance(data, dict):
        return {key_step(key): strict_json(value) for key, value in data.items()}
    if isinstance(data, (list, tuple)):
        return [strict_json(item) for item in data]
    if type(data) is int and abs(data) > LARGEST_EXACT:
        return str(data)
    is_special = isinstance(data, float) and not math.isfinite(data)
    return _DOUBLE.to_protojson(data) if is_special else data


def _left_over(old: _O, patch: Json, new: _O) -> Iterator[Problem]:
    """Applies the patch as `updated` does, but gives no warnings: those are for its receiver."""
    layers = Layers(type(old))
    layers.start_from(Layer(old))
    layers.apply(Layer(patch))
    analysis = layers.analyse(validate=False)
    if errors := [each.to_problem() for each in analysis.findings if each.is_error]:
        yield from errors
    elif analysis.options and analysis.options != new:
        # `==` compares an extension by its bytes, which can differ where `diff` sees no change.
        for change in analysis.options.diff(new) or [Change("", None, None)]:
            yield Problem(change._hidden_path or change.path, _why_left(change))


def _why_left(change: Change) -> str:
    if re.search(r"(^|\.)#\d+$", change.path):
        return "is an unknown field, which a patch cannot name; send the whole value as bytes"
    return "a patch cannot express this change; send the whole value as bytes"
