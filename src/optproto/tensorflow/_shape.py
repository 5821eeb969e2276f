"""Tensor shapes."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from optproto._base.errors import OptionsError, Problem
from optproto.tensorflow._native_types import is_tensor_shape
from optproto.tensorflow.v1 import tensor_shape_opt as generated

if TYPE_CHECKING:
    from typing_extensions import Self

_ANY_SIZE = -1
_MAX_RANK = 254
_MAX_ELEMENTS = 2**63 - 1


def _size_problems(dims: Iterable[generated.TensorShapeProto.Dim]) -> Iterator[Problem]:
    for axis, dim in enumerate(dims):
        if dim.size < _ANY_SIZE:
            yield Problem(f"dim[{axis}].size", f"{dim.size} is not a size; -1 means unknown")


def _overflows(sizes: Iterable[int]) -> bool:
    """TensorFlow multiplies from the left, and stops at an unknown size or an overflow."""
    known = itertools.takewhile(lambda size: size >= 0, sizes)
    return any(product > _MAX_ELEMENTS for product in itertools.accumulate(known, operator.mul))


class TensorShapeProto(generated.TensorShapeProto):
    """A shape. [None, 3] or [-1, 3] stands for one, [] for a scalar and "unknown" for any rank."""

    __slots__ = ()

    @classmethod
    def from_sizes(cls, sizes: Iterable[int | None] | None) -> Self:
        """The shape with these sizes, where None or -1 is unknown. None itself means any rank."""
        if is_tensor_shape(sizes):
            sizes = None if sizes.rank is None else sizes.as_list()
        if sizes is None:
            return cls(unknown_rank=True)
        dims = [cls.Dim(size=_ANY_SIZE if size is None else size) for size in sizes]
        if problems := list(_size_problems(dims)):
            raise OptionsError(problems)
        return cls(dim=dims)

    @property
    def sizes(self) -> tuple[int | None, ...] | None:
        """What `tf.TensorShape` takes: None for an unknown size, or for an unknown rank."""
        if self.unknown_rank:
            return None
        return tuple(None if dim.size == _ANY_SIZE else dim.size for dim in self.dim)

    @property
    def is_fully_known(self) -> bool:
        """Whether the rank and every size are known."""
        sizes = self.sizes
        return sizes is not None and None not in sizes

    def __optproto_rules__(self) -> Iterator[Problem]:
        dims = self.dim
        yield from _size_problems(dims)
        if self.unknown_rank and dims:
            yield Problem("dim", "must be empty when unknown_rank is set")
        if len(dims) > _MAX_RANK:
            yield Problem("dim", f"{len(dims)} axes are more than the maximum, {_MAX_RANK}")
        elif _overflows(dim.size for dim in dims):
            yield Problem("dim", f"the sizes multiply to more than {_MAX_ELEMENTS}")
