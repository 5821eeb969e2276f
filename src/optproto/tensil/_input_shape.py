"""Input shapes, and the grammar of `tensil compile -i`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from optproto._core import OptionsError, Problem, ShortForm, public, show
from optproto.tensil.v1 import compiler_options as generated

LEFT_TO_MODEL = -1
_SHAPE = r"([^\[\]]*)\[([^\[\]]*)\]\s*"


def _split(text: str) -> list[str]:
    return re.split(r"(?<=\])\s*,", text)


def parse_shapes(text: str) -> list[InputShape]:
    """Reads "x[1, 32], [4]". Unlike Tensil's parser, it needs no space after a comma."""
    shapes = []
    for piece in _split(text):
        match = re.fullmatch(_SHAPE, piece)
        if not match or not match[2]:
            raise OptionsError(f'expected a shape such as "x[1, 32]", got {show(piece.strip())}')
        # Like Tensil, it drops the empty sizes at the end, which changes nothing for the model.
        dims = [_size(size.strip()) for size in match[2].rstrip(",").split(",")]
        shapes.append(InputShape(name=match[1].strip(), dims=dims))
    return shapes


def _size(text: str) -> int:
    if not text:
        return LEFT_TO_MODEL
    if not re.fullmatch(r"[1-9][0-9]{0,17}", text):
        raise OptionsError(f"{show(text)} is not a size; leave a size blank for the model to set")
    return int(text)


def _from_text(text: str) -> InputShape:
    first, *others = parse_shapes(text)
    if others:
        raise OptionsError(f"{show(text)} holds several shapes; give them as a list")
    return first


def _from_list(sizes: list[Any]) -> InputShape:
    return InputShape(dims=[LEFT_TO_MODEL if size is None else size for size in sizes])


def is_writable_name(name: str) -> bool:
    """Whether Tensil's parser, which splits at brackets and trims, gives the name back."""
    return name == name.strip() and name.isprintable() and not re.search(r"[\[\]]", name)


def _to_text(shape: InputShape) -> str | None:
    is_valid = shape.dims and all(size > 0 or size == LEFT_TO_MODEL for size in shape.dims)
    return str(shape) if is_valid and is_writable_name(shape.name) else None


@public(
    ShortForm(
        '"x[1, 32]"',
        _from_text,
        _from_list,
        write=_to_text,
        is_atomic=True,
        split=_split,
        pattern=r"\[[0-9, ]+\]$",
    )
)
class InputShape(generated.InputShape):
    """The sizes of one input. "x[1, , 3]" stands for one, as does [1, None, 3] with no name."""

    __slots__ = ()

    def __str__(self) -> str:
        sizes = ", ".join("" if size == LEFT_TO_MODEL else str(size) for size in self.dims)
        return f"{self.name}[{sizes or ','}]"  # Tensil's parser crashes on "[]" and "[ ]".

    def _cross_check(self) -> Iterator[Problem]:
        for index, size in enumerate(self.dims):
            if size == 0:
                yield Problem(f"dims[{index}]", "0 is not a size; -1 leaves it to the model")
