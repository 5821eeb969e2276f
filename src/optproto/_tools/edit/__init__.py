"""Editing a file in place.

`editing` works out what the file must load as. `planner` compares that with what the file says,
and marks its `outline`. One of the `splicers` turns the marks into `splices`, and `editing` loads
the new text to check it. A `revision` is written, or shown as a diff in which `secrets` are masked.
"""

from optproto._tools.edit.editing import edit, revise
from optproto._tools.edit.revision import write_all

__all__ = ["edit", "revise", "write_all"]
