"""Backend ids. Arm NN compares them exactly, and drops one that it does not know."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from optproto._base.errors import Doubt, OptionsError, Problem
from optproto._base.wording import did_you_mean, fold, show
from optproto._model import OptionsEnum

CPU_REF, CPU_ACC, GPU_ACC = BUILT_IN = ("CpuRef", "CpuAcc", "GpuAcc")
# The id of Compute::Undefined, which names no backend.
_UNDEFINED = "Unknown"
_BY_FOLDED = {fold(backend): backend for backend in BUILT_IN}


class BuiltInBackend(OptionsEnum):
    @property
    def backend_id(self) -> str:
        """The id that Arm NN knows the backend by, such as "CpuAcc"."""
        if not self.is_recognized:
            raise OptionsError(f"{self!r} is not a built-in backend")
        return _BY_FOLDED[fold(self.name)]


def normalise_id(value: str | BuiltInBackend) -> str:
    if isinstance(value, BuiltInBackend):
        return value.backend_id
    if not value.strip():
        raise OptionsError("a backend id cannot be blank")
    return _BY_FOLDED.get(fold(value), value.strip())


def check_id(path: str, backend: str) -> Iterator[Problem]:
    if backend in BUILT_IN or not backend.strip():
        return
    if (meant := normalise_id(backend)) != backend:
        yield Problem(path, f"Arm NN would not know {show(backend)}; write {show(meant)}")
    elif not backend.isidentifier() or any(name in fold(backend) for name in _BY_FOLDED):
        yield Doubt(
            path,
            f"Arm NN will read {show(backend)} as one id, and drop it if it is unknown; "
            "list each id on its own, as Arm NN spells it",
            code="unknown-backend",
        )
    elif hint := did_you_mean(backend, BUILT_IN):
        yield Doubt(
            path, f"{show(backend)} is not a built-in backend{hint}", code="unknown-backend"
        )


def check_order(backends: Sequence[str]) -> Iterator[Doubt]:
    """Each layer goes to the first backend that can run it, and CpuRef can run nearly all."""
    if CPU_REF in backends:
        index = backends.index(CPU_REF)
        passed = {*backends[: index + 1], _UNDEFINED}
        if idle := next((backend for backend in backends if backend not in passed), None):
            yield Doubt(
                f"backends[{index}]",
                f"CpuRef comes before {show(idle)}, and will take every layer that it can; "
                "put CpuRef last",
                code="backend-order",
            )
