"""What one file means under the old schema and under the new, and where the two differ."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from google.protobuf.message import Message

from optproto._base.errors import Problem
from optproto._base.paths import Path, Step, print_path, starts_of
from optproto._classes.options import Options
from optproto._inspect.secrets import InSecret, hidden_path, secret_in
from optproto._inspect.walk import Part
from optproto._layers import Analysis
from optproto._layers.retired import stated_part
from optproto._model import AnyKind, Field, Schema
from optproto._tools.evolve.counterparts import (
    Way,
    counterparts,
    holder_of,
    in_force,
    is_same,
    new_move,
    old_way,
    spelt,
)


class Spot(NamedTuple):
    """Where a value lies, in the words of the new schema."""

    path: Path = ()
    secret: InSecret = None
    # The first message on the way that the file does not have.
    absent: Path | None = None
    # The types of all such messages, which must not be entered again.
    absent_types: tuple[Schema, ...] = ()
    is_moved: bool = False

    @property
    def printed(self) -> str:
        """Without the keys inside a secret."""
        return print_path(hidden_path(self.path, self.secret))

    def down(self, step: Step, *fields: Field) -> Spot:
        path = (*self.path, step)
        return self._replace(path=path, secret=self.secret or secret_in(path, *fields))

    def at(self, field: Field, message: Message, *also: Field) -> Spot:
        """A value is a secret if it is one in either schema."""
        spot = self.down(field.name, field, *also)
        is_absent = field.takes_function and not field.is_set(field.holder(message))
        return spot._replace(absent=spot.path) if is_absent and self.absent is None else spot


class Difference(NamedTuple):
    spot: Spot
    old: Part | None
    new: Part | None
    # The new field, if the difference is about all of one.
    field: Field | None
    # Whether both sides are that field's defaults.
    is_default: bool = False

    def to_problem(self, file: str | None, reveal: bool = False, advice: str = "") -> Problem:
        was, now = (spelt(each, bool(self.spot.secret), reveal) for each in (self.old, self.new))
        path = print_path(self.spot.path) if reveal else self.spot.printed
        return Problem(path, f"was {was}, and would be {now}{advice}", file, code="changes-meaning")


def differences(old: Options, new: Options) -> list[Difference]:
    return [*_Walk(is_blank=False).messages(_whole(old), _whole(new), Spot())]


def changed_defaults(old: type[Options], new: Analysis[Options]) -> list[Difference]:
    """For a file that the old schema cannot read, as when it has a new name in it already."""
    assert new.options is not None
    if starts_from_bytes(new):
        return []
    blank = Part(old._schema, old._schema.message_class())
    found = _Walk(is_blank=True).messages(blank, _whole(new.options), Spot())
    return [each for each in found if not is_given(new, each.spot.path)]


def starts_from_bytes(analysis: Analysis[Options]) -> bool:
    """Such a file, once read, does not say which of its values were left to the defaults."""
    return not analysis.origins.records()[0].top.merges


def is_given(analysis: Analysis[Options], path: Path) -> bool:
    """Whether a layer names the value, and no later one resets it."""
    return (trace := analysis.origins.trace_at(path)) is not None and not trace.is_reset


def _whole(options: Options) -> Part:
    return Part(options._schema, options._pb)


class _Walk:
    def __init__(self, is_blank: bool) -> None:
        # Whether the old side has no content, and takes its shape from the new one.
        self._is_blank = is_blank
        self._moved_to: set[Path] = set()

    def messages(self, old: Part, new: Part, spot: Spot) -> Iterator[Difference]:
        was, now = old.kind, new.kind
        assert isinstance(was, Schema)
        assert isinstance(now, Schema)
        if spot.absent is not None and not old.raw.ListFields():
            if now in spot.absent_types or not _defaults_differ(was, now):
                return
            spot = spot._replace(absent_types=(*spot.absent_types, now))
        pairs = dict(counterparts(was, now))
        pairs |= {field: now.field_at(field.name) for field in was.extensions_in(old.raw)}
        pairs |= {b: a for a in now.extensions_in(new.raw) if (b := was.field_at(a.name))}
        moves = {b: way for b, a in pairs.items() if a and (way := new_move(b, a))}
        for before, way in moves.items():
            if _decides(before, old_way(was, now, way), old.raw):
                yield from self._move(before, old.raw, way, new.raw, spot)
        for before, after in pairs.items():
            if after is None:
                if part := stated_part(before, old.raw):
                    yield Difference(spot.down(before.name, before), part, None, None)
            elif before not in moves and (*spot.path, after.name) not in self._moved_to:
                inner = spot.at(after, new.raw, before)
                yield from self._field(before, old.raw, after, new.raw, inner)

    def _move(
        self, before: Field, old: Message, way: Way, new: Message, spot: Spot
    ) -> Iterator[Difference]:
        for count, field in enumerate(way, 1):
            spot = spot.at(field, holder_of(way[:count], new), *[before] * (count == len(way)))
        spot = spot._replace(is_moved=True)
        yield from self._field(before, old, way[-1], holder_of(way, new), spot)
        self._moved_to.add(spot.path)

    def _field(
        self, before: Field, old: Message, after: Field, new: Message, spot: Spot
    ) -> Iterator[Difference]:
        was, now = in_force(before, old), in_force(after, new)
        # A move creates the messages on its way.
        is_made = was is None and any(spot.path in starts_of(path) for path in self._moved_to)
        if now and before.schema and after.schema and (self._is_blank or is_made):
            blank = Part(before.kind, before.schema.message_class())
            if before.kind.has_fields or isinstance(before.kind, AnyKind):
                for steps, item in _values(now).items():
                    inner = spot._replace(path=spot.path + steps)
                    yield from self._parts(blank, item, inner, None)
                return
        for found in self._parts(was, now, spot, after):
            is_default = not (stated_part(before, old) or stated_part(after, new))
            yield found._replace(is_default=is_default) if found.spot is spot else found

    def _parts(
        self, old: Part | None, new: Part | None, spot: Spot, field: Field | None
    ) -> Iterator[Difference]:
        if old and new and old.kind.schema and new.kind.schema:
            old, new = self._opened(old, new)
            holds_fields = all(x.kind.has_fields or isinstance(x.kind, AnyKind) for x in (old, new))
            if holds_fields and old.container and type(old.container) is type(new.container):
                before, after = _values(old), _values(new)
                for steps in before | after:
                    inner = spot._replace(path=spot.path + steps)
                    yield from self._parts(before.get(steps), after.get(steps), inner, None)
                return
            if all(x.kind.has_fields and not x.container for x in (old, new)):
                yield from self.messages(old, new, spot)
                return
        if not is_same(old, new):
            yield Difference(spot, old, new, field)

    def _opened(self, old: Part, new: Part) -> tuple[Part, Part]:
        """What two values of `Any` hold."""
        if not (isinstance(old.kind, AnyKind) and isinstance(new.kind, AnyKind)) or new.container:
            return old, new
        if self._is_blank:
            old = Part(old.kind, old.kind.schema.message_class(type_url=new.raw.type_url))
        return old.inside(), new.inside()


def _values(part: Part) -> dict[Path, Part]:
    if not part.container:
        return {(): part}
    return {(part.step(key),): item for key, item in part.items().items()}


def _decides(replaced: Field, target: Way, message: Message) -> bool:
    """Whether an old file meant the replaced field's value, or that of the `target` beside it."""
    if not target or stated_part(replaced, message):
        return True
    return replaced.has_default and not stated_part(target[-1], holder_of(target, message))


@cache
def _defaults_differ(old: Schema, new: Schema) -> bool:
    """Whether an absent message can read otherwise. In a large schema, few are worth entering."""
    waiting = [(old, new)]
    for was, now in waiting:
        for before, after in counterparts(was, now).items():
            if after is None:
                continue
            ours = in_force(before, was.message_class())
            theirs = in_force(after, now.message_class())
            if new_move(before, after):
                return True
            if ours and theirs and before.takes_function and after.takes_function:
                assert before.schema
                assert after.schema
                if (inner := (before.schema, after.schema)) not in waiting:
                    waiting.append(inner)
            elif not is_same(ours, theirs):
                return True
    return False
