"""What reading gives: the options, every finding, and who set what."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from optproto._base.errors import Problem, capped, report
from optproto._base.findings import UNKNOWN_TYPE, Finding, SecretKeys
from optproto._layers.origins import Origins
from optproto._model import Wrapper

if TYPE_CHECKING:
    from optproto._layers.settings import Setting

_O = TypeVar("_O", bound=Wrapper)


class Analysis(Generic[_O]):
    def __init__(
        self,
        options: _O | None,
        findings: Sequence[Finding],
        origins: Origins,
        secret_keys: SecretKeys = UNKNOWN_TYPE,
        allow: Collection[str] = (),
    ) -> None:
        # As far as they could be read. None if reading could not start, or gave up.
        self.options = options
        self.origins, self.allow = origins, allow
        self.findings = findings and [
            each._replace(secret_keys=secret_keys)
            for each in findings
            if each.problem.code not in allow
        ]

    @property
    def problems(self) -> list[Problem]:
        """The errors and the doubts, in words."""
        return capped(finding.to_problem() for finding in self.findings)

    @property
    def has_error(self) -> bool:
        return any(finding.is_error for finding in self.findings)

    def result(self) -> _O:
        """The options. Raises if there is an error, and otherwise warns of each doubt."""
        if self.findings:
            report(finding.to_problem() for finding in self.findings)
        assert self.options is not None
        return self.options

    def settings(self) -> list[Setting]:
        from optproto._layers.settings import settings  # A load has no use for it.

        assert self.options is not None
        return list(settings(self.options._schema, self.options._pb, self.origins.top))

    def locate(self, problems: Iterable[Problem]) -> list[Problem]:
        """Problems that were found later, each at the place that set its value."""
        found = (Finding((), problem) for problem in problems if problem.code not in self.allow)
        return [self.origins.locate(finding).to_problem() for finding in found]
