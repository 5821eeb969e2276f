"""What a file over its bases means under the old schema and under the new."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from google.protobuf.message import Message

from optproto._base.errors import Doubt, OptionsError, Problem
from optproto._base.findings import Finding
from optproto._base.paths import Path, Step, hidden_path, is_in_secret, print_path
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.reading import Input, TypeOrName, analyse, parse
from optproto._inspect.secrets import with_secrets_marked
from optproto._inspect.unknown import unknown_fields
from optproto._inspect.walk import Part, in_force
from optproto._layers import Analysis
from optproto._layers.retired import stated_part
from optproto._model import AnyKind, Field, Kind, Schema
from optproto._tools.evolve.versions import (
    FieldChain,
    Versions,
    counterparts,
    holder_of,
    is_kept,
    moved_value,
    new_move,
    old_way,
    spelt,
)


class Stack(NamedTuple):
    # The lowest first.
    files: Sequence[Input]
    type: TypeOrName
    allow: Collection[str]
    validate: bool = False

    def read(self) -> Analysis[Options]:
        return analyse(self.files, self.type, validate=self.validate, allow=self.allow)

    def read_old(self, versions: Versions, new: Analysis[Options]) -> Analysis[Options] | None:
        """None if the old schema lacks the type."""
        name = new.options._schema.full_name if new.options is not None else self._type_name()
        cls = versions.old_class(name) if name else None
        return self._replace(type=cls).read() if cls else None

    def _type_name(self) -> str | None:
        """For a file that the new schema cannot even start to read."""
        if isinstance(self.type, str):
            return self.type
        if self.type is not None:
            return resolve_type(self.type)._schema.full_name
        try:
            names = [parse(file).type_name for file in self.files]
        except OptionsError:
            return None
        return next((name for name in names if isinstance(name, str)), None)


class ValuePath(NamedTuple):
    """Where a value lies, in the words of the new schema."""

    path: Path = ()
    # The first message on the way that is absent under both schemas. Writing into it would add it.
    absent: Path | None = None
    is_moved: bool = False

    @property
    def printed(self) -> str:
        """Without the keys inside a secret."""
        return print_path(hidden_path(self.path))

    def down(self, step: Step, *fields: Field) -> ValuePath:
        """A value is a secret if it is one in either schema."""
        secret = next((field for field in fields if field.is_secret), None)
        return self._replace(path=(*self.path, secret.secret_named(step) if secret else step))

    def in_absent(self) -> ValuePath:
        return self._replace(absent=self.path) if self.absent is None else self


class Difference(NamedTuple):
    at: ValuePath
    old: Part | None
    new: Part | None
    # The new field, if the difference is about all of one.
    field: Field | None
    # Whether both sides are that field's defaults.
    is_default: bool = False

    def to_problem(self, file: str | None, reveal: bool = False, advice: str = "") -> Problem:
        was, now = (
            spelt(each, is_in_secret(self.at.path), reveal) for each in (self.old, self.new)
        )
        path = print_path(self.at.path) if reveal else self.at.printed
        return Problem(path, f"was {was}, and would be {now}{advice}", file, code="changes-meaning")


def errors_in(analysis: Analysis[Options]) -> list[Problem]:
    return [problem for problem in analysis.problems if problem.severity == "error"]


def changes_in(
    versions: Versions, old: Analysis[Options] | None, new: Analysis[Options]
) -> list[Difference]:
    """The values that mean something else than they did."""
    if new.options is None or not (cls := versions.old_class(new.options._schema.full_name)):
        return []
    before = _loaded(old)
    # The old schema loads bytes that were written under the new one, but not all of them.
    if before is None or _unread(before) > _unread(new.options):
        return changed_defaults(cls, new)
    return differences(before, new.options)


def _unread(options: Options) -> int:
    return len([*unknown_fields(options._schema, options._pb)])


def effects_on(stack: Stack, versions: Versions, reveal: bool) -> Iterator[Problem]:
    """Why the file stops loading, or else each value that changes its meaning."""
    new = stack.read()
    old = stack.read_old(versions, new)
    if old is None and new.options is not None:
        cause = f"the old schema has no {new.options._schema.full_name}, so nothing was compared"
        yield Doubt("", cause, stack.files[-1].name, code="new-type")
    if not new.has_error:
        for difference in changes_in(versions, old, new):
            yield difference.to_problem(stack.files[-1].name, reveal)
        return
    before = _loaded(old)
    for finding in new.findings:
        if finding.is_error and before is not None:
            yield _stops_loading(finding, before._schema)
        elif finding.is_error:
            problem = finding.to_problem()
            message = f"{problem.message} (the old schema cannot load the file either)"
            yield _coded(problem._replace(message=message), "never-loaded")


def _stops_loading(finding: Finding, old: Schema) -> Problem:
    # The new schema may have lost the mark.
    problem = finding._replace(under=with_secrets_marked(old, finding.under)).to_problem()
    message = re.sub(r"( is (?:above|below|outside) the )", r"\1new ", problem.message)
    return _coded(problem._replace(message=message), "stops-loading")


def _coded(problem: Problem, code: str) -> Problem:
    problem.code = code
    return problem


def _loaded(analysis: Analysis[Options] | None) -> Options | None:
    return analysis.options if analysis and not analysis.has_error else None


def differences(old: Options, new: Options) -> list[Difference]:
    return [*_Walk(is_blank=False).run(_whole(old), _whole(new), ValuePath())]


def changed_defaults(old: type[Options], new: Analysis[Options]) -> list[Difference]:
    """For a file that the old schema cannot read, as when it has a new name in it already."""
    assert new.options is not None
    if starts_from_bytes(new):
        return []
    found = _Walk(is_blank=True).run(_blank(old._schema), _whole(new.options), ValuePath())
    return [each for each in found if not is_given(new, each.at.path)]


def starts_from_bytes(analysis: Analysis[Options]) -> bool:
    """Such a file, once read, does not say which of its values were left to the defaults."""
    return not analysis.origins.records()[0].top.merges


def is_given(analysis: Analysis[Options], path: Path) -> bool:
    """Whether a layer names the value, and no later one resets it."""
    return (trace := analysis.origins.trace_at(path)) is not None and not trace.is_reset


def _whole(options: Options) -> Part:
    return Part(options._schema, options._pb)


def _blank(schema: Schema) -> Part:
    return Part(schema, schema.empty)


class _Walk:
    def __init__(self, is_blank: bool) -> None:
        # Whether the old side has no content, and takes its shape from the new one.
        self._is_blank = is_blank
        # The values that were moved, and the messages on the way to them.
        self._moved_to: set[Path] = set()
        self._moved_through: set[Path] = set()
        # Absent messages read as empty ones, whose types may nest without end. So each pair of
        # types is entered once, after the rest.
        self._entered: set[tuple[Kind, Kind]] = set()
        self._waiting: list[tuple[Part, Part, ValuePath]] = []

    def run(self, old: Part, new: Part, at: ValuePath) -> Iterator[Difference]:
        self._waiting.append((old, new, at))
        for each in self._waiting:
            yield from self._messages(*each)

    def _messages(self, old: Part, new: Part, at: ValuePath) -> Iterator[Difference]:
        was, now = old.kind, new.kind
        assert isinstance(was, Schema)
        assert isinstance(now, Schema)
        pairs = dict(counterparts(was, now))
        pairs |= {field: now.field_at(field.name) for field in was.extensions_in(old.raw)}
        pairs |= {b: a for a in now.extensions_in(new.raw) if (b := was.field_at(a.name))}
        moves = {b: way for b, a in pairs.items() if a and (way := new_move(b, a))}
        for before, way in moves.items():
            if _decides(before, old_way(was, now, way), old.raw):
                yield from self._move(before, old.raw, way, new.raw, at)
        for before, after in pairs.items():
            if after is None:
                if part := stated_part(before, old.raw):
                    yield Difference(at.down(before.name, before), part, None, None)
            elif before not in moves and (*at.path, after.name) not in self._moved_to:
                inner = at.down(after.name, after, before)
                yield from self._field(before, old.raw, after, new.raw, inner)

    def _move(
        self, before: Field, old: Message, way: FieldChain, new: Message, at: ValuePath
    ) -> Iterator[Difference]:
        is_lost = before.has_default and moved_value(before, way, new) is None
        for field in way[:-1]:
            at = at.down(field.name, field)
            at, new = at.in_absent() if _is_absent(field, new) else at, getattr(new, field.name)
            self._moved_through.add(at.path)
        at = at.down(way[-1].name, way[-1], before)._replace(is_moved=True)
        if is_lost:
            yield Difference(at, in_force(before, old), None, way[-1], is_default=True)
        else:
            yield from self._field(before, old, way[-1], new, at)
        self._moved_to.add(at.path)

    def _field(
        self, before: Field, old: Message, after: Field, new: Message, at: ValuePath
    ) -> Iterator[Difference]:
        was, now = in_force(before, old), in_force(after, new)
        if was and now and _is_absent(before, old) and _is_absent(after, new):
            kinds = was.kind, now.kind
            if kinds not in self._entered and (at.absent is not None or _read_otherwise(*kinds)):
                self._entered.add(kinds)
                self._waiting.append((was, now, at.in_absent()))
            return
        # A move creates the messages on its way.
        is_made = was is None and at.path in self._moved_through
        if now and before.schema and after.schema and (self._is_blank or is_made):
            if was is None and after.takes_function and not (after.unset_is_none or is_made):
                yield Difference(at, was, now, after)
            if before.kind.has_fields or isinstance(before.kind, AnyKind):
                blank = _blank(before.schema)._replace(kind=before.kind)
                for steps, item in _values(now).items():
                    yield from self._parts(blank, item, at._replace(path=at.path + steps), None)
                return
        for found in self._parts(was, now, at, after):
            is_default = not (stated_part(before, old) or stated_part(after, new))
            yield found._replace(is_default=is_default) if found.at is at else found

    def _parts(
        self, old: Part | None, new: Part | None, at: ValuePath, field: Field | None
    ) -> Iterator[Difference]:
        if old and new and old.kind.schema and new.kind.schema:
            old, new = self._opened(old, new)
            holds_fields = all(x.kind.has_fields or isinstance(x.kind, AnyKind) for x in (old, new))
            if holds_fields and old.container and type(old.container) is type(new.container):
                before, after = _values(old), _values(new)
                for steps in before | after:
                    inner = at._replace(path=at.path + steps)
                    yield from self._parts(before.get(steps), after.get(steps), inner, None)
                return
            if all(x.kind.has_fields and not x.container for x in (old, new)):
                yield from self._messages(old, new, at)
                return
        if not is_kept(old, new):
            yield Difference(at, old, new, field)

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


def _decides(replaced: Field, target: FieldChain, message: Message) -> bool:
    """Whether an old file meant the replaced field's value, or that of the `target` beside it."""
    if not target or stated_part(replaced, message):
        return True
    return replaced.has_default and not stated_part(target[-1], holder_of(target, message))


def _is_absent(field: Field, message: Message) -> bool:
    return field.takes_function and not field.is_set(field.holder(message))


@cache
def _read_otherwise(old: Schema, new: Schema) -> bool:
    """Whether an absent message does, as by a default of proto2. Few are worth entering."""
    return any(_Walk(is_blank=False).run(_blank(old), _blank(new), ValuePath(absent=())))
