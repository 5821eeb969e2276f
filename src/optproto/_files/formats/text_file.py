"""Protobuf text format.

protobuf's own parser keeps no lines for the values that it has read, lets a repeated zero pass, and
turns a float that is too large into infinity. So the text becomes a document, like any other.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from google.protobuf import text_format
from google.protobuf.text_encoding import CEscape

from optproto._base.errors import Doubt, Problem
from optproto._base.findings import Finding
from optproto._base.limits import check_nesting
from optproto._base.spans import Source, Span
from optproto._base.wording import worded
from optproto._classes.options import Options
from optproto._files.formats.interface import Parsed
from optproto._files.formats.text_document import to_layer
from optproto._syntax.comments import headers_in
from optproto._syntax.source import to_source
from optproto._syntax.text_format import parse_text

_UNSEEN = r"\0|[^\S\0-\x7f]"


def read(data: str | bytes, file: str | None) -> Parsed:
    source = to_source(data, file)
    tree, doubts = parse_text(source), [*_hidden_by_lone_cr(source)] if "\r" in source.text else []
    if not data.isascii() or "\0" in source.text:
        doubts += _odd_characters(source, data[:3] == b"\xef\xbb\xbf" or data[:1] == "\ufeff")
    parsed = Parsed(source, partial(to_layer, tree, doubts), doubts, tree=lambda: tree)
    if headers := headers_in(source, "message"):
        header = headers[0]
        return parsed._replace(
            type_name=header.value.removeprefix("."),
            type_span=lambda: header.span,
            is_type_a_hint=not header.is_at_top,
        )
    return parsed


def write(options: Options) -> str:
    body = text_format.MessageToString(
        options._pb,
        as_utf8=True,
        descriptor_pool=options._schema.descriptor.file.pool,
        message_formatter=_any_of_another_host if options._schema.is_open else None,
    )
    body = body.replace("\0", "\\000")  # protobuf 4.25 writes a NUL as it is, which protoc refuses.
    check_nesting(body)
    return f"# proto-message: {options._schema.full_name}\n{body}"


def _any_of_another_host(message: Any, indent: int, as_one_line: bool) -> str | None:
    """protoc reads `[url] {...}` only for Google's two hosts, so any other keeps its two fields."""
    if message.DESCRIPTOR.full_name != "google.protobuf.Any" or not message.type_url:
        return None
    if message.type_url.rpartition("/")[0] in ("type.googleapis.com", "type.googleprod.com"):
        return None
    url, value = (CEscape(part, False) for part in (message.type_url.encode(), message.value))
    return f'type_url: "{url}"\n{" " * indent}value: "{value}"'


def _odd_characters(source: Source, has_mark: bool) -> Iterator[Finding]:
    """Those that nobody can see, and protoc stops at."""
    if has_mark:
        yield _not_standard("save the file without a byte order mark", Span(source, 0, 0))
    if re.search(_UNSEEN, source.text):
        plain = re.sub(r"\\.", "__", source.text)
        for found in re.finditer(rf"""#.*|"[^"\n\0]*"|'[^'\n\0]*'|({_UNSEEN})""", plain):
            if found[1]:
                span = Span(source, *found.span())
                yield _not_standard(f"remove the character {found[1]!a}", span)
                return


def _not_standard(advice: str, span: Span) -> Finding:
    message = worded(f"protoc would not read this; {advice}")
    return Finding((), Doubt("", message, code="not-standard"), span)


def _hidden_by_lone_cr(source: Source) -> Iterator[Finding]:
    """For protoc only LF ends a comment."""
    if "\n" not in source.text or source.text.count("\r") == source.text.count("\r\n"):
        return
    for line in re.finditer(r".+", source.text):
        if "#" in line[0]:
            outside = re.sub(r"""\\.|"[^"]*"|'[^']*'""", "", line[0])
            hidden = outside.partition("#")[2].partition("\r")[2]
            if re.search(r"(?:^|\r)\s*\w+\s*[:{<]", hidden):
                cause = "a lone CR does not end a comment, so the field after it is not read"
                problem = Problem("", f"{cause}; make it LF, or remove it", code="lone-cr")
                yield Finding((), problem, Span(source, *line.span()))
