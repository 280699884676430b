"""The most extreme items."""

from __future__ import annotations

from warpfold import _native
from warpfold._algorithms.orders import Order
from warpfold._arrays.item_types import I64
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    Count,
    Device,
    Integer,
    Offsets,
    Operator,
    Result,
    Sink,
    Source,
    Stream,
)
from warpfold._calls.arguments import flag
from warpfold._calls.call import Call, outputs
from warpfold._calls.inputs import Input
from warpfold._calls.segments import Cut, is_cut
from warpfold._runtime.tracing import index


@algorithm
def top_k(
    call: Call,
    x: Source,
    k: Integer,
    *,
    largest: bool = True,
    key: Operator | None = None,
    axis: Integer | None = -1,
    offsets: Offsets | None = None,
    num_segments: Integer | None = None,
    out: Sink | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> tuple[Result, Result]:
    """`(values, indices)` of the `k` largest or smallest items, the most extreme first, and equal ones as they came.

    Each row along `axis` gives `k`. So does each segment, padded with zeros and the index -1.
    """
    try:
        k = index(k)
    except TypeError:
        raise TypeError(f"k must be an integer, not {k!r}") from None
    keys = Input(x)
    keys.take(count)
    call.open([keys], count, device, stream)
    order, outs = Order(call), outputs(out, "values", "indices")
    order.key_by(key, keys.type, only_orders=True)
    fields = {"k": k, "key": order.key, "smallest": not flag(largest, "largest")}
    if k < 0:
        raise ValueError(f"k is {k}, which is negative")
    if is_cut(keys.source, keys.shape, cutting := (axis, offsets, num_segments)):
        cut = Cut(call, cutting, out)
        (along,) = cut.along
        if cut.number is None and k > cut.shape[along]:
            raise ValueError(f"k is {k}, past the length of axis {along}, {cut.shape[along]}")
        values, value_sink = cut.each_segment(outs[0], keys.type, keys, k=k)
        indices, index_sink = cut.each_segment(outs[1], I64, keys, k=k)
        cut.run(_native.SEGMENTED_TOP_K, out=value_sink, out_index=index_sink, **fields)
        return values, indices
    if call.ranks is None and k > keys.items.length:
        raise ValueError(f"k is {k}, past the number of items, {keys.items.length}")
    values, value_sink = call.output(outs[0], (k,), keys.type, keys)
    indices, index_sink = call.output(outs[1], (k,), I64, keys)
    call.run_on_all(_native.TOP_K, in_=keys.items, out=value_sink, out_index=index_sink, **fields)
    return values, indices
