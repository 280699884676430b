"""The argument `item_ndim`, by which the last axes of an array make one item: a small vector or matrix."""

from __future__ import annotations

from itertools import product
from math import prod
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import MOST_ENTRIES, Type
from warpfold._arrays.layout import Shape
from warpfold._calls.annotations import ItemAxes
from warpfold._iterators import IteratorBase, operands
from warpfold._native import Array
from warpfold._runtime.tracing import fixed, index, recorded


def is_asked(item_ndim: ItemAxes) -> bool:
    return isinstance(item_ndim, tuple) or index(item_ndim) != 0


def _for_members(given: Any, item_ndim: ItemAxes, name: str) -> tuple[ItemAxes, ...]:
    if not isinstance(item_ndim, tuple):
        return (item_ndim,) * len(given)
    if not isinstance(given, tuple) or len(given) != len(item_ndim):
        raise TypeError(f"item_ndim is {item_ndim}, so {name} must be a tuple of {len(item_ndim)} members")
    return item_ndim


def _item_type(array: Array, ndim: int, name: str) -> Type:
    if ndim > len(array.shape):
        raise ValueError(f"item_ndim is {ndim}, but {name} has the shape {array.shape}")
    if array.type.fields:
        raise TypeError(f"item_ndim needs an array of numbers, but {name} has the struct {array.type}")
    shape = fixed(array.shape[-ndim:])
    if not 0 < prod(shape) <= MOST_ENTRIES:
        raise ValueError(
            f"item_ndim is {ndim}, so an item of {name} has the shape {shape}, but it must have 1 to {MOST_ENTRIES} "
            "numbers"
        )
    return item_types.matrix(array.type, shape)


def _entries(array: Array, shape: Shape) -> list[Array]:
    rank = len(array.shape) - len(shape)
    places = product(*map(range, shape))
    return [array.leading(rank, array.type, *place) for place in places]


def _is_dense(array: Array, shape: Shape) -> bool:
    strides, size = array.strides[-len(shape) :], array.type.size
    return all(extent == 1 or strides[k] == size * prod(shape[k + 1 :]) for k, extent in enumerate(shape))


def items_of(given: Any, item_ndim: ItemAxes, name: str) -> Any:
    """`given`, an input or an output, with the item's axes moved into each array's type."""
    if given is None or not is_asked(item_ndim):
        return given
    if isinstance(given, tuple) or isinstance(item_ndim, tuple):
        return tuple(items_of(*pair, name) for pair in zip(given, _for_members(given, item_ndim, name), strict=True))
    if (ndim := fixed(index(item_ndim))) < 0:
        raise ValueError(f"item_ndim is {ndim}, which is negative")
    if isinstance(given, (IteratorBase, *operands.SCALARS)):
        raise TypeError(f"item_ndim is {ndim}, but {name} has a member that is not an array: give that one a 0")
    array = Array(given)
    kind = _item_type(array, ndim, name)
    if _is_dense(array, kind.shape):
        return array.leading(len(array.shape) - ndim, kind)
    return operands.entries_class(kind)(_entries(array, kind.shape))


def axes_of(kind: Type) -> ItemAxes:
    """The `item_ndim` of the arrays that store it."""
    return tuple(map(axes_of, kind.members)) if kind.members and item_types.has_matrix(kind) else len(kind.shape)


def _listed(given: Any) -> tuple[Shape, tuple[Any, ...]]:
    numbers = np.array(given, object)
    return numbers.shape, tuple(numbers.flat)


def start(init: Any, kind: Type) -> Any:
    """`init`, with each matrix as the tuple of its entries. Those of a list stay Python's numbers, which are weak."""
    if init is None or not item_types.has_matrix(kind):
        return init
    if kind.members:
        if not isinstance(init, tuple) or len(init) != len(kind.members):
            raise TypeError(
                f"init must be a tuple with a value for each of the {len(kind.members)} members of the items"
            )
        return tuple(map(start, init, kind.members))
    if _native.is_array(init):
        array = Array(init)
        shape = array.shape
        if shape[-len(kind.shape) :] == kind.shape:
            is_on_host = isinstance(init, np.ndarray) and array.size == len(kind.fields)
            return tuple(init.ravel()) if is_on_host else tuple(_entries(array, kind.shape))
    else:
        shape, numbers = recorded(_listed)(init)
        if shape == kind.shape:
            return tuple(numbers)
    raise ValueError(f"init has the shape {shape}, but an item has {kind.shape}")
