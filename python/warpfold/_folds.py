"""Reductions and scans that return arrays."""

from __future__ import annotations

from typing import Any

from warpfold import _layout, _native, _operands, _promotion
from warpfold._layout import Shape
from warpfold._libraries import empty, stream_handle
from warpfold._native import Array, Iter
from warpfold._operands import Count, Operand
from warpfold._types import I64, Type

_SCANS = {False: _native.INCLUSIVE_SCAN, True: _native.EXCLUSIVE_SCAN}


class _Call:
    """What the calls here share: an input walked in C order, and an output that is given or made."""

    __slots__ = ("device", "item", "items", "sink", "source")

    def __init__(self, x: Any, axis: int | None, out: Any, count: Count, device: object) -> None:
        self.source = source = _operands.as_input(x)
        self.sink: Operand | None = None if out is None else _operands.as_output(out)
        self.device = None if device is None else _operands.device_number(device)
        if axis is not None:
            _operands.check_axis(axis, _operands.shape_of(source))
        if type(source) is Array and count is None and (items := source.flat()) is not None:
            self.items, self.item = items, source.type
        else:
            outputs = () if self.sink is None else _operands.arrays(self.sink)
            items, self.item = _operands.read(source, _operands.shape_of(source), None, outputs)
            self.items = _operands.bounded(items, count)

    def output(self, out: Any, shape: Shape, made: Type, written: Type, has_spare: bool = False) -> tuple[Any, Iter]:
        if self.sink is None:
            source = self.source
            like = source if type(source) is Array else _operands.model(source, self.items, self.device)
            return _operands.allocate(like, shape, made)
        if not has_spare:
            _operands.check_size(self.sink, shape)
        return out, _operands.write(self.sink, written)

    def fold(self, op: Any, init: Any, dtype: Any, accumulator: Any) -> _promotion.Folding:
        device = self.items.device if self.device is None else self.device
        return _promotion.folding(self.item, self.sink, device, op, init, dtype, accumulator)


def _reduce_simply(x: Any, op: str) -> Any:
    """The commonest call, without the microsecond that handling options costs. None if `x` needs more."""
    source = _operands.as_input(x)
    if type(source) is not Array or (items := source.flat()) is None:
        return None
    bound, held, made = _promotion.named_fold(op, source.type, None, None, None, None)
    total = empty(source, (), made)
    _native.run(_native.REDUCE, None, None, None, items, Array(total).flat(), bound, None, held)
    return total


def reduce(
    x: Any,
    op: Any = "add",
    init: Any = None,
    axis: int | None = None,
    *,
    out: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """`init op x[0] op x[1] ...` as a 0-d array. `op` must be associative, but need not commute."""
    if type(op) is str and init is axis is out is dtype is accumulator is count is device is stream is None:
        total = _reduce_simply(x, op)
        if total is not None:
            return total
    call = _Call(x, axis, out, count, device)
    bound, start, held, made = call.fold(op, init, dtype, accumulator)
    items, source = call.items, call.source
    if type(source) is Array and len(source.shape) > 1 and count is None and _promotion.is_exact(op, held):
        items = _layout.read(source, source.shape, _layout.shared_order([source], source.shape))
    out, sink = call.output(out, (), made, held)
    handle = None if stream is None else stream_handle(stream)
    _native.run(_native.REDUCE, call.device, handle, None, items, sink, bound, start, held)
    return out


def scan(
    x: Any,
    op: Any = "add",
    init: Any = None,
    axis: int | None = None,
    exclusive: bool = False,
    reverse: bool = False,
    *,
    out: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The running reductions of `x`, as a 1-D array. `reverse` gives what flip, scan, flip would."""
    call = _Call(x, axis, out, count, device)
    bound, start, held, made = call.fold(op, init, dtype, accumulator)
    items = call.items
    out, sink = call.output(out, (items.length,), made, held, count is not None)
    if reverse:
        items, sink = items.reverse(), sink.take(items.length).reverse()
    _native.run(_SCANS[bool(exclusive)], call.device, stream_handle(stream), None, items, sink, bound, start, held)
    return out


def _arg_extreme(algorithm: int, call: _Call, out: Any, stream: object) -> Any:
    out, sink = call.output(out, (), I64, I64)
    _native.run(algorithm, call.device, stream_handle(stream), None, call.items, sink, None)
    return out


def argmin(
    x: Any,
    axis: int | None = None,
    *,
    out: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The position in C order of the first NaN, else of the first least item, as a 0-d int64 array; -1 if empty."""
    return _arg_extreme(_native.ARG_MIN, _Call(x, axis, out, count, device), out, stream)


def argmax(
    x: Any,
    axis: int | None = None,
    *,
    out: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """As `argmin`, for the greatest item."""
    return _arg_extreme(_native.ARG_MAX, _Call(x, axis, out, count, device), out, stream)
