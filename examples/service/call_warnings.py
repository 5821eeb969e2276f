"""Collects the warnings of one call. `warnings.catch_warnings` would mix those of all threads."""

import warnings
from contextvars import ContextVar

import optproto

_found = ContextVar("found")
_show = warnings.showwarning


def with_warnings(function, *arguments):
    """The function's result, and the `Doubt` behind each OptionsWarning that it gave."""
    token = _found.set([])
    try:
        return function(*arguments), _found.get()
    finally:
        _found.reset(token)


def _collect(warning, *details):
    if isinstance(warning, optproto.OptionsWarning) and _found.get(None) is not None:
        _found.get().append(warning.args[0])
    else:
        _show(warning, *details)


warnings.showwarning = _collect
# By default Python gives a warning once, so only the first client would hear of it.
warnings.simplefilter("always", optproto.OptionsWarning)
