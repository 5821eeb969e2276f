"""The values that a typed path leads to, and the items of a list that one step means."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.findings import masked
from optproto._base.paths import Path, Secret, is_in_secret, key_step, split_step
from optproto._base.wording import SECRET, Bare, quoting, worded
from optproto._inspect.walk import Part, in_force
from optproto._model import (
    AnyKind,
    Container,
    Kind,
    Schema,
    StepError,
    TextKind,
    TypedStep,
    follow,
    next_step,
    sorted_keys,
)
from optproto._syntax.nodes import Unquoted

_StepOf = Callable[[Kind, Container, str], TypedStep]
_TEXT = TextKind()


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
        return step.rest, [(step.value.name, in_force(step.value, raw))]
    if step.role == "choice":
        member = step.value.chosen(raw)
        return "", [(step.value.name, member and Part(_TEXT, member.key))]
    if step.role in ("append", "remove"):
        raise OptionsError(worded(f"{step.name} changes a list, and names no value"))
    if step.role == "key" and step.value not in raw:
        raise NoValueError(quoting("has no key {}", step.name))
    if part.inside().is_map:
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
        return any(isinstance(getattr(step.value, "name", None), Secret) for step in steps)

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
