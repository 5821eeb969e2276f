"""A file's new content, before it is written."""

from __future__ import annotations

import codecs
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from optproto._base.errors import OptionsError
from optproto._files.atomic_write import Replacement, replace_all
from optproto._tools.edit.splices import Splice, spliced, unified_diff


class Revision(NamedTuple):
    name: str | None
    old: bytes
    new: bytes
    # The text that `splices` apply to, which has no byte order mark. For bytes it is a rendering.
    text: str = ""
    splices: Sequence[Splice] = ()

    @classmethod
    def of_text(cls, name: str | None, old: bytes, splices: Sequence[Splice]) -> Revision:
        text = old.decode("utf-8-sig")
        mark = codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8)
        return cls(name, old, mark + spliced(text, splices).encode(), text, splices)

    def then(self, later: Revision) -> Revision:
        """Both as one. `later` starts from this one's result."""
        if not (self.splices and later.splices):
            return later if later.splices else self
        whole = Splice(0, len(self.text), spliced(later.text, later.splices))
        return Revision(self.name, self.old, later.new, self.text, [whole])

    def diff(self) -> str:
        mark = "\ufeff" * self.old.startswith(codecs.BOM_UTF8)  # Or the diff would not apply.
        splices = [Splice(s.start + len(mark), s.end + len(mark), s.text) for s in self.splices]
        return unified_diff(self.name or "-", mark + self.text, splices)


def write_all(revisions: Iterable[Revision]) -> None:
    """Writes every file that changes, or raises OptionsError and writes none."""
    changed = [each for each in revisions if each.new != each.old]
    if any(each.name is None for each in changed):
        raise OptionsError("only a file can be edited in place")
    replace_all([Replacement(str(each.name), each.old, each.new) for each in changed])
