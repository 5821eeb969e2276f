from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from optproto._base.errors import Problem
from optproto._base.wording import show
from optproto._classes.handover import check_handover, no_effect, shell_doubts
from optproto.tensil._architecture import Architecture
from optproto.tensil._forms import LEFT_TO_MODEL
from optproto.tensil.v1 import compiler_options_opt as generated

if TYPE_CHECKING:
    from typing_extensions import Self

_FILE_NAMES = ("print_program_file_name", "print_graph_file_name", "target_path")


class InputShape(generated.InputShape):
    """The sizes of one input. "x[1, , 3]" stands for one, as does [1, None, 3] with no name."""

    __slots__ = ()

    def __str__(self) -> str:
        sizes = ", ".join("" if size == LEFT_TO_MODEL else str(size) for size in self.dims)
        return f"{self.name}[{sizes or ','}]"  # Tensil's parser crashes on "[]" and "[ ]".

    def __optproto_rules__(self) -> Iterator[Problem]:
        for index, size in enumerate(self.dims):
            if size == 0:
                yield Problem(f"dims[{index}]", "0 is not a size; -1 leaves it to the model")


class CompilerOptions(generated.CompilerOptions):
    """How Tensil compiles a model."""

    __slots__ = ()

    def to_args(self, arch_file: str | os.PathLike[str], ignore: Iterable[str] = ()) -> list[str]:
        """The flags of `tensil compile` 1.0.15, without -m and -o. Save `arch` to `arch_file` too.

        Raises UnsupportedOptionError for options that have no flag, or that Tensil would drop or
        misread, unless `ignore` names them.
        """
        from optproto.tensil import _command_line  # It brings the JSON parser, for .tarch files.

        check_handover(self, _command_line.unsupported(self), ignore)
        return _command_line.write(self, os.fspath(arch_file))

    @classmethod
    def from_args(cls, argv: Iterable[str], *, arch: Architecture | str | None = None) -> Self:
        """Read the arguments of `tensil compile`, and the file that -a names.

        With `arch`, that is the architecture: no file is read, and -a may be left out.
        -m and -o are skipped. Raises OptionsError with every problem.
        """
        from optproto.tensil import _command_line

        return _command_line.read(cls, argv, arch).validate()

    def __optproto_rules__(self) -> Iterator[Problem]:
        message = self._pb
        if message.input_shapes:
            yield from self._check_shapes()
        # Fast path: one look at all three names, since few hold either sign.
        text = message.print_program_file_name + message.print_graph_file_name + message.target_path
        if "~" in text or "$" in text:
            for name in _FILE_NAMES:
                yield from shell_doubts(name, getattr(self, name))
        if not (self.print_layers_summary or self.print_scheduler_summary):
            for name in ("print_strides_summary", "print_instructions_summary"):
                if getattr(self, name):
                    yield no_effect(
                        name,
                        "prints nothing without print_layers_summary or print_scheduler_summary",
                    )

    def _check_shapes(self) -> Iterator[Problem]:
        if self.input_batch_size != 1:
            yield Problem(
                "input_batch_size",
                "cannot be combined with input_shapes; make it the first size of each shape",
            )
        names = set()
        for index, shape in enumerate(self.input_shapes):
            if shape.name in names:
                which = f"for {show(shape.name)}" if shape.name else "without a name"
                yield Problem(f"input_shapes[{index}]", f"a second shape {which}")
            names.add(shape.name)
