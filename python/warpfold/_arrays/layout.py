"""The terms for walking arrays of any shape and strides as one sequence, which `Array.items` does."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from warpfold import _native
from warpfold._arrays import host_values
from warpfold._arrays.item_types import I64
from warpfold._native import Iter, Op

Shape = tuple[int, ...]
Axes = tuple[int, ...] | None  # from the outermost loop inwards; None is C order
Order = bool | tuple[int, ...]  # of an iterator's arrays: such axes, False for C order, or True for C or F as they lie

POSITIONS = _native.counting(I64, bytes(I64.size))


def size_of(shape: Sequence[int]) -> int:
    size = shape[0] if shape else 1
    for extent in shape[1:]:
        size *= extent
    return size


def broadcasts_to(own: Shape, shape: Shape) -> bool:
    pairs = zip(reversed(own), reversed(shape), strict=False)
    return len(own) <= len(shape) and all(extent in (wanted, 1) for extent, wanted in pairs)


def number(value: int) -> Iter:
    """Endless, and as an int64."""
    return _native.constant(I64, host_values.pack(I64, value))


@cache
def _position_op(rank: int) -> Op:
    parameters = "".join(f", int64_t extent{k}, int64_t step{k}" for k in range(rank))
    inner = "".join(f"at += i % extent{k} * step{k}; i /= extent{k}; " for k in range(rank - 1, 0, -1))
    source = f"int64_t position(int64_t i{parameters}) {{ int64_t at = 0; {inner}return at + i * step0; }}"
    return _native.function(I64, "position", [I64] * (1 + 2 * rank), source)


def positions(shape: Shape, axes: tuple[int, ...]) -> Iter:
    """Where in C order the items lie that loops over `axes` meet, at the start of any other axis."""
    numbers = [number(each) for axis in axes for each in (shape[axis], size_of(shape[axis + 1 :]))]
    return _native.zip(POSITIONS.take(size_of([shape[axis] for axis in axes])), *numbers).map(_position_op(len(axes)))
