"""Searches of sorted items."""

from __future__ import annotations

from typing import Any

from warpfold import _native
from warpfold._algorithms import key_maps
from warpfold._algorithms.orders import Order
from warpfold._arrays.item_types import I64
from warpfold._arrays.layout import Shape, size_of
from warpfold._calls import ordering
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    Count,
    Descending,
    Device,
    DType,
    Operator,
    Result,
    Sink,
    Source,
    Stream,
)
from warpfold._calls.arguments import pair
from warpfold._calls.call import NEW, Call
from warpfold._calls.inputs import Input
from warpfold._iterators import operands
from warpfold._operators.binding import COperator, RawOp

_IN_ROWS = {_native.LOWER_BOUND: _native.SEGMENTED_LOWER_BOUND, _native.UPPER_BOUND: _native.SEGMENTED_UPPER_BOUND}


def _has_rows(held: Input) -> bool:
    return held.shape is not None and len(held.shape) > 1


def _shape_beside_rows(held: Input, sought: Input, counts: Any) -> Shape:
    if counts is not None:
        raise ValueError("count needs sorted to be 1-D")
    rows, shape = held.whole_shape(), sought.known_shape()
    if shape is None or shape[:-1] != rows[:-1]:
        raise ValueError(
            f"sorted has the shape {rows}, so x needs a row for each of its rows, but has the shape {shape or ()}"
        )
    return shape


def _open(call: Call, sorted: Any, x: Any, counts: Any, device: Device | None, stream: Stream | None) -> Shape:
    """Gives the shape of the result."""
    held, sought = Input(sorted), Input(x)
    if _has_rows(held):
        shape = _shape_beside_rows(held, sought, counts)
        call.open([held, sought], None, device, stream)
        return shape
    if held.shape == ():
        raise ValueError("sorted must have an axis, but has the shape ()")
    held_count, count = pair(counts, "count", "sorted's, x's") if isinstance(counts, tuple) else (None, counts)
    if held_count is None and held.is_endless():
        raise ValueError("nothing gives the length of sorted: pass count=(its length, None)")
    held.take(held_count)
    is_scalar = count is None and sought.shape is None and not operands.has_order(sought.source)
    sought.take(1 if is_scalar else count)
    call.open([held, sought], count, device, stream)
    if is_scalar:
        return ()
    shapes = operands.shapes_under_iterators(sought.source) if sought.shape is None else [sought.shape]
    return shapes[0] if len(shapes) == 1 and count is None else (sought.items.length,)


def _search(
    call: Call, which: int, shape: Shape, descending: Descending, key: Any, less: Any, output: tuple[Any, Any]
) -> Any:
    """`output` is the arguments `out` and `dtype`."""
    (held, sought), (out, dtype), order = call.inputs, output, Order(call)
    kind = order.key_by(key, held.type)
    keys = held.items if order.key is None else held.items.map(order.key)
    held_kind, order.key = kind, None
    if ordering.is_built_in(less):
        ordering.check_comparable(kind, sought.type)
    elif not isinstance(less, (COperator, RawOp)):  # which are written for one type, that of the keys
        kind = ordering.common(kind, sought.type)
    if order.see_through(less, descending, kind):
        sought.items = ordering.keyed(sought.items, sought.type, kind, order.key)
        keys = ordering.keyed(keys, held_kind, kind, order.key)
    else:
        order.order_by(less, descending, kind)
    if order.ascending is not None:
        directions = key_maps.directions(descending, kind)
        sought.items = sought.items.map(key_maps.ascending(sought.type, directions, beside=kind))
        keys = keys.map(key_maps.ascending(kind, directions, beside=sought.type))
    result, sink = call.output(NEW if out is None else out, shape, I64, held, dtype)
    fields = {
        "in_": sought.items,
        "sorted": keys,
        "less": order.less,
        "descending": order.descending,
        "out_index": sink,
    }
    if _has_rows(held):
        rows = _native.row_segments(size_of(shape[:-1]), held.whole_shape()[-1])
        call.run(_IN_ROWS[which], segments=rows, k=shape[-1], **fields)
    else:
        call.run(which, **fields)
    return result


@algorithm
def lower_bound(
    call: Call,
    sorted: Source,
    x: Source,
    *,
    descending: Descending = False,
    key: Operator | None = None,
    less: Operator | None = None,
    out: Sink | None = None,
    dtype: DType | None = None,
    count: Count | tuple[Count | None, Count | None] | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """For each item of `x`, how many of `sorted` come before it. As in `bisect`, `key` applies to `sorted` alone.

    With several axes, each row of `x` is sought in its own row of `sorted`, as in `torch.searchsorted`.
    As in NumPy, `sorted` is not checked: if it is out of order, the positions mean nothing.
    """
    shape = _open(call, sorted, x, count, device, stream)
    return _search(call, _native.LOWER_BOUND, shape, descending, key, less, (out, dtype))


@algorithm
def upper_bound(
    call: Call,
    sorted: Source,
    x: Source,
    *,
    descending: Descending = False,
    key: Operator | None = None,
    less: Operator | None = None,
    out: Sink | None = None,
    dtype: DType | None = None,
    count: Count | tuple[Count | None, Count | None] | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """As `lower_bound`, but counting the equal items too. `sorted` is not checked here either."""
    shape = _open(call, sorted, x, count, device, stream)
    return _search(call, _native.UPPER_BOUND, shape, descending, key, less, (out, dtype))
