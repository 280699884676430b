"""Sorts."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._algorithms.orders import Order, order_of
from warpfold._arrays import host_values
from warpfold._arrays.item_types import I64
from warpfold._calls import promotion
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    Count,
    Descending,
    Device,
    DType,
    Integer,
    Offsets,
    Operator,
    Result,
    Sink,
    Source,
    Stream,
)
from warpfold._calls.call import NEW, Call, outputs
from warpfold._calls.inputs import Input
from warpfold._calls.rows import Rows, take_rows
from warpfold._calls.segments import Cut, Cutting, Output, is_cut
from warpfold._iterators.operands import shapes_under_iterators, zip_shortest
from warpfold._native import CPU, Iter

_LEAST_RADIX_ROW = 256
_NOWHERE = _native.constant(I64, b"\xff" * I64.size)


def _compares(cut: Cut | None) -> bool:
    """Whether the rows are so short that a GPU sorts them by comparing."""
    if cut is None or cut.number is not None or cut.call.device == CPU:
        return False
    return cut.shape[cut.along[0]] < _LEAST_RADIX_ROW


def _moved(call: Call, out: Any, length: int, items: Input, cut: Cut | None) -> Output:
    if cut is None:
        return call.output(out, (length,), items.type, items)
    return cut.each_item(out, items.type, items, items.items)


def _reordered(
    call: Call, out: Any, length: int, keys: Input, values: Input | None, cut: Cut | None = None
) -> tuple[Any, Any, Any]:
    """The result of a sort or merge, and where its keys and its values are written."""
    if values is None:
        return *_moved(call, NEW if out is None else out, length, keys, cut), None
    outs = outputs(out, "keys", "values")
    out_keys, key_sink = _moved(call, outs[0], length, keys, cut)
    out_values, value_sink = _moved(call, outs[1], length, values, cut)
    return (out_keys, out_values), key_sink, value_sink or _native.discard()


def as_values(items: Iter | None, values: Iter | None) -> Iter | None:
    """The C library takes one key, so under two the items travel with the values."""
    members = [each for each in (items, values) if each is not None]
    return zip_shortest(members) if len(members) > 1 else next(iter(members), None)


def _run_sort(call: Call, cut: Cut | None, order: Order, keys: Input, **fields: Any) -> None:
    if cut is None:
        call.run_on_all(_native.SORT, in_=keys.items, **order.fields(), **fields)
    else:
        cut.run(_native.SEGMENTED_SORT, **order.fields(), **fields)


def _sort_rows(
    call: Call, values: Input, rows: Rows, cutting: Cutting, out: Any, ordering: tuple[Any, Any, Descending]
) -> tuple[Result, Result]:
    """The call is open for the keys alone, which a cut may walk in another way than their rows."""
    keys, length = call.inputs[0], call.inputs[0].items.length
    rows.check_one_rank(call)
    call.reach(values.items)
    cut = Cut(call, cutting, None, in_c_order=True) if is_cut(keys.source, keys.shape, cutting) else None
    call.inputs.append(values)
    order, outs = order_of(call, *ordering, _compares(cut)), outputs(out, "keys", "values")
    out_keys, key_sink = _moved(call, outs[0], length, keys, cut)
    if cut is None:
        out_rows, row_sink = rows.output(call, outs[1], length, values.type, values)
    else:
        out_rows, row_sink = cut.each_row(outs[1], values, rows)
    moved = {"in_values": rows.read(values, length), "out_values": row_sink or _native.discard()}
    if order.ascending is None:
        _run_sort(call, cut, order, keys, out=key_sink, **moved, row_length=rows.field())
        return out_keys, out_rows
    items = keys.items  # they cannot travel with rows, and go last in case they are sorted in place
    order.take_keys(keys)
    _run_sort(call, cut, order, keys, **moved, row_length=rows.field())
    if key_sink is not None:
        _run_sort(call, cut, order, keys, in_values=items, out_values=key_sink)
    return out_keys, out_rows


@algorithm
def sort(
    call: Call,
    x: Source,
    *,
    values: Source | None = None,
    descending: Descending = False,
    key: Operator | None = None,
    less: Operator | None = None,
    axis: Integer | None = -1,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The items of `x` in order, equal ones as they came. With `values`, which move with them, `(items, values)`.

    Items are ordered by `key(item)`, and keys by `less(a, b)`; by default NaNs come last, and tuples and structs go
    member by member, for each of which `descending` may have a direction. `out=x` sorts in place. Each row along
    `axis`, or each segment, is sorted by itself. `values` with further axes than `x` are rows, which move whole.
    """
    keys, carried = Input(x), None if values is None else Input(values)
    has_one_axis = not keys.is_endless() and not shapes_under_iterators(keys.source)
    rows = take_rows(count, keys, carried, keys=keys, values=carried)
    if carried is not None and rows.shape:
        call.open([keys], count, device, stream)
        return _sort_rows(call, carried, rows, (axis, offsets, num_segments), out, (key, less, descending))
    call.open([keys, carried], count, device, stream)
    shape, cutting = carried.shape if carried and keys.shape is None else keys.shape, (axis, offsets, num_segments)
    source = keys.source if carried is None or has_one_axis else (keys.source, carried.source)
    cut = Cut(call, cutting, out) if is_cut(source, shape, cutting) else None
    order = order_of(call, key, less, descending, _compares(cut))
    result, key_sink, value_sink = _reordered(call, out, keys.items.length, keys, carried, cut)
    moved = None if carried is None else carried.items
    if order.ascending is not None:
        moved = as_values(key_sink and keys.items, moved)
        key_sink, value_sink = None, as_values(key_sink, value_sink)
        order.take_keys(keys)
    _run_sort(call, cut, order, keys, in_values=moved, out=key_sink, out_values=value_sink)
    return result


@algorithm
def argsort(
    call: Call,
    x: Source,
    *,
    descending: Descending = False,
    key: Operator | None = None,
    less: Operator | None = None,
    axis: Integer | None = -1,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    dtype: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The position in its row or segment of each item that `sort` would give, as int64 by default."""
    keys = Input(x)
    keys.take(count)
    call.open([keys], count, device, stream)
    cutting = axis, offsets, num_segments
    cut = Cut(call, cutting, out) if is_cut(keys.source, keys.shape, cutting) else None
    order, target = order_of(call, key, less, descending, _compares(cut)), NEW if out is None else out
    if cut is None:
        result, sink = call.output(target, (keys.items.length,), I64, keys, dtype)
    else:
        if out is None and cut.number is not None and dtype is not None:
            host_values.pack(promotion.named_type(dtype), -1)  # raises if the position of no item does not fit
        result, sink = cut.each_item(target, I64, keys, _NOWHERE, dtype, dtype is not None)
    if order.ascending is not None:
        order.take_keys(keys)
    if cut is None:
        call.run(_native.ARG_SORT, in_=keys.items, out_index=sink, **order.fields())
    else:
        cut.run(_native.SEGMENTED_ARG_SORT, out_index=sink, **order.fields())
    return result
