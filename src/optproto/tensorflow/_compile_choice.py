"""The methods of ExperimentalCompile, whose members are generated."""

from __future__ import annotations

from typing import TYPE_CHECKING

from optproto._errors import OptionsError
from optproto._model import OptionsEnum

if TYPE_CHECKING:
    from typing_extensions import Self

_NAMES = {None: "DEFAULT", True: "ON", False: "OFF"}


class CompileChoice(OptionsEnum):
    """A choice about XLA, which maps to the None, True or False that `tf.function` takes."""

    @classmethod
    def from_bool(cls, jit_compile: bool | None) -> Self:
        """The member for `tf.function`'s argument: None, True or False."""
        if jit_compile is not None and not isinstance(jit_compile, bool):
            raise TypeError(f"expected True, False or None, got {type(jit_compile).__name__}")
        return cls[_NAMES[jit_compile]]

    def to_bool(self) -> bool | None:
        """The argument for `tf.function(jit_compile=...)`. An unknown number raises."""
        if not self.is_recognized:
            raise OptionsError(f"{self!r} is not DEFAULT, ON or OFF")
        return None if self.name == "DEFAULT" else self.name == "ON"

    def resolve(self, default: bool) -> bool:
        """Whether to compile, given what DEFAULT means to the caller."""
        choice = self.to_bool()
        return default if choice is None else choice

    def __bool__(self) -> bool:
        raise TypeError("OFF is 2, which would count as true; use to_bool() or resolve()")
