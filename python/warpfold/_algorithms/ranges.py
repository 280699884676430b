"""Calls that take an item with its neighbour, or make or move whole ranges of them."""

from __future__ import annotations

from warpfold import _native
from warpfold._arrays.item_types import U64
from warpfold._calls import casting, promotion
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    AnyArray,
    Count,
    Device,
    DType,
    Operator,
    Result,
    Sink,
    Source,
    Stream,
)
from warpfold._calls.arguments import flag
from warpfold._calls.call import NEW, Call
from warpfold._calls.counted import Counting
from warpfold._calls.inputs import Input, take_together
from warpfold._iterators import operands


@algorithm
def adjacent_difference(
    call: Call,
    x: Source,
    op: Operator = "sub",
    *,
    out: Sink | None = None,
    dtype: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """`x[0]`, then each `op(x[i], x[i - 1])`, as a 1-D array. It undoes a `scan`, and so is as long as `x`."""
    source = Input(x)
    source.take(count)
    call.open([source], count, device, stream)
    operand, wanted = source.type, None if dtype is None else promotion.named_type(dtype)
    if wanted is not None and promotion.computes_in(op, (operand,), wanted):
        operand = wanted
    stored = None if out is None else operands.stored_type(operands.as_output(out))
    bound, result, natural = casting.bind_for(op, (operand, operand), wanted, stored, call.device)
    if natural is not stored:
        call.check_out(out, natural, bound)
    if out is None and wanted is None and result is U64:
        wanted = casting.mapped_for_library(op, bound, (operand, operand), result, source.source)
    call.reach(bound)
    made, sink = call.output(NEW if out is None else out, (source.items.length,), result, source, wanted)
    call.run(_native.ADJACENT_DIFFERENCE, in_=source.items, out=sink, op=bound)
    return made


@algorithm
def repeat(
    call: Call,
    x: Source,
    lengths: Source,
    *,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """Each `x[i]`, `lengths[i]` times over, as a 1-D array. `lengths` may be one number.

    Waits for the length of the result, unless that is to go to `out_count`, which needs `out`.
    """
    source, sizes = Input(x), Input(lengths)
    take_together(count, items=source, lengths=sizes)
    call.open([source, sizes], count, device, stream)
    counting = Counting(call, out_count)
    if out is None and not counting.waits:
        raise TypeError("out_count needs out, since nothing else bounds the length of the result")
    room = counting.room(NEW if out is None else out, source, source.type, capacity=0)
    tally, only_counts = counting.tally(out_count), out is None
    fields = {"in_": source.items, "lengths": sizes.items, "out_count": tally.sink}
    call.run(_native.REPEAT, out=room.sink, truncate=only_counts, **fields)
    if not only_counts:
        return counting.results(tally, room)[0]
    made, sink = call.allocate((counting.number(tally),), source.type)
    call.run(_native.REPEAT, out=sink, **fields)
    return made


@algorithm
def copy_ranges(
    call: Call,
    x: Source,
    out: Sink,
    *,
    lengths: Source,
    in_offsets: Source,
    out_offsets: Source,
    allow_overlaps: bool = False,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """Copies `lengths[r]` items from `in_offsets[r]` in `x` to `out_offsets[r]` in `out`, for each `r`.

    Returns `out`. `count` is the number of ranges. Ranges that overlap in `out` raise ValueError, unless
    `allow_overlaps` lets either's items stay.
    """
    source, sizes, starts, places = Input(x), Input(lengths), Input(in_offsets), Input(out_offsets)
    if source.is_endless():
        raise ValueError("x is endless, but needs a length, which bounds the ranges")
    take_together(count, lengths=sizes, in_offsets=starts, out_offsets=places)
    sink = casting.write(operands.as_output(out), source.type)
    call.open([source], count, device, stream)
    call.run(
        _native.COPY_RANGES,
        in_=source.items,
        out=sink,
        lengths=sizes.items,
        in_offsets=starts.items,
        out_offsets=places.items,
        allow_overlaps=flag(allow_overlaps, "allow_overlaps"),
    )
    return out
