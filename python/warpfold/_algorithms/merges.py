"""Merge, and the set operations, which are merges that drop items."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._algorithms.orders import Order, order_of
from warpfold._algorithms.sorts import as_values
from warpfold._calls import ordering
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import AnyArray, Count, Descending, Device, Operator, Result, Sink, Source, Stream
from warpfold._calls.arguments import pair
from warpfold._calls.call import Call, Fields, outputs
from warpfold._calls.counted import Counting
from warpfold._calls.inputs import Input, row, take_together
from warpfold._native import Array, Iter

_KEEP_FROM_FIRST = (_native.SET_INTERSECTION, _native.SET_DIFFERENCE)


def _unite(first: Input, second: Input) -> None:
    if first.type is second.type and isinstance(first.source, Array) and isinstance(second.source, Array):
        return
    kind = ordering.common(first.type, second.type, exact=True)
    for each in (first, second):
        each.items, each.type = ordering.converted(each.items, each.type, kind), kind


class _Inputs:
    """The two sorted inputs, and the values of those that results may come from."""

    def __init__(self, which: int, a: Any, b: Any, values: Any, count: Any) -> None:
        self.which, self.count = which, count
        self.first, self.second = row(a, "a"), row(b, "b")
        _unite(self.first, self.second)
        self.first_values = self.second_values = None
        if values is not None:
            of_a, of_b = pair(values, "values", "a's, b's")
            self.first_values = row(of_a, "values")
            if which not in _KEEP_FROM_FIRST:
                if of_b is None:
                    raise TypeError("values needs b's values too, since results come from both inputs")
                self.second_values = row(of_b, "values")
                _unite(self.first_values, self.second_values)
        counts = (None, None) if count is None else pair(count, "count", "a's, b's")
        take_together(counts[0], keys=self.first, values=self.first_values)
        take_together(counts[1], keys=self.second, values=self.second_values)

    def open(self, call: Call, device: Device | None, stream: Stream | None) -> None:
        call.open([self.first, self.second, self.first_values, self.second_values], self.count, device, stream)

    def most_results(self) -> int:
        length, other_length = self.first.items.length, self.second.items.length
        if self.which == _native.SET_INTERSECTION:
            return min(length, other_length)
        return length if self.which in _KEEP_FROM_FIRST else length + other_length

    def outputs(self, out: Any) -> list[tuple[Any, Input]]:
        """The members of `out`, each with an input like it."""
        models = [self.first] if self.first_values is None else [self.first, self.first_values]
        return list(zip(outputs(out, *("keys", "values")[: len(models)]), models, strict=True))

    def fields(self, order: Order, key_sink: Iter | None, value_sink: Iter | None = None) -> Fields:
        first, second, first_values, second_values = self.first, self.second, self.first_values, self.second_values
        carried: tuple[Any, ...] = (
            first_values and first_values.items,
            second_values and second_values.items,
            first_values and (value_sink or _native.discard()),
        )
        if order.ascending is not None:
            kept_of_second = None if self.which in _KEEP_FROM_FIRST else second.items
            moved = key_sink and first.items, key_sink and kept_of_second, key_sink
            carried, key_sink = tuple(map(as_values, moved, carried)), None
            order.take_keys(first, second)
        values = dict(zip(("in_values", "other_values", "out_values"), carried, strict=True))
        return {"in_": first.items, "other": second.items, "out": key_sink, **order.fields(), **values}


@algorithm
def merge(
    call: Call,
    a: Source,
    b: Source,
    *,
    values: tuple[Source, Source] | None = None,
    descending: Descending = False,
    key: Operator | None = None,
    less: Operator | None = None,
    out: Sink | None = None,
    count: tuple[Count | None, Count | None] | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """What `sort` would give for `a` followed by `b`, both already in that order. `values` and `count` are pairs."""
    inputs = _Inputs(_native.MERGE, a, b, values, count)
    inputs.open(call, device, stream)
    order, shape = order_of(call, key, less, descending), (inputs.most_results(),)
    made = [call.output(each, shape, like.type, like) for each, like in inputs.outputs(out)]
    call.run(_native.MERGE, **inputs.fields(order, *(sink for _, sink in made)))
    return made[0][0] if values is None else (made[0][0], made[1][0])


def _keep_some(call: Call, inputs: _Inputs, order: Order, out: Any, out_count: Any) -> Any:
    counting, most = Counting(call, out_count), inputs.most_results()
    rooms = [counting.room(each, like, like.type, capacity=most) for each, like in inputs.outputs(out)]
    tally = counting.tally(out_count)
    call.run(inputs.which, out_count=tally.sink, **inputs.fields(order, *(room.sink for room in rooms)))
    results = counting.results(tally, *rooms)
    return results[0] if len(results) == 1 else results


@algorithm
def set_union(
    call: Call,
    a: Source,
    b: Source,
    *,
    values: tuple[Source, Source] | None = None,
    descending: Descending = False,
    key: Operator | None = None,
    less: Operator | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    count: tuple[Count | None, Count | None] | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The items of `a`, and those of `b` that have no partner there, in order. Both must already be in that order.

    The k-th repeat of a key in one is the partner of the k-th in the other, as in C++; `numpy.union1d` drops repeats.
    `values` and `count` are pairs, as in `merge`.

    Waits for the length of the result, unless that is to go to `out_count`.
    """
    inputs = _Inputs(_native.SET_UNION, a, b, values, count)
    inputs.open(call, device, stream)
    return _keep_some(call, inputs, order_of(call, key, less, descending), out, out_count)


@algorithm
def set_intersection(
    call: Call,
    a: Source,
    b: Source,
    *,
    values: tuple[Source, Source | None] | None = None,
    descending: Descending = False,
    key: Operator | None = None,
    less: Operator | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    count: tuple[Count | None, Count | None] | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """As `set_union`, but the items of `a` that have a partner in `b`. The values of `b` may be None."""
    inputs = _Inputs(_native.SET_INTERSECTION, a, b, values, count)
    inputs.open(call, device, stream)
    return _keep_some(call, inputs, order_of(call, key, less, descending), out, out_count)


@algorithm
def set_difference(
    call: Call,
    a: Source,
    b: Source,
    *,
    values: tuple[Source, Source | None] | None = None,
    descending: Descending = False,
    key: Operator | None = None,
    less: Operator | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    count: tuple[Count | None, Count | None] | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """As `set_union`, but the items of `a` that have no partner in `b`. The values of `b` may be None."""
    inputs = _Inputs(_native.SET_DIFFERENCE, a, b, values, count)
    inputs.open(call, device, stream)
    return _keep_some(call, inputs, order_of(call, key, less, descending), out, out_count)


@algorithm
def set_symmetric_difference(
    call: Call,
    a: Source,
    b: Source,
    *,
    values: tuple[Source, Source] | None = None,
    descending: Descending = False,
    key: Operator | None = None,
    less: Operator | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    count: tuple[Count | None, Count | None] | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """As `set_union`, but the items of either that have no partner in the other."""
    inputs = _Inputs(_native.SET_SYMMETRIC_DIFFERENCE, a, b, values, count)
    inputs.open(call, device, stream)
    return _keep_some(call, inputs, order_of(call, key, less, descending), out, out_count)
