"""What reading or checking found. Only here is it put into words, with its secrets masked."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Set
from typing import NamedTuple

from optproto._base.errors import Doubt, OptionsError, Problem
from optproto._base.paths import (
    Path,
    is_in_secret,
    join_path,
    parse_path,
    print_hidden,
    print_path,
)
from optproto._base.spans import Span, at_span
from optproto._base.wording import SECRET, SHAPES, filled, fold

# The folded names of the secrets that the input may hold. None if it can hold no secret.
SecretKeys = Set[str] | None
UNKNOWN_TYPE: SecretKeys = frozenset()
# The codes of a secret that has no value, which is usual in a file that is committed.
SECRETS_LEFT_OUT = ("missing-secret", "redacted")
# A key that cannot hold a value as well, as `api_key:sk-123` does.
_KEY = r"(?:[\w.+*@$/\\`'-]|\[[\w.*-]+(?:=[\w.+-]*)?\])*"


class Finding(NamedTuple):
    # The value that was being looked at. The problem's own path goes on from there.
    under: Path
    # Its code, and its template with the values apart.
    problem: Problem
    span: Span | None = None
    # Whether it goes away when a later layer replaces the value.
    is_fixable: bool = False
    # What was typed, and whether that is a key.
    value: object = None
    is_about_key: bool = False
    # False for what a user's own rule says, which is printed as it is.
    is_ours: bool = True
    secret_keys: SecretKeys = UNKNOWN_TYPE

    @property
    def path(self) -> Path:
        return (*self.under, *parse_path(self.problem.path))

    @property
    def is_error(self) -> bool:
        return not isinstance(self.problem, Doubt)

    def coded(self, code: str | None, kind: type[Problem]) -> Finding:
        """The same words, as a `Problem` or a `Doubt` with that code."""
        problem = kind(*self.problem)
        vars(problem).update(vars(self.problem), code=code)
        return self._replace(problem=problem)

    def to_problem(self) -> Problem:
        path, message = join_path(print_path(self.under), self.problem.path), self.problem.message
        if is_in_secret(self.under):
            path, message = print_hidden(self.path), self._masked()
        elif self.secret_keys is not None and self._may_quote_a_secret(self.secret_keys):
            message = self._masked()
            if self.is_about_key and self.under and not re.fullmatch(_KEY, str(self.under[-1])):
                start = re.split(r"\W", str(self.under[-1]))[0]
                path = print_path((*self.under[:-1], start + SECRET))
        problem = at_span(self.problem, self.span, path=path, message=message)
        vars(problem).pop("_parts", None)
        if problem.column and problem._may_show_line is not False:
            is_safe = self.secret_keys is None or self._is_alone_on_its_line(problem)
            problem._may_show_line = is_safe and not is_in_secret(self.under)
        return problem

    def _is_alone_on_its_line(self, problem: Problem) -> bool:
        """Whether the line has only one plain value, which needed no masking, and its key."""
        is_plain = isinstance(self.value, (str, int, float)) and not self.is_about_key
        if not (self.span and is_plain and problem.message == self.problem.message):
            return False
        source, start, end = self.span
        before = source.text[start - (problem.column or 1) + 1 : start]
        is_last = re.compile(r"(?m)[ ,\r]*$").match(source.text, end)
        return bool(is_last and re.fullmatch(r"[\s\"'-]*[\w.]+[\"']?\s*[:=]\s*", before))

    def _masked(self) -> str:
        """A message that was not built from a template goes whole, so forgetting leaks nothing."""
        if not self.is_ours:
            return self.problem.message
        if self.problem._parts is None:
            return f"{SECRET} {'is not valid' if self.is_error else 'may not be meant'}"
        template, values, _ = self.problem._parts
        return filled(template, [each if each in SHAPES else SECRET for each in values])

    def _may_quote_a_secret(self, keys: Set[str]) -> bool:
        """A mistake can put a secret into another field's value, or into a key."""
        _, values, may_be_secret = self.problem._parts or ("", (), False)
        if may_be_secret:
            return True
        if isinstance(self.value, str):
            if self.is_about_key:
                return not re.fullmatch(_KEY, self.value)
            span = self.span
            if "\n" in (span.source.text[span.start : span.end] if span else "") + self.value:
                return True
            values = (*values, self.value)
        followed_by_value = rf"(?:{'|'.join(map(re.escape, keys))})[\s\"']*[:=]"
        return bool(keys) and any(re.search(followed_by_value, fold(text)) for text in values)


def problems_in(findings: Iterable[Finding], keys: SecretKeys) -> list[Problem]:
    return [finding._replace(secret_keys=keys).to_problem() for finding in findings]


def masked(error: OptionsError, under: Path = (), keys: SecretKeys = None) -> OptionsError:
    """An error about the value at `under`, in its final words."""
    return type(error)(problems_in((Finding(under, each) for each in error.problems), keys))


def allowed_codes(allow: Iterable[str]) -> Collection[str]:
    codes = None if isinstance(allow, str) else frozenset(allow)
    if codes is None or not all(isinstance(code, str) for code in codes):
        raise TypeError('allow: expected a list of codes, such as ["placeholder"]')
    return codes
