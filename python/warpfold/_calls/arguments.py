"""Checks of the arguments that many functions share: counts, flags and the size of an output."""

from __future__ import annotations

from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays.item_types import Type
from warpfold._arrays.layout import Shape, size_of
from warpfold._calls.annotations import Count
from warpfold._iterators import operands
from warpfold._iterators.operands import Operand
from warpfold._native import ENDLESS, Array, Iter
from warpfold._operators.binding import OpKind, bind
from warpfold._runtime.tracing import index, value_of

TRANSPOSABLE = ("numpy", "cupy", "torch")  # without a copy


def check_size(sink: Operand, shape: Shape, name: str = "out") -> None:
    for array in operands.arrays(sink):
        if array.size != size_of(shape):
            raise ValueError(f"{name} has {array.size} items, but the result has {size_of(shape)}")


def converting(sink: Iter, written: Type) -> Iter:
    """For an algorithm that moves items, and so would refuse a `sink` that might not hold them."""
    return sink.output_map(bind(OpKind.IDENTITY, (written,), None, None)[0])


def leading(items: Iter, count: Any, name: str) -> Iter:
    """The first `count` items, where `name` is the user's word for that."""
    try:
        return items.take(index(count))
    except ValueError:
        if 0 <= value_of(count) <= items.length:
            raise
    reason = "negative" if value_of(count) < 0 else f"past the length of an operand, {items.length}"
    raise ValueError(f"{name} is {count}, which is {reason}")


def is_counter(count: Count | None) -> bool:
    return count is not None and not isinstance(count, int) and _native.is_array(count)


def _counted(items: Iter, counter: Array) -> Iter:
    if counter.size != 1:
        raise ValueError(f"count must be one number, not an array of shape {counter.shape}")
    if items.length == ENDLESS:
        raise ValueError("count is an array, which needs an input with a length to bound it")
    return items.take_counted(counter.items())


def bounded(items: Iter, count: Count | Array | None) -> Iter:
    if isinstance(count, Array):
        return _counted(items, count)
    if count is not None:
        return _counted(items, Array(count)) if is_counter(count) else leading(items, count, "count")
    if items.length == ENDLESS:
        raise ValueError("nothing gives the number of items: pass count=")
    return items


def flag(given: Any, name: str) -> bool:
    """Any list would count as true."""
    is_0d = isinstance(given, np.ndarray) and given.ndim == 0
    if given is None or is_0d or isinstance(given, (int, np.integer, np.bool_)):
        return bool(given)
    raise TypeError(f"{name} must be True or False, not {given!r}")


def pair(given: Any, name: str, members: str) -> tuple[Any, Any]:
    if not isinstance(given, tuple) or len(given) != 2:
        raise TypeError(f"{name} must be the tuple ({members})")
    return given
