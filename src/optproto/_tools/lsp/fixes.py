"""Quick fixes, for a misspelt or misplaced key, a misspelt enum value and an old name."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from optproto._base.errors import OptionsError, Problem
from optproto._base.findings import Finding
from optproto._base.paths import Path, print_path
from optproto._base.spans import Span
from optproto._base.wording import closest, fold
from optproto._files.formats.spelling import enum_name, yaml_scalar
from optproto._files.reading import parse
from optproto._layers.record import Record
from optproto._model import EnumKind
from optproto._syntax.nodes import Items, Unquoted, pairs_of, span_of
from optproto._tools.edit import remove_entries, revise
from optproto._tools.edit.splices import Splice, spliced
from optproto._tools.lsp.mentions import Mention, mentions, record_of
from optproto._tools.lsp.workspace import Report


class Fix(NamedTuple):
    title: str
    splice: Splice
    problem: Problem


def fixes(report: Report, start: int, end: int) -> Iterator[Fix]:
    """For the findings that touch that stretch of the text."""
    if not (report.analysis and (record := record_of(report))):
        return
    by_path: dict[Path, Mention] = {}
    for finding in report.analysis.findings:
        span = finding.span
        is_here = span and span.source is record.layer.source
        if not (span and is_here and span.start <= end and start <= span.end):
            continue
        if finding.is_about_key:
            fix = _key_fix(report, record, finding, span)
        else:
            by_path = by_path or {mention.path: mention for mention in mentions(report)}
            mention = by_path.get(finding.under)
            fix = mention and _name_fix(report, mention, finding, span)
        if fix and fix.problem in report.problems:  # The project file may allow it.
            yield fix


def _respelt(finding: Finding, start: int, old: str, new: str) -> Fix | None:
    """Changes one word, and not its quotes. None if escapes or an alias have hidden it."""
    if start < 0:
        return None
    return Fix(f"Change to {new}", Splice(start, start + len(old), new), finding.to_problem())


def _name_fix(report: Report, mention: Mention, finding: Finding, span: Span) -> Fix | None:
    """For a key that was understood: its old name, or its enum's value."""
    field, typed, is_old = mention.field, finding.value, finding.problem.code == "old-name"
    if is_old and typed is None:
        words = re.compile(r"[\w-]+").finditer(report.text, span.start, span.end)
        old = next((word for word in words if fold(word[0]) in field.former_names), None)
        return old and _respelt(finding, old.start(), old[0], field.name)
    # A name that is close to a secret would give it away.
    kind = field.kind
    if mention.is_secret or not (isinstance(kind, EnumKind) and isinstance(typed, str)):
        return None
    number = kind.numbers.find(typed)
    if number is None and not (kind.form.hint and kind.form.hint(typed)):
        known = {name: n for n, name in (*kind.proto_names.items(), *kind.names.items())}
        number = known.get(closest(typed.removeprefix(kind.qualifier), known) or "")
    elif not is_old:
        return None
    if number not in kind.names:
        return None
    name = enum_name(kind, number, report.format)
    start = report.text.rfind(typed, span.start, span.end)
    is_bare = report.format == "yaml" and isinstance(typed, Unquoted)
    return _respelt(finding, start, typed, yaml_scalar(name) if is_bare else name)


def _key_fix(report: Report, record: Record, finding: Finding, span: Span) -> Fix | None:
    unknown = next((each for each in record.unknown_keys if each.key is finding.value), None)
    if not (unknown and unknown.meant):
        return None
    *holder, name = finding.under
    if unknown.depth < len(holder) or len(unknown.meant) > 1:
        return _moved(report, finding, span, (*holder[: unknown.depth], *unknown.meant))
    # The key is what is left of a dotted one, from the unknown step on.
    start = report.text.rfind(str(unknown.key), span.start, span.end)
    return _respelt(finding, start, str(name), str(unknown.meant[0]))


def _moved(report: Report, finding: Finding, key: Span, path: Path) -> Fix | None:
    """None if `edit` cannot prove the result, as when the file has other errors."""
    file, target = report.config.input._replace(data=report.text), print_path(path, whole=True)
    if any(each.path == path for each in mentions(report)):
        return None  # It would take the place of a value that is there.
    try:
        parsed = parse(file)
        assert parsed.tree
        values = [*_values_under(parsed.tree(), key.start)]
        if len(values) != 1 or finding.value != finding.under[-1]:
            return None
        without = spliced(report.text, remove_entries(parsed, report.format, [key.start]))
        revision = revise(
            file._replace(data=without),
            [{target: values[0]}],
            report.cls,
            bases=report.config.bases,
            validate=False,
            warn=lambda doubts: None,
        )
    except OptionsError:
        return None
    splice = _difference(report.text, revision.new.decode())
    return Fix(f"Move to {target}", splice, finding.to_problem())


def _values_under(node: object, key_start: int) -> Iterator[object]:
    for key, value in pairs_of(node) or enumerate(node if isinstance(node, Items) else ()):
        if (span := span_of(key)) and span.start == key_start:
            yield value
        else:
            yield from _values_under(value, key_start)


def _difference(old: str, new: str) -> Splice:
    """One splice of whole lines, so that the editor's cursor and marks stay where they are."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    same = len([*takewhile(bool, map(operator.eq, before, after))])
    return Splice(len("".join(before[:same])), len("".join(before)), "".join(after[same:]))
