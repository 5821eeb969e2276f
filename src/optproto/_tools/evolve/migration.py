"""Bringing files up to date with their schema, in memory, and proving that they mean the same."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from optproto._base.errors import OptionsError, Problem
from optproto._base.paths import Path, print_hidden, print_path
from optproto._classes.options import Options
from optproto._files.formats.table import format_named, format_of
from optproto._files.reading import Input
from optproto._inspect.walk import Part
from optproto._layers import Analysis
from optproto._layers.keys import Edits
from optproto._layers.record import Record, Section
from optproto._model import EnumKind, ListField
from optproto._syntax.comments import comments_in
from optproto._syntax.nodes import span_of
from optproto._syntax.source import read_file
from optproto._tools.edit.editing import LOSES_PLACEHOLDER, Change, revise
from optproto._tools.edit.revision import Revision, rewritten
from optproto._tools.edit.splices import Splice, encoded_like, merged, spliced
from optproto._tools.evolve.meaning import (
    Difference,
    Stack,
    changes_in,
    differences,
    is_given,
    starts_from_bytes,
)
from optproto._tools.evolve.retired_words import RETIRED_CODES, RetiredWords
from optproto._tools.evolve.versions import Versions, new_numbers
from optproto._tools.values import with_secrets_of

_BY_HAND = "edit it by hand"


class Migration:
    """Each method raises OptionsError for a file that cannot be migrated."""

    def __init__(self, versions: Versions | None) -> None:
        self._versions = versions
        # By real path: each file as it was found, and as it is so far.
        self._files: dict[str, Revision] = {}
        self._done: set[tuple[object, ...]] = set()

    def add(self, stack: Stack) -> None:
        """The lowest layer comes first, so that each gets only what none under it could take."""
        options = self._open(stack)
        for count in range(1, len(stack.files) + 1):
            lower = stack._replace(files=stack.files[:count], type=type(options), validate=False)
            if (key := (lower.type, *map(_key, lower.files))) not in self._done:
                self._done.add(key)
                self._keep_choices(lower)
                self._update_words(lower)
                if self._versions:
                    self._keep_defaults(lower, self._versions)

    def _open(self, stack: Stack) -> Options:
        analysis = stack._replace(validate=False).read()
        old = stack.old_schema(self._versions, analysis) if self._versions else None
        options = _loaded(with_secrets_of(old, analysis))
        for file in stack.files:
            if _key(file) not in self._files:
                data, format = read_file(file.name or ""), file.format or format_of(file.name or "")
                revision = Revision(file.name, data, data, format, options._schema, old)
                self._files[_key(file)] = revision
        return options

    def spare(self, stack: Stack) -> None:
        """For a file that is not to be migrated, though one of its bases may have been."""
        if any(map(self._has_changed, stack.files)) and not stack.read().has_error:
            self._open(stack)
            self.prove(stack, reveal=False)

    def prove(self, stack: Stack, reveal: bool) -> list[Problem]:
        """Once all are added. Gives what is left to do by hand."""
        name = stack.files[-1].name
        found = self._as_found(stack)
        before, after = found.read(), self._so_far(stack).read()
        left, fixed = [], set()
        if self._versions:
            left = changes_in(found, self._versions, after)
            fixed = {each.at.path for each in changes_in(found, self._versions, before)}
            fixed -= {each.at.path for each in left}
        for at, *_ in differences(_loaded(before), _loaded(after)):
            if at.path not in fixed:
                cause = f"would be changed by migrating this file and its bases; {_BY_HAND}"
                raise OptionsError([Problem(at.printed, cause, name)])
        if len(after.placeholders) < len(before.placeholders):
            path = print_hidden(before.placeholders[0])
            raise OptionsError([Problem(path, LOSES_PLACEHOLDER, name)])
        # As in a key that reaches into a base's Any, where this file does not say the type.
        stale = [each for each in after.problems if each.code in RETIRED_CODES]
        return [
            *(x.to_problem(name, reveal, f"; {_obstacle(x, after) or _BY_HAND}") for x in left),
            *(Problem(x.path, f"{x.message} ({_BY_HAND})", x.file, x.line) for x in stale),
        ]

    def revisions(self) -> list[Revision]:
        return [file for file in self._files.values() if file.new != file.old]

    def _has_changed(self, file: Input) -> bool:
        revision = self._files.get(_key(file))
        return revision is not None and revision.new != revision.old

    def _as_found(self, stack: Stack) -> Stack:
        files = [each._replace(data=self._files[_key(each)].old) for each in stack.files]
        return stack._replace(files=files, validate=False)

    def _so_far(self, stack: Stack) -> Stack:
        files = [each._replace(data=self._files[_key(each)].new) for each in stack.files]
        return stack._replace(files=files)

    def _put(self, stack: Stack, content: bytes | str) -> None:
        """Changes the last file, in memory."""
        file = self._files[key := _key(stack.files[-1])]
        new = content if isinstance(content, bytes) else encoded_like(file.new, content)
        self._files[key] = file._replace(new=new)

    def _revise(self, stack: Stack, change: Change) -> None:
        *bases, top = self._so_far(stack).files
        revision = revise(
            top,
            change,
            stack.type,
            bases=bases,
            validate=False,
            ignore_unknown=stack.ignore_unknown,
            allow=stack.allow,
            warn=lambda _: None,
        )
        self._put(stack, revision.new)

    def _update_words(self, stack: Stack) -> None:
        file, analysis = self._files[_key(stack.files[-1])], self._so_far(stack).read()
        options = _loaded(analysis) if analysis.options is None else analysis.options
        if not format_named(file.format).is_layer:
            if any(each.code == "moved" for each in analysis.problems):
                self._put(stack, rewritten(file, options, stack.allow))
            return
        words = RetiredWords(self._so_far(stack).files[-1], options._schema)
        if words.respellings:
            self._put(stack, spliced(words.text, words.respellings))
            words = RetiredWords(self._so_far(stack).files[-1], options._schema)
        if words.moved:
            moved = _Moved(self._so_far(stack).read().origins.records()[-1])
            text, removals = words.without_moved()
            self._put(stack, text)
            # The layer writes even a value that is a default. The function adds what it cannot say.
            self._revise(stack, [moved.layer])
            self._revise(stack, lambda _: options)
            lost = _lost_comments(words.text, removals, file.format)
            self._put(stack, moved.with_comments(lost, self._so_far(stack).read()))

    def _keep_choices(self, stack: Stack) -> None:
        """A base may have got the old defaults of a member that this file does not choose."""
        if any(map(self._has_changed, stack.files[:-1])):
            found = self._so_far(stack).read().findings
            if paths := [each.under for each in found if each.problem.code == "oneof-dropped"]:
                self._revise(stack, [{print_path(path, whole=True): None for path in paths}])

    def _keep_defaults(self, stack: Stack, versions: Versions) -> None:
        new = self._so_far(stack).read()
        found = changes_in(self._as_found(stack), versions, new)
        values = {
            print_path(each.at.path, whole=True): _old_value(each)
            for each in found
            if not _obstacle(each, new)
        }
        before = self._files[key := _key(stack.files[-1])].new
        try:
            if values:
                self._revise(stack, [values])
        except OptionsError as error:
            raise OptionsError(
                each._replace(message=f"cannot keep its old value: {each.message}")
                for each in error.problems
            ) from None
        # The old default member of a oneof may have new defaults too.
        if {} in values.values() and self._files[key].new != before:
            self._keep_defaults(stack, versions)


def _key(file: Input) -> str:
    return os.path.realpath(file.name or "")


def _loaded(analysis: Analysis[Options]) -> Options:
    if analysis.options is None or analysis.has_error:
        raise OptionsError(analysis.errors)
    return analysis.options


def _obstacle(difference: Difference, analysis: Analysis[Options]) -> str | None:
    """Why the old value cannot simply be written in."""
    at, old, _, field, is_default = difference
    is_unsure = starts_from_bytes(analysis) and (at.is_moved or not is_default)
    if field is None or is_unsure or is_given(analysis, difference):
        return _BY_HAND
    if old is None or (isinstance(old.container, ListField) and not old.raw):
        return "no file can ask for that any more"
    if (old.kind.has_fields or field.kind.has_fields) and not (field.choice and is_default):
        return _BY_HAND
    if at.absent is not None:
        holder = at._replace(path=at.absent).printed
        return f"to keep it, add {holder}, which the file does not have"
    return None


def _old_value(difference: Difference) -> object:
    old, field = difference.old, difference.field
    assert old
    assert field

    def plain(part: Part) -> object:
        value = {} if part.kind.has_fields else part.kind.to_plain(part.raw)
        if isinstance(part.kind, EnumKind) and isinstance(field.kind, EnumKind):
            number = new_numbers(part.kind, field.kind)[part.kind.proto_names[part.raw]]
            return value if number is None else field.kind.to_plain(number)
        return value

    return old.convert(plain)


class _Moved:
    """What a file gives for replaced fields. The reader has recorded it under the new ones."""

    def __init__(self, record: Record) -> None:
        self._record = record
        # Each value as it was typed, under its new path.
        self.layer: dict[str, object] = {}
        # Where each key in those values starts, and its new path.
        self._keys: list[tuple[int, Path]] = []
        self._search(record.top, is_moved=False, targets=set())

    def _search(self, place: Section, is_moved: bool, targets: set[Path]) -> None:
        for field in place.schema.retired if place.schema else ():
            if field.replaced_by and field.name in place.entries:
                targets.add((*place.path, *(each.name for each in field.replaced_by)))
        for step, (key, value) in place.entries.items():
            is_target = (path := (*place.path, step)) in targets
            if (is_moved or is_target) and (now := self._record.after_removals(path)):
                if not is_moved and type(value) is not Edits:
                    self.layer[print_path(now, whole=True)] = value
                if span := span_of(key) or span_of(value):
                    self._keys.append((span.start, now))
            if step in place.inner:
                self._search(place.inner[step], is_moved or is_target, targets)

    def with_comments(self, lost: Iterable[tuple[int, str]], after: Analysis[Options]) -> str:
        """The new text, in which each lost comment stands by its value again."""
        old, new = (x.layer.source.text for x in (self._record, after.origins.records()[-1]))
        keys = sorted(self._keys, key=lambda key: key[0]) or [(0, ())]
        by_line: dict[int, list[str]] = {}
        for position, comment in lost:
            index = bisect_left(keys, (old.rfind("\n", 0, position) + 1,))
            span = after.origins.span_of(keys[min(index, len(keys) - 1)][1])
            start = max(span.start, 0) if span.source.text == new else 0
            by_line.setdefault(new.rfind("\n", 0, start) + 1, []).append(comment)
        return spliced(new, merged(_commented(new, *each) for each in by_line.items()))


def _lost_comments(text: str, removals: Sequence[Splice], format: str) -> Iterator[tuple[int, str]]:
    before, after = (comments_in(each, format) for each in (text, spliced(text, removals)))
    lost = Counter(map(str.rstrip, before)) - Counter(map(str.rstrip, after))
    for start, end, _ in removals:
        for found in re.compile(r"(?=(#.*))").finditer(text, start):
            if found.start() >= end:
                break
            if lost[comment := found[1].rstrip()]:
                lost[comment] -= 1
                yield found.start(), comment


def _commented(text: str, start: int, comments: list[str]) -> Splice:
    """A lone comment goes at the end of the line, and several go above it."""
    line = re.split("\r?\n", text[start:], maxsplit=1)[0]
    if len(comments) == 1 and "#" not in line:
        return Splice(start + len(line), start + len(line), f"  {comments[0]}")
    indent, newline = line[: len(line) - len(line.lstrip())], "\r\n" if "\r\n" in text else "\n"
    return Splice(start, start, "".join(indent + comment + newline for comment in comments))
