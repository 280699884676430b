"""The everyday face's inputs and outputs: arrays, iterators, scalars, and tuples of these."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types, libraries
from warpfold._arrays.item_types import I32, Type
from warpfold._arrays.layout import Axes, Shape
from warpfold._calls import casting
from warpfold._calls.promotion import SCALARS
from warpfold._iterators import ConstantIterator, DiscardIterator, IteratorBase
from warpfold._iterators.adaptors import member_types, zip_type
from warpfold._native import ENDLESS, Array, Iter
from warpfold._operators.binding import OpKind, bind

Operand: TypeAlias = "Array | IteratorBase | tuple[Operand, ...]"
Count: TypeAlias = Any  # None, a number, or an array of one integer that is read when the kernel runs

_NOT_ARRAYS = (IteratorBase, tuple, *SCALARS)
_MOST_CLASSES = 16
_array_classes: set[type] = set()  # quicker to ask than all of those
ZEROS = _native.constant(I32, bytes(I32.size))
TRANSPOSABLE = ("numpy", "cupy", "torch")  # without a copy


def _as_array(given: Any) -> Array:
    array = Array(given)
    if array.library in TRANSPOSABLE and len(_array_classes) < _MOST_CLASSES:
        _array_classes.add(type(given))
    return array


def as_input(given: Any) -> Operand:
    if type(given) in _array_classes:
        return Array(given)
    if not isinstance(given, _NOT_ARRAYS):
        return _as_array(given)
    if isinstance(given, tuple):
        return tuple(map(as_input, given))
    return given if isinstance(given, IteratorBase) else ConstantIterator(given)


def as_output(given: Any) -> Operand:
    if type(given) in _array_classes:
        return Array(given)
    if given is None:
        return DiscardIterator()
    if not isinstance(given, _NOT_ARRAYS):
        return _as_array(given)
    if isinstance(given, tuple):
        return tuple(map(as_output, given))
    if isinstance(given, IteratorBase):
        return given
    raise TypeError(f"an output must be an array, an iterator or a tuple of them, not {type(given).__name__}")


def leaves(operand: Operand) -> list[Array | IteratorBase]:
    return [leaf for member in operand for leaf in leaves(member)] if isinstance(operand, tuple) else [operand]


def arrays(operand: Operand) -> list[Array]:
    """Those not under an iterator, which take part in broadcasting."""
    if not isinstance(operand, tuple):
        return [operand] if type(operand) is Array else []
    found = []
    for member in operand:
        if type(member) is Array:
            found.append(member)
        elif isinstance(member, tuple):
            found += arrays(member)
    return found


def has_order(operand: Operand) -> bool:
    """Whether an iterator in it ties the arrays to C order."""
    if isinstance(operand, tuple):
        return any(map(has_order, operand))
    return not isinstance(operand, (Array, ConstantIterator, DiscardIterator))


def shape_of(operand: Operand) -> Shape | None:
    """None where it is for the iterators, or a count, to say."""
    if isinstance(operand, Array):
        return operand.shape
    found = arrays(operand)
    shape = _native.broadcast_shape(*found) if found else None
    return None if shape == () and has_order(operand) else shape


def check_size(sink: Operand, shape: Shape) -> None:
    for array in arrays(sink):
        if array.size != math.prod(shape):
            raise ValueError(f"out has {array.size} items, but the result has {math.prod(shape)}")


def _zip(members: list[Iter]) -> Iter:
    try:
        return _native.zip(members)
    except ValueError:
        lengths = sorted({member.length for member in members} - {ENDLESS})
        if len(lengths) < 2:
            raise
    raise ValueError(f"the operands have different lengths, {lengths}: a ZipIterator would stop at the shortest")


def read(operand: Operand, shape: Shape | None, axes: Axes = None) -> tuple[Iter, Type]:
    if isinstance(operand, Array):
        if shape is None:
            return operand.items().permutation(ZEROS), operand.type
        return operand.items(shape, axes), operand.type
    if isinstance(operand, IteratorBase):
        return operand._read(False)
    members, kinds = [], []
    for member in operand:
        items, kind = read(member, shape, axes)
        members.append(items)
        kinds.append(kind)
    return _zip(members), item_types.tuple_of(kinds)


def stored_type(operand: Operand) -> Type | None:
    if isinstance(operand, Array):
        return operand.type
    return operand._stored() if isinstance(operand, IteratorBase) else zip_type(list(map(stored_type, operand)))


def write(operand: Operand, written: Type, axes: Axes = None) -> Iter:
    if isinstance(operand, Array):
        return operand.items(None, axes)
    if isinstance(operand, IteratorBase):
        items = operand._write(written, False)
        casting.check_output_maps(operand, written, items)
        return items
    kinds = member_types(written, len(operand))
    return _zip([write(member, kind, axes) for member, kind in zip(operand, kinds, strict=True)])


def converting(sink: Iter, written: Type) -> Iter:
    """For an algorithm that moves items, and so would refuse a `sink` that might not hold them."""
    return sink.output_map(bind(OpKind.IDENTITY, (written,), None, None)[0])


def leading(items: Iter, count: int, name: str) -> Iter:
    """The first `count` items, where `name` is the user's word for that."""
    try:
        return items.take(count)
    except ValueError:
        if 0 <= count <= items.length:
            raise
    reason = "negative" if count < 0 else f"past the length of an operand, {items.length}"
    raise ValueError(f"{name} is {count}, which is {reason}")


def is_counter(count: Count) -> bool:
    return count is not None and type(count) is not int and _native.is_array(count)


def _counted(items: Iter, counter: Array) -> Iter:
    if counter.size != 1:
        raise ValueError(f"count must be one number, not an array of shape {counter.shape}")
    if items.length == ENDLESS:
        raise ValueError("count is an array, which needs an input with a length to bound it")
    return items.take_counted(counter.items())


def bounded(items: Iter, count: Count) -> Iter:
    if count is not None:
        return _counted(items, Array(count)) if is_counter(count) else leading(items, count, "count")
    if items.length == ENDLESS:
        raise ValueError("nothing gives the number of items: pass count=")
    return items


def flag(given: Any, name: str) -> bool:
    """Any list would count as true."""
    if given is True or given is False:
        return given
    if given is None or (isinstance(given, (int, np.integer, np.bool_, np.ndarray)) and np.ndim(given) == 0):
        return bool(given)
    raise TypeError(f"{name} must be True or False, not {given!r}")


def model(operand: Operand, items: Iter, device: int | None) -> Array | int:
    """The array whose library and device a result takes; without one, the device."""
    for leaf in leaves(operand):
        array = leaf if isinstance(leaf, Array) else leaf._array()
        if array is not None:
            return array
    device = items.device if device is None else device
    return _native.default_device() if device is None else device


def allocate(like: Array | int, shape: Shape, kind: Type, axes: Axes = None) -> tuple[Any, Iter]:
    """A new array that lies in the order of `axes`, or a tuple of them, and its items in that order."""
    if kind.members:
        made = [allocate(like, shape, member, axes) for member in kind.members]
        return tuple(array for array, _ in made), _native.zip([items for _, items in made])
    array = libraries.empty_like(like, kind, shape, axes)
    return array.owner, array.items(None, axes)
