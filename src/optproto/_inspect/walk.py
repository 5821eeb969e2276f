"""The one walk through a message: into its fields, lists, maps, plain data and each `Any`.

It goes through all of them, or along a typed path.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.errors import OptionsError
from optproto._base.findings import masked
from optproto._base.paths import Path, Step, is_in_secret, key_step, split_step
from optproto._base.wording import SECRET, Bare, quoting, worded
from optproto._model import (
    AnyKind,
    Container,
    Field,
    Kind,
    ListField,
    MapField,
    Schema,
    StepError,
    TextKind,
    TypedStep,
    container,
    follow,
    holder_of,
    next_step,
    sorted_keys,
)
from optproto._syntax.nodes import Unquoted

_StepOf = Callable[[Kind, Container, str], TypedStep]
_TEXT = TextKind()


class Part(NamedTuple):
    """One raw value and its kind; or a whole list or map, and the kind of its values."""

    kind: Kind
    raw: Any
    container: ListField | MapField | None = None

    @property
    def is_map(self) -> bool:
        return isinstance(self.container, MapField)

    def inside(self) -> Part:
        """The ordinary message in an `Any`, or the list or map in plain data; otherwise itself."""
        if self.container:
            return self
        if isinstance(self.kind, AnyKind):
            held = self.kind.unpack(self.raw)
            return Part(*held) if held and not held[0].is_well_known else self
        data = self.kind.as_container(self.raw)
        return (data and part_of(*data)) or self

    def items(self) -> dict[Any, Part]:
        """A list's values by index, or a map's by key, in order."""
        parts = self.convert(lambda part: part)
        return parts if isinstance(parts, dict) else dict(enumerate(parts))

    def step(self, key: Any) -> Step:
        return key if isinstance(self.container, ListField) else key_step(key)

    def convert(self, each: Callable[[Part], Any]) -> Any:
        """The value as `each` gives it; for a list or a map, a plain one of those."""
        if self.container is None:
            return each(self)
        return self.container.convert(self.raw, lambda raw: each(Part(self.kind, raw)))

    def shown(self) -> Any:
        shown = self.convert(lambda part: part.kind.to_shown(part.raw))
        return tuple(shown) if isinstance(self.container, ListField) else shown


def part_of(field: Field, message: Message) -> Part | None:
    """None for a field that has presence, and is not there."""
    message = field.holder(message) if field.extension else message
    if isinstance(field, (ListField, MapField)):
        return Part(field.kind, container(message, field.name), field)
    is_absent = field.has_presence and not message.HasField(field.name)
    return None if is_absent else Part(field.kind, getattr(message, field.name))


def part_at(way: Sequence[Field], message: Any) -> Part | None:
    return part_of(way[-1], holder_of(way, message))


def effective_value(field: Field, message: Message) -> Part | None:
    """What a program reads, whether or not the defaults have been written in."""
    holder, container = field.holder(message), field if field.is_container else None
    if field.is_set(holder):
        raw = getattr(holder, field.name)
        if field.extension and isinstance(field.kind, Schema):  # It has no defaults in it.
            raw = field.convert(raw, field.kind.adopt)
    elif field.default is not None:
        raw = field.default
    elif field.choice and field.choice.default is field and field.choice.effective(holder) is field:
        raw = field.choice.raw_default_of(field)
    elif field.unset_is_none:
        return None
    elif container:
        return part_of(field, message)
    else:
        raw = field.schema.empty if field.schema else getattr(holder, field.name)
    return Part(field.kind, raw, container)  # type: ignore[arg-type]


def messages(kind: Kind, raw: Message, path: Path = ()) -> Iterator[tuple[Path, Schema, Message]]:
    """The path, schema and value of a message and of every message in it, well-known ones too."""
    assert kind.schema
    yield path, kind.schema, raw
    if isinstance(kind, AnyKind) and (held := kind.unpack(raw)):
        yield from messages(held[0].kind, held[1], path)
    for field in (*kind.schema.nested, *kind.schema.extensions_in(raw)):
        for steps, child in field.items(field.holder(raw)) if field.schema else ():
            yield from messages(field.kind, child, path + steps)


class NoValueError(OptionsError):
    """A path that the schema allows, and that this value does not have."""


def values_at(
    part: Part | None,
    text: str,
    path: Path = (),
    step_of: _StepOf = next_step,
    errors: list[OptionsError] | None = None,
) -> Iterator[tuple[Path, Part | None]]:
    """Each value with its own path. Past a message that is None, it is None.

    Raises OptionsError, in its final words, for a path that leads nowhere. Given `errors`, it adds
    the error there, and goes on with the other items that a `*` or a selector means.
    """
    if part is None or not text:
        yield path, part
        return
    try:
        rest, found = _one_step(part, text, step_of)
    except OptionsError as error:
        kind = NoValueError if isinstance(error, NoValueError) else OptionsError
        final = masked(kind(error.problems), (*path, *getattr(error, "at", ())))
        if errors is None:
            raise final from None
        errors.append(final)
        return
    for step, inner in found:
        yield from values_at(inner, rest, (*path, step), step_of, errors)


def _one_step(part: Part, text: str, step_of: _StepOf) -> tuple[str, list[tuple[Any, Part | None]]]:
    if isinstance(part.kind, AnyKind) and not part.container:
        name, rest = split_step(text.removeprefix("."))
        if name == "@type":
            return rest, [(name, Part(_TEXT, part.raw.type_url))]
        if not (held := part.kind.unpack(part.raw)):
            raise NoValueError(part.kind.why_closed(part.raw) or worded("holds nothing"))
        if held[0].is_well_known and name == "value":
            return rest, [(name, Part(held[0].kind, held[1]))]
        part = Part(*held)
    kind, raw, container = part.inside()
    if kind.takes_null and not container:
        raise NoValueError(worded("is one value, so a path cannot go on into it"))
    step = step_of(kind, container, text)
    if step.role == "field":
        return step.rest, [(step.value.name, effective_value(step.value, raw))]
    if step.role == "choice":
        member = step.value.effective(raw)
        return "", [(step.value.name, member and Part(_TEXT, member.key))]
    if step.role in ("append", "remove"):
        raise OptionsError(worded(f"{step.name} changes a list, and names no value"))
    if step.role == "key" and step.value not in raw:
        raise NoValueError(quoting("has no key {}", step.name))
    if isinstance(container, MapField):
        return step.rest, [(key_step(key), Part(kind, raw[key])) for key in keys_for(step, raw)]
    return step.rest, [(i, Part(kind, raw[i])) for i in Selector(kind, raw).indices(step)]


def keys_for(step: TypedStep, entries: Any) -> list[Any]:
    """The keys of a map that a step means."""
    if step.role == "every" and not entries:
        raise NoValueError(
            worded("* means no entry: the map is empty; for the key itself, write '*'")
        )
    return sorted_keys(entries) if step.role == "every" else [step.value]


class Selector:
    """Sees the list as it is when first asked, so ask before changing it."""

    def __init__(self, kind: Kind, items: Sequence[Any]) -> None:
        self._kind, self._items = kind, items
        # For each path that was asked for: the items' indices, by the kind and the value there.
        self._tables: dict[str, dict[tuple[Kind, bool], dict[bytes, list[int]]]] = {}

    def indices(self, step: TypedStep) -> Sequence[int]:
        """Raises OptionsError if the step means no item."""
        if step.role == "match":
            return self._matching(*step.value)
        count = len(self._items)
        has = f"the list has {count} item" + "s" * (count != 1)
        if step.role == "every":
            if not count:
                raise NoValueError(worded(f"[*] means no item: {has}"))
            return range(count)
        if not -count <= step.value < count:
            side = "start" if step.value < 0 else "end"
            raise NoValueError(worded(f"index {step.value} is past the {side}: {has}"))
        return [step.value % count]

    def _matching(self, path: str, text: str) -> list[int]:
        value, _ = split_step(text, marks="")
        found: list[int] = []
        hides = self._check_path(path)
        for (kind, is_secret), by_value in self._table(path).items():
            hides |= is_secret
            try:
                raw = kind.read(value if value != text else Unquoted(text))
            except OptionsError:
                if not hides:
                    raise
                continue
            found += by_value.get(kind.to_canonical(raw), ())
        if not found:
            shown = Bare(SECRET) if hides else value
            raise NoValueError(quoting(f"no item has the {path} {{}}", shown))
        return sorted(found)

    def _check_path(self, path: str) -> bool:
        """Gives whether it may lead to a secret."""
        if self._kind.is_atomic and not isinstance(self._kind, Schema):
            raise OptionsError(worded("its items have no fields; give an index such as [0]"))
        try:
            steps = [*follow(self._kind, path)]
        except StepError as error:
            raise OptionsError(worded(f"its items have no {path}: {error}")) from None
        if steps and not steps[-1].rest:
            kind, container = steps[-1].kind, steps[-1].container
            if container or not (kind.is_atomic or kind.takes_null):
                raise OptionsError(worded(f"the {path} of an item is not one value"))
        return any(step.role == "field" and step.value.is_secret for step in steps)

    def _table(self, path: str) -> dict[tuple[Kind, bool], dict[bytes, list[int]]]:
        if path not in self._tables:
            table = self._tables[path] = {}
            step_of = cache(next_step)
            for index, item in enumerate(self._items):
                # It may lack a key, or be an Any of another type.
                for steps, part in values_at(Part(self._kind, item), path, (), step_of, errors=[]):
                    if part and not part.container:
                        by_value = table.setdefault((part.kind, is_in_secret(steps)), {})
                        by_value.setdefault(part.kind.to_canonical(part.raw), []).append(index)
        return self._tables[path]
