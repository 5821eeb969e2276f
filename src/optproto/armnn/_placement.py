"""The two lists of backend options in a delegate's options, taken together."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

from optproto._base.errors import Doubt, Problem
from optproto._base.wording import show
from optproto.armnn._backend_options import BackendOptions
from optproto.armnn._known_options import KNOWN, MODEL, RUNTIME, known_option
from optproto.armnn.v1.delegate_options_opt import DelegateOptions

_D = TypeVar("_D", bound=DelegateOptions)
# The network reads some of its own settings from groups with these ids.
_NOT_BACKENDS = ("AllowExpandedDims", "Global", "ShapeInferenceMethod")


class Placed(NamedTuple):
    path: str
    place: str
    backend: str
    name: str
    value: Any


def _groups(options: DelegateOptions, place: str) -> tuple[BackendOptions, ...]:
    return options.backend_options if place == RUNTIME else options.optimizer_options.model_options


def placed_options(options: DelegateOptions) -> list[Placed]:
    return [
        Placed(f"{place}[{i}].options[{j}]", place, group.backend_id, option.name, option.value)
        for place in (RUNTIME, MODEL)
        for i, group in enumerate(_groups(options, place))
        for j, option in enumerate(group.options)
    ]


def with_known(options: _D, name: str, value: Any) -> _D:
    """A copy in which the option has `value`, for each backend that reads it. None removes it."""
    known = KNOWN[name]
    before = _groups(options, known.place)
    groups = []
    for group in before:
        kept = [option for option in group.options if option.name != name]
        if group.backend_id not in known.backends or len(kept) == len(group.options):
            groups.append(group)
        elif kept:
            groups.append(group.with_options(kept))
    if value is not None:
        groups += [BackendOptions.of(backend, **{name: value}) for backend in known.backends]
    if tuple(groups) == before:
        return options
    return without_empty_parts(options.updated({known.place: groups}))


def without_empty_parts(options: _D) -> _D:
    """Unsets each part that is wholly at its defaults, so that equal settings compare equal."""
    parts = {name: getattr(options, name) for name in ("optimizer_options", "profiling_options")}
    return options.updated({name: None for name, part in parts.items() if part == type(part)()})


def check_placement(options: DelegateOptions) -> Iterator[Problem]:
    placed, backends = placed_options(options), set(options.backends)
    # Fast math is set for both accelerators at once, and one that is listed is enough.
    heard = {option.name for option in placed if option.backend in backends}
    first_values: dict[tuple[str, str, str], Any] = {}
    for path, place, backend, name, value in placed:
        known = known_option(backend, name)
        if known and known.place != place and not known.fits_either_list:
            yield Problem(path, f"{backend} would ignore {name} here; it belongs in {known.place}")
        elif backend not in backends and backend not in _NOT_BACKENDS:
            if not (known and name in heard):
                yield Doubt(
                    path,
                    f"Arm NN will drop {show(name)}: {backend} is not in backends",
                    code="no-effect",
                )
        elif first_values.setdefault((place, backend, name), value) != value:
            yield Doubt(
                path,
                f"{show(name)} is set twice, and releases differ in which one counts",
                code="repeated-key",
            )
