"""Which field each key of a file means, from what the reader recorded."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from optproto._base.paths import Path
from optproto._base.spans import Span
from optproto._layers.record import Place, Record
from optproto._model import Field, Schema
from optproto._syntax.nodes import Entry, Pairs, span_of, value_span
from optproto._tools.lsp.workspace import Report


class Mention(NamedTuple):
    """A key or an item of a file. For an item of a list or a map, `field` is that container."""

    path: Path
    entry: Entry
    owner: Schema
    field: Field
    is_secret: bool
    # The value of the bases that it replaces; None if it merges, or lies in what was replaced.
    replaces: Path | None

    @property
    def spans(self) -> list[Span]:
        """Its key, and its value if that is a scalar."""
        is_scalar = not isinstance(self.entry[1], (Pairs, list))
        spans = span_of(self.entry[0]), value_span(self.entry) if is_scalar else None
        return [span for span in spans if span]


def record_of(report: Report) -> Record | None:
    """The file's own. None if reading did not get as far as that."""
    records = report.analysis.origins.records() if report.analysis else ()
    return records[-1] if len(records) > len(report.config.bases) else None


def mentions(report: Report) -> Iterator[Mention]:
    if record := record_of(report):
        yield from _mentions_in(record.top, None, True)


def _mentions_in(place: Place, outer: Mention | None, merges: bool) -> Iterator[Mention]:
    for step, entry in place.entries.items():
        path, inner = (*place.path, step), place.inner.get(step)
        replaces = path if merges and not (inner and inner.merges) else None
        if place.schema and (field := place.schema.field_at(step)):
            is_secret = field.is_secret or bool(outer and outer.is_secret)
            mention = Mention(path, entry, place.schema, field, is_secret, replaces)
        elif outer and not place.schema:
            mention = outer._replace(path=path, entry=entry, replaces=replaces or outer.replaces)
        else:
            continue
        yield mention
        if inner:
            yield from _mentions_in(inner, mention, merges and inner.merges)


def mention_at(report: Report, offset: int) -> tuple[Mention, Span] | None:
    """A dotted key means its last step, and a replaced field itself."""
    found = [
        (mention, span)
        for mention in mentions(report)
        for span in mention.spans
        if span.start <= offset <= span.end
    ]
    return max(found, key=lambda f: (bool(f[0].field.replaced_by), len(f[0].path)), default=None)
