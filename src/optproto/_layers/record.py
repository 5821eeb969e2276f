"""What one layer did: where it wrote, and what went wrong. The reader fills this in."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from optproto._base.errors import MAX_PROBLEMS, Doubt, OptionsError, OutOfBoundsError, Problem
from optproto._base.findings import Finding
from optproto._base.limits import TOO_DEEP
from optproto._base.paths import Path, Step
from optproto._base.spans import Source, Span
from optproto._base.wording import Wording, worded
from optproto._model import Choice, Field, Schema
from optproto._syntax.nodes import Entry, Inherited, Unquoted, blamed_span, span_of, value_span

# What to pass over: all that is unknown, or a file's unknown top-level keys that fit a pattern.
Ignored = bool | tuple[str, ...]
# Of what a program built, as against what a person may have typed.
IN_MEMORY = Source(None)
OVERRIDES = Source("overrides", has_lines=False)
# The codes of text that looks like a mistake, and that options can hold all the same.
_TEXT_THAT_WE_WRITE = (
    "base64-word",
    "curly-quotes",
    "leading-zero",
    "none-text",
    "path-escapes",
    "placeholder",
)


class Layer:
    __slots__ = ("content", "doubts", "source", "with_spans")

    def __init__(
        self,
        content: object,
        source: Source = IN_MEMORY,
        doubts: Sequence[Finding] = (),
        with_spans: Callable[[], object] | None = None,
    ) -> None:
        # A document, or for `Layers.start_from` finished options; and what its parser had to say.
        self.content, self.source, self.doubts = content, source, doubts
        # For a document whose nodes have no spans, gives the same one with them.
        self.with_spans = with_spans

    def located(self) -> Layer:
        return Layer(self.with_spans(), self.source, self.doubts) if self.with_spans else self


class Section:
    """A message, map or list that a layer wrote into."""

    __slots__ = ("entries", "inner", "level", "merges", "path", "removed", "schema")

    def __init__(self, path: Path, merges: bool, level: int) -> None:
        self.path = path
        # Whether what earlier layers put here stays, where this one does not name it.
        self.merges = merges
        # The type of a message, once its fields are read.
        self.schema: Schema | None = None
        # How many messages deep it is.
        self.level = level
        # Each step that the layer named, with the key and the value that did so.
        self.entries: dict[Step, Entry] = {}
        # The steps that it went on into. Each other one was replaced whole.
        self.inner: dict[Step, Section] = {}
        # The items that it removed from a list, in order. All steps count as before that.
        self.removed: Sequence[int] = ()

    def enter(self, step: Step, merges: bool, deeper: int = 0) -> Section:
        if step in self.inner:
            section = self.inner[step]
            section.level = self.level + deeper
        else:
            path = self.path + (step,)  # noqa: RUF005 - unpacking would build a list first.
            section = self.inner[step] = Section(path, merges, self.level + deeper)
        return section

    def decides(self, way: Sequence[Field]) -> bool:
        """Whether the layer names the last of these nested fields, or replaces one on the way."""
        first, *rest = way
        inner = self.inner.get(first.name)
        if rest and inner and inner.merges:
            return inner.decides(rest)
        return first.name in self.entries

    def note_reset(self, step: Step) -> None:
        self.inner[step] = Reset((*self.path, step), False, self.level)


class Reset(Section):
    """A value that the layer removed: by null, or by setting another member of its oneof."""

    __slots__ = ()


class UnknownKey(NamedTuple):
    key: object
    # How many steps down it stood, and the path that it probably means, from there or the top.
    depth: int
    meant: Path | None


class PushedOut(NamedTuple):
    """A member of a oneof that lost its value, because a layer set another."""

    path: Path
    by: Path


class NamedFileError(OptionsError):
    """Problems in a file that a value names. Their paths start at the top of that file."""


class GivenUpError(Exception):
    """Ends the reading at once. It is no OptionsError, so that no step on the way records it."""


_FROM_A_PROGRAM = Layer(None)


class Record:
    most_problems: float = MAX_PROBLEMS
    problems = 0
    has_given_up = False
    # Whether a compiled reader has read a part, of which nothing is noted here.
    is_incomplete = False
    # Whether it only moves values within a file of bytes, which has thus set every field.
    restates = False

    def __init__(self, layer: Layer = _FROM_A_PROGRAM, merges: bool = True) -> None:
        self.layer = layer
        self.top = Section((), merges, 1)
        self.findings: list[Finding] = [*layer.doubts]

    # Most layers have none of the following, so each is made when it is first needed.

    @cached_property
    def failed(self) -> list[Path]:
        """The paths that were meant to get a value, and did not."""
        return []

    @cached_property
    def unknown_keys(self) -> list[UnknownKey]:
        return []

    @cached_property
    def passed_over(self) -> list[tuple[Path, object]]:
        """The unknown keys and enum names that `ignore_unknown` left out, with their values."""
        return []

    def left_out(self) -> list[tuple[Path, object]]:
        """Those, reserved names and a runtime's old keys: all that a file holds beside values."""
        skipped = (x for x in self.findings if x.problem.code in ("reserved-name", "no-effect"))
        return self.passed_over + [(x.under, None) for x in skipped if x.under]

    @cached_property
    def pushed_out(self) -> list[PushedOut]:
        return []

    @cached_property
    def moved(self) -> set[Path]:
        """The replaced fields whose values it has moved."""
        return set()

    def refuse(self, error: OptionsError, path: Path, entry: Entry, at_key: bool = False) -> None:
        """Blames the entry's value, or its key."""
        self.failed.append(path)
        under = () if isinstance(error, NamedFileError) else path
        span = (span_of(entry[0]) if at_key else blamed_span(entry)) or Span(self.layer.source)
        is_fixable, typed = type(error) is OutOfBoundsError, entry[0] if at_key else entry[1]
        for problem in error.problems:
            its_span = None if problem.file or problem.line else span
            self.findings.append(Finding(under, problem, its_span, is_fixable, typed, at_key))
        self.problems += len(error.problems)
        if self.problems > self.most_problems:
            raise GivenUpError

    def refuse_key(self, message: str, path: Path, key: object) -> None:
        """A message that is no `Wording` must quote nothing."""
        wording = message if isinstance(message, Wording) else worded(message)
        self.refuse(OptionsError(wording), path, (key, None), at_key=True)

    def give_up(self, message: str, path: Path, entry: Entry) -> GivenUpError:
        """For a problem that leaves no sense in reporting any other."""
        self.findings, self.problems = [], 0
        self.refuse(OptionsError(message), path, entry)
        return GivenUpError()

    def too_deep(self, section: Section, step: Step) -> GivenUpError:
        key, _ = section.entries.get(step, (None, None))
        return self.give_up(TOO_DEEP, (), (key, None))

    def doubt(self, problem: Problem, path: Path, entry: Entry) -> None:
        """For an error or a warning with a code, whose plain reading has been taken.

        Marks the entry's value, or its key if that is None.
        """
        (key, value), source = entry, self.layer.source
        if len(self.findings) > MAX_PROBLEMS and isinstance(problem, Doubt):
            return
        span = (span_of(key) if value is None else blamed_span(entry)) or Span(source)
        is_fixable = not isinstance(problem, Doubt) and problem.code != "empty-key"
        finding = Finding(path, problem, span, is_fixable, value)
        # We quote such text now. Earlier releases' YAML started so, and did not always quote it.
        is_earlier = source.text.startswith("'@type': ")
        if problem.code == "newer-schema" and (is_earlier or source.is_marked):
            return
        is_ours = is_earlier or (source.is_marked and type(value) is not Unquoted)
        is_as_written = is_ours and problem.code in _TEXT_THAT_WE_WRITE
        self.findings.append(finding.coded(problem.code, Doubt) if is_as_written else finding)

    def push_out(self, member: Field, is_loss: bool, by: Path, key: object) -> None:
        self.pushed_out.append(pushed := PushedOut((*by[:-1], member.name), by))
        if is_loss:
            cause = f"is dropped with all it holds, since {by[-1]} is set"
            advice = f"if that is meant, set {member.oneof} to {by[-1]} too, or this to null"
            dropped = Problem("", worded(f"{cause}; {advice}"), code="oneof-dropped")
            span = span_of(key) or Span(self.layer.source)
            self.findings.append(Finding(pushed.path, dropped, span))

    def section_at(self, path: Path) -> Section | None:
        section: Section | None = self.top
        for step in path:
            section = section.inner.get(step) if section else None
        return section

    def entry_at(self, path: Path) -> Entry | None:
        """The key and the value with which the layer names `path`, if it does."""
        return section.entries.get(path[-1]) if (section := self.section_at(path[:-1])) else None

    def _choice_at(self, path: Path) -> tuple[Choice | None, dict[Step, Entry]]:
        """The oneof of the member at `path`, and the entries of the mapping that holds it."""
        section = self.section_at(path[:-1])
        field = section and section.schema and section.schema.field_at(path[-1])
        return field.choice if field else None, section.entries if section else {}

    def drops(self, path: Path) -> bool:
        """Whether the layer gives null for a member of a oneof, or names the oneof."""
        choice, entries = self._choice_at(path)
        is_null = path[-1] in entries and entries[path[-1]][1] is None
        named = entries.get(choice.name) if choice else None
        # argparse gives None for a flag that was not passed.
        return is_null or bool(named and (named[1] or self.layer.source is not OVERRIDES))

    def is_meant(self, finding: Finding) -> bool:
        """Whether a value is dropped because this layer plainly switches a oneof."""
        if finding.problem.code == "oneof-dropped":
            return self.drops(finding.under)
        if finding.problem.code != "empty-key":
            return False
        choice, entries = self._choice_at(finding.under)
        names = {choice.name, *choice.members} if choice else ()
        return any(name in names and value is not None for name, (_, value) in entries.items())

    def after_removals(self, path: Path) -> Path | None:
        """Where the value at `path` is once the layer's items are removed; None if it is gone."""
        section: Section | None = self.top
        moved: list[Step] = []
        for step in path:
            removed = section.removed if section else ()
            if step in removed:
                return None
            moved.append(step - bisect_left(removed, step) if isinstance(step, int) else step)
            section = section.inner.get(step) if section else None
        return tuple(moved)

    def is_repeat(self, section: Section, step: Step, entry: Entry) -> bool:
        """Records that `entry` names `step`. If another one already did, that is a problem."""
        if step not in section.entries:
            section.entries[step] = entry
            return False
        if not isinstance(entry[0], Inherited):
            earlier = section.entries[step]
            message, first = "given twice", span_of(earlier[0]) or value_span(earlier)
            if first and first.line:
                message += f" (first on line {first.line})"
            elif first and first.source is not self.layer.source:
                message += f" (also by {first.source.name})"
            self.refuse_key(message, (*section.path, step), entry[0])
        return True
