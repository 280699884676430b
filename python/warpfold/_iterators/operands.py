"""Inputs and outputs as users give them: arrays, iterators, scalars, and tuples of these."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias, Union

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.annotations import AnyArray, Scalar
from warpfold._arrays.item_types import I32, Type
from warpfold._arrays.layout import Axes, Order, Shape, broadcasts_to, positions, size_of
from warpfold._arrays.proxies import ProxyArray
from warpfold._arrays.structs import Struct
from warpfold._iterators.base import IteratorBase, Supplied
from warpfold._iterators.leaves import ArrayIterator, ConstantIterator, DiscardIterator
from warpfold._native import ENDLESS, Array, Iter
from warpfold._runtime.tracing import class_of, value_of

# `|` cannot join a string at run time.
Source: TypeAlias = Union[AnyArray, IteratorBase, Scalar, tuple["Source", ...]]  # noqa: UP007
Underlying: TypeAlias = Union[AnyArray, ProxyArray, IteratorBase, tuple[Union["Underlying", Scalar], ...]]  # noqa: UP007
Operand: TypeAlias = "Array | IteratorBase | tuple[Operand, ...]"

SCALARS = (int, float, complex, np.generic, Struct)
ZEROS = _native.constant(I32, bytes(I32.size))


class Entries(tuple[Array, ...]):
    """The matrices of an array whose items are not dense: an array for each entry. They are zipped, as any tuple is."""

    __slots__ = ()
    kind: Type


@lru_cache(maxsize=256)
def entries_class(kind: Type) -> type[Entries]:
    """The type is in the class, since tracing rebuilds a tuple from its class and members alone."""
    return type("Entries", (Entries,), {"__slots__": (), "kind": kind})


def as_input(given: Any) -> Operand:
    if isinstance(given, Entries):
        return given
    if isinstance(given, tuple):
        return tuple(map(as_input, given))
    if isinstance(given, (Array, IteratorBase)):
        return given
    return ConstantIterator(given) if isinstance(given, SCALARS) else Array(given)


def as_output(given: Any) -> Operand:
    if given is None:
        return DiscardIterator()
    if isinstance(given, tuple) and not isinstance(given, Entries):
        return tuple(map(as_output, given))
    if isinstance(given, SCALARS):
        raise TypeError(f"an output must be an array, an iterator or a tuple of them, not {class_of(given).__name__}")
    return as_input(given)


def leaves(operand: Operand) -> list[Array | IteratorBase]:
    return [leaf for member in operand for leaf in leaves(member)] if isinstance(operand, tuple) else [operand]


def arrays(operand: Operand) -> list[Array]:
    """Those not under an iterator, which take part in broadcasting."""
    return [leaf for leaf in leaves(operand) if isinstance(leaf, Array)]


def first_array(operand: Operand) -> Array | None:
    found = (leaf if isinstance(leaf, Array) else leaf._array() for leaf in leaves(operand))
    return next((array for array in found if array is not None), None)


def has_order(operand: Operand) -> bool:
    """Whether an iterator in it ties the arrays to C order."""
    return not all(isinstance(leaf, (Array, ConstantIterator, DiscardIterator)) for leaf in leaves(operand))


def shape_of(operand: Operand) -> Shape | None:
    """None where it is for the iterators, or a count, to say."""
    found = arrays(operand)
    if not found:
        return None
    shape = found[0].shape if len(found) == 1 else _native.broadcast_shape(*found)
    return None if not shape and has_order(operand) else shape


def shapes_under_iterators(operand: Operand) -> list[Shape]:
    """The distinct shapes of the arrays with several axes that its iterators walk whole."""
    iterators = [leaf for leaf in leaves(operand) if isinstance(leaf, IteratorBase)]
    shapes = [shape for each in iterators for shape in each._shapes()]
    distinct: list[Shape] = []
    if shapes:
        length = min(each._read(False)[0].length for each in iterators)
        for shape in shapes:
            if size_of(shape) == length and shape not in distinct:
                distinct.append(shape)
    return distinct


def _common_shape(source: Operand) -> Shape | None:
    """That of its arrays, or that of its iterators if they broadcast to it and are not 1-D with as many items."""
    shape = shape_of(source)
    wider = [] if shape is None else shapes_under_iterators(source)
    if shape and len(wider) == 1 and shape != (size_of(wider[0]),) and broadcasts_to(shape, wider[0]):
        return wider[0]
    return shape


def permutes_rows(operand: Operand) -> bool:
    return any(isinstance(leaf, IteratorBase) and leaf._permutes_rows() for leaf in leaves(operand))


def free_arrays(operand: Operand, shape: Shape) -> list[Array] | None:
    """All that it walks in step, if `read` can take them in any order of the axes of `shape`."""
    found = [[leaf] if isinstance(leaf, Array) else leaf._free_arrays(shape) for leaf in leaves(operand)]
    return None if any(each is None for each in found) else [array for each in found for array in each or ()]


def member_types(written: Type, count: int) -> Sequence[Type]:
    """What each of `count` zipped outputs receives."""
    if len(written.fields) != count:
        raise TypeError(f"{count} zipped outputs cannot take {written}, which has {len(written.fields)} fields")
    return [field.type for field in written.fields]


def zip_type(members: Sequence[Type | None]) -> Type | None:
    known = [member for member in members if member is not None]
    return item_types.tuple_of(known) if len(known) == len(members) else None


def zip_shortest(members: Sequence[Iter]) -> Iter:
    length = min(member.length for member in members)
    return _native.zip(*[member if member.length in (length, ENDLESS) else member.take(length) for member in members])


def _zip_alike(members: list[Iter]) -> Iter:
    try:
        return _native.zip(*members)
    except ValueError:
        lengths = sorted({value_of(member.length) for member in members} - {ENDLESS})
        if len(lengths) < 2:
            raise
    raise ValueError(f"the operands have different lengths, {lengths}: a ZipIterator would stop at the shortest")


def read(operand: Operand, shape: Shape | None, axes: Axes = None) -> tuple[Iter, Type]:
    if isinstance(operand, Array):
        if shape is None:
            return operand.items().permutation(ZEROS), operand.type
        return operand.items(None if shape is operand.shape else shape, axes), operand.type
    if isinstance(operand, IteratorBase):
        if axes is None or shape is None or operand._free_arrays(shape) is not None:
            return operand._read(axes or False)
        items, kind = operand._read(False)
        return items.permutation(positions(shape, axes)), kind
    members = [read(member, shape, axes) for member in operand]
    kind = operand.kind if isinstance(operand, Entries) else item_types.tuple_of(kind for _, kind in members)
    return _zip_alike([items for items, _ in members]), kind


def stored_type(operand: Operand) -> Type | None:
    if isinstance(operand, Array):
        return operand.type
    if isinstance(operand, Entries):
        return operand.kind
    return operand._stored() if isinstance(operand, IteratorBase) else zip_type(list(map(stored_type, operand)))


def write(operand: Operand, written: Type, axes: Axes = None) -> Iter:
    if isinstance(operand, Array):
        return operand.items(None, axes)
    if isinstance(operand, IteratorBase):
        return operand._write(written, False)
    kinds = member_types(written, len(operand))
    return _zip_alike([write(member, kind, axes) for member, kind in zip(operand, kinds, strict=True)])


def as_iterator(source: Any) -> IteratorBase:
    if isinstance(source, tuple):
        return TupleIterator(source)
    return source if isinstance(source, IteratorBase) else ArrayIterator(source)


class TupleIterator(Supplied):
    """A tuple under another iterator. As anywhere else, its arrays are broadcast together and a scalar is repeated."""

    def __init__(self, members: tuple[Any, ...]) -> None:
        if not members:
            raise ValueError("a tuple under an iterator needs at least one member")
        self._members = members
        self._children = tuple(map(self._child, members))

    @staticmethod
    def _child(member: Any) -> IteratorBase:
        if member is None:
            return DiscardIterator()
        return ConstantIterator(member) if isinstance(member, SCALARS) else as_iterator(member)

    @property
    def is_input_iterator(self) -> bool:
        return all(child.is_input_iterator for child in self._children)

    @property
    def is_output_iterator(self) -> bool:
        return all(child.is_output_iterator for child in self._children)

    def _traits(self) -> object:
        return None

    def _position(self) -> int | None:
        return None if all(child._position() is None for child in self._children) else self._offset

    def _stored(self) -> Type | None:
        return zip_type([child._stored() for child in self._children])

    def _shapes(self) -> list[Shape]:
        source = as_input(self._members)
        shape = _common_shape(source)
        if shape is None:
            return shapes_under_iterators(source)
        return [shape] if len(shape) > 1 else []

    def _free_arrays(self, shape: Shape) -> list[Array] | None:
        source = as_input(self._members)
        return None if self._offset or _common_shape(source) not in (None, shape) else free_arrays(source, shape)

    def _source(self, order: Order) -> tuple[Iter, Type]:
        source = as_input(self._members)
        shape = _common_shape(source)
        if shape is None and isinstance(order, tuple):
            shape = next(iter(shapes_under_iterators(source)), None)
        return read(source, shape, order if isinstance(order, tuple) else None)

    def _sink(self, written: Type, order: Order) -> Iter:
        return write(as_output(self._members), written)
