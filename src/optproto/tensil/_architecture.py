"""An architecture, and what it means for instructions, RTL generation and the board drivers."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from optproto._base.errors import OptionsError, Problem, report
from optproto._base.wording import fold, show
from optproto.tensil._forms import BOARDS
from optproto.tensil.v1 import architecture_opt as generated
from optproto.tensil.v1.architecture_opt import DataType

if TYPE_CHECKING:
    from typing_extensions import Self

_MOST_THREADS = 2
_AXI_WIDTHS = (32, 64, 128, 256, 512, 1024)
_RTL_SCALAR_BYTES = {
    DataType.FP8BP4: 1,
    DataType.FP16BP8: 2,
    DataType.FP18BP10: 4,
    DataType.FP32BP16: 4,
}
_MEMORIES = ("local_depth", "accumulator_depth", "dram0_depth", "dram1_depth")
_STRIDES = ("stride0_depth", "stride1_depth")
_C_DRIVER_MAX = 2**31 - 1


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
            data_type=DataType.FP16BP8,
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
        lowest = dict.fromkeys((*_MEMORIES, *_STRIDES, "number_of_threads"), 1)
        report(
            Problem(name, f"must be {low} or more to lay out an instruction")
            for name, low in (lowest | {"simd_registers_depth": 0}).items()
            if not self.has(name) or getattr(self, name) < low
        )
        header_bits = 3 + 2 * _log2_up(self.number_of_threads)
        return _whole_bytes(header_bits) + sum(_compiler_operands(self))

    def check_hardware(self, axi_bits: int = 64) -> Self:
        """Return self, or raise with what would fail in RTL generation or a board's driver.

        `axi_bits` is the width of the DRAM bus: `tensil rtl`'s -d.
        """
        self.validate()
        if operator.index(axi_bits) not in _AXI_WIDTHS:
            raise OptionsError(f"{show(axi_bits)} is not one of {_AXI_WIDTHS}").under("axi_bits")
        report([*_rtl_problems(self, axi_bits), *_driver_problems(self), *_layout_problems(self)])
        return self

    def __optproto_rules__(self) -> Iterator[Problem]:
        if self.number_of_threads > _MOST_THREADS:
            message = f"the compiler takes 1 or 2 threads, not {self.number_of_threads}"
            yield Problem("number_of_threads", message)


def _rtl_problems(arch: Architecture, axi_bits: int) -> Iterator[Problem]:
    if arch.data_type not in _RTL_SCALAR_BYTES:
        yield Problem("data_type", f"RTL cannot be generated for {arch.data_type}")
        return
    per_word = axi_bits // 8 // _RTL_SCALAR_BYTES[arch.data_type]
    if arch.array_size % per_word:
        yield Problem(
            "array_size",
            f"RTL generation needs a multiple of {per_word} for {arch.data_type} "
            f"on a {axi_bits}-bit AXI bus, not {arch.array_size}",
        )


def _driver_problems(arch: Architecture) -> Iterator[Problem]:
    if arch.data_type != DataType.FP16BP8:
        yield Problem("data_type", f"the board drivers take only FP16BP8, not {arch.data_type}")
    if arch.simd_registers_depth == 0:
        yield Problem("simd_registers_depth", "the C driver needs at least 1 SIMD register")
    for name in _MEMORIES:
        if getattr(arch, name) > _C_DRIVER_MAX:
            yield Problem(name, f"the C driver reads no number above {_C_DRIVER_MAX}")
    if arch.number_of_threads > 1:
        yield Problem(
            "number_of_threads",
            "with 2 threads the compiler writes a wrong program size into the .tmodel, "
            "which the C driver refuses; use 1",
        )


def _layout_problems(arch: Architecture) -> Iterator[Problem]:
    """Each driver works out the sizes of an instruction's operands again, in its own way."""
    compiled = _compiler_operands(arch)
    if (driven := _c_driver_operands(arch)) != compiled:
        sizes = {name: getattr(arch, name) for name in (*_MEMORIES, *_STRIDES)}
        sizes["simd_registers_depth + 1"] = (arch.simd_registers_depth or 0) + 1
        uneven = ", ".join(name for name, size in sizes.items() if size & (size - 1))
        yield Problem(
            "",
            f"the compiler writes operands of {compiled} bytes, but the C driver, which rounds "
            f"down, expects {driven}" + (f"; try a power of two for {uneven}" if uneven else ""),
        )
    if (driven := _pynq_driver_operands(arch)) != compiled:
        yield Problem(
            "simd_registers_depth",
            f"with {arch.simd_registers_depth} registers the compiler writes operands of "
            f"{compiled} bytes, but the PYNQ driver expects {driven}",
        )


def _compiler_operands(arch: Architecture) -> tuple[int, ...]:
    register_bits = _log2_up((arch.simd_registers_depth or 0) + 1)
    return _operand_bytes(arch, _log2_up, simd_bits=3 * register_bits + 4)


def _c_driver_operands(arch: Architecture) -> tuple[int, ...]:
    # It caps the numbers that it reads, and rounds every logarithm down, even that of its
    # 15 SIMD operations.
    def log2(number: int) -> int:
        return min(number, _C_DRIVER_MAX).bit_length() - 1

    register_bits = log2((arch.simd_registers_depth or 0) + 1)
    return _operand_bytes(arch, log2, simd_bits=3 * register_bits + 3)


def _pynq_driver_operands(arch: Architecture) -> tuple[int, ...]:
    # It counts one register fewer than the compiler, and gives the SIMD operation a bit more.
    register_bits = _log2_up(arch.simd_registers_depth or 1)
    return _operand_bytes(arch, _log2_up, simd_bits=3 * register_bits + 5)


def _operand_bytes(
    arch: Architecture, log2: Callable[[int], int], simd_bits: int
) -> tuple[int, ...]:
    local, accumulator, dram0, dram1 = (log2(getattr(arch, name)) for name in _MEMORIES)
    operand_bits = (
        max(local, accumulator) + log2(arch.stride0_depth),
        max(local, accumulator, dram0, dram1) + log2(arch.stride1_depth),
        max(min(local, max(accumulator, dram0, dram1)), simd_bits),
    )
    return tuple(map(_whole_bytes, operand_bits))


def _log2_up(number: int) -> int:
    return (number - 1).bit_length()


def _whole_bytes(bits: int) -> int:
    return (bits + 7) // 8
