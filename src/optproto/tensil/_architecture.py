from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from optproto._core import OptionsError, Problem, ShortForm, fold, public, report, show
from optproto.tensil import _hardware
from optproto.tensil.v1 import architecture as generated

if TYPE_CHECKING:
    from typing_extensions import Self

# Array size, then the depths of DRAM 0, DRAM 1, local memory and the accumulators.
_BOARDS = {
    "artya7100t": (8, 2**20, 2**20, 8192, 2048),
    "cmoda7": (4, 4096, 32768, 4096, 4096),
    "pynqz1": (8, 2**20, 2**20, 8192, 2048),
    "ultra96v2": (16, 2**21, 2**21, 20480, 4096),
    "zcu104": (32, 2**21, 2**21, 16384, 4096),
    "zcu104_uram": (32, 2**21, 2**21, 49152, 20480),
}
_MOST_THREADS = 2


@public(
    ShortForm(
        '"pynqz1"',
        from_text=lambda name: Architecture.board(name),
        pattern=f"^({'|'.join(_BOARDS)})$",
    )
)
class Architecture(generated.Architecture):
    """The sizes of one accelerator. A board's name, such as "pynqz1", stands for one."""

    __slots__ = ()

    @classmethod
    def board(cls, name: str) -> Self:
        """The architecture that Tensil 1.0.15 ships for a board."""
        if not isinstance(name, str):
            raise TypeError(f"expected the name of a board, got {type(name).__name__}")
        sizes = next((s for board, s in _BOARDS.items() if fold(board) == fold(name)), None)
        if sizes is None:
            hint = "; to read a file, load it or use --set arch=@FILE" if "." in name else ""
            raise OptionsError(f"unknown board {show(name)}; use one of {', '.join(_BOARDS)}{hint}")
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

    def _cross_check(self) -> Iterator[Problem]:
        if self.number_of_threads > _MOST_THREADS:
            message = f"the compiler takes 1 or 2 threads, not {self.number_of_threads}"
            yield Problem("number_of_threads", message)
