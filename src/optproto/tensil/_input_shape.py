from __future__ import annotations

from collections.abc import Iterator

from optproto._base.errors import Problem
from optproto.tensil._forms import LEFT_TO_MODEL
from optproto.tensil.v1 import compiler_options_opt as generated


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
