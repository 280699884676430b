"""Histograms, with NumPy's arguments and results."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from warpfold import _native, _promotion, _types
from warpfold._aggregates import extremes, limits, numbers_in
from warpfold._calls import NEW, Call, Input, outputs, row, take_together
from warpfold._iterators import IteratorBase
from warpfold._layout import POSITIONS
from warpfold._native import Array, Iter
from warpfold._operands import Count, leading
from warpfold._operators import bind
from warpfold._types import F16, F32, F64, I64, I128, U64, Type


def _is_sequence(value: Any) -> bool:
    if isinstance(value, (tuple, list, range, IteratorBase)):
        return True
    return _native.is_array(value) and Array(value).shape != ()


def _per_channel(given: Any, item: Type, name: str) -> Sequence[Any]:
    """A sequence of numbers serves every channel, and a tuple of such sequences one each."""
    if not (item.fields and isinstance(given, (tuple, list)) and any(map(_is_sequence, given))):
        return [given] * len(numbers_in(item))
    if len(given) != len(item.fields):
        raise ValueError(f"{name} has {len(given)} members, for {len(item.fields)} channels")
    return given


def _checked_range(low: Any, high: Any) -> tuple[Any, Any]:
    low, high = (end.item() if hasattr(end, "item") else end for end in (low, high))
    if not (math.isfinite(low) and math.isfinite(high)) or low > high:
        raise ValueError(f"the range [{low}, {high}] is not finite, or ends before it starts")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def _rounded(sample: Type, low: Any, high: Any) -> tuple[Any, Any]:
    """As NumPy has it, a narrow real that was clipped to an end of the range is in it."""
    if sample is not F32 and sample is not F16:
        return low, high
    with np.errstate(over="ignore"):
        first, last = (float(np.float32(end) if sample is F32 else np.float16(end)) for end in (low, high))
    return (first, last) if -math.inf < first < last < math.inf else (low, high)


def _ranges(call: Call, samples: Input, given: Any) -> list[tuple[Any, Any]]:
    if given is None:
        return [_checked_range(*((0, 1) if low > high else (low, high))) for low, high in extremes(call, samples)]
    ranges = _per_channel(given, samples.type, "range")
    if not all(_is_sequence(each) and len(each) == 2 for each in ranges):
        raise TypeError(f"range must be the pair (low, high), not {given!r}")
    kinds = numbers_in(samples.type)
    return [_rounded(kind, *_checked_range(*each)) for kind, each in zip(kinds, ranges, strict=True)]


def _bound_type(sample: Type, low: float, high: float) -> Type:
    """Integers are binned exactly between whole numbers."""
    if _promotion.is_integral(sample) and low == int(low) and high == int(high):
        for kind in (I64, U64):
            if limits(kind)[0] <= low and high <= limits(kind)[1]:
                return kind
        if low >= -(1 << 64) and high <= 1 << 64:
            return I128
    return F64


def _even_edges(low: float, high: float, bins: int) -> Iter:
    """As `numpy.linspace` computes them."""
    step = (high - low) / bins
    edge, _ = bind(lambda i: high if i == bins else i * step + low, (I64,), F64, None)
    return POSITIONS.take(bins + 1).map(edge)


def _on_device(call: Call, edges: Any) -> Any:
    """Edges in a list or a NumPy array are checked, and copied to where the samples are."""
    if not isinstance(edges, (tuple, list, range, np.ndarray)):
        return edges
    host = np.asarray(edges)
    if host.dtype.kind == "f" and all(type(edge) is int and 0 <= edge < 1 << 64 for edge in edges):
        host = np.array(edges, np.uint64)  # NumPy would round those on both sides of 2^63
    if host.ndim != 1 or not (host[:-1] <= host[1:]).all():
        raise ValueError("bins must be a number, or 1-D edges that ascend")
    made, _ = call.allocate(host.shape, _types.from_dtype(host.dtype))
    Array(made).write(host.tobytes())
    return made


def _total_type(weights: Input | None) -> Type:
    """That of a sum."""
    return I64 if weights is None else _promotion.named_fold("add", weights.type, None, None, None, None)[2]


def histogram(
    x: Any,
    bins: Any = 10,
    range: Any = None,
    *,
    weights: Any = None,
    closed: bool = True,
    out: Any = None,
    dtype: Any = None,
    count: Count = None,
    device: object = None,
    stream: object = None,
) -> tuple[Any, Any]:
    """`(counts, edges)`, as `numpy.histogram` gives. `bins` is a number of even bins over `range`, or the edges.

    The last bin holds its upper edge unless `closed` is false. A tuple `x` has a channel for each member, and gives a
    tuple of counts and one of edges. Waits to find a missing `range`, and to copy edges from the host.
    """
    samples, scales = Input(x), None if weights is None else Input(weights)
    take_together(count, samples=samples, weights=scales)
    call = Call([samples, scales], None, device, stream)
    item, channels = samples.type, numbers_in(samples.type)
    out_counts, out_edges = outputs(out, "counts", "edges")

    def joined(members: Sequence[Any], join: Any) -> Any:
        return join(members) if item.fields else members[0]

    bounds: list[Iter | None]
    if _is_sequence(bins):
        if range is not None:
            raise TypeError("range is for a number of bins, not for edges")
        edges = joined([_on_device(call, each) for each in _per_channel(bins, item, "bins")], tuple)
        given = row(edges, "bins")
        if not 2 <= given.items.length < _native.ENDLESS:
            raise ValueError("bins must have an end, and at least two edges")
        bins, edge_items, edge_type = given.items.length - 1, given.items, given.type
        bounds = [None, None, edge_items]
    else:
        if isinstance(bins, str) or (bins := operator.index(bins)) < 1:
            raise ValueError(f"bins must be a positive number, or the edges, not {bins!r}")
        ranges = _ranges(call, samples, range)
        kinds = [_bound_type(kind, *ends) for kind, ends in zip(channels, ranges, strict=True)]
        kind = joined(kinds, _types.tuple_of)
        bounds = [_promotion.value_of(joined(ends, tuple), kind, "range") for ends in zip(*ranges, strict=True)]
        edges, edge_type = None, joined([F64] * len(channels), _types.tuple_of)
        edge_items = joined([_even_edges(float(low), float(high), bins) for low, high in ranges], _native.zip)
        bounds.append(None)

    total = joined([_total_type(scales)] * len(channels), _types.tuple_of)
    if dtype is not None and not isinstance(dtype, tuple):
        dtype = joined([dtype] * len(channels), tuple)
    counts, sink = call.output(out_counts, (bins,), total, samples, dtype)
    sink = leading(sink or _native.discard(), bins, "the number of bins")
    call.run(_native.HISTOGRAM, samples.items, sink, *bounds, scales and scales.items, closed)
    if edges is None or out_edges is not NEW:
        edges, sink = call.output(out_edges, (bins + 1,), edge_type, samples)
        if sink is not None:
            call.run(_native.TRANSFORM, edge_items, sink)
    return counts, edges
