"""Calls that treat each item by itself, so that they may walk their arrays in memory order."""

from __future__ import annotations

import math
from typing import Any

from warpfold import _native
from warpfold._arrays.host_values import PLAIN
from warpfold._arrays.item_types import U64, Type
from warpfold._arrays.layout import Axes, Shape
from warpfold._calls import casting, operands, promotion
from warpfold._calls.operands import Count, Operand
from warpfold._native import ENDLESS, Array, Iter, Op
from warpfold._operators import functions
from warpfold._operators.binding import bind, builtin_kind
from warpfold._runtime.devices import device_number, stream_handle


def _sources(xs: tuple[Any, ...]) -> tuple[Operand, ...]:
    if not xs:
        raise TypeError("at least one input is needed")
    return tuple(map(operands.as_input, xs))


def _walk(sources: Operand, sink: Operand, count: Count) -> tuple[Shape | None, Axes]:
    """The shape that the inputs are broadcast to, and the order of its loops."""
    if count is not None:
        return operands.shape_of(sources), None
    both = (sources, sink)
    shape = operands.shape_of(both)
    for array in operands.arrays(sink):
        if array.shape != (shape or ()):
            raise ValueError(f"out has the shape {array.shape}, but the result has {shape}")
    if shape is None or len(shape) < 2 or operands.has_order(both):
        return shape, None
    return shape, _native.shared_order(shape, *operands.arrays(both))


def _read(
    f: Any,
    xs: tuple[Any, ...],
    sources: tuple[Operand, ...],
    shape: Shape | None,
    axes: Axes,
    dtype: Type | None = None,
) -> tuple[Iter, tuple[Type, ...]]:
    """The items, and the parameters that `f` takes them as."""
    if len(sources) == 1:
        items, item = operands.read(sources[0], shape, axes)
        if dtype is not None:
            kinds = tuple(field.type for field in item.fields) or (item,)
            if promotion.computes_in(f, kinds, dtype):
                return items, (dtype,) * len(kinds)
        return items, functions.parameters(f, item)
    items, item = operands.read(sources, shape, axes)
    if len(xs) == 2 and (type(xs[0]) in PLAIN) != (type(xs[1]) in PLAIN) and builtin_kind(f):
        number, other = (0, 1) if type(xs[0]) in PLAIN else (1, 0)
        kind = promotion.with_number(item.members[other], xs[number])
        if dtype is not None and promotion.computes_in(f, (kind,), dtype):
            kind = dtype
        members = [operands.read(sources[other], shape, axes)[0]]
        members.insert(number, promotion.value_of(xs[number], kind, "an operand"))
        return _native.zip(members), (kind, kind)
    if dtype is not None and promotion.computes_in(f, item.members, dtype):
        return items, (dtype,) * len(sources)
    return items, item.members


def _sized(items: Iter, shape: Shape | None, count: Count) -> Iter:
    if shape is None or count is not None:
        return operands.bounded(items, count)
    if items.length not in (ENDLESS, math.prod(shape)):
        raise ValueError(f"an iterator of {items.length} items does not suit the shape {shape}")
    return items.take(math.prod(shape)) if items.length == ENDLESS else items


def _is_changed(source: Operand, op: Op) -> bool:
    return any(map(op.writes_to, operands.arrays(source)))


def _detached(given: Any, op: Op, stream: object) -> Any:
    """With copies of the arrays that `op` writes to, so that it gets the items as they were before the call."""
    if isinstance(given, tuple):
        return tuple(_detached(member, op, stream) for member in given)
    return transform("identity", given, stream=stream) if _is_changed(operands.as_input(given), op) else given


def transform(
    f: Any,
    *xs: Any,
    out: Any = None,
    dtype: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """`f(x[i], y[i], ...)` for inputs broadcast as in NumPy. An `f` that returns a tuple gives a tuple of arrays."""
    sources = _sources(xs)
    sink = () if out is None else operands.as_output(out)
    number = device_number(device)
    shape, axes = _walk(sources, sink, count)
    if axes and out is None and operands.arrays(sources)[0].library not in operands.TRANSPOSABLE:
        axes = None
    made = None if dtype is None else promotion.named_type(dtype)
    items, parameters = _read(f, xs, sources, shape, axes, made)
    items = _sized(items, shape, count)
    stored = None if out is None else operands.stored_type(sink)
    op, result, natural = casting.bind_for(f, parameters, made, stored, items.device if number is None else number)
    if op.writes and _is_changed(sources, op):
        return transform(f, *_detached(xs, op, stream), out=out, dtype=dtype, count=count, device=device, stream=stream)
    if out is None:
        shape = (items.length,) if shape is None or count is not None else shape
        if made is None and (result is U64 or result.members):
            made = casting.mapped_for_library(f, op, parameters, result, sources)
        out, written = operands.allocate(_model(sources, items, op, number), shape, made or result, axes)
    else:
        if natural is not stored:
            casting.check_out(sink, natural, (made,) if made else parameters, None if made else op)
        written = operands.write(sink, result, axes)
    _native.run(_native.TRANSFORM, number, stream_handle(stream), None, items, written, op)
    return out


def _model(sources: tuple[Operand, ...], items: Iter, op: Op, device: int | None) -> Array | int:
    """Without an array among the inputs, those that `op` captures decide the device."""
    return sources[0] if isinstance(sources[0], Array) else operands.model(sources, items.map(op), device)


def for_each(f: Any, *xs: Any, count: Count = None, device: object = None, stream: object = None) -> None:
    """Calls `f(x[i], y[i], ...)` once an item, in no set order, for what it does to the arrays that it captures."""
    sources = _sources(xs)
    number = device_number(device)
    shape, axes = _walk(sources, (), count)
    items, parameters = _read(f, xs, sources, shape, axes)
    op, _ = bind(f, parameters, None, items.device if number is None else number)
    if op.writes and _is_changed(sources, op):
        for_each(f, *_detached(xs, op, stream), count=count, device=device, stream=stream)
    else:
        _native.run(_native.FOR_EACH, number, stream_handle(stream), None, _sized(items, shape, count), op)


def fill(out: Any, value: Any, *, count: Count = None, device: object = None, stream: object = None) -> Any:
    """Sets every item of `out` to `value`, and returns `out`."""
    sink = operands.as_output(out)
    kind = operands.stored_type(sink) or operands.read(operands.as_input(value), None)[1]
    items = operands.bounded(operands.write(sink, kind, _walk((), sink, count)[1]), count)
    start = promotion.value_of(value, kind, "value")
    _native.run(_native.FILL, device_number(device), stream_handle(stream), None, items, start)
    return out
