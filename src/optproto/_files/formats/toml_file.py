"""TOML."""

from __future__ import annotations

from functools import partial

from optproto._base.errors import Problem
from optproto._base.findings import Finding
from optproto._classes.options import Options
from optproto._files.formats.table import Parsed, from_document, to_document
from optproto._syntax.source import to_source
from optproto._syntax.toml_text import loses_spelling, map_integers, parse_toml, with_toml_spans

_CUT = Problem(
    "", "other TOML readers cut this time to microseconds; put it in quotes", code="time-cut"
)


def read(data: str | bytes, file: str | None) -> Parsed:
    document, cut_times = parse_toml(source := to_source(data, file))
    with_spans = partial(with_toml_spans, source, document)
    doubts = [Finding((), _CUT, span) for span in cut_times]
    if loses_spelling(source.text):
        source.may_mislead = True
        return from_document(source, with_spans(), None, doubts)
    return from_document(source, document, with_spans, doubts)


def write(options: Options, *, standard: bool = False, redact: bool = False) -> str:
    import tomli_w

    document = to_document(options, standard=standard, redact=redact)
    # TOML's integers have 64 bits, with a sign.
    return tomli_w.dumps(map_integers(document, lambda n: n if n < 2**63 else str(n)))
