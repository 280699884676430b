"""Sorts, merge, searches and top-k that return arrays."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from warpfold import _native
from warpfold._algorithms import key_maps
from warpfold._arrays import host_values
from warpfold._arrays.item_types import I64, Type
from warpfold._calls import operands, ordering, promotion
from warpfold._calls.call import NEW, Call, Input, Ranks, pair, row, take_together
from warpfold._calls.operands import Count, flag
from warpfold._calls.segments import Cut, Cutting, Output, is_cut
from warpfold._iterators.adaptors import zip_shortest
from warpfold._native import ENDLESS, Array, Iter, Op
from warpfold._operators import functions
from warpfold._operators.binding import COperator, RawOp, bind
from warpfold._operators.translate.dialect import Dialect

Descending = bool | Sequence[Any]  # for all members of a key, or for each

_NOWHERE = _native.constant(I64, b"\xff" * I64.size)


class _Call(Call):
    """A call with an order."""

    __slots__ = ("ascending", "descending", "key", "less")

    def __init__(
        self, inputs: list[Input | None], count: object, device: object, stream: object, ranks: Ranks | None = None
    ) -> None:
        super().__init__(inputs, count, device, stream, ranks)
        self.key: Op | None = None
        self.less: Op | None = None
        self.descending = False
        self.ascending: Op | None = None  # a further key, where the members of one differ in direction

    def key_by(self, key: Any, item: Type, only_orders: bool = False) -> Type:
        """Gives the type of the keys. `only_orders` says that nothing sees their values."""
        if key is None:
            return item
        dialect = Dialect.KEY if only_orders else Dialect.PYTHON
        self.key, kind = bind(key, functions.parameters(key, item), None, self.device, dialect)
        if kind is None:
            raise TypeError("key must return a value, of a type that can be inferred")
        self.reach(self.key)
        return kind

    def order_by(self, less: Any, descending: Descending, key: Type) -> None:
        self.less, reverses = ordering.comparator(less, key, self.device)
        self.reach(self.less)
        directions = descending if descending is False else key_maps.directions(descending, key)
        if isinstance(directions, bool):
            self.descending = directions != reverses
        elif self.less is None:
            self.descending, self.ascending = reverses, key_maps.ascending(key, directions)
        else:
            raise TypeError("descending has a direction for each member of a key, but less compares whole keys")

    def take_keys(self, *inputs: Input) -> None:
        """Replaces the items by their keys, for an order that `ascending` has a part in."""
        assert self.ascending is not None
        for each in inputs:
            each.items = (each.items if self.key is None else each.items.map(self.key)).map(self.ascending)
        self.key = None

    def moved(self, out: Any, length: int, items: Input, cut: Cut | None) -> Output:
        if cut is None:
            return self.output(out, (length,), items.type, items)
        return cut.each_item(out, items.type, items, items.items)

    def reordered(
        self, out: Any, length: int, keys: Input, values: Input | None, cut: Cut | None = None
    ) -> tuple[Any, Any, Any]:
        """The result of a sort or merge, and where its keys and its values are written."""
        if values is None:
            return *self.moved(NEW if out is None else out, length, keys, cut), None
        outs = (NEW, NEW) if out is None else pair(out, "out", "keys, values")
        out_keys, key_sink = self.moved(outs[0], length, keys, cut)
        out_values, value_sink = self.moved(outs[1], length, values, cut)
        return (out_keys, out_values), key_sink, value_sink or _native.discard()


def _as_values(items: Iter | None, values: Iter | None) -> Iter | None:
    """The C library takes one key, so under two the items travel with the values."""
    members = [each for each in (items, values) if each is not None]
    return zip_shortest(members) if len(members) > 1 else next(iter(members), None)


def sort(
    x: Any,
    *,
    values: Any = None,
    descending: Descending = False,
    key: Any = None,
    less: Any = None,
    axis: int | None = -1,
    offsets: Any = None,
    num_segments: int | None = None,
    out: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The items of `x` in order, equal ones as they came. With `values`, which move with them, `(items, values)`.

    Items are ordered by `key(item)`, and keys by `less(a, b)`; by default NaNs come last, and tuples and structs go
    member by member, for each of which `descending` may have a direction. `out=x` sorts in place. Each row along
    `axis`, or each segment, is sorted by itself.
    """
    call = open_call(x, values, count, device, stream)
    return sort_inputs(call, descending, key, less, out, (axis, offsets, num_segments))


def open_call(x: Any, values: Any, count: Count, device: object, stream: object, ranks: Ranks | None = None) -> _Call:
    """For a sort or a top-k. `values` may be None."""
    keys, carried = Input(x), None if values is None else Input(values)
    if carried is None:
        keys.take(count)
    else:
        take_together(count, keys=keys, values=carried)
    return _Call([keys, carried], count, device, stream, ranks)


def sort_inputs(call: _Call, descending: Descending, key: Any, less: Any, out: Any, cutting: Cutting) -> Any:
    keys, count = call.inputs[0], call.count
    carried = call.inputs[1] if len(call.inputs) > 1 else None
    call.order_by(less, descending, call.key_by(key, keys.type, only_orders=less is None))
    shape = carried.shape if carried and keys.shape is None else keys.shape
    source = keys.source if carried is None else (keys.source, carried.source)
    cut = Cut(call, cutting, count, out) if is_cut(source, shape, cutting) else None
    made, key_sink, value_sink = call.reordered(out, keys.items.length, keys, carried, cut)
    moved = None if carried is None else carried.items
    if call.ascending is not None:
        moved = _as_values(key_sink and keys.items, moved)
        key_sink, value_sink = None, _as_values(key_sink, value_sink)
        call.take_keys(keys)
    fields = key_sink, moved, value_sink, call.less, call.key, call.descending
    if cut is None:
        call.run_on_all(_native.SORT, keys.items, *fields)
    else:
        cut.run(_native.SEGMENTED_SORT, *fields)
    return made


def argsort(
    x: Any,
    *,
    descending: Descending = False,
    key: Any = None,
    less: Any = None,
    axis: int | None = -1,
    offsets: Any = None,
    num_segments: int | None = None,
    out: Any = None,
    dtype: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The position in its row or segment of each item that `sort` would give, as int64 by default."""
    keys = Input(x)
    keys.take(count)
    call = _Call([keys], count, device, stream)
    call.order_by(less, descending, call.key_by(key, keys.type, only_orders=less is None))
    if is_cut(keys.source, keys.shape, cutting := (axis, offsets, num_segments)):
        cut = Cut(call, cutting, count, out)
        if out is None and cut.number is not None and dtype is not None:
            host_values.pack(promotion.named_type(dtype), -1)  # raises if the position of no item does not fit
        out, sink = cut.each_item(NEW if out is None else out, I64, keys, _NOWHERE, dtype, dtype is not None)
        if call.ascending is not None:
            call.take_keys(keys)
        cut.run(_native.SEGMENTED_ARG_SORT, sink, None, call.less, call.key, call.descending)
        return out
    out, sink = call.output(NEW if out is None else out, (keys.items.length,), I64, keys, dtype)
    if call.ascending is not None:
        call.take_keys(keys)
    call.run(_native.ARG_SORT, keys.items, sink, None, call.less, call.key, call.descending)
    return out


def _unite(first: Input, second: Input) -> None:
    if first.type is second.type and type(first.source) is type(second.source) is Array:
        return
    kind = ordering.common(first.type, second.type, exact=True)
    for each in (first, second):
        each.items, each.type = ordering.converted(each.items, each.type, kind), kind


def merge(
    a: Any,
    b: Any,
    *,
    values: tuple[Any, Any] | None = None,
    descending: Descending = False,
    key: Any = None,
    less: Any = None,
    out: Any = None,
    count: tuple[Count, Count] | None = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """What `sort` would give for `a` followed by `b`, both already in that order. `values` and `count` are pairs."""
    first, second = row(a, "a"), row(b, "b")
    _unite(first, second)
    first_values = second_values = None
    if values is not None:
        first_values, second_values = (row(each, "values") for each in pair(values, "values", "a's, b's"))
        _unite(first_values, second_values)
    counts = (None, None) if count is None else pair(count, "count", "a's, b's")
    take_together(counts[0], keys=first, values=first_values)
    take_together(counts[1], keys=second, values=second_values)
    call = _Call([first, second, first_values, second_values], count, device, stream)
    call.order_by(less, descending, call.key_by(key, first.type, only_orders=less is None))
    out, key_sink, value_sink = call.reordered(out, first.items.length + second.items.length, first, first_values)
    carried: tuple[Any, ...] = first_values and first_values.items, second_values and second_values.items, value_sink
    if call.ascending is not None:
        moved = key_sink and first.items, key_sink and second.items, key_sink
        carried, key_sink = tuple(map(_as_values, moved, carried)), None
        call.take_keys(first, second)
    call.run(_native.MERGE, first.items, second.items, key_sink, *carried, call.less, call.key, call.descending)
    return out


def _search(
    algorithm: int,
    sorted: Any,
    x: Any,
    descending: Descending,
    key: Any,
    less: Any,
    out: Any,
    dtype: Any,
    count: Any,
    device: object,
    stream: object,
) -> Any:
    held, sought = row(sorted, "sorted"), Input(x)
    held_count, count = pair(count, "count", "sorted's, x's") if isinstance(count, tuple) else (None, count)
    if held_count is None and held.items.length == ENDLESS:
        raise ValueError("nothing gives the length of sorted: pass count=(its length, None)")
    held.take(held_count)
    is_scalar = count is None and sought.shape is None and not operands.has_order(sought.source)
    sought.take(1 if is_scalar else count)
    shape = () if is_scalar else (sought.items.length,) if sought.shape is None or count is not None else sought.shape

    call = _Call([held, sought], count, device, stream)
    kind = call.key_by(key, held.type)
    keys = held.items if call.key is None else held.items.map(call.key)
    if ordering.is_built_in(less):
        ordering.check_comparable(kind, sought.type)
    elif not isinstance(less, (COperator, RawOp)):  # which are written for one type, that of the keys
        kind = ordering.common(kind, sought.type)
    call.order_by(less, descending, kind)
    if call.ascending is not None:
        directions = key_maps.directions(descending, kind)
        sought.items = sought.items.map(key_maps.ascending(sought.type, directions, beside=kind))
        keys = keys.map(key_maps.ascending(kind, directions, beside=sought.type))
    out, sink = call.output(NEW if out is None else out, shape, I64, held, dtype)
    call.run(algorithm, sought.items, keys, sink, call.less, call.descending)
    return out


def lower_bound(
    sorted: Any,
    x: Any,
    *,
    descending: Descending = False,
    key: Any = None,
    less: Any = None,
    out: Any = None,
    dtype: Any = None,
    count: Count | tuple[Count, Count] = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """For each item of `x`, how many of `sorted` come before it. As in `bisect`, `key` applies to `sorted` alone."""
    return _search(_native.LOWER_BOUND, sorted, x, descending, key, less, out, dtype, count, device, stream)


def upper_bound(
    sorted: Any,
    x: Any,
    *,
    descending: Descending = False,
    key: Any = None,
    less: Any = None,
    out: Any = None,
    dtype: Any = None,
    count: Count | tuple[Count, Count] = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """As `lower_bound`, but counting the equal items too."""
    return _search(_native.UPPER_BOUND, sorted, x, descending, key, less, out, dtype, count, device, stream)


def _top_k_of_each(call: _Call, cut: Cut, k: int, largest: bool, outs: tuple[Any, Any]) -> tuple[Any, Any]:
    if k < 0:
        raise ValueError(f"k is {k}, which is negative")
    if cut.number is None and k > cut.shape[cut.axis]:
        raise ValueError(f"k is {k}, past the length of axis {cut.axis}, {cut.shape[cut.axis]}")
    keys = call.inputs[0]
    values, value_sink = cut.each_segment(outs[0], keys.type, keys, k=k)
    indices, index_sink = cut.each_segment(outs[1], I64, keys, k=k)
    cut.run(_native.SEGMENTED_TOP_K, index_sink, value_sink, k, call.key, not flag(largest, "largest"))
    return values, indices


def _prepare_top_k(call: _Call, key: Any, out: Any) -> tuple[Any, Any]:
    """Binds the key, and gives the two outputs."""
    call.key_by(key, call.inputs[0].type, only_orders=True)
    return (NEW, NEW) if out is None else pair(out, "out", "values, indices")


def top_k_of_all(call: _Call, k: int, largest: bool, key: Any, out: Any) -> tuple[Any, Any]:
    keys, outs = call.inputs[0], _prepare_top_k(call, key, out)
    most = keys.items.length if call.ranks is None else ENDLESS  # the other ranks have items too
    length = min(max(operator.index(k), 0), most)
    call.has_spare |= length != k  # so that the C library is reached, and refuses `k`
    values, value_sink = call.output(outs[0], (length,), keys.type, keys)
    indices, index_sink = call.output(outs[1], (length,), I64, keys)
    call.run_on_all(_native.TOP_K, keys.items, index_sink, value_sink, k, call.key, not flag(largest, "largest"))
    return values, indices


def top_k(
    x: Any,
    k: int,
    *,
    largest: bool = True,
    key: Any = None,
    axis: int | None = -1,
    offsets: Any = None,
    num_segments: int | None = None,
    out: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> tuple[Any, Any]:
    """`(values, indices)` of the `k` largest or smallest items, the most extreme first, and equal ones as they came.

    Each row along `axis` gives `k`. So does each segment, padded with zeros and the index -1.
    """
    call = open_call(x, None, count, device, stream)
    keys = call.inputs[0]
    if is_cut(keys.source, keys.shape, cutting := (axis, offsets, num_segments)):
        outs = _prepare_top_k(call, key, out)
        return _top_k_of_each(call, Cut(call, cutting, count, out), operator.index(k), largest, outs)
    return top_k_of_all(call, k, largest, key, out)
