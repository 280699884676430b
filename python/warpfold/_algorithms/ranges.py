"""Calls that take an item with its neighbour, or make or move whole ranges of them."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays.item_types import U64
from warpfold._calls import casting, operands, promotion
from warpfold._calls.call import NEW, Call, Input, take_together
from warpfold._calls.counted import CountedCall
from warpfold._calls.operands import Count


def adjacent_difference(
    x: Any,
    op: Any = "sub",
    *,
    out: Any = None,
    dtype: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """`x[0]`, then each `op(x[i], x[i - 1])`, as a 1-D array. It undoes a `scan`, and so is as long as `x`."""
    source = Input(x)
    source.take(count)
    call = Call([source], count, device, stream)
    operand, wanted = source.type, None if dtype is None else promotion.named_type(dtype)
    if wanted is not None and promotion.computes_in(op, (operand,), wanted):
        operand = wanted
    stored = None if out is None else operands.stored_type(operands.as_output(out))
    bound, result, natural = casting.bind_for(op, (operand, operand), wanted, stored, call.device)
    if natural is not stored:
        call.check_out(out, natural, bound)
    if out is dtype is None and result is U64:
        dtype = casting.mapped_for_library(op, bound, (operand, operand), result, source.source)
    call.reach(bound)
    out, sink = call.output(NEW if out is None else out, (source.items.length,), result, source, dtype)
    call.run(_native.ADJACENT_DIFFERENCE, source.items, sink, bound)
    return out


def repeat(
    x: Any,
    lengths: Any,
    *,
    out: Any = None,
    out_count: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """Each `x[i]`, `lengths[i]` times over, as a 1-D array. `lengths` may be one number.

    Waits for the length of the result, unless that is to go to `out_count`, which needs `out`.
    """
    source, sizes = Input(x), Input(lengths)
    take_together(count, items=source, lengths=sizes)
    call = CountedCall([source, sizes], out_count, count, device, stream)
    if out is None and not call.waits:
        raise TypeError("out_count needs out, since nothing else bounds the length of the result")
    room = call.room(NEW if out is None else out, source, source.type, capacity=0)
    tally = call.tally(out_count)
    only_counts = out is None
    call.run(_native.REPEAT, source.items, room.sink, tally.sink, sizes.items, only_counts)
    if not only_counts:
        return call.results(tally, room)[0]
    out, sink = call.allocate((call.number(tally.out),), source.type)
    call.run(_native.REPEAT, source.items, sink, tally.sink, sizes.items)
    return out


def copy_ranges(
    x: Any,
    out: Any,
    *,
    lengths: Any,
    in_offsets: Any,
    out_offsets: Any,
    allow_overlaps: bool = False,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """Copies `lengths[r]` items from `in_offsets[r]` in `x` to `out_offsets[r]` in `out`, for each `r`.

    Returns `out`. `count` is the number of ranges. Ranges that overlap in `out` raise ValueError, unless
    `allow_overlaps` lets either's items stay.
    """
    source, sizes, starts, places = Input(x), Input(lengths), Input(in_offsets), Input(out_offsets)
    take_together(count, lengths=sizes, in_offsets=starts, out_offsets=places)
    sink = operands.write(operands.as_output(out), source.type)
    call = Call([source], count, device, stream)
    may_overlap = operands.flag(allow_overlaps, "allow_overlaps")
    call.run(_native.COPY_RANGES, source.items, sink, sizes.items, starts.items, places.items, may_overlap)
    return out
