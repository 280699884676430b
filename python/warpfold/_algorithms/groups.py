"""Reductions of the values that share a key, wherever they lie: through a table of all keys, or else after a sort."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from warpfold import _native
from warpfold._algorithms import key_maps
from warpfold._algorithms.key_box import Box, has_box
from warpfold._arrays.item_types import I64
from warpfold._calls import trial
from warpfold._calls.aggregates import Aggregate, aggregate, extremes, joined_type, passes
from warpfold._calls.call import NEW, Input, outputs, take_together
from warpfold._calls.counted import CountedCall
from warpfold._calls.operands import Count, bounded, converting
from warpfold._iterators.adaptors import zip_shortest
from warpfold._native import Iter
from warpfold._operators.binding import builtin_kind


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
        read = {id(each): each for each, is_count in zip(given, counts, strict=True) if not is_count}
        self.columns = list(map(Input, read.values()))
        self.places = [
            None if is_count else list(read).index(id(each)) for each, is_count in zip(given, counts, strict=True)
        ]

    def for_each(self, given: Any, name: str) -> Sequence[Any]:
        """The part of `out` or `dtype` for each aggregate."""
        if not (self.is_several and isinstance(given, tuple)):
            if self.is_several and name == "out" and given is not NEW and given is not None:
                raise TypeError(f"out must have a tuple for the {len(self.ops)} aggregates")
            return [given] * len(self.ops)
        if len(given) != len(self.ops):
            raise TypeError(f"{name} has {len(given)} members, for {len(self.ops)} aggregates")
        return given


def _in_step(items: Iter, keys: Iter, count: Count) -> Iter:
    """A count's items are endless."""
    return bounded(items.take(keys.length), count) if items.length == _native.ENDLESS else items


def _zipped(members: Sequence[Iter]) -> Iter:
    return members[0] if len(members) == 1 else _native.zip(members)


def _by_table(
    call: CountedCall, box: Box, aggregates: list[Aggregate], sinks: list[Iter], tally: Iter, count: Count
) -> None:
    """The counts come free, as the lengths that tell which keys occur."""
    keys, *columns = (each.items for each in call.inputs)
    slots, lengths = box.slots(keys), call.allocate((box.size,), I64)[1]
    totals = [lengths if each.column is None else call.allocate((box.size,), each.written)[1] for each in aggregates]
    folded = [(each, total) for each, total in zip(aggregates, totals, strict=True) if total is not lengths]
    drops = True  # keys outside the box
    for each in passes(folded or [(aggregates[0], _native.discard().take(box.size))], columns, call.device):
        items = _in_step(each.items, keys, count)
        call.run(_native.REDUCE_BY_INDEX, items, each.sink, each.op, None, each.held, slots, lengths, drops)
    kinds = [I64 if each.column is None else each.written for each in aggregates]
    outs = [
        sink if each.stored is kind else converting(sink, kind)
        for each, kind, sink in zip(aggregates, kinds, sinks[1:], strict=True)
    ]
    call.run(_native.SELECT, _native.zip([box.keys(), *totals]), zip_shortest([sinks[0], *outs]), tally, None, lengths)


def _by_sorting(
    call: CountedCall, box: Box | None, aggregates: list[Aggregate], sinks: list[Iter], tally: Iter, count: Count
) -> None:
    """Keys outside any `box` are dropped first."""
    given = [each.items for each in call.inputs]
    ordered = [call.allocate((given[0].length,), each.type, each)[1] for each in call.inputs]
    if box is not None:
        count, kept = call.allocate((), I64)
        call.run(_native.SELECT, _native.zip(given), _native.zip(ordered), kept, None, box.holds(given[0]))
        given = [bounded(each, count) for each in ordered]
    carried = (_zipped(given[1:]), _zipped(ordered[1:])) if given[1:] else (None, None)
    call.run(_native.SORT, given[0], ordered[0], *carried, None, key_maps.with_one_nan(call.inputs[0].type))
    keys, *columns = (bounded(each, count) for each in ordered)
    for each in passes(list(zip(aggregates, sinks[1:], strict=True)), columns, call.device):
        runs = keys, key_maps.ties(call.inputs[0].type), sinks[0], tally
        call.run(_native.REDUCE_BY_KEY, _in_step(each.items, keys, count), each.sink, each.op, None, each.held, *runs)


def _box(call: CountedCall, keys: Input, key_range: Any) -> Box | None:
    """What is known to hold the keys that count. Finding their range waits, and bytes have few anyway."""
    if key_range is not None:
        return Box.asked(keys.type, key_range)
    if not has_box(keys.type):
        return None
    if call.waits and keys.type.size > 1:
        return Box(keys.type, [(int(low), int(high) + 1) for low, high in extremes(call, keys)])
    return Box.whole(keys.type)


def _fits_table(box: Box, aggregates: list[Aggregate]) -> bool:
    ops, kinds = [each.op for each in aggregates], [each.held for each in aggregates]
    held = joined_type(ops, kinds) if len(aggregates) > 1 else kinds[0]
    return box.size * (held.size + 4) <= _native.MAX_TABLE_BYTES


def group_reduce(
    keys: Any,
    values: Any,
    op: Any = "add",
    *,
    key_range: Any = None,
    out: Any = None,
    out_count: Any = None,
    dtype: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> tuple[Any, Any]:
    """`(keys, totals)`: the distinct keys in ascending order, and a `reduce` of the values of each, as they came.

    `op` is an operator, "count" or "mean". A tuple of those gives a tuple of totals, each of `values`, or of its own
    member if that is a tuple too. `key_range=(low, high)` keeps only the integer keys from `low` and below `high`,
    and spares finding their range. Waits for the number of groups, unless that is to go to `out_count`.
    """
    source, grouping = Input(keys), _Grouping(values, op)
    columns = grouping.columns
    names = ["values"] if len(columns) == 1 else [f"values of column {i}" for i in range(len(columns))]
    take_together(count, keys=source, **dict(zip(names, columns, strict=True)))
    call = CountedCall([source, *columns], out_count, count, device, stream)
    out_keys, out_totals = outputs(out, "keys", "totals")
    outs, dtypes = grouping.for_each(out_totals, "out"), grouping.for_each(dtype, "dtype")
    likes = [source if place is None else columns[place] for place in grouping.places]
    aggregates = [
        aggregate(call, each, place, like, target, kind)
        for each, place, like, target, kind in zip(grouping.ops, grouping.places, likes, outs, dtypes, strict=True)
    ]
    box = _box(call, source, key_range)
    capacity = source.items.length if box is None else min(box.size, source.items.length)
    rooms = [call.room(out_keys, source, source.type, None, capacity)]
    for each, like, target in zip(aggregates, likes, outs, strict=True):
        rooms.append(call.room(target, like, each.written, each.made, capacity))
    sinks, tally = [room.sink for room in rooms], call.tally(out_count)
    for each, like, sink in zip(aggregates, likes, sinks[1:], strict=True):
        if not each.bound.is_in(trial.settled) and not each.is_mean:
            call.try_operator(like, sink, each.op, each.bound, each.held, groups=trial.Bins(source.source))
    if box is not None and _fits_table(box, aggregates):
        _by_table(call, box, aggregates, sinks, tally.sink, count)
    else:
        _by_sorting(call, None if key_range is None else box, aggregates, sinks, tally.sink, count)
    distinct, *totals = call.results(tally, *rooms)
    return distinct, tuple(totals) if grouping.is_several else totals[0]
