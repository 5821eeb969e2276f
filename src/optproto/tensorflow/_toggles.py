"""The methods of the enums that stand for on, off or no choice. Their members are generated."""

from __future__ import annotations

from typing import TYPE_CHECKING

from optproto._base.errors import OptionsError
from optproto._model import OptionsEnum

if TYPE_CHECKING:
    from typing_extensions import Self

_OFF_NAMES = frozenset({"OFF", "DISABLED", "NO_MEM_OPT"})
_COMPILE_NAMES = {None: "DEFAULT", True: "ON", False: "OFF"}


class Toggle(OptionsEnum):
    """An enum whose zero leaves the choice to TensorFlow, so that "off" is another number."""

    def to_bool(self) -> bool | None:
        """None for no choice, False for off, True for any kind of on. An unknown number raises."""
        if not self.is_recognized:
            *others, last = (member.name for member in type(self))
            raise OptionsError(f"{self!r} is not {', '.join(others)} or {last}")
        return None if self.value == 0 else self.name not in _OFF_NAMES

    def __bool__(self) -> bool:
        if self.name in _OFF_NAMES:
            raise TypeError(f"{self!r} is {self.value}, which would count as true; use to_bool()")
        return self.value != 0


class CompileChoice(Toggle):
    """A choice about XLA, which maps to the None, True or False that `tf.function` takes."""

    @classmethod
    def from_bool(cls, jit_compile: bool | None) -> Self:
        """The member for `tf.function`'s argument: None, True or False."""
        if jit_compile is not None and not isinstance(jit_compile, bool):
            raise TypeError(f"expected True, False or None, got {type(jit_compile).__name__}")
        return cls[_COMPILE_NAMES[jit_compile]]

    def resolve(self, default: bool) -> bool:
        """Whether to compile, given what DEFAULT means to the caller."""
        choice = self.to_bool()
        return default if choice is None else choice

    def __bool__(self) -> bool:
        raise TypeError("OFF is 2, which would count as true; use to_bool() or resolve()")
