"""The one converter from documents to a message. It reads by field type and reports all it can."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from google.protobuf.message import Message

from optproto._core.document import (
    Inherited,
    Pairs,
    Text,
    Valueless,
    line_of,
    pairs_of,
    text_at,
)
from optproto._core.errors import (
    MAX_PROBLEMS,
    Doubt,
    OptionsError,
    OutOfBoundsError,
    Problem,
    capped,
    closest,
    join_path,
    path_step,
    show,
)
from optproto._core.fields import Field, ListField, MapField, MessageField
from optproto._core.limits import MAX_LEVELS, TOO_DEEP
from optproto._core.origins import Layer
from optproto._core.schema import Schema
from optproto._core.shorthand import as_items, read_whole


class _Edits(Pairs):
    """The rest of some dotted keys. They change single fields, even of an atomic message."""

    __slots__ = ()


class Reader(Layer):
    """Merges one document into a message."""

    def __init__(self, file: str | None, ignore_unknown: bool) -> None:
        Layer.__init__(self, file)
        self.ignore_unknown = ignore_unknown
        self.problems: list[Problem] = []
        # The problems that go away if a later layer replaces the value at a path.
        self.mendable: dict[Problem, str] = {}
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
            self.mendable |= dict.fromkeys(problems, path)
        if len(self.problems) > MAX_PROBLEMS:
            raise GivenUpError(capped(self.problems))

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
        scalars = schema.scalar_readers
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
            field = schema.find(key) if isinstance(key, str) else None
            if field is None:
                self._other_key(schema, key, value, path, edits)
            elif not self._is_repeat(named, field.name, key, inner := prefix + field.name):
                self._field(field, message, key, value, inner, level, chosen)
        # After the plain keys, so that arch.array_size refines arch in either order.
        for field, edit in edits.items():
            self._edit(field, message, edit, prefix, level, chosen)

    def _edit(
        self,
        field: Field,
        message: Message,
        edit: _Edits,
        prefix: str,
        level: int,
        chosen: dict[str, Field],
    ) -> None:
        named, path = self.named[prefix], prefix + field.name
        was_replaced = field.name in named and path not in self.merged
        named.setdefault(field.name, edit)
        if _only_resets(edit) and not field.is_set(message):
            message, chosen = type(message)(), {}  # The keys are checked, but nothing is created.
        self._field(field, message, edit, edit, path, level, chosen)
        if was_replaced:
            self.merged.discard(path)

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
                meant = closest(name, ["@type"] if name.startswith("@") else schema.fields)
                hint = f"; did you mean {meant}?" if meant else ""
                unknown = join_path(path, path_step(name))
                self._refuse(OptionsError("unknown field" + hint), unknown, line)
                self.failed.add(join_path(path, meant) if meant else unknown)
        elif dot and "[" not in name and isinstance(field, (MessageField, MapField)):
            rival = self.named[path + "." if path else ""].get(field.name, key)
            if isinstance(rival, Inherited) or not isinstance(key, Inherited):
                edits.setdefault(field, _Edits([], line)).pairs.append((_rest_of(key, rest), value))
        else:
            cause = (
                "takes its keys after a dot" if isinstance(field, MapField) else "is set as a whole"
            )
            error = OptionsError(f"{cause}, so {show(key)} cannot reach into it")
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
            is_part = not field.is_scalar and field.default is None
            if isinstance(key, Valueless) and is_part and field.is_set(message):
                doubt = (
                    "has nothing under it, which drops what earlier layers set; write null or {}"
                )
                self.problems.append(Doubt(path, doubt, self.file, key.line))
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
            message.CopyFrom(read_whole(schema, value))
        else:
            if form and form.is_atomic and not isinstance(value, _Edits):
                message.Clear()
            else:
                self.merged.add(path)
            message.SetInParent()
            self._fields(schema, message, pairs, path, level + 1)

    def _list(self, field: ListField, message: Message, value: Any, path: str, level: int) -> None:
        items = as_items(field, value)
        if not items:
            field.check_may_be_empty()
        message.ClearField(field.name)
        stored = getattr(message, field.name)
        named = self.named.setdefault(path, {})
        for index, item in enumerate(items):
            step = f"[{index}]"
            named[step] = value if item is None else item
            try:
                if field.schema is None:
                    stored.append(field.kind.read(item))
                elif type(item) is Pairs:  # A new item has nothing to merge with.
                    self._fields(field.schema, stored.add(), item.pairs, path + step, level + 1)
                else:
                    self._message(field.schema, stored.add(), item, path + step, level)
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
                head, _, rest = key.partition(".")
                key, item = head, _Edits([(_rest_of(key, rest), item)], line)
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
                    is_idle = _only_resets(item) and raw_key not in stored
                    entry = field.schema.message_class() if is_idle else stored[raw_key]
                    self._message(field.schema, entry, item, item_path, level)
                else:
                    stored[raw_key] = field.kind.read(item)
            except OptionsError as error:
                self._refuse(error, join_path(path, path_step(key)), line)


class GivenUpError(Exception):
    """Ends the reading at once. It is no OptionsError, so that no step on the way records it."""


def _rest_of(key: str, rest: str) -> Text:
    return text_at(rest, line_of(key), type(key) if isinstance(key, Text) else Text)


def _only_resets(value: object) -> bool:
    return type(value) is _Edits and all(item is None for _, item in value.pairs)
