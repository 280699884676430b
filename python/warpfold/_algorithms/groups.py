"""The groups of items that share a key, wherever they lie. The C library chooses how to find them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from warpfold import _native
from warpfold._algorithms.group_columns import Columns
from warpfold._algorithms.key_ranges import key_bounds
from warpfold._arrays.item_types import I64
from warpfold._calls import trial
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    AnyArray,
    Condition,
    Count,
    Device,
    DType,
    Integer,
    Operator,
    Result,
    Sink,
    Source,
    Stream,
)
from warpfold._calls.arguments import flag
from warpfold._calls.call import Call, outputs
from warpfold._calls.counted import Counting
from warpfold._calls.inputs import Input, follow_memory
from warpfold._calls.rows import take_rows_of_columns
from warpfold._calls.where import Where
from warpfold._iterators.operands import zip_shortest

_FIELDS = {"items": "out", "index": "out_index", "counts": "out_lengths"}  # of wf_distinct


@algorithm
def group_reduce(
    call: Call,
    keys: Source,
    values: Source | None,
    op: Operator | Sequence[Operator] = "add",
    *,
    where: Condition | None = None,
    key_range: Sequence[Integer] | Sequence[Sequence[Integer]] | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> tuple[Result, Result]:
    """`(keys, totals)`: the distinct keys in ascending order, and a `reduce` of the values of each, as they came.

    `op` is an operator or an aggregate, such as "count", "mean" or "argmax". A tuple of those gives a tuple of totals,
    each of `values`, or of its own member if that is a tuple too. Items are dropped with their keys if they fail
    `where`, a mask or a condition on the value, or if an integer key is outside `key_range=(low, high)`, which leaves
    out `high`. Waits for the number of groups, unless that is to go to `out_count`.
    """
    source = Input(keys)
    passing = Where(where, source, count is not None, "keys")
    columns = Columns(values, op, tests_values=passing.cond is not None)
    rows = take_rows_of_columns(count, source, columns.by_name())
    if rows.shape and passing.cond is not None:
        raise ValueError(f"where must be a mask in the shape of the keys, since the values are rows of {rows.shape}")
    call.open([source, *columns.inputs, passing.mask], count, device, stream)
    if passing.cond is not None:
        passing.bind(call, columns.tested() or source)
    bounds, most_keys = key_bounds(source.type, key_range)
    capacity = min(most_keys, source.items.length)
    counting, (out_keys, out_totals) = Counting(call, out_count), outputs(out, "keys", "totals")
    outs, dtypes = columns.for_each(out_totals, "out"), columns.for_each(dtype, "dtype")
    names, tally = counting.room(out_keys, source, source.type, None, capacity), counting.tally(out_count)
    fields, rooms = bounds | passing.fields(), {}
    if (place := columns.count_place) is not None:
        rooms[place] = counting.room(outs[place], source, I64, dtypes[place], capacity)
        fields["out_lengths"] = rooms[place].sink
    if columns.folded:
        given, ops = columns.folded_input(), columns.of_folded(columns.ops)
        accumulators = columns.of_folded(columns.for_each(accumulator, "accumulator"))
        bound, held, made = call.fold(
            given, columns.folded_out(outs), ops, None, columns.of_folded(dtypes), accumulators
        )
        kinds = zip(held.members, made.members, strict=True) if len(columns.folded) > 1 else [(held, made)]
        for place, (written, stored) in zip(columns.folded, kinds, strict=True):
            rooms[place] = counting.room(outs[place], columns.input_of(place), written, stored, capacity, rows.shape)
        sinks = [rooms[place].sink for place in columns.folded]
        sink = zip_shortest(sinks) if len(sinks) > 1 else sinks[0]
        groups, length = trial.Bins(source.source), source.items.length
        fold = trial.Fold(ops, bound, held, given.source, length, None, count, groups, passing=passing.for_trial())
        call.try_operator(fold._replace(row_length=rows.length), given.items, sink)
        fields |= {"in_": rows.read(given, length), "out": rows.written(sink, length), "row_length": rows.field()}
        fields |= {"op": bound, "accumulator": held}
    call.run(_native.GROUP_REDUCE, keys=source.items, out_keys=names.sink, out_count=tally.sink, **fields)
    distinct, *totals = counting.results(tally, names, *(rooms[place] for place in sorted(rooms)))
    return distinct, tuple(totals) if columns.is_several else totals[0]


@algorithm
def unique(
    call: Call,
    x: Source,
    *,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    dtype: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The distinct items in ascending order, as `numpy.unique`; with more, the tuple `(items, index, inverse, counts)`.

    `index` has the first position of each, `inverse` the number of each item of `x` among them, and `counts` how often
    each occurs; `dtype` is theirs. Waits for the number of distinct items, unless that is to go to `out_count`.
    """
    source = Input(x)
    source.take(count)
    call.open([source], count, device, stream)
    asked = {"index": return_index, "inverse": return_inverse, "counts": return_counts}
    names = ["items", *(name for name, given in asked.items() if flag(given, f"return_{name}"))]
    outs, counting = dict(zip(names, outputs(out, *names), strict=True)), Counting(call, out_count)
    if count is None and "index" not in outs and "inverse" not in outs:
        follow_memory(call.inputs)
    capacity = min(key_bounds(source.type, None)[1], source.items.length)
    rooms = {"items": counting.room(outs["items"], source, source.type, None, capacity)}
    rooms |= {
        name: counting.room(outs[name], source, I64, dtype, capacity) for name in ("index", "counts") if name in outs
    }
    fields: dict[str, Any] = {_FIELDS[name]: room.sink for name, room in rooms.items()}
    results = {}
    if "inverse" in outs:
        shape = source.whole_shape() if count is None else (source.items.length,)
        results["inverse"], fields["out_inverse"] = call.output(outs["inverse"], shape, I64, source, dtype)
    tally = counting.tally(out_count)
    call.run(_native.DISTINCT, in_=source.items, out_count=tally.sink, **fields)
    results |= zip(rooms, counting.results(tally, *rooms.values()), strict=True)
    return tuple(results[name] for name in names) if len(names) > 1 else results["items"]
