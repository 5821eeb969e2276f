"""Which field a key of a file means, from what the reader recorded, and what to say about it."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from optproto._base.paths import Path, is_in_secret, parse_path
from optproto._base.spans import Source, Span
from optproto._files.reading import analyse
from optproto._inspect.describe import choices_of, comment_of, facts_of
from optproto._inspect.describe.summary import rules_of_choice
from optproto._layers.record import Place
from optproto._model import Choice, Field, Schema
from optproto._syntax.nodes import Pairs, span_of, value_span
from optproto._tools.lsp.workspace import Report
from optproto._tools.values import spelt

_MOST_VALUES, _LONGEST_VALUE = 8, 200


class FieldUse(NamedTuple):
    """A key or a scalar of a file. For an item of a list or a map, `field` is that container."""

    path: Path
    span: Span
    owner: Schema
    field: Field | Choice
    # The value of the bases that it replaces; None if it merges, or lies in what was replaced.
    replaces: Path | None


def field_use_at(report: Report, offset: int) -> FieldUse | None:
    """A dotted key means its last step. A replaced field and a oneof mean themselves."""
    uses = _uses_in(report.record.top, None, True) if report.record else ()
    found = (use for use in uses if use.span.start <= offset <= use.span.end)

    def rank(use: FieldUse) -> tuple[bool, int]:
        return isinstance(use.field, Choice) or bool(use.field.replaced_by), len(use.path)

    return max(found, key=rank, default=None)


def _uses_in(place: Place, outer: FieldUse | None, merges: bool) -> Iterator[FieldUse]:
    for step, entry in place.entries.items():
        path, inner = (*place.path, step), place.inner.get(step)
        replaces = path if merges and not (inner and inner.merges) else None
        if place.schema and (
            field := place.schema.field_at(step) or place.schema.choices.get(str(step))
        ):
            use = FieldUse(path, Span(Source(None)), place.schema, field, replaces)
        elif outer and not place.schema:
            use = outer._replace(path=path, replaces=replaces or outer.replaces)
        else:
            continue
        is_scalar = not isinstance(entry[1], (Pairs, list))
        spans = span_of(entry[0]), value_span(entry) if is_scalar else None
        yield from (use._replace(span=span) for span in spans if span)
        if inner:
            yield from _uses_in(inner, use, merges and inner.merges)


def hover_text(report: Report, use: FieldUse) -> str:
    """Plain text, so that a comment's `*` or `<` shows as it was written."""
    overridden = [*_overridden(report, use.replaces)] if use.replaces else []
    if len(overridden) > _MOST_VALUES:
        overridden[_MOST_VALUES:] = [f"... and {len(overridden) - _MOST_VALUES} more"]
    if isinstance(field := use.field, Choice):
        facts, values = facts_of_choice(field), ""
    else:
        facts, values = ", ".join(facts_of(field, is_in_secret(use.path))), choices_of(field)
    comment = f"{comment_of(use.owner, field)} {values}".strip()
    return "\n\n".join(filter(None, (f"{field.name}: {facts}", comment, "\n".join(overridden))))


def facts_of_choice(choice: Choice) -> str:
    return ", ".join([choice.listed(), *rules_of_choice(choice)])


def _overridden(report: Report, replaced: Path) -> Iterator[str]:
    """As `explain` prints them, which hides secrets."""
    bases = analyse(report.config.bases, report.cls, validate=False)
    for setting in bases.settings() if bases.options is not None else ():
        steps = parse_path(setting.path)
        # A list of scalars is one setting, of which an overlay may replace one item.
        is_its_list = isinstance(setting.value, tuple) and steps == replaced[:-1]
        if is_its_list or steps[: len(replaced)] == replaced:
            path, value = spelt(setting, [setting.value], reveal=False)
            value = value if len(value) <= _LONGEST_VALUE else value[:_LONGEST_VALUE] + "..."
            place = os.path.basename(setting.file or "") + f":{setting.line}" * bool(setting.line)
            yield f"Overrides {path} = {value} ({place})"
