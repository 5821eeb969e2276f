"""A file's old and new content: shown as a diff, or written."""

from __future__ import annotations

import codecs
import io
from collections.abc import Collection, Iterable
from difflib import Match, SequenceMatcher
from typing import Any, NamedTuple

from optproto._base.errors import OptionsError, Problem
from optproto._classes.options import Options
from optproto._files.atomic_write import Replacement, replace_all
from optproto._files.formats.table import format_named
from optproto._files.reading import Input, parse
from optproto._files.saving import as_file, dumps
from optproto._model import Schema
from optproto._syntax.comments import comments_in
from optproto._tools.edit.alignment import equal_runs
from optproto._tools.edit.secrets import masked_texts


class Revision(NamedTuple):
    name: str | None
    old: bytes
    new: bytes
    format: str
    schema: Schema
    # An earlier version of it, whose secrets are masked too.
    old_schema: Schema | None = None

    def __repr__(self) -> str:
        return f"<revision of {self.name}>"  # The content may hold secrets.

    def diff(self, reveal: bool = False) -> str:
        if self.old == self.new:
            return ""
        files = [self._readable(data) for data in (self.old, self.new)]
        shown = lines = [_lines(str(file.data)) for file in files]
        format = str(files[0].format)
        schemas = [each for each in (self.schema, self.old_schema) if each and each.secret_keys]
        if schemas and not reveal and format_named(format).is_layer:
            mark = "\ufeff" * self.old.startswith(codecs.BOM_UTF8)
            masked = masked_texts([*map(parse, files)], format, *schemas)
            shown = [_lines(mark + text) for text in masked]
        (old, new), output = shown, []
        # The real lines are compared, so that a secret that changes shows as a change.
        for hunk in _Comparison(*lines).get_grouped_opcodes():
            (_, i, _, j, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
            output.append(f"@@ -{_range(i, old_end)} +{_range(j, new_end)} @@\n")
            for tag, i, old_end, j, new_end in hunk:
                output += _marked(" " if tag == "equal" else "-", old[i:old_end])
                output += _marked("+", new[j:new_end] if tag != "equal" else [])
        body = "".join(output)
        return body and f"--- {self.name or '-'}\n+++ {self.name or '-'}\n{body}"

    def _readable(self, data: bytes) -> Input:
        """Bytes, in hex too, are shown in text format."""
        if not format_named(self.format).keeps_unknown_fields:
            return Input(self.name, self.format, data.decode())
        held: Any = parse(Input(self.name, self.format, data)).layer(self.schema).content
        return Input(self.name, "text", format_named("text").module.write(held))


def rewritten(file: Revision, options: Options, allow: Collection[str]) -> bytes:
    """New content in a format that holds no layout."""
    if (file.name or "").lower().endswith(".tmodel"):
        raise OptionsError("only Tensil's compiler writes a .tmodel; edit the .tarch")
    if comments_in(file.new.decode(errors="replace"), file.format) and "comments-lost" not in allow:
        cause = "has comments, which would be lost; to drop them, allow comments-lost"
        raise OptionsError([Problem("", cause, file.name, code="comments-lost")])
    return as_file(dumps(options, file.format))


def write_all(revisions: Iterable[Revision], allow: Collection[str] = ()) -> None:
    """Writes every file that changes, or raises OptionsError and writes none."""
    changed = [each for each in revisions if each.new != each.old]
    if any(each.name is None for each in changed):
        raise OptionsError("only a file can be edited in place")
    replace_all([Replacement(str(each.name), each.old, each.new) for each in changed], allow)


def _lines(text: str) -> list[str]:
    """As `patch` splits them. `splitlines` would also break at a form feed or a lone CR."""
    return io.StringIO(text, newline="\n").readlines()


def _marked(mark: str, lines: list[str]) -> list[str]:
    is_cut_short = bool(lines) and not lines[-1].endswith("\n")
    return [mark.join(["", *lines]), "\n\\ No newline at end of file\n" * is_cut_short]


def _range(first: int, end: int) -> str:
    return str(end) if end - first == 1 else f"{first + (end > first)},{end - first}"


class _Comparison(SequenceMatcher[str]):
    """difflib's hunks, of the lines that `equal_runs` pairs."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._blocks = equal_runs(old, new)

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks
