"""What a file over its bases means under the old schema and under the new."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from google.protobuf.message import Message

from optproto._base.errors import Doubt, OptionsError, Problem
from optproto._base.paths import (
    Path,
    Step,
    is_in_secret,
    print_hidden,
    print_path,
    starts_of,
)
from optproto._classes.binding import catalog
from optproto._classes.options import Options
from optproto._files.reading import Input, TypeOrName, analyse, parse
from optproto._inspect.unknown import unknown_fields
from optproto._inspect.walk import Part, effective_value
from optproto._layers import Analysis, Ignored
from optproto._layers.retired import stated_part
from optproto._model import AnyKind, Field, Kind, Schema, holder_of
from optproto._tools.edit.alignment import aligned
from optproto._tools.evolve.versions import (
    FieldChain,
    Versions,
    counterparts,
    is_kept,
    moved_value,
    new_move,
    old_way,
    spelt,
)
from optproto._tools.values import with_secrets_of


class Stack(NamedTuple):
    # The lowest first.
    files: Sequence[Input]
    type: TypeOrName
    allow: Collection[str]
    validate: bool = False
    ignore_unknown: Ignored = False

    def read(self) -> Analysis[Options]:
        files, type, allow, validate, ignored = self
        return analyse(files, type, validate=validate, ignore_unknown=ignored, allow=allow)

    def old_schema(self, versions: Versions, new: Analysis[Options]) -> Schema | None:
        """Of the files' type, even if the new schema has lost that. None if the old lacks it."""
        named: Any = self.type if new.options is None else type(new.options)
        with contextlib.suppress(OptionsError):
            named = named or next(filter(None, (parse(x).type_name for x in self.files)), None)
        name = named._schema.full_name if hasattr(named, "_schema") else str(named)
        return catalog.find(versions.old.pool, name)


class ValuePath(NamedTuple):
    """Where a value lies, in the words of the new schema."""

    path: Path = ()
    # The first message on the way that is absent under both schemas. Writing into it would add it.
    absent: Path | None = None
    is_moved: bool = False

    @property
    def printed(self) -> str:
        """Without the keys inside a secret."""
        return print_hidden(self.path)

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
        # Where the two types differ, only one of them may mark what it holds.
        kinds = [
            each.kind.schema for each in (self.old, self.new) if each and self.old and self.new
        ]
        is_secret = is_in_secret(self.at.path) or any(x and x.secret_keys for x in kinds)
        was, now = (spelt(each, is_secret, reveal) for each in (self.old, self.new))
        path = print_path(self.at.path) if reveal else self.at.printed
        return Problem(path, f"was {was}, and would be {now}{advice}", file, code="changes-meaning")


def changes_in(stack: Stack, versions: Versions, new: Analysis[Options]) -> list[Difference]:
    """The values of `new` that mean something else than `stack` did under the old schema."""
    if new.options is None or not (schema := stack.old_schema(versions, new)):
        return []
    found = _by_either_schema(stack, schema, new)
    # The same change may have edited the files too, as by dropping what is now the default.
    if not (found and (then := versions.stacks.get(stack.files[-1].name or ""))):
        return found
    was = stack._replace(files=then, type=schema.cls).read()
    if was.options is None or was.has_error:
        return found
    differing = {each.at.path for each in differences(was.options, new.options, is_edited=True)}
    return [each for each in found if not differing.isdisjoint(starts_of(each.at.path))]


def _by_either_schema(stack: Stack, schema: Schema, new: Analysis[Options]) -> list[Difference]:
    """`schema` is the old one."""
    assert new.options is not None
    old = stack._replace(type=schema.cls).read()
    # The old schema loads bytes that were written under the new one, but not all of them.
    if old.options is not None and not old.has_error and _unread(old) <= _unread(new):
        return differences(old.options, new.options)
    # The file may have a new name in it already. It is still held to the old defaults.
    if starts_from_bytes(new):
        return []
    found = _Walk(is_blank=True).run(_blank(schema), _whole(new.options), ValuePath())
    return [each for each in found if not is_given(new, each)]


def _unread(analysis: Analysis[Options]) -> int:
    assert analysis.options is not None
    count = len([*unknown_fields(analysis.options._schema, analysis.options._pb)])
    return count + sum(len(record.passed_over) for record in analysis.origins.records())


def effects_on(stack: Stack, versions: Versions, reveal: bool) -> Iterator[Problem]:
    """Why the file stops loading, or else each value that changes its meaning."""
    new, file = stack.read(), stack.files[-1].name
    old = stack.old_schema(versions, new)
    if old is None and new.options is not None:
        cause = f"the old schema has no {new.options._schema.full_name}, so nothing was compared"
        yield Doubt("", cause, file, code="new-type")
    if not new.has_error:
        yield from (each.to_problem(file, reveal) for each in changes_in(stack, versions, new))
        return
    did_load = old and not stack._replace(type=old.cls).read().has_error
    code = "stops-loading" if did_load else "never-loaded"
    for finding in (each for each in with_secrets_of(old, new).findings if each.is_error):
        problem = finding.coded(code, Problem).to_problem()
        if did_load:
            message = re.sub(r"( is (?:above|below|outside) the )", r"\1new ", problem.message)
        else:
            message = f"{problem.message} (the old schema cannot load the file either)"
        yield problem._replace(message=message)


def differences(old: Options, new: Options, is_edited: bool = False) -> list[Difference]:
    return [*_Walk(False, is_edited).run(_whole(old), _whole(new), ValuePath())]


def starts_from_bytes(analysis: Analysis[Options]) -> bool:
    """Such a file, once read, does not say which of its values were left to the defaults."""
    return not analysis.origins.records()[0].top.merges


def is_given(analysis: Analysis[Options], difference: Difference) -> bool:
    """Whether a layer names the value, and no later one resets it. Any member of a oneof decides
    which is set, and the oneof's own key decides only that.
    """
    at, old, new, field, _ = difference
    (*holder, last), choice = at.path, field and field.choice
    names = choice.members if choice and not (old and new) else [last]
    traces = (analysis.origins.provenance_at((*holder, name)) for name in names)
    keys = {trace.named.entry[0] for trace in traces if trace and not trace.is_reset}
    if (
        choice
        and old
        and new
        and (picked := analysis.origins.provenance_at((*holder, choice.name)))
    ):
        keys.discard(picked.named.entry[0])
    return bool(keys)


def _whole(options: Options) -> Part:
    return Part(options._schema, options._pb)


def _blank(schema: Schema) -> Part:
    return Part(schema, schema.empty)


class _Walk:
    def __init__(self, is_blank: bool, is_edited: bool = False) -> None:
        # Whether the old side has no content, and takes its shape from the new one.
        self._is_blank = is_blank
        # Whether the sides come from two revisions of a file, so that an item's index may differ.
        self._is_edited = is_edited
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
            yield Difference(at, effective_value(before, old), None, way[-1], is_default=True)
        else:
            yield from self._field(before, old, way[-1], new, at)
        self._moved_to.add(at.path)

    def _field(
        self, before: Field, old: Message, after: Field, new: Message, at: ValuePath
    ) -> Iterator[Difference]:
        was, now = effective_value(before, old), effective_value(after, new)
        if was and now and _is_absent(before, old) and _is_absent(after, new):
            kinds = was.kind, now.kind
            if kinds not in self._entered and (at.absent is not None or _read_otherwise(*kinds)):
                self._entered.add(kinds)
                self._waiting.append((was, now, at.in_absent()))
            return
        # A move creates the messages on its way.
        is_made = was is None and at.path in self._moved_through
        if now and before.schema and after.schema and (self._is_blank or is_made):
            may_be_default = after.choice or (after.takes_function and not after.unset_is_none)
            if was is None and may_be_default and not is_made:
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
                if self._is_edited and not old.is_map:
                    stays, moved, _ = aligned(old, new)
                    before = {(now,): before[was,] for now, was in (stays | moved).items()}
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
