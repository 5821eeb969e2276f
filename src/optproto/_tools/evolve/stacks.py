"""A file over its bases, as each version of the schema reads it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from optproto._base.errors import OptionsError, Problem
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.reading import Input, TypeOrName, analyse, parse
from optproto._inspect.unknown import unknown_fields
from optproto._layers import Analysis
from optproto._tools.evolve.meaning import Difference, changed_defaults, differences
from optproto._tools.evolve.versions import Versions


class Stack(NamedTuple):
    # The lowest first.
    files: Sequence[Input]
    type: TypeOrName
    validate: bool = False

    def read(self) -> Analysis[Options]:
        return analyse(self.files, self.type, validate=self.validate)

    def read_old(self, versions: Versions, new: Analysis[Options]) -> Analysis[Options] | None:
        """None if the old schema lacks the type."""
        name = new.options._schema.full_name if new.options is not None else self._type_name()
        cls = versions.old_class(name) if name else None
        return self._replace(type=cls).read() if cls else None

    def _type_name(self) -> str | None:
        """For a file that the new schema cannot even start to read."""
        if isinstance(self.type, str):
            return self.type
        if self.type is not None:
            return resolve_type(self.type)._schema.full_name
        try:
            names = [parse(file).type_name for file in self.files]
        except OptionsError:
            return None
        return next((name for name in names if isinstance(name, str)), None)


def errors_in(analysis: Analysis[Options]) -> list[Problem]:
    return [problem for problem in analysis.problems if problem.severity == "error"]


def changes_in(
    versions: Versions, old: Analysis[Options] | None, new: Analysis[Options]
) -> list[Difference]:
    """The values that mean something else than they did."""
    if new.options is None or not (cls := versions.old_class(new.options._schema.full_name)):
        return []
    before = old.options if old and not errors_in(old) else None
    # The old schema loads bytes that were written under the new one, but not all of them.
    if before is None or _unread(before) > _unread(new.options):
        return changed_defaults(cls, new)
    return differences(before, new.options)


def _unread(options: Options) -> int:
    return len([*unknown_fields(options._schema, options._pb)])
