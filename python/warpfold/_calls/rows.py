"""Values that are rows: those with further axes than their keys, indices, flags or offsets have."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays.item_types import Type
from warpfold._arrays.layout import Shape, size_of
from warpfold._calls import arguments, axes
from warpfold._calls.annotations import Count
from warpfold._calls.call import NEW, Call
from warpfold._calls.inputs import Input, take_together
from warpfold._iterators import operands
from warpfold._native import Iter
from warpfold._runtime.tracing import index
from warpfold._runtime.tuples import NamedTuple


class Rows(NamedTuple):
    """The C library takes a length of 0 for scalars, so empty rows reach it as zeros whose results are dropped. It
    still checks and counts their keys."""

    shape: Shape  # of one value
    length: int  # its items
    counter: Any = None  # the argument `count`, if that is an array

    def field(self) -> int | None:
        return self.length if self.length > 1 else None

    def number(self, values: Input) -> int:
        """Of the rows in values whose first axis counts them."""
        if not self.shape:
            return values.items.length
        return values.items.length // self.length if self.length else values.whole_shape()[0]

    def read(self, values: Input, number: int) -> Iter:
        """Of which there are `number`."""
        if self.length:
            return values.items
        zeros = _native.constant(values.type, bytes(values.type.size)).take(number)
        return zeros if self.counter is None else arguments.bounded(zeros, self.counter)

    def written(self, sink: Iter | None, number: int) -> Iter | None:
        return sink if self.length or sink is None else _native.discard().take(number)

    def check_one_rank(self, call: Call) -> None:
        if self.shape and call.ranks is not None:
            raise ValueError(f"the values are rows of the shape {self.shape}, but ranks only exchange single items")

    def check_out(self, out: Any) -> None:
        for array in operands.arrays(operands.as_output(out)) if self.shape and out is not NEW else ():
            if array.shape[-len(self.shape) :] != self.shape:
                raise ValueError(f"out has the shape {array.shape}, but each result is a row of the shape {self.shape}")

    def output(
        self, call: Call, out: Any, number: int, kind: Type, like: Input, dtype: Any = None
    ) -> tuple[Any, Iter | None]:
        """As `Call.output`, for so many results."""
        self.check_out(out)
        result, sink = call.output(out, (number, *self.shape), kind, like, dtype)
        return result, self.written(sink, number)

    def take(self, values: Input, count: Count | None) -> None:
        """A count in an array is of rows for the C library too."""
        if count is None or not self.length:
            return
        if arguments.is_counter(count):
            values.take(count)
        elif 0 <= index(count) <= values.items.length // self.length:
            values.take(index(count) * self.length)
        else:
            raise ValueError(f"count is {count}, but there are {values.items.length // self.length} rows")


SCALARS = Rows((), 1)


def _rows_of(shape: Shape, count: Count | None) -> Rows:
    return Rows(shape, size_of(shape), count if arguments.is_counter(count) else None)


def _may_be_flat(values: Input) -> bool:
    """An iterator may stand for its items, whatever its shape, unless it was made to give rows."""
    return values.shape is None and not operands.permutes_rows(values.source)


def _row_shape(labels: Input, values: Input, count: Count | None) -> Shape:
    shape = values.known_shape()
    if shape is None or len(shape) < 2:
        return ()
    if labels.is_endless():
        if operands.permutes_rows(values.source):
            raise ValueError("the values are rows, so their keys, indices or flags need a shape, but they are endless")
        return ()
    if _may_be_flat(values) and (count is not None or labels.items.length == values.items.length > 0):
        return ()
    own = labels.whole_shape()
    return shape[len(own) :] if own and shape[: len(own)] == own else ()


def take_rows(count: Count | None, labels: Input | None, values: Input | None, /, **named: Input | None) -> Rows:
    """As `take_together` for the `named`, where the values may have a row for each of the labels."""
    if labels is None or values is None or not (shape := _row_shape(labels, values, count)):
        take_together(count, **named)
        return SCALARS
    rows = _rows_of(shape, count)
    labels.take(count)
    rows.take(values, count)
    return rows


def take_rows_of_columns(count: Count | None, keys: Input, columns: dict[str, Input]) -> Rows:
    """As `take_rows`, for several columns of values by their names."""
    shapes = {name: _row_shape(keys, each, count) for name, each in columns.items() if not each.is_endless()}
    if not any(shapes.values()):
        take_together(count, keys=keys, **columns)
        return SCALARS
    (first, shape), *others = shapes.items()
    for name, other in others:
        if other != shape:
            raise ValueError(f"the {first} have rows of the shape {shape}, but the {name} have {other}")
    rows = _rows_of(shape, count)
    for each in columns.values():
        if each.is_endless():
            each.take(keys.items.length * rows.length)
        rows.take(each, count)
    keys.take(count)
    return rows


def rows_at_offsets(values: Input, axis: Any, count: Count | None) -> Rows:
    """For offsets, which cut the first axis."""
    shape = values.known_shape()
    if shape is None or len(shape) < 2:
        return SCALARS
    names_first_axis = axis is not None and axes.named(axis, len(shape), True) == (0,)
    if _may_be_flat(values) and (count is not None or not names_first_axis):
        return SCALARS
    if axis is not None and not names_first_axis:
        raise ValueError(f"offsets cut the first axis of x, which has the shape {shape}, but axis is {axis}")
    return _rows_of(shape[1:], count)
