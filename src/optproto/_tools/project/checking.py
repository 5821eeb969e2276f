"""What `optproto check` and an editor report for one file."""

from __future__ import annotations

from optproto._base.errors import Doubt, Problem
from optproto._classes.options import Options
from optproto._inspect.unknown import unknown_enum_numbers, unknown_fields
from optproto._layers import Analysis


def checked(analysis: Analysis[Options]) -> list[Problem]:
    """The findings, and what a relay may pass on but no runtime will take."""
    problems = analysis.problems
    if (options := analysis.options) is not None:
        for find in (unknown_fields, unknown_enum_numbers):
            found = find(options._schema, options._pb)
            doubts = analysis.locate(Doubt(*each, code="newer-schema") for each in found)
            # An Any that is corrupt is a problem already.
            problems += [doubt for doubt in doubts if doubt not in problems]
    return problems
