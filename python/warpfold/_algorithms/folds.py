"""Reductions and scans that return arrays."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays.item_types import I64, Type
from warpfold._calls import promotion, trial
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    Count,
    Device,
    DType,
    Integer,
    Offsets,
    Operator,
    Result,
    Sink,
    Source,
    Stream,
    Value,
)
from warpfold._calls.arguments import flag
from warpfold._calls.call import NEW, Call
from warpfold._calls.inputs import Input
from warpfold._calls.segments import Cut, Cutting, Output, is_cut
from warpfold._native import Array
from warpfold._runtime.tracing import fixed

_SCANS = {False: _native.INCLUSIVE_SCAN, True: _native.EXCLUSIVE_SCAN}
_SEGMENTED_SCANS = {False: _native.SEGMENTED_INCLUSIVE_SCAN, True: _native.SEGMENTED_EXCLUSIVE_SCAN}
_SEGMENTED_EXTREMES = {_native.ARG_MIN: _native.SEGMENTED_ARG_MIN, _native.ARG_MAX: _native.SEGMENTED_ARG_MAX}


def _open(
    call: Call,
    x: Any,
    cutting: Cutting,
    out: Any,
    count: Count | None,
    device: Device | None,
    stream: Stream | None,
    is_scan: bool = False,
) -> Cut | None:
    """Gives None for a call on one sequence."""
    values = Input(x)
    has_segments = is_cut(values.source, values.shape, cutting)
    if is_scan or count is not None or not has_segments:  # otherwise offsets bound an endless input
        values.take(count)
    call.open([values], count, device, stream)
    return Cut(call, cutting, out) if has_segments else None


def _one_result(call: Call, out: Any, written: Type, made: Type) -> Output:
    call.has_spare = False
    return call.output(NEW if out is None else out, (), written, call.inputs[0], made)


@algorithm
def reduce(
    call: Call,
    x: Source,
    op: Operator = "add",
    init: Value | None = None,
    axis: Integer | None = None,
    *,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    reproducible: bool = False,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """`init op x[0] op x[1] ...` as a 0-d array. `op` must be associative, but need not commute.

    With `axis` or `offsets`, one result for each row or segment, and `init` may have a value for each.
    A `reproducible` sum is exact and rounded once, so it has the same bits in any order and on any device.
    """
    reproducible = flag(reproducible, "reproducible")
    cut = _open(call, x, (axis, offsets, num_segments), out, count, device, stream)
    values, target = call.inputs[0], NEW if out is None else out
    bound, held, made = call.fold(values, target, op, init, dtype, accumulator)
    if cut is not None:
        if reproducible:
            raise ValueError("reproducible=True is for the sum of a whole input, without an axis or offsets")
        start, starts = cut.starts(init, held)
        result, sink = cut.each_segment(target, held, values, made)
        cut.try_operator(sink, op, bound, held, init)
        cut.run(_native.SEGMENTED_REDUCE, out=sink, op=bound, init=start, inits=starts, accumulator=held)
        return result
    start, source = call.start(init, held), values.source
    in_any_order = reproducible or promotion.is_exact(op, held)
    if in_any_order and isinstance(source, Array) and len(source.shape) > 1 and count is None:
        values.walk(fixed(_native.shared_order(source.shape, source)))
    result, sink = _one_result(call, out, held, made)
    call.try_operator(trial.Fold(op, bound, held, source, values.items.length, init, count), values.items, sink)
    fields = {"op": bound, "init": start, "accumulator": held, "reproducible": reproducible}
    call.run_on_all(_native.REDUCE, in_=values.items, out=sink, **fields)
    return result


@algorithm
def scan(
    call: Call,
    x: Source,
    op: Operator = "add",
    init: Value | None = None,
    axis: Integer | None = None,
    exclusive: bool = False,
    reverse: bool = False,
    *,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The running reductions of `x`, as a 1-D array. `reverse` gives what flip, scan, flip would.

    With `axis` or `offsets`, each row or segment is scanned by itself, and `init` may have a value for each.
    """
    exclusive, reverse = flag(exclusive, "exclusive"), flag(reverse, "reverse")
    cut = _open(call, x, (axis, offsets, num_segments), out, count, device, stream, is_scan=True)
    values, target = call.inputs[0], NEW if out is None else out
    bound, held, made = call.fold(values, target, op, init, dtype, accumulator)
    if cut is not None:
        start, starts = cut.starts(init, held)
        result, sink = cut.scanned(target, held, made)
        cut.try_operator(sink, op, bound, held, init, reverse)
        cut.run(
            _SEGMENTED_SCANS[exclusive], out=sink, op=bound, init=start, inits=starts, accumulator=held, reverse=reverse
        )
        return result
    start, items = call.start(init, held), values.items
    result, sink = call.output(target, (items.length,), held, values, made)
    assert sink is not None
    call.try_operator(trial.Fold(op, bound, held, values.source, items.length, init, count, None, reverse), items, sink)
    if reverse:
        items, sink = items.reverse(), sink.take(items.length).reverse()
    call.run_on_all(_SCANS[exclusive], in_=items, out=sink, op=bound, init=start, accumulator=held)
    return result


def _arg_extreme(call: Call, which: int, cut: Cut | None, out: Any) -> Any:
    if cut is None:
        result, sink = _one_result(call, out, I64, I64)
        call.run(which, in_=call.inputs[0].items, out_index=sink)
    else:
        result, sink = cut.each_segment(NEW if out is None else out, I64, call.inputs[0])
        cut.run(_SEGMENTED_EXTREMES[which], out_index=sink)
    return result


@algorithm
def argmin(
    call: Call,
    x: Source,
    axis: Integer | None = None,
    *,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The position in C order of the first NaN, else of the first least item, as a 0-d int64 array; -1 if empty.

    With `axis` or `offsets`, the position within each row or segment.
    """
    cut = _open(call, x, (axis, offsets, num_segments), out, count, device, stream)
    return _arg_extreme(call, _native.ARG_MIN, cut, out)


@algorithm
def argmax(
    call: Call,
    x: Source,
    axis: Integer | None = None,
    *,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """As `argmin`, for the greatest item."""
    cut = _open(call, x, (axis, offsets, num_segments), out, count, device, stream)
    return _arg_extreme(call, _native.ARG_MAX, cut, out)
