"""Calls that treat each item by itself, so that they may walk their arrays in memory order."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays.item_types import U64, Type
from warpfold._arrays.layout import Axes, Shape, broadcasts_to, size_of
from warpfold._calls import arguments, casting, matrices, promotion
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    Count,
    Device,
    DType,
    ItemAxes,
    Operator,
    Result,
    Sink,
    Source,
    Stream,
    Value,
)
from warpfold._calls.call import Call
from warpfold._calls.inputs import Input
from warpfold._iterators import operands
from warpfold._iterators.operands import Operand
from warpfold._native import ENDLESS, Array, Iter, Op
from warpfold._operators import functions
from warpfold._operators.binding import bind, builtin_kind
from warpfold._runtime.tracing import fixed


def _walk(sources: Operand, sink: Operand, count: Count | None) -> tuple[Shape | None, Axes]:
    """The shape that the inputs are broadcast to, and the order of its loops."""
    if count is not None:
        return operands.shape_of(sources), None
    both = (sources, sink)
    shape = operands.shape_of(both)
    for array in operands.arrays(sink):
        if array.shape is not shape and array.shape != (shape or ()):
            raise ValueError(f"out has the shape {array.shape}, but the result has {shape}")
    if operands.has_order(both):
        shape = _with_iterators(shape, sources, sink)
    if shape is None or len(shape) < 2 or operands.has_order(sink):
        return shape, None
    arrays = operands.free_arrays(both, shape)
    return shape, fixed(_native.shared_order(shape, *arrays)) if arrays else None


def _with_iterators(shape: Shape | None, sources: Operand, sink: Operand) -> Shape | None:
    """An iterator over arrays with several axes has their shape, unless a flat array of as many items is beside it."""
    own = operands.shapes_under_iterators(sources)
    if (
        len(own) != 1
        or operands.arrays(sink)
        or (shape is not None and len(shape) == 1 and shape[0] == size_of(own[0]))
    ):
        return shape
    if not broadcasts_to(shape or (), own[0]):
        raise ValueError(f"an iterator over arrays of the shape {own[0]} does not suit the shape {shape}")
    return own[0]


class _Arguments:
    """What `f` is applied to."""

    def __init__(self, f: Any, xs: tuple[Any, ...], sink: Operand, count: Count | None) -> None:
        if not xs:
            raise TypeError("at least one input is needed")
        self.f, self.xs, self.count = f, xs, count
        self.sources = tuple(map(operands.as_input, xs))
        self.shape, self.axes = _walk(self.sources, sink, count)

    def _beside_number(self, number: int, dtype: Type | None) -> tuple[Iter, tuple[Type, ...]]:
        """For a built-in, where the operand at `number` is one of Python's numbers."""
        items, other = operands.read(self.sources[1 - number], self.shape, self.axes)
        kind = promotion.with_number(other, self.xs[number])
        if dtype is not None and promotion.computes_in(self.f, (kind,), dtype):
            kind = dtype
        members = [items]
        members.insert(number, promotion.one_value(self.xs[number], kind, "an operand"))
        return _native.zip(*members), (kind, kind)

    def _unsized(self, dtype: Type | None) -> tuple[Iter, tuple[Type, ...]]:
        numbers = [place for place, each in enumerate(self.xs) if promotion.is_plain(each)]
        if len(self.xs) == 2 and len(numbers) == 1 and builtin_kind(self.f):
            return self._beside_number(numbers[0], dtype)
        is_one = len(self.sources) == 1
        items, item = operands.read(self.sources[0] if is_one else self.sources, self.shape, self.axes)
        kinds = tuple(field.type for field in item.fields) or (item,)
        if dtype is not None and promotion.computes_in(self.f, kinds, dtype):
            return items, (dtype,) * len(kinds)
        return items, functions.parameters(self.f, item) if is_one else kinds

    def read(self, dtype: Type | None = None) -> tuple[Iter, tuple[Type, ...]]:
        """The items, and the parameters that `f` takes them as."""
        items, parameters = self._unsized(dtype)
        if self.shape is None or self.count is not None:
            return arguments.bounded(items, self.count), parameters
        if operands.arrays(self.sources) and not operands.has_order(self.sources):
            return items, parameters
        if items.length == ENDLESS:
            return items.take(size_of(self.shape)), parameters
        if items.length != size_of(self.shape):
            raise ValueError(f"an iterator of {items.length} items does not suit the shape {self.shape}")
        return items, parameters

    def detach(self, call: Call, op: Op) -> None:
        """Takes copies of the arrays that `op` writes to, so that it gets the items as they were before the call."""

        def detached(source: Operand) -> Operand:
            if isinstance(source, tuple):
                return tuple(map(detached, source))
            if not isinstance(source, Array) or not op.writes_to(source):
                return source
            copy: Array = call.empty(source.shape, source.type, Input(source))
            call.run(_native.TRANSFORM, in_=source.items(), out=copy.items())
            return copy

        self.sources = tuple(map(detached, self.sources))


def _own_result(f: Any, xs: tuple[Any, ...], count: Count | None) -> Type | None:
    """The type that `f` gives if none is asked for."""
    return bind(f, _Arguments(f, xs, (), count).read()[1], None, None)[1]


@algorithm
def transform(
    call: Call,
    f: Operator,
    *xs: Source,
    item_ndim: ItemAxes = 0,
    out: Sink | None = None,
    dtype: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """`f(x[i], y[i], ...)` for inputs broadcast as in NumPy. An `f` that returns a tuple gives a tuple of arrays.

    The last `item_ndim` axes of an input make one item, a small vector or matrix. A tuple has a number for each input.
    """
    made, target = None if dtype is None else promotion.named_type(dtype), out
    if matrices.is_asked(item_ndim):
        is_for_members = isinstance(item_ndim, tuple) and len(xs) == 1 < len(item_ndim)
        xs = matrices.items_of(xs, (item_ndim,) if is_for_members else item_ndim, "the input")
        if (made is not None or out is not None) and (own := _own_result(f, xs, count)) is not None:
            made, target = (
                made and promotion.for_each_number(made, own),
                matrices.items_of(out, matrices.axes_of(own), "out"),
            )
    sink = () if out is None else operands.as_output(target)
    given = _Arguments(f, xs, sink, count)
    if given.axes and out is None:
        model = operands.first_array(given.sources)
        if model is None or model.library not in arguments.TRANSPOSABLE:
            given.axes = None
    items, parameters = given.read(made)
    call.open([Input(each) for each in given.sources], count, device, stream)
    stored = None if out is None else operands.stored_type(sink)
    op, result, natural = casting.bind_for(f, parameters, made, stored, call.device)
    call.reach(op)
    if op.writes:
        given.detach(call, op)
        items, _ = given.read(made)
    if out is None:
        shape = (items.length,) if given.shape is None or count is not None else given.shape
        if made is None and (result is U64 or result.members):
            made = casting.mapped_for_library(f, op, parameters, result, given.sources)
        out, written = call.allocate(shape, made or result, None, given.axes)
    else:
        if natural is not stored:
            casting.check_out(sink, natural, (made,) if made else parameters, None if made else op)
        written = casting.write(sink, result, given.axes)
    call.run(_native.TRANSFORM, in_=items, out=written, op=op)
    return out


@algorithm
def for_each(
    call: Call,
    f: Operator,
    *xs: Source,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> None:
    """Calls `f(x[i], y[i], ...)` once an item, in no set order, for what it does to the arrays that it captures."""
    given = _Arguments(f, xs, (), count)
    items, parameters = given.read()
    call.open([Input(each) for each in given.sources], count, device, stream)
    op, _ = bind(f, parameters, None, call.device)
    if op.writes:
        given.detach(call, op)
        items, _ = given.read()
    call.run(_native.FOR_EACH, in_=items, op=op)


@algorithm
def fill(
    call: Call,
    out: Sink,
    value: Value,
    *,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """Sets every item of `out` to `value`, and returns `out`."""
    sink = operands.as_output(out)
    kind = operands.stored_type(sink) or Input(value).type
    items = arguments.bounded(casting.write(sink, kind, _walk((), sink, count)[1]), count)
    call.open([], count, device, stream)
    call.run(_native.FILL, out=items, value=promotion.one_value(value, kind, "value"))
    return out
