"""Quick fixes, for a misspelt or misplaced key, a misspelt name as a value, and an old name."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from optproto._base.errors import OptionsError, Problem
from optproto._base.findings import Finding
from optproto._base.paths import is_in_secret, print_path
from optproto._base.spans import Span
from optproto._base.wording import SECRET, closest
from optproto._files.formats.spelling import enum_name
from optproto._files.reading import analyse
from optproto._layers.record import Record
from optproto._model import Choice, EnumKind, Field
from optproto._syntax.comments import comments_in
from optproto._syntax.nodes import Text
from optproto._tools.edit import revise
from optproto._tools.edit.alignment import equal_runs
from optproto._tools.edit.splices import Splice
from optproto._tools.evolve.retired_words import RETIRED_CODES, RetiredWords, respelt_word
from optproto._tools.lsp.hints import field_uses, use_at
from optproto._tools.lsp.workspace import Report


class Fix(NamedTuple):
    problem: Problem
    title: str
    splices: list[Splice]


def fixes(report: Report, start: int, end: int) -> Iterator[Fix]:
    """For the findings that touch that stretch of the text."""
    if not (report.analysis and (record := report.record)):
        return
    uses = cache(lambda: [*field_uses(report)])
    for finding in report.analysis.findings:
        span = finding.span
        is_here = span and span.source is record.layer.source
        if not (span and is_here and span.start <= end and start <= span.end):
            continue
        if finding.is_about_key:
            yield from _key_fix(report, record, finding, span)
        elif finding.value is not None and is_in_secret(finding.under):
            continue  # A name that is close to a secret would give it away.
        elif (use := use_at(uses(), span.start)) and isinstance(use.field, Choice):
            yield from _member_fix(report, finding, use.field, record.entry_at(use.path))
        elif finding.problem.code in RETIRED_CODES:
            yield from _old_name_fix(report, finding, span)
        elif use and isinstance(use.field, Field) and isinstance(use.field.kind, EnumKind):
            yield from _enum_fix(report, finding, use.field.kind)


def _old_name_fix(report: Report, finding: Finding, span: Span) -> Iterator[Fix]:
    """As `migrate` does it. A key is changed wherever it stands, since one field may repeat it."""
    assert report.cls
    text, is_key = report.text, finding.value is None
    every = RetiredWords(report.config.input, report.cls._schema).respellings
    if here := [each for each in every if span.start <= each.start < span.end]:
        changes = {(text[start:end], new) for start, end, new in here}
        alike = [each for each in every if (text[each.start : each.end], each.text) in changes]
        title = f"Change to {' and '.join(each.text for each in here)}"
        yield Fix(finding.to_problem(), title, alike if is_key else here)


def _member_fix(report: Report, finding: Finding, choice: Choice, entry: Any) -> Iterator[Fix]:
    names = {x: name for name, each in choice.members.items() for x in (name, *each.rules.formerly)}
    if isinstance(typed := entry[1], Text) and typed not in choice.members:
        yield from _respelt(report, finding, typed, names.get(closest(typed, names) or ""))


def _enum_fix(report: Report, finding: Finding, kind: EnumKind) -> Iterator[Fix]:
    if not isinstance(typed := finding.value, Text):
        return
    if kind.numbers.find(typed) is not None or (kind.form.hint and kind.form.hint(typed)):
        return
    known = {name: n for n, name in (*kind.proto_names.items(), *kind.names.items())}
    number = known.get(closest(typed.removeprefix(kind.qualifier), known) or "")
    if number in kind.names:
        yield from _respelt(report, finding, typed, enum_name(kind, number, report.format))


def _respelt(report: Report, finding: Finding, typed: Text, name: str | None) -> Iterator[Fix]:
    if name:
        yield Fix(
            finding.to_problem(), f"Change to {name}", [respelt_word(typed, name, report.format)]
        )


def _key_fix(report: Report, record: Record, finding: Finding, span: Span) -> Iterator[Fix]:
    unknown = next((each for each in record.unknown_keys if each.key is finding.value), None)
    if not (unknown and unknown.meant):
        return
    *holder, name = finding.under
    if unknown.depth == len(holder) and len(unknown.meant) == 1:
        # The key is what is left of a dotted one, from the unknown step on.
        start, new = report.text.rfind(str(unknown.key), span.start, span.end), unknown.meant[0]
        if start >= 0:  # Escapes may have hidden it.
            splice = Splice(start, start + len(str(name)), str(new))
            yield Fix(finding.to_problem(), f"Change to {new}", [splice])
    elif unknown.key == name:
        path = (*holder[: unknown.depth], *unknown.meant)
        if not record.entry_at(path):  # It would take the place of a value that is there.
            yield from _moved(report, finding, print_path(path, whole=True))


def _moved(report: Report, finding: Finding, target: str) -> Iterator[Fix]:
    """Only if `edit` can prove the result, which it cannot when the file has other errors."""
    file, bases = report.config.input, report.config.bases
    lenient = analyse([*bases, file], report.cls, validate=False, ignore_unknown=True)
    values = [x for path, x in lenient.origins.records()[-1].passed_over if path == finding.under]
    if len(values) != 1:
        return
    try:
        revision = revise(
            file,
            [{print_path(finding.under, whole=True): None}, {target: values[0]}],
            report.cls,
            bases=bases,
            validate=False,
            ignore_unknown=report.config.ignore_unknown,
            allow=report.project.allow,
            warn=lambda doubts: None,
        )
    except OptionsError:
        return
    old, new = report.text, revision.new.decode()
    kept = [(len(comments_in(x, report.format)), x.count(SECRET)) for x in (old, new)]
    if kept[0] == kept[1]:  # A removed key takes its comment along.
        yield Fix(finding.to_problem(), f"Move to {target}", [_difference(old, new)])


def _difference(old: str, new: str) -> Splice:
    """One splice of whole lines, so that the editor's cursor and marks stay where they are."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    (*_, head), *_, (old_end, new_end, _) = equal_runs(before, after)
    start, end = (len("".join(before[:count])) for count in (head, old_end))
    return Splice(start, end, "".join(after[head:new_end]))
