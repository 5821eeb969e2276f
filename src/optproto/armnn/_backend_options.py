"""Groups of backend options, and the two lists of them in a delegate's options."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from optproto._base.errors import Doubt, OptionsError, Problem
from optproto._base.wording import did_you_mean, show
from optproto._classes.handover import no_effect, shell_doubts
from optproto.armnn._backends import BUILT_IN, KNOWN, MODEL, RUNTIME, check_id, known_option
from optproto.armnn.v1 import backend_options_opt as generated
from optproto.armnn.v1.backend_options_opt import Compute
from optproto.armnn.v1.delegate_options_opt import DelegateOptions

if TYPE_CHECKING:
    from typing_extensions import Self

_VALUE_FIELDS = ("bool_value", "int_value", "uint_value", "float_value", "string_value")
_D = TypeVar("_D", bound=DelegateOptions)
# The network reads some of its own settings from groups with these ids.
_NOT_BACKENDS = ("AllowExpandedDims", "Global", "ShapeInferenceMethod")


class BackendOption(generated.BackendOption):
    """One named value."""

    __slots__ = ()

    @property
    def value(self) -> bool | int | float | str | None:
        """The value, whichever type it has."""
        return next((getattr(self, field) for field in _VALUE_FIELDS if self.has(field)), None)

    def __optproto_rules__(self) -> Iterator[Problem]:
        if self.value is None:
            yield Problem("", f"has no value; set one of {', '.join(_VALUE_FIELDS)}")


class BackendOptions(generated.BackendOptions):
    """A group of options for one backend."""

    __slots__ = ()

    @classmethod
    def of(
        cls, backend: str | Compute, /, **options: bool | int | float | str | os.PathLike[str]
    ) -> Self:
        """A group in which each value has the type that Arm NN reads, as far as that is known."""
        group = cls(backend_id=backend)
        return group.with_options([_option(group.backend_id, *item) for item in options.items()])

    def __optproto_rules__(self) -> Iterator[Problem]:
        yield from check_id("backend_id", self.backend_id)
        if self.backend_id in BUILT_IN:
            for index, option in enumerate(self.options):
                if option.name and (finding := _finding(self.backend_id, option)):
                    yield finding.under(f"options[{index}]")
                elif option.name in KNOWN:  # Each of them that takes text takes a path.
                    yield from shell_doubts(f"options[{index}].string_value", option.string_value)


def _option(backend: str, name: str, value: Any) -> BackendOption:
    if value is None:
        raise TypeError(f"{name}: expected a value, got None")
    known = known_option(backend, name)
    fields: dict[str, Any] = {known.value_field if known else _field_for(value): value}
    try:
        option = BackendOption(name=name, **fields)
    except TypeError as error:
        raise TypeError(f"{name}.{error}") from None
    except OptionsError as error:
        raise error.under(name) from None
    if known and (finding := _finding(backend, option)):
        raise OptionsError(finding.message).under(name)
    return option


def _field_for(value: object) -> str:
    if isinstance(value, (str, os.PathLike)):
        return "string_value"
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return "bool_value"  # NumPy's bool is no number; anything else is refused there.
    if isinstance(value, numbers.Integral):
        return "int_value" if int(value) < 2**31 else "uint_value"
    return "float_value"


def _finding(backend: str, option: BackendOption) -> Problem | None:
    name, value = option.name, option.value
    known = KNOWN.get(name)
    if known is None:
        if hint := did_you_mean(name, KNOWN, cutoff=0.85):
            return Problem("name", f"{backend} would ignore {show(name)}{hint}")
        return Doubt("name", f"{backend} is not known to read {show(name)}", code="undocumented")
    if backend not in known.backends:
        return Problem("name", f"{backend} would ignore {name}, which {known.backends[0]} reads")
    if value is not None and not option.has(known.value_field):
        return Problem("", f"{backend} would ignore {name} unless it is a {known.value_field}")
    if known.highest and isinstance(value, int) and not 0 <= value <= known.highest:
        message = f"{backend} would ignore a {name} of {value}; it takes 0 to {known.highest}"
        return Problem(known.value_field, message)
    return None


class ListedOption(NamedTuple):
    path: str
    place: str
    backend: str
    name: str
    value: Any


def _groups(options: DelegateOptions, place: str) -> tuple[BackendOptions, ...]:
    return options.backend_options if place == RUNTIME else options.optimizer_options.model_options


def listed_options(options: DelegateOptions) -> list[ListedOption]:
    return [
        ListedOption(
            f"{place}[{i}].options[{j}]", place, group.backend_id, option.name, option.value
        )
        for place in (RUNTIME, MODEL)
        for i, group in enumerate(_groups(options, place))
        for j, option in enumerate(group.options)
    ]


def with_known(options: _D, name: str, value: Any) -> _D:
    """A copy in which the option has `value`, for each backend that reads it. None removes it."""
    known = KNOWN[name]
    groups = []
    for group in _groups(options, known.place):
        kept = [option for option in group.options if option.name != name]
        if group.backend_id not in known.backends or len(kept) == len(group.options):
            groups.append(group)
        elif kept:
            groups.append(group.with_options(kept))
    if value is not None:
        groups += [BackendOptions.of(backend, **{name: value}) for backend in known.backends]
    return options.updated({known.place: groups})


def check_placement(options: DelegateOptions) -> Iterator[Problem]:
    placed, backends = listed_options(options), set(options.backends)
    # Fast math is set for both accelerators at once, and one that is listed is enough.
    heard = {option.name for option in placed if option.backend in backends}
    first_values: dict[tuple[str, str, str], Any] = {}
    for path, place, backend, name, value in placed:
        known = known_option(backend, name)
        if known and known.place != place and not known.fits_either_list:
            yield Problem(path, f"{backend} would ignore {name} here; it belongs in {known.place}")
        elif backend not in backends and backend not in _NOT_BACKENDS:
            if not (known and name in heard):
                yield no_effect(
                    path,
                    f"Arm NN will drop {show(name)}: {backend} is not in backends; "
                    "add it there, or remove the option",
                )
        elif first_values.setdefault((place, backend, name), value) != value:
            yield Doubt(
                path,
                f"{show(name)} is set twice, and releases differ in which one counts; keep one",
                code="repeated-key",
            )
