"""Editing a file in place.

`editing` works out what the file must load as. `planner` compares that with what it says, and marks
its `outline`. One of the `splicers` turns the marks into `splices`, which make a `revision`.
"""

from optproto._tools.edit.editing import edit, revise
from optproto._tools.edit.respelling import remove_entries, respell
from optproto._tools.edit.revision import Revision, write_all
from optproto._tools.edit.splices import Splice

__all__ = ["Revision", "Splice", "edit", "remove_entries", "respell", "revise", "write_all"]
