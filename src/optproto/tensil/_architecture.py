from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from optproto._base.errors import OptionsError, Problem, report
from optproto._base.wording import fold, show
from optproto.tensil import _hardware
from optproto.tensil._forms import BOARDS
from optproto.tensil.v1 import architecture_opt as generated

if TYPE_CHECKING:
    from typing_extensions import Self

_MOST_THREADS = 2


class Architecture(generated.Architecture):
    """The sizes of one accelerator. A board's name, such as "pynqz1", stands for one."""

    __slots__ = ()

    @classmethod
    def board(cls, name: str) -> Self:
        """The architecture that Tensil 1.0.15 ships for a board."""
        if not isinstance(name, str):
            raise TypeError(f"expected the name of a board, got {type(name).__name__}")
        sizes = next((s for board, s in BOARDS.items() if fold(board) == fold(name)), None)
        if sizes is None:
            hint = "; to read a file, load it or use --set arch=@FILE" if "." in name else ""
            raise OptionsError(f"unknown board {show(name)}; use one of {', '.join(BOARDS)}{hint}")
        array_size, dram0, dram1, local, accumulator = sizes
        return cls(
            data_type=generated.DataType.FP16BP8,
            array_size=array_size,
            dram0_depth=dram0,
            dram1_depth=dram1,
            local_depth=local,
            accumulator_depth=accumulator,
            simd_registers_depth=1,
            stride0_depth=8,
            stride1_depth=8,
        )

    @property
    def instruction_bytes(self) -> int:
        """The size of one compiled instruction. Raises OptionsError if a depth is missing."""
        return _hardware.instruction_bytes(self)

    def check_hardware(self, axi_bits: int = 64) -> Self:
        """Return self, or raise with what would fail in RTL generation or a board's driver.

        `axi_bits` is the width of the DRAM bus: `tensil rtl`'s -d.
        """
        self.validate()
        report(_hardware.problems(self, axi_bits))
        return self

    def __optproto_rules__(self) -> Iterator[Problem]:
        if self.number_of_threads > _MOST_THREADS:
            message = f"the compiler takes 1 or 2 threads, not {self.number_of_threads}"
            yield Problem("number_of_threads", message)
