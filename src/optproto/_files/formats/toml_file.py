"""TOML."""

from __future__ import annotations

from optproto._classes.options import Options
from optproto._files.formats.interface import Parsed, doubt_at, from_document, hiding, typed_dict
from optproto._syntax.source import to_source
from optproto._syntax.toml_text import map_integers, parse_toml

_CUT = "TOML cuts a time to microseconds; put it in quotes"


def read(data: str | bytes, file: str | None) -> Parsed:
    document, cut_times = parse_toml(source := to_source(data, file))

    def with_spans() -> object:
        from optproto._syntax.toml_spans import with_toml_spans

        return with_toml_spans(source, document)

    doubts = [doubt_at(span, _CUT, code="time-cut") for span in cut_times]
    return from_document(source, document, with_spans, doubts)


def write(options: Options) -> str:
    return write_data(options, standard=False, redact=False)


def write_data(options: Options, *, standard: bool, redact: bool) -> str:
    import tomli_w

    document = hiding(options, typed_dict(options), redact)
    # TOML's integers have 64 bits, with a sign.
    return tomli_w.dumps(map_integers(document, lambda n: n if n < 2**63 else str(n)))
