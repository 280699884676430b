"""Reductions of the values that share a key, wherever they lie: through a table of all keys, or else after a sort."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from warpfold import _native
from warpfold._algorithms import key_maps
from warpfold._algorithms.key_box import Box, has_box
from warpfold._arrays.item_types import I64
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
)
from warpfold._calls.call import NEW, Call, outputs
from warpfold._calls.counted import Counting
from warpfold._calls.inputs import Input, take_together
from warpfold._calls.limits import Aggregate, aggregate, extremes, joined_type, passes, read_extremes
from warpfold._iterators.operands import zip_shortest
from warpfold._native import Array, Iter
from warpfold._operators.binding import builtin_kind
from warpfold._runtime.tracing import recorded


def _place_in(columns: list[Any], column: Any) -> int:
    """It is added unless it is there."""
    for place, each in enumerate(columns):
        if each is column or recorded(operator.is_)(each, column):
            return place
    columns.append(column)
    return len(columns) - 1


class _Grouping:
    """The aggregates of a call, and the distinct columns of values that they read."""

    def __init__(self, values: Any, op: Any) -> None:
        self.is_several = isinstance(op, (tuple, list))
        if not self.is_several and isinstance(values, tuple) and (isinstance(op, str) or builtin_kind(op)):
            self.is_several, op = True, [op] * len(values)
        self.ops = list(op) if self.is_several else [op]
        given = values if self.is_several and isinstance(values, tuple) else [values] * len(self.ops)
        if len(given) != len(self.ops) or not given:
            raise ValueError(f"{len(self.ops)} aggregates cannot be paired with {len(given)} columns of values")
        counts = [isinstance(each, str) and each == "count" for each in self.ops]
        read: list[Any] = []
        self.places = [
            None if is_count else _place_in(read, each) for each, is_count in zip(given, counts, strict=True)
        ]
        self.columns = list(map(Input, read))

    def for_each(self, given: Any, name: str) -> Sequence[Any]:
        """The part of `out` or `dtype` for each aggregate."""
        if not (self.is_several and isinstance(given, tuple)):
            if self.is_several and name == "out" and given is not NEW and given is not None:
                raise TypeError(f"out must have a tuple for the {len(self.ops)} aggregates")
            return [given] * len(self.ops)
        if len(given) != len(self.ops):
            raise TypeError(f"{name} has {len(given)} members, for {len(self.ops)} aggregates")
        return given


def _in_step(items: Iter, keys: Iter, count: Any) -> Iter:
    """A count's items are endless."""
    return arguments.bounded(items.take(keys.length), count) if items.length == _native.ENDLESS else items


def _zipped(members: Sequence[Iter]) -> Iter:
    return members[0] if len(members) == 1 else _native.zip(*members)


def _by_table(call: Call, box: Box, aggregates: list[Aggregate], sinks: list[Iter], tally: Iter, count: Any) -> None:
    """The counts come free, as the lengths that tell which keys occur."""
    keys, *columns = (each.items for each in call.inputs)
    slots, lengths = box.slots(keys), call.allocate((box.size,), I64)[1]
    totals = [lengths if each.column is None else call.allocate((box.size,), each.written)[1] for each in aggregates]
    folded = [(each, total) for each, total in zip(aggregates, totals, strict=True) if total is not lengths]
    for each in passes(folded or [(aggregates[0], _native.discard().take(box.size))], columns, call.device):
        items = _in_step(each.items, keys, count)
        call.run(
            _native.REDUCE_BY_INDEX,
            in_=items,
            indices=slots,
            drop=True,
            op=each.op,
            accumulator=each.held,
            out=each.sink,
            out_lengths=lengths,
        )
    kinds = [I64 if each.column is None else each.written for each in aggregates]
    outs = [
        sink if each.stored is kind else arguments.converting(sink, kind)
        for each, kind, sink in zip(aggregates, kinds, sinks[1:], strict=True)
    ]
    rows, sink = _native.zip(box.keys(), *totals), zip_shortest([sinks[0], *outs])
    call.run(_native.SELECT, in_=rows, flags=lengths, out=sink, out_count=tally)


def _by_sorting(
    call: Call, box: Box | None, aggregates: list[Aggregate], sinks: list[Iter], tally: Iter, count: Any
) -> None:
    """Keys outside any `box` are dropped first."""
    given = [each.items for each in call.inputs]
    ordered = [call.allocate((given[0].length,), each.type, each)[1] for each in call.inputs]
    if box is not None:
        count, inside = call.empty((), I64), box.holds(given[0])
        call.run(
            _native.SELECT, in_=_native.zip(*given), flags=inside, out=_native.zip(*ordered), out_count=count.items()
        )
        given = [arguments.bounded(each, count) for each in ordered]
    key = call.inputs[0].type
    carried = {"in_values": _zipped(given[1:]), "out_values": _zipped(ordered[1:])} if given[1:] else {}
    call.run(_native.SORT, in_=given[0], key=key_maps.with_one_nan(key), out=ordered[0], **carried)
    keys, *columns = (arguments.bounded(each, count) for each in ordered)
    for each in passes(list(zip(aggregates, sinks[1:], strict=True)), columns, call.device):
        call.run(
            _native.REDUCE_BY_KEY,
            in_=_in_step(each.items, keys, count),
            keys=keys,
            equal=key_maps.ties(key),
            op=each.op,
            accumulator=each.held,
            out=each.sink,
            out_keys=sinks[0],
            out_count=tally,
        )


def _fits_table(box: Box, aggregates: list[Aggregate]) -> bool:
    ops, kinds = [each.op for each in aggregates], [each.held for each in aggregates]
    held = joined_type(ops, kinds) if len(aggregates) > 1 else kinds[0]
    return box.size * (held.size + 4) <= _native.MAX_TABLE_BYTES


def _open(call: Call, keys: Any, values: Any, op: Any, count: Any, device: Any, stream: Any) -> _Grouping:
    source, grouping = Input(keys), _Grouping(values, op)
    columns = grouping.columns
    names = ["values"] if len(columns) == 1 else [f"values of column {i}" for i in range(len(columns))]
    take_together(count, keys=source, **dict(zip(names, columns, strict=True)))
    call.open([source, *columns], count, device, stream)
    return grouping


def _reduce(
    call: Call, grouping: _Grouping, box: Box | None, drops: bool, output: tuple[Any, Any, Any]
) -> tuple[Any, Any]:
    """`box` holds the keys that count, which are all unless it `drops`. `output` is `out`, `out_count` and `dtype`."""
    (source, *columns), (out, out_count, dtype) = call.inputs, output
    counting, (out_keys, out_totals) = Counting(call, out_count), outputs(out, "keys", "totals")
    outs, dtypes = grouping.for_each(out_totals, "out"), grouping.for_each(dtype, "dtype")
    likes = [source if place is None else columns[place] for place in grouping.places]
    aggregates = [
        aggregate(call, each, place, like, target, kind)
        for each, place, like, target, kind in zip(grouping.ops, grouping.places, likes, outs, dtypes, strict=True)
    ]
    capacity = source.items.length if box is None else min(box.size, source.items.length)
    rooms = [counting.room(out_keys, source, source.type, None, capacity)]
    for each, like, target in zip(aggregates, likes, outs, strict=True):
        rooms.append(counting.room(target, like, each.written, each.made, capacity))
    sinks, tally = [room.sink for room in rooms], counting.tally(out_count)
    for each, like, sink in zip(aggregates, likes, sinks[1:], strict=True):
        if not each.is_mean:
            groups = trial.Bins(source.source)
            fold = trial.Fold(each.op, each.bound, each.held, like.source, like.items.length, None, call.count, groups)
            call.try_operator(fold, like.items, sink)
    if box is not None and _fits_table(box, aggregates):
        _by_table(call, box, aggregates, sinks, tally.sink, call.count)
    else:
        _by_sorting(call, box if drops else None, aggregates, sinks, tally.sink, call.count)
    distinct, *totals = counting.results(tally, *rooms)
    return distinct, tuple(totals) if grouping.is_several else totals[0]


def _found_spans(found: tuple[Array, ...]) -> tuple[tuple[int, int], ...]:
    return tuple((int(low), int(high) + 1) for low, high in read_extremes(found))


@algorithm
def _within_spans(call: Call, spans: Any, out: Any, dtype: Any, *given: Any) -> tuple[Any, Any]:
    grouping = _open(call, *given)
    return _reduce(call, grouping, Box(call.inputs[0].type, spans), False, (out, None, dtype))


@algorithm
def group_reduce(
    call: Call,
    keys: Source,
    values: Source | None,
    op: Operator | Sequence[Operator] = "add",
    *,
    key_range: Sequence[Integer] | Sequence[Sequence[Integer]] | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    dtype: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> tuple[Result, Result]:
    """`(keys, totals)`: the distinct keys in ascending order, and a `reduce` of the values of each, as they came.

    `op` is an operator, "count" or "mean". A tuple of those gives a tuple of totals, each of `values`, or of its own
    member if that is a tuple too. `key_range=(low, high)` keeps only the integer keys from `low` and below `high`,
    and spares finding their range. Waits for the number of groups, unless that is to go to `out_count`.
    """
    given = keys, values, op, count, device, stream
    grouping = _open(call, *given)
    key, output = call.inputs[0].type, (out, out_count, dtype)
    if key_range is not None:
        return _reduce(call, grouping, Box.asked(key, key_range), True, output)
    if not has_box(key):
        return _reduce(call, grouping, None, False, output)
    whole = Box.whole(key)
    if out_count is not None or key.size == 1:  # finding the keys' range waits, and bytes have few anyway
        return _reduce(call, grouping, whole, False, output)
    spans = call.trace.effect(_found_spans, extremes(call, call.inputs[0]), stand_in=tuple(whole.spans))
    result: tuple[Result, Result] = call.continue_with(_within_spans, spans, out, dtype, *given)
    return result
