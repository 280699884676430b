"""Folds of the window that ends at each item."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import host_values
from warpfold._arrays.item_types import F64, U64
from warpfold._arrays.layout import broadcasts_to
from warpfold._calls import axes, matrices, trial
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    Condition,
    Count,
    Device,
    DType,
    Integer,
    ItemAxes,
    Offsets,
    Operator,
    Result,
    Sink,
    Source,
    Stream,
    Value,
)
from warpfold._calls.call import NEW, Call, Fields
from warpfold._calls.inputs import Input
from warpfold._calls.segments import Cut, is_cut
from warpfold._calls.where import Where
from warpfold._iterators import operands
from warpfold._native import Iter
from warpfold._runtime.tracing import class_of, index, value_of

_LONGEST = (1 << 63) - 1


def _is_shared(times: Input, values: Input, axis: Integer | None, has_count: bool) -> bool:
    """Whether all the lines along the axis have the same times. Otherwise this gives each item its own."""
    if values.is_endless():
        if not has_count and not times.is_endless():
            values.take(times.items.length)
        return False
    if times.is_endless():
        times.take(values.items.length)
        return False
    own, shape = times.whole_shape(), values.whole_shape()
    if times.shape is not None and len(own) == 1 and len(shape) > 1 and axis is not None:
        (along,) = axes.named(axis, len(shape), False)
        if own[0] != shape[along]:
            raise ValueError(f"there are {own[0]} times, but x has {shape[along]} items along the axis")
        return True
    if times.shape is not None and len(own) == len(shape) > 1 and broadcasts_to(own, shape):
        times.broadcast(shape)
    elif times.items.length != values.items.length or (len(own) > 1 and own != shape):
        raise ValueError(f"times has the shape {own}, but x has {shape}")
    return False


def _in_every_line(times: Input, cut: Cut) -> Iter:
    """In the order of the cut's items. Broadcasting gives the times the last axis, so the cut's is moved there."""
    moved = (*cut.others, *cut.along)
    order = tuple(moved.index(axis) for axis in cut.axes or range(len(moved)))
    return operands.read(times.source, tuple(cut.shape[axis] for axis in moved), order)[0]


def _window_fields(window: Any, by_time: bool) -> Fields:
    is_real = by_time and isinstance(window, (float, np.floating))
    if not is_real:
        has_axes = hasattr(class_of(window), "ndim") and window.ndim
        if has_axes or isinstance(window, bool) or not hasattr(class_of(window), "__index__"):
            raise TypeError(f"window must be {'a number' if by_time else 'an integer'}, not {value_of(window)!r}")
        window = index(window)
    if not window > 0:
        raise ValueError(f"window is {value_of(window)}, but must be {'above 0' if by_time else 'at least 1'}")
    if not by_time:
        return {"window": min(window, _LONGEST)}
    kind = F64 if is_real or window >> 64 else U64
    return {"span": _native.constant(kind, host_values.pack(kind, window))}


@algorithm
def rolling(
    call: Call,
    x: Source,
    window: Integer | float,
    op: Operator | Sequence[Operator] = "add",
    axis: Integer | None = -1,
    *,
    times: Source | None = None,
    init: Value | None = None,
    where: Condition | None = None,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    item_ndim: ItemAxes = 0,
    out: Sink | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """For each item, the fold of it and the `window - 1` before it, or as many as there are.

    With `times`, which must not fall, a window holds the items up to its own that are less than `window` older. Windows
    run along `axis`, or within each segment. `op` is an associative operator or an aggregate, and `init` enters every
    window. Items that fail `where`, a mask or a condition on the item, are skipped, but keep their place in a window.
    The last `item_ndim` axes of an array make one item, a small vector or matrix, and `axis` counts among the others.
    """
    fields = _window_fields(window, times is not None)
    given, x, out = out, matrices.items_of(x, item_ndim, "x"), matrices.items_of(out, item_ndim, "out")
    values, cutting, target = Input(x), (axis, offsets, num_segments), NEW if out is None else out
    passing = Where(where, values, count is not None)
    has_segments = is_cut(values.source, values.shape, cutting)
    when = None if times is None else Input(times)
    is_shared = when is not None and _is_shared(when, values, axis, count is not None)
    values.take(count)
    call.open([values, passing.mask, None if is_shared else when], count, device, stream)
    passing.bind(call)
    cut = Cut(call, cutting, out) if has_segments else None
    if when is not None:
        fields["times"] = _in_every_line(when, cut) if is_shared and cut is not None else when.items
    init = matrices.start(init, values.type)
    bound, held, made = call.fold(values, target, op, init, dtype, accumulator)
    start, length = call.start(init, held), values.items.length
    if cut is None:
        result, sink = call.output(target, (length,), held, values, made)
        fold = trial.Fold(op, bound, held, values.source, length, init, count, passing=passing.for_trial())
        call.try_operator(fold, values.items, sink)
    else:
        result, sink = cut.scanned(target, held, made)
        cut.try_operator(sink, op, bound, held, init, passing.for_trial())
    call.run(
        _native.ROLLING,
        in_=values.items,
        segments=None if cut is None else cut.segments,
        out=sink,
        op=bound,
        init=start,
        accumulator=held,
        **fields,
        **passing.fields(),
    )
    return result if given is None else given
