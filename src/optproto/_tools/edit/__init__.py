"""Editing a file in place.

`editing` is the way in, and `draft` works out what the file must load as. `planner` compares that
with what the file says, and marks its `outline`. One of the `splicers` turns the marks into
`splices`. Last, `draft` loads the new text to check it. A `revision` is written, or shown as a
diff in which `secrets` are masked.
"""

from optproto._tools.edit.editing import edit, revise
from optproto._tools.edit.revision import Revision, write_all
from optproto._tools.edit.splicers import remove_entries
from optproto._tools.edit.splices import Splice, respell

__all__ = ["Revision", "Splice", "edit", "remove_entries", "respell", "revise", "write_all"]
