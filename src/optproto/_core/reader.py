"""The one converter from documents to a message. It reads by field type and reports all it can."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from google.protobuf.message import Message

from optproto._core.document import Bare, Inherited, Pairs, line_of, pairs_of, text_at
from optproto._core.errors import (
    OptionsError,
    OutOfBoundsError,
    Problem,
    closest,
    join_path,
    path_step,
    show,
)
from optproto._core.fields import Field, ListField, MapField, MessageField, is_list
from optproto._core.limits import MAX_LEVELS, MAX_PROBLEMS, TOO_DEEP
from optproto._core.origins import Layer
from optproto._core.scalars import IntKind, TextKind
from optproto._core.schema import Schema

_SHORT_FORM_ITEMS = {int: IntKind(64, signed=True), str: TextKind()}


class _Edits(Pairs):
    """The rest of some dotted keys. They change single fields, even of an atomic message."""

    __slots__ = ()


class Reader(Layer):
    """Merges one document into a message."""

    def __init__(self, file: str | None, ignore_unknown: bool) -> None:
        Layer.__init__(self, file)
        self.ignore_unknown = ignore_unknown
        self.problems: list[Problem] = []
        # The problems that go away if a later layer sets the same value.
        self.mendable: set[Problem] = set()
        # The paths that were meant to get a value and did not.
        self.failed: set[str] = set()

    def read(self, schema: Schema, message: Message, document: object) -> None:
        pairs = pairs_of(document)
        if pairs is None:
            error = OptionsError(f"expected a mapping of fields, got {show(document)}")
            self._refuse(error, "", line_of(document))
        else:
            self._fields(schema, message, pairs, "", 1)

    def _refuse(self, error: OptionsError, path: str, line: int | None) -> None:
        self.failed.add(path)
        problems = [
            Problem(join_path(path, problem.path), problem.message, self.file, line)
            for problem in error.problems
        ]
        self.problems += problems
        if isinstance(error, OutOfBoundsError):
            self.mendable.update(problems)
        if len(self.problems) > MAX_PROBLEMS:
            last = Problem("", f"stopped after {MAX_PROBLEMS} problems", self.file)
            raise GivenUpError([*self.problems[:MAX_PROBLEMS], last])

    def _is_repeat(self, named: dict[str, object], step: str, key: object, path: str) -> bool:
        """Records that `key` names `step`. If another key already did, that is a problem."""
        if step not in named:
            named[step] = key
            return False
        if not isinstance(key, Inherited):
            first = line_of(named[step])
            error = OptionsError(f"given twice (first on line {first})" if first else "given twice")
            self._refuse(error, path, line_of(key))
        return True

    def _fields(
        self, schema: Schema, message: Message, pairs: Iterable[Any], path: str, level: int
    ) -> None:
        if level > MAX_LEVELS:
            raise GivenUpError([Problem("", TOO_DEEP, self.file)])
        prefix = path + "." if path else ""
        named = self.named.setdefault(prefix, {})
        scalars, spellings = schema.scalar_readers, schema.spellings
        edits: dict[Field, _Edits] = {}
        chosen: dict[str, Field] = {}
        for key, value in pairs:
            scalar = scalars.get(key)
            if scalar and value is not None:  # Most keys, which need no detour.
                name, read, good = scalar
                if name not in named:
                    named[name] = key
                    try:
                        setattr(message, name, value if type(value) is good else read(value))
                    except OptionsError as error:
                        self._refuse(error, prefix + name, line_of(key))
                    continue
            field = spellings.get(key) or (schema.find(key) if isinstance(key, str) else None)
            if field is None:
                self._other_key(schema, key, value, path, edits)
            elif not self._is_repeat(named, field.name, key, inner := prefix + field.name):
                self._field(field, message, key, value, inner, level, chosen)
        # After the plain keys, so that arch.array_size refines arch in either order.
        for field, edit in edits.items():
            named.setdefault(field.name, edit)
            self._field(field, message, edit, edit, prefix + field.name, level, chosen)

    def _other_key(
        self, schema: Schema, key: Any, value: Any, path: str, edits: dict[Field, _Edits]
    ) -> None:
        line = line_of(key)
        name, dot, rest = key.partition(".") if isinstance(key, str) else (show(key), "", "")
        if not path and key in ("@type", "$schema"):
            if key == "@type" and not (isinstance(value, str) and schema.is_named(value)):
                message = f"expected {schema.short_name}, got {show(value)}"
                raise GivenUpError([Problem(key, message, self.file, line)])
            self._is_repeat(self.named[""], key, key, key)
        elif (field := schema.find(name.partition("[")[0])) is None:
            if not self.ignore_unknown:
                meant = closest(name, schema.fields)
                hint = f"; did you mean {meant}?" if meant else ""
                unknown = join_path(path, path_step(name))
                self._refuse(OptionsError("unknown field" + hint), unknown, line)
                self.failed.add(join_path(path, meant) if meant else unknown)
        elif dot and "[" not in name and isinstance(field, (MessageField, MapField)):
            edits.setdefault(field, _Edits([], line)).pairs.append((text_at(rest, line), value))
        else:
            error = OptionsError(f"is set as a whole, so {show(key)} cannot reach into it")
            self._refuse(error, join_path(path, field.name), line)

    def _field(
        self,
        field: Field,
        message: Message,
        key: object,
        value: Any,
        path: str,
        level: int,
        chosen: dict[str, Field],
    ) -> None:
        if value is None:
            field.set(message, None)
            return
        try:
            if field.oneof:
                field.claim_oneof(chosen)
            if isinstance(field, MessageField):
                self._message(field.schema, getattr(message, field.name), value, path, level)
            elif isinstance(field, ListField):
                self._list(field, message, value, path, level)
            elif isinstance(field, MapField):
                self._map(field, message, value, path, level)
            else:
                setattr(message, field.name, field.kind.read(value))
        except OptionsError as error:
            self._refuse(error, path, line_of(key))

    def _message(self, schema: Schema, message: Message, value: Any, path: str, level: int) -> None:
        pairs = value.pairs if type(value) is Pairs else pairs_of(value)
        form = schema.short_form
        if pairs is None:
            if form and form.from_list and is_list(value):
                read = _SHORT_FORM_ITEMS[form.item_type].read
                value = [None if _is_none(item) else read(item) for item in value]
            message.CopyFrom(schema.read(value))
        else:
            if form and form.is_atomic and not isinstance(value, _Edits):
                message.Clear()
            else:
                self.merged.add(path)
            message.SetInParent()
            self._fields(schema, message, pairs, path, level + 1)

    def _list(self, field: ListField, message: Message, value: Any, path: str, level: int) -> None:
        is_mappings = type(value) is list and value and type(value[0]) is Pairs
        items = value if is_mappings else _as_items(field, value)
        if not items:
            field.check_may_be_empty()
        message.ClearField(field.name)
        stored = getattr(message, field.name)
        named = self.named.setdefault(path, {})
        for index, item in enumerate(items):
            step = f"[{index}]"
            named[step] = value if item is None else item
            try:
                if field.schema:
                    self._message(field.schema, stored.add(), item, path + step, level)
                else:
                    stored.append(field.kind.read(item))
            except OptionsError as error:
                self._refuse(error, path + step, line_of(named[step]))
                self.failed.add(path)

    def _map(self, field: MapField, message: Message, value: Any, path: str, level: int) -> None:
        pairs = pairs_of(value)
        if pairs is None:
            raise OptionsError(f"expected a mapping, got {show(value)}")
        self.merged.add(path)
        stored = getattr(message, field.name)
        named = self.named.setdefault(path + ".", {})
        for key, item in pairs:
            line = line_of(key)
            if isinstance(value, _Edits) and field.schema and "." in key:
                key, _, rest = key.partition(".")
                item = _Edits([(text_at(rest, line), item)], line)
            try:
                raw_key = field.key_kind.read(key)
                step = path_step(raw_key)
                item_path = f"{path}.{step}"
                if isinstance(item, _Edits):
                    named.setdefault(step, item)
                elif self._is_repeat(named, step, key, item_path):
                    continue
                if item is None:
                    stored.pop(raw_key, None)
                elif field.schema:
                    self._message(field.schema, stored[raw_key], item, item_path, level)
                else:
                    stored[raw_key] = field.kind.read(item)
            except OptionsError as error:
                self._refuse(error, join_path(path, path_step(key)), line)


class GivenUpError(Exception):
    """Ends the reading at once. It is no OptionsError, so that no step on the way records it."""


def _as_items(field: ListField, value: Any) -> list[Any]:
    """The items of a list, where one item may stand for a list of one."""
    text_form = field.kind.form if isinstance(field.kind, TextKind) else None
    if text_form and text_form.separator and isinstance(value, str):
        return [item for item in value.split(text_form.separator) if item.strip()]
    if not is_list(value):
        return [value]
    items = list(value)
    form = field.schema.short_form if field.schema else None
    is_one_shape = form and form.from_list and items and all(map(_is_size, items))
    return [items] if is_one_shape else items


def _is_size(item: object) -> bool:
    is_digits = isinstance(item, str) and re.fullmatch(r"-?[0-9]+", item) is not None
    return is_digits or isinstance(item, int) or _is_none(item)


def _is_none(item: object) -> bool:
    """People write [None, 224, 224, 3] in YAML too."""
    return item is None or (isinstance(item, Bare) and item == "None")
