"""Reductions and scans of the values that share a key."""

from __future__ import annotations

import operator
from typing import Any

from warpfold import _native
from warpfold._arrays.item_types import I64
from warpfold._calls import operands, trial
from warpfold._calls.call import NEW, Call, Input, outputs, take_together
from warpfold._calls.counted import CountedCall
from warpfold._calls.operands import Count
from warpfold._native import ENDLESS
from warpfold._operators.conditions import equality

_SCANS = {False: _native.INCLUSIVE_SCAN_BY_KEY, True: _native.EXCLUSIVE_SCAN_BY_KEY}


def paired(keys: Any, values: Any, count: Count) -> tuple[Input, Input]:
    both = Input(keys), Input(values)
    take_together(count, keys=both[0], values=both[1])
    return both


def reduce_by_key(
    keys: Any,
    values: Any,
    op: Any = "add",
    init: Any = None,
    *,
    equal: Any = None,
    out: Any = None,
    out_count: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> tuple[Any, ...]:
    """`(keys, totals)`: a `reduce` for each run of equal neighbours in `keys`. For unsorted keys, see `group_reduce`.

    Waits for the number of runs, unless that is to go to `out_count`.
    """
    call = CountedCall([*paired(keys, values, count)], out_count, count, device, stream)
    return reduce_runs(call, op, init, equal=equal, out=out, out_count=out_count, dtype=dtype, accumulator=accumulator)


def reduce_runs(
    call: CountedCall, op: Any, init: Any, *, equal: Any, out: Any, out_count: Any, dtype: Any, accumulator: Any
) -> tuple[Any, ...]:
    keys, values = call.inputs
    outs = outputs(out, "keys", "totals")
    bound, start, held, made = call.fold(values, outs[1], op, init, dtype, accumulator)
    same = equality(equal, keys.type, call.device)
    call.reach(same)
    names, totals = call.room(outs[0], keys, keys.type), call.room(outs[1], values, held, made)
    tally = call.tally(out_count)
    if not bound.is_in(trial.settled):
        groups = trial.Keys(keys.source, keys.type, equal)
        call.try_operator(values, totals.sink, op, bound, held, init=init, groups=groups)
    runs = keys.items, same, names.sink, tally.sink
    call.run_on_all(_native.REDUCE_BY_KEY, values.items, totals.sink, bound, start, held, *runs)
    return call.results(tally, names, totals)


def scan_by_key(
    keys: Any,
    values: Any,
    op: Any = "add",
    init: Any = None,
    *,
    exclusive: bool = False,
    equal: Any = None,
    out: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """A `scan` of `values` that starts anew, from `init`, at each run of equal neighbours in `keys`."""
    keys, values = paired(keys, values, count)
    call = Call([keys, values], count, device, stream)
    out = NEW if out is None else out
    bound, start, held, made = call.fold(values, out, op, init, dtype, accumulator)
    same = equality(equal, keys.type, call.device)
    call.reach(same)
    out, sink = call.output(out, (values.items.length,), held, values, made)
    if not bound.is_in(trial.settled):
        call.try_operator(values, sink, op, bound, held, init=init, groups=trial.Keys(keys.source, keys.type, equal))
    call.run(_SCANS[operands.flag(exclusive, "exclusive")], values.items, sink, bound, start, held, keys.items, same)
    return out


def reduce_by_index(
    indices: Any,
    values: Any,
    op: Any = "add",
    init: Any = None,
    *,
    size: int | None = None,
    drop: bool = False,
    out: Any = None,
    out_lengths: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """For each `b` below `size`, or the length of `out`, a `reduce` of the values whose index is `b`, in order.

    A negative index counts from the end, and one out of range raises IndexError. With `drop`, values are skipped
    instead wherever their index is not from 0 up to `size`. `out_lengths` gets the number that each result had.
    """
    drop = operands.flag(drop, "drop")
    indices, values = paired(indices, values, count)
    call = Call([indices, values], None, device, stream)
    target = NEW if out is None else out
    bound, start, held, made = call.fold(values, target, op, init, dtype, accumulator)
    if size is None:
        size = ENDLESS if out is None else operands.write(operands.as_output(out), held).length
        if size == ENDLESS:
            raise ValueError("nothing gives the number of results: pass size=")
    elif operator.index(size) < 0:
        raise ValueError(f"size is {size}, which is negative")
    out, sink = call.output(target, (size,), held, values, made)
    _, lengths = call.output(out_lengths, (size,), I64, values)
    assert sink is not None
    sink = operands.leading(sink, size, "size")
    if not bound.is_in(trial.settled):
        groups = trial.Bins(indices.source, size if drop else None)
        call.try_operator(values, sink, op, bound, held, init=init, groups=groups, count=count)
    call.run(_native.REDUCE_BY_INDEX, values.items, sink, bound, start, held, indices.items, lengths, drop, not drop)
    return out
