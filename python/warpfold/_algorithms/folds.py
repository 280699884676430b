"""Reductions and scans that return arrays."""

from __future__ import annotations

from collections.abc import Sequence

from warpfold import _native
from warpfold._arrays.layout import size_of
from warpfold._calls import aggregates, arguments, matrices, trial
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    Axis,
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
from warpfold._calls.arguments import flag
from warpfold._calls.call import NEW, Call
from warpfold._calls.folding import Folded
from warpfold._calls.segments import Reducing

_SCANS = {False: _native.INCLUSIVE_SCAN, True: _native.EXCLUSIVE_SCAN}
_SEGMENTED_SCANS = {False: _native.SEGMENTED_INCLUSIVE_SCAN, True: _native.SEGMENTED_EXCLUSIVE_SCAN}


@algorithm
def reduce(
    call: Call,
    x: Source,
    op: Operator | Sequence[Operator] = "add",
    init: Value | None = None,
    axis: Axis | None = None,
    *,
    keepdims: bool = False,
    where: Condition | None = None,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    item_ndim: ItemAxes = 0,
    out: Sink | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    reproducible: bool = False,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """`init op x[0] op x[1] ...` as a 0-d array. `op` must be associative, but need not commute.

    With `axis`, which may be several, or `offsets`, one result for each row or segment, and `init` may have a value for
    each. Items that fail `where`, a mask or a condition on the item, are skipped. A `reproducible` sum is exact and
    rounded once, so it has the same bits in any order and on any device. The last `item_ndim` axes of an array make one
    item, a small vector or matrix, and `axis` counts among the others.
    """
    reproducible = flag(reproducible, "reproducible")
    reducing = Reducing.asked(keepdims, commutes=aggregates.takes_any_order(op))
    given, x, out = out, matrices.items_of(x, item_ndim, "x"), matrices.items_of(out, item_ndim, "out")
    folded = Folded(
        call, x, where, (axis, offsets, num_segments), reducing, out, count, device, stream, takes_rows=True
    )
    cut, values, target = folded.cut, call.inputs[0], NEW if out is None else out
    init = matrices.start(init, values.type)
    bound, held, made = call.fold(values, target, op, init, dtype, accumulator)
    passing = folded.where.for_trial()
    knows_counts = passing is None and offsets is None and not arguments.is_counter(count) and call.ranks is None
    divides = aggregates.name_of(op) == "mean" and knows_counts and not held.members
    if cut is not None:
        if reproducible:
            raise ValueError("reproducible=True is for the sum of a whole input, without an axis or offsets")
        start, starts = cut.starts(init, held)
        result, sink = cut.each_segment(target, held, values, made)
        cut.try_operator(sink, op, bound, held, init, passing)
        if divides and sink is not None:
            bound, sink = aggregates.mean_by_sum(held, sink, size_of([cut.shape[each] for each in cut.along]))
        fields = {"op": bound, "init": start, "inits": starts, "accumulator": held}
        cut.run(_native.SEGMENTED_REDUCE, out=sink, **fields, **folded.where.fields())
        return result if given is None else given
    start = call.start(init, held)
    if reducing.commutes or reproducible:
        folded.follow_memory()
    result, sink = folded.one_result(out, held, made)
    fold = trial.Fold(op, bound, held, values.source, values.items.length, init, count, passing=passing)
    call.try_operator(fold, values.items, sink)
    if divides and sink is not None and not reproducible:
        bound, sink = aggregates.mean_by_sum(held, sink, values.items.length)
    fields = {"op": bound, "init": start, "accumulator": held, **folded.where.fields()}
    call.run_on_all(_native.REDUCE, in_=values.items, out=sink, reproducible=reproducible, **fields)
    return result if given is None else given


@algorithm
def scan(
    call: Call,
    x: Source,
    op: Operator | Sequence[Operator] = "add",
    init: Value | None = None,
    axis: Integer | None = None,
    exclusive: bool = False,
    reverse: bool = False,
    *,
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
    """The running reductions of `x`, as a 1-D array. `reverse` gives what flip, scan, flip would.

    With `axis` or `offsets`, each row or segment is scanned by itself, and `init` may have a value for each.
    Items that fail `where`, a mask or a condition on the item, are skipped, and get the running result so far.
    The last `item_ndim` axes of an array make one item, a small vector or matrix, and `axis` counts among the others.
    """
    exclusive, reverse = flag(exclusive, "exclusive"), flag(reverse, "reverse")
    given, x, out = out, matrices.items_of(x, item_ndim, "x"), matrices.items_of(out, item_ndim, "out")
    folded = Folded(call, x, where, (axis, offsets, num_segments), None, out, count, device, stream, takes_rows=True)
    cut, values, target = folded.cut, call.inputs[0], NEW if out is None else out
    init = matrices.start(init, values.type)
    bound, held, made = call.fold(values, target, op, init, dtype, accumulator)
    fields, passing = {"op": bound, "accumulator": held, **folded.where.fields()}, folded.where.for_trial()
    if cut is not None:
        start, starts = cut.starts(init, held)
        result, sink = cut.scanned(target, held, made)
        cut.try_operator(sink, op, bound, held, init, passing, reverse)
        cut.run(_SEGMENTED_SCANS[exclusive], out=sink, init=start, inits=starts, reverse=reverse, **fields)
        return result if given is None else given
    start, items = call.start(init, held), values.items
    result, sink = call.output(target, (items.length,), held, values, made)
    assert sink is not None
    fold = trial.Fold(op, bound, held, values.source, items.length, init, count, reverse=reverse, passing=passing)
    call.try_operator(fold, items, sink)
    if reverse:
        items, sink = items.reverse(), sink.take(items.length).reverse()
        if (mask := folded.where.mask) is not None:
            fields["flags"] = arguments.leading(mask.items, items.length, "count").reverse()
    call.run_on_all(_SCANS[exclusive], in_=items, out=sink, init=start, **fields)
    return result if given is None else given
