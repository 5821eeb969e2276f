"""Boards by name, and input shapes in the grammar of `tensil compile -i`."""

from __future__ import annotations

import re
from typing import Any

from optproto._base.errors import OptionsError
from optproto._base.wording import show
from optproto._model import ShortForm

# Array size, then the depths of DRAM 0, DRAM 1, local memory and the accumulators.
BOARDS = {
    "artya7100t": (8, 2**20, 2**20, 8192, 2048),
    "cmoda7": (4, 4096, 32768, 4096, 4096),
    "pynqz1": (8, 2**20, 2**20, 8192, 2048),
    "ultra96v2": (16, 2**21, 2**21, 20480, 4096),
    "zcu104": (32, 2**21, 2**21, 16384, 4096),
    "zcu104_uram": (32, 2**21, 2**21, 49152, 20480),
}
LEFT_TO_MODEL = -1


def split_shapes(text: str) -> list[str]:
    """Splits "x[1, 32], [4]". Unlike Tensil's parser, it needs no space after a comma."""
    return re.split(r"(?<=\])\s*,", text)


def read_shape(cls: Any, text: str) -> Any:
    if len(split_shapes(text)) > 1:
        raise OptionsError(f"{show(text)} holds several shapes; give them as a list")
    match = re.fullmatch(r"([^\[\]]*)\[([^\[\]]+)\]\s*", text)
    if not match:
        raise OptionsError(f'expected a shape such as "x[1, 32]", got {show(text.strip())}')
    # Like Tensil, it drops the empty sizes at the end, which changes nothing for the model.
    dims = [_size(size.strip()) for size in match[2].rstrip(",").split(",")]
    return cls(name=match[1].strip(), dims=dims)


def _size(text: str) -> int:
    if not text:
        return LEFT_TO_MODEL
    if not re.fullmatch(r"[1-9][0-9]{0,17}", text):
        raise OptionsError(f"{show(text)} is not a size; leave a size blank for the model to set")
    return int(text)


def _shape_from_list(cls: Any, sizes: list[Any]) -> Any:
    return cls(dims=[LEFT_TO_MODEL if size is None else size for size in sizes])


def is_writable_name(name: str) -> bool:
    """Whether Tensil's parser, which splits at brackets and trims, gives the name back."""
    return name == name.strip() and name.isprintable() and not re.search(r"[\[\]]", name)


def _shape_to_text(shape: Any) -> str | None:
    is_valid = shape.dims and all(size > 0 or size == LEFT_TO_MODEL for size in shape.dims)
    return str(shape) if is_valid and is_writable_name(shape.name) else None


FORMS = {
    "Architecture": ShortForm(
        '"pynqz1"', lambda cls, name: cls.board(name), pattern=f"^({'|'.join(BOARDS)})$"
    ),
    "InputShape": ShortForm(
        '"x[1, 32]"',
        read_shape,
        _shape_from_list,
        pattern=r"\[[0-9, ]+\]$",
        write=_shape_to_text,
        is_atomic=True,
        split=split_shapes,
    ),
}
