"""What the bases, the file and the change each named, from the reader's records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from optproto._base.paths import Path, starts_of
from optproto._layers import Origins
from optproto._layers.origins import Trace
from optproto._layers.record import PushedOut, Record


class History:
    def __init__(self, records: Sequence[Record], base_count: int) -> None:
        self._bases, self._changes = records[:base_count], records[base_count + 1 :]
        self._origins = Origins(lambda: self._changes)
        # The values of the file that could not be read, which the change must mend.
        self.failed = {*records[base_count].failed}
        # Those, and all that holds one.
        self.damaged = {start for path in self.failed for start in starts_of(path)}

    @property
    def named(self) -> Trace | None:
        """What the change says. A function names nothing."""
        return self._origins.top if self._changes else None

    def pushed_out(self) -> Iterator[PushedOut]:
        """The members of a oneof that the change displaces, and does not reset."""
        for record in self._changes:
            yield from (x for x in record.pushed_out if not self._origins.is_nulled_from(0, x.path))

    def is_in_base(self, path: Path) -> bool:
        if any(isinstance(step, int) for step in path):  # The file's list replaces the base's.
            return False
        return any(record.entry_at(path) for record in self._bases)

    def survivors(self, path: Path, count: int) -> list[int]:
        """Which of a list's items the change does not remove. Unlike values, this tells equal
        ones apart.
        """
        kept = [*range(count)]
        for record in self._changes:
            place = record.place_at(path)
            if removed := {*place.removed} if place else None:
                kept = [each for index, each in enumerate(kept) if index not in removed]
            path = record.after_removals(path) or ()
        return kept
