"""The argument `axis`, and the order in which to walk an array along it."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from warpfold._arrays.layout import Shape
from warpfold._runtime.tracing import value_of


def _is_integer(value: object) -> bool:
    return hasattr(value, "__index__") and not isinstance(value, bool) and not getattr(value, "ndim", 0)


def named(axis: Any, rank: int, takes_several: bool) -> tuple[int, ...]:
    """In ascending order, and none negative."""
    given = list(axis) if takes_several and isinstance(axis, (tuple, list)) else [axis]
    if not all(_is_integer(value_of(each)) for each in given):
        wanted = "an integer, a tuple of integers" if takes_several else "one integer"
        raise TypeError(f"axis must be {wanted} or None, not {axis!r}")
    numbers = [operator.index(each) for each in given]
    for number in numbers:
        if not -rank <= number < rank:
            raise np.exceptions.AxisError(number, rank)
    distinct = {number % rank for number in numbers}
    if len(distinct) < len(numbers):
        raise ValueError(f"duplicate value in 'axis': {axis!r}")
    return tuple(sorted(distinct))


def around(along: tuple[int, ...], order: tuple[int, ...], shape: Shape) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The other axes in `order`: those to walk outside the axes `along`, and those to walk inside them.

    The innermost axis stays innermost, so the segments are rows if it is among those `along`, and else columns.
    """
    moving = [axis for axis in along if shape[axis] != 1] if len(along) > 1 else along
    last = max(map(order.index, moving or along), default=len(order))
    outer, inner = (tuple(axis for axis in part if axis not in along) for part in (order[:last], order[last:]))
    return outer, inner
