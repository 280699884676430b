"""Reductions and scans of the values that share a key."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._arrays.item_types import I64, Type
from warpfold._arrays.layout import size_of
from warpfold._calls import arguments, trial
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    AnyArray,
    Count,
    Device,
    DType,
    Integer,
    Operator,
    Result,
    Sink,
    Source,
    Stream,
    Value,
)
from warpfold._calls.arguments import flag
from warpfold._calls.call import NEW, Call, outputs
from warpfold._calls.counted import Counting
from warpfold._calls.inputs import Input
from warpfold._calls.rows import Rows, take_rows
from warpfold._iterators import operands
from warpfold._native import ENDLESS
from warpfold._operators.conditions import equality
from warpfold._runtime.tracing import index

_SCANS = {False: _native.INCLUSIVE_SCAN_BY_KEY, True: _native.EXCLUSIVE_SCAN_BY_KEY}


def _paired(keys: Any, values: Any, count: Count | None) -> tuple[Input, Input, Rows]:
    both = Input(keys), Input(values)
    return *both, take_rows(count, *both, keys=both[0], values=both[1])


def _size_of_out(out: Any, held: Type, rows: Rows) -> int:
    sink = operands.as_output(out)
    if rows.shape and (arrays := operands.arrays(sink)):
        return size_of(arrays[0].shape[: -len(rows.shape)])
    length = operands.write(sink, held).length
    return length // rows.length if length != ENDLESS and rows.length else ENDLESS


@algorithm
def reduce_by_key(
    call: Call,
    keys: Source,
    values: Source,
    op: Operator = "add",
    init: Value | None = None,
    *,
    equal: Operator | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> tuple[Result, Result]:
    """`(keys, totals)`: a `reduce` for each run of equal neighbours in `keys`. For unsorted keys, see `group_reduce`.

    `values` with further axes than `keys` are rows. Waits for the number of runs, unless that is to go to `out_count`.
    """
    runs, folded, rows = _paired(keys, values, count)
    rows.check_one_rank(call)
    call.open([runs, folded], count, device, stream)
    counting, outs = Counting(call, out_count), outputs(out, "keys", "totals")
    bound, held, made = call.fold(folded, outs[1], op, init, dtype, accumulator)
    start = call.start(init, held)
    same = equality(equal, runs.type, call.device)
    call.reach(same)
    names, length = counting.room(outs[0], runs, runs.type), runs.items.length
    totals = counting.room(outs[1], folded, held, made, row_shape=rows.shape)
    tally, groups = counting.tally(out_count), trial.Keys(runs.source, runs.type, equal)
    fold = trial.Fold(op, bound, held, folded.source, length, init, count, groups, row_length=rows.length)
    call.try_operator(fold, folded.items, totals.sink)
    call.run_on_all(
        _native.REDUCE_BY_KEY,
        in_=rows.read(folded, length),
        keys=runs.items,
        equal=same,
        op=bound,
        init=start,
        accumulator=held,
        out=rows.written(totals.sink, length),
        out_keys=names.sink,
        out_count=tally.sink,
        row_length=rows.field(),
    )
    distinct, reduced = counting.results(tally, names, totals)
    return distinct, reduced


@algorithm
def scan_by_key(
    call: Call,
    keys: Source,
    values: Source,
    op: Operator = "add",
    init: Value | None = None,
    *,
    exclusive: bool = False,
    equal: Operator | None = None,
    out: Sink | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """A `scan` of `values` that starts anew, from `init`, at each run of equal neighbours in `keys`."""
    runs, folded, rows = _paired(keys, values, count)
    call.open([runs, folded], count, device, stream)
    target, length = NEW if out is None else out, runs.items.length if rows.shape else folded.items.length
    bound, held, made = call.fold(folded, target, op, init, dtype, accumulator)
    start = call.start(init, held)
    same = equality(equal, runs.type, call.device)
    call.reach(same)
    result, sink = rows.output(call, target, length, held, folded, made)
    groups = trial.Keys(runs.source, runs.type, equal)
    fold = trial.Fold(op, bound, held, folded.source, length, init, count, groups, row_length=rows.length)
    call.try_operator(fold, folded.items, sink)
    call.run(
        _SCANS[flag(exclusive, "exclusive")],
        in_=rows.read(folded, length),
        keys=runs.items,
        equal=same,
        op=bound,
        init=start,
        accumulator=held,
        out=sink,
        row_length=rows.field(),
    )
    return result


@algorithm
def reduce_by_index(
    call: Call,
    indices: Source,
    values: Source,
    op: Operator = "add",
    init: Value | None = None,
    *,
    size: Integer | None = None,
    drop: bool = False,
    out: Sink | None = None,
    out_lengths: Sink | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """For each `b` below `size`, or the length of `out`, a `reduce` of the values whose index is `b`, in order.

    A negative index counts from the end, and one out of range raises IndexError. With `drop`, values are skipped
    instead wherever their index is not from 0 up to `size`. `out_lengths` gets the number that each result had.
    `values` with further axes than `indices` are rows, and so are the results.
    """
    drop = flag(drop, "drop")
    places, folded, rows = _paired(indices, values, count)
    call.open([places, folded], None, device, stream)
    target, length = NEW if out is None else out, places.items.length
    bound, held, made = call.fold(folded, target, op, init, dtype, accumulator)
    start = call.start(init, held)
    if size is None:
        size = ENDLESS if out is None else _size_of_out(out, held, rows)
        if size == ENDLESS:
            raise ValueError("nothing gives the number of results: pass size=")
    elif (size := index(size)) < 0:
        raise ValueError(f"size is {size}, which is negative")
    result, sink = rows.output(call, target, size, held, folded, made)
    if out_lengths is not None:
        arguments.check_size(operands.as_output(out_lengths), (size,), "out_lengths")
    _, lengths = call.output(out_lengths, (size,), I64, folded)
    assert sink is not None
    sink = sink if out is None else arguments.leading(sink, size * (rows.field() or 1), "size")
    groups = trial.Bins(places.source, size if drop else None)
    fold = trial.Fold(op, bound, held, folded.source, length, init, count, groups, row_length=rows.length)
    call.try_operator(fold, folded.items, sink)
    call.run(
        _native.REDUCE_BY_INDEX,
        in_=rows.read(folded, length),
        indices=places.items,
        drop=drop,
        negative_from_end=not drop,
        op=bound,
        init=start,
        accumulator=held,
        out=sink,
        out_lengths=lengths,
        row_length=rows.field(),
    )
    return result
