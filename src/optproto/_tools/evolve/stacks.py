"""A file over its bases, as each version of the schema reads it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from optproto._base.errors import OptionsError, Problem
from optproto._base.findings import Finding
from optproto._classes.options import Options
from optproto._classes.type_names import resolve_type
from optproto._files.reading import Input, TypeOrName, analyse, parse
from optproto._inspect.secrets import hidden_finding, secret_on
from optproto._inspect.unknown import unknown_fields
from optproto._layers import Analysis
from optproto._model import Schema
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
    before = _loaded(old)
    # The old schema loads bytes that were written under the new one, but not all of them.
    if before is None or _unread(before) > _unread(new.options):
        return changed_defaults(cls, new)
    return differences(before, new.options)


def _unread(options: Options) -> int:
    return len([*unknown_fields(options._schema, options._pb)])


def effects_on(stack: Stack, versions: Versions, reveal: bool) -> Iterator[Problem]:
    """Why the file stops loading, or else each value that changes its meaning."""
    new = stack.read()
    old = stack.read_old(versions, new)
    if not new.has_error:
        for difference in changes_in(versions, old, new):
            yield difference.to_problem(stack.files[-1].name, reveal)
        return
    before = _loaded(old)
    for finding in new.findings:
        if finding.is_error and before is not None:
            yield _stops_loading(finding, before._schema)
        elif finding.is_error:
            message = f"{finding.problem.message} (the old schema cannot load the file either)"
            yield _coded(finding.to_problem()._replace(message=message), "never-loaded")


def _stops_loading(finding: Finding, old: Schema) -> Problem:
    if secret := secret_on(old, finding.path):  # The new schema may have lost the mark.
        finding = hidden_finding(finding, *secret)
    problem = finding.to_problem()
    message = re.sub(r"( is (?:above|below|outside) the )", r"\1new ", problem.message)
    return _coded(problem._replace(message=message), "stops-loading")


def _coded(problem: Problem, code: str) -> Problem:
    problem.code = code
    return problem


def _loaded(analysis: Analysis[Options] | None) -> Options | None:
    return analysis.options if analysis and not analysis.has_error else None
