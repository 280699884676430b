"""Iterators that stand on others. An array or a tuple will do wherever an iterator is expected."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Self, SupportsIndex

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import I64, DType, Type
from warpfold._arrays.layout import Order, Shape, size_of
from warpfold._iterators import postponed
from warpfold._iterators.base import IteratorBase, Supplied
from warpfold._iterators.operands import Underlying, as_iterator, free_arrays, member_types, zip_shortest, zip_type
from warpfold._native import ENDLESS, Array, Iter
from warpfold._operators import functions
from warpfold._operators.binding import Operator, OpKind, bind
from warpfold._operators.translate.dialect import PYTHON


class _Adaptor(Supplied):
    """By default it is read and written as its first child is."""

    _first_in_step = 0

    @property
    def is_input_iterator(self) -> bool:
        return self._children[0].is_input_iterator

    @property
    def is_output_iterator(self) -> bool:
        return self._children[0].is_output_iterator

    def _traits(self) -> object:
        return None

    def _shapes(self) -> list[tuple[int, ...]]:
        return [shape for child in self._children[self._first_in_step :] for shape in child._shapes()]

    def _stored(self) -> Type | None:
        return self._children[0]._stored()


class _InStep(_Adaptor):
    """Item i needs item i of each child from `_first_in_step` on, so `+` moves those."""

    @postponed.when_compiling
    def __add__(self, n: SupportsIndex) -> Self:
        moved, first = self._copy(), self._first_in_step
        moved._children = (*self._children[:first], *(child + n for child in self._children[first:]))
        return moved

    def _position(self) -> int | None:
        positions = [child._position() for child in self._children[self._first_in_step :]]
        return min((position for position in positions if position is not None), default=None)

    def _free_arrays(self, shape: Shape) -> list[Array] | None:
        return free_arrays(self._children[self._first_in_step :], shape)


class TransformIterator(_InStep):
    """Reads `transform_op(underlying[i])`, as `value_type`, else as the annotated result, else as inferred."""

    _dialect = PYTHON

    @postponed.when_compiling
    def __init__(
        self, underlying: Underlying, transform_op: Operator, value_type: DType | None = None, is_input: bool = True
    ) -> None:
        self._children = (as_iterator(underlying),)
        self._op = transform_op
        self._is_input = is_input
        if value_type is None:
            self._type = functions.annotated_type(transform_op, result=is_input)
        else:
            self._type = item_types.of(value_type)

    def advance(self, n: SupportsIndex) -> Self:
        return self + n

    @property
    def is_input_iterator(self) -> bool:
        return self._is_input and super().is_input_iterator

    @property
    def is_output_iterator(self) -> bool:
        return not self._is_input and super().is_output_iterator

    def _traits(self) -> object:
        return functions.key(self._op), self._type, self._is_input

    def _stored(self) -> Type | None:
        return self._type

    def _read(self, order: Order) -> tuple[Iter, Type]:
        if not self._is_input:
            return self._source(order)
        items, given = self._children[0]._read(order)
        op, result = bind(self._op, functions.parameters(self._op, given), self._type, items.device, self._dialect)
        if result is None:
            raise functions.no_result("value_type")
        if self._type is None or self._type is result:
            return items.map(op), result
        return items.map(op).map(bind(OpKind.IDENTITY, (self._type,), None, None)[0]), self._type

    def _sink(self, written: Type, order: Order) -> Iter:
        if self._is_input:
            return super()._sink(written, order)
        under = self._children[0]
        parameters = functions.parameters(self._op, self._type or written)
        op, result = bind(self._op, parameters, under._stored(), None, self._dialect)
        if result is None:
            raise functions.no_result("a typed output")
        return under._write(result, order).output_map(op)


class TransformOutputIterator(TransformIterator):
    """Writing `x` stores `transform_op(x)`, with `x` as `output_value_type`, else as annotated, else as it comes."""

    def __init__(self, underlying: Underlying, transform_op: Operator, output_value_type: DType | None = None) -> None:
        super().__init__(underlying, transform_op, output_value_type, is_input=False)


class PermutationIterator(_InStep):
    """`values[indices[i]]`. A negative index counts from the end, and one out of range raises IndexError.

    The indices count the items of `values` in C order, or with `rows` its rows, as in NumPy's `values[indices]`.
    """

    _first_in_step = 1

    @postponed.when_compiling
    def __init__(self, values: Underlying, indices: Underlying, *, rows: bool = False) -> None:
        self._children = (as_iterator(values), as_iterator(indices))
        self._rows = bool(rows)

    def _traits(self) -> object:
        return self._rows or None

    def _row_shape(self) -> Shape:
        return _one_shape(self._children[0], "values")[1:] if self._rows else ()

    def _shapes(self) -> list[tuple[int, ...]]:
        if not (row_shape := self._row_shape()):
            return super()._shapes()
        indices = self._children[1]
        shape, length = _one_shape(indices, "indices"), indices._read(False)[0].length
        return [(shape if shape and size_of(shape) == length else (length,)) + row_shape]

    def _permutes_rows(self) -> bool:
        return bool(self._row_shape()) or super()._permutes_rows()

    def _free_arrays(self, shape: Shape) -> list[Array] | None:
        return None if self._row_shape() else super()._free_arrays(shape)

    def _source(self, order: Order) -> tuple[Iter, Type]:
        values, kind = self._children[0]._read(order is True)
        return self._permuted(values, order), kind

    def _sink(self, written: Type, order: Order) -> Iter:
        return self._permuted(self._children[0]._write(written, order), order)

    def _permuted(self, values: Iter, order: Order) -> Iter:
        indices = self._children[1]._read(order)[0]
        row_shape = self._row_shape()
        if row_shape and indices.length == ENDLESS:
            raise ValueError("with rows=True, the indices of a PermutationIterator need an end")
        if not size_of(row_shape):
            return values
        if values.length == 0 and indices.length not in (0, ENDLESS):
            raise IndexError("every index of a PermutationIterator is out of range, since its values are empty")
        if size_of(row_shape) > 1:
            return _native.row_permutation(values, indices, size_of(row_shape))
        return values.permutation(indices)


def _one_shape(iterator: IteratorBase, name: str) -> Shape:
    """Empty unless it has several axes."""
    shapes = iterator._shapes()
    if any(shape != shapes[0] for shape in shapes[1:]):
        raise ValueError(f"with rows=True, the {name} of a PermutationIterator need one shape, but have {shapes}")
    return shapes[0] if shapes else ()


class ZipIterator(_InStep):
    """Tuples of the members' items, as long as the shortest member."""

    @postponed.when_compiling
    def __init__(self, *args: Underlying | list[Underlying]) -> None:
        members: Sequence[object] = args[0] if len(args) == 1 and isinstance(args[0], (list, tuple)) else args
        if not members:
            raise ValueError("a ZipIterator needs at least one member")
        self._children = tuple(map(as_iterator, members))

    @property
    def is_input_iterator(self) -> bool:
        return all(child.is_input_iterator for child in self._children)

    @property
    def is_output_iterator(self) -> bool:
        return all(child.is_output_iterator for child in self._children)

    def _stored(self) -> Type | None:
        return zip_type([child._stored() for child in self._children])

    def _source(self, order: Order) -> tuple[Iter, Type]:
        members, kinds = zip(*(child._read(order) for child in self._children), strict=True)
        return zip_shortest(members), item_types.tuple_of(kinds)

    def _sink(self, written: Type, order: Order) -> Iter:
        kinds = member_types(written, len(self._children))
        return zip_shortest([child._write(kind, order) for child, kind in zip(self._children, kinds, strict=True)])


def _backwards(items: Iter, position: int | None) -> Iter:
    if items.length == ENDLESS:
        return items.permutation(_native.counting(I64, struct.pack("q", 0), struct.pack("q", -1)))
    return (items.take(position + 1) if position else items).reverse()


class ReverseIterator(_Adaptor):
    """From the last item backwards; for an iterator that is endless or was moved by `+`, from where it stands."""

    @postponed.when_compiling
    def __init__(self, underlying: Underlying) -> None:
        under = as_iterator(underlying)
        self._start = under._position()
        self._children = (under + -self._start if self._start else under,)

    def _position(self) -> int | None:
        return None if self._start is None else self._offset

    def _source(self, order: Order) -> tuple[Iter, Type]:
        items, kind = self._children[0]._read(order)
        return _backwards(items, self._start), kind

    def _sink(self, written: Type, order: Order) -> Iter:
        return _backwards(self._children[0]._write(written, order), self._start)
