"""Catching an OptionsError as the lines that a user would read."""

import pytest

from optproto import OptionsError, OptionsWarning


def problems_of(function, *args, error=OptionsError, **kwargs):
    with pytest.raises(error) as caught:
        function(*args, **kwargs)
    return [str(problem) for problem in caught.value.problems]


def warnings_of(function, *args, **kwargs):
    with pytest.warns(OptionsWarning) as caught:
        function(*args, **kwargs)
    return [str(warning.message) for warning in caught]
