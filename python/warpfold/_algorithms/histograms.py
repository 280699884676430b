"""Histograms, with NumPy's arguments and results."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._algorithms.histogram_bins import EvenBins, comparable_edges, even_bins
from warpfold._arrays import item_types
from warpfold._arrays.item_types import I64, Type
from warpfold._calls import accumulators, casting, promotion
from warpfold._calls.aggregates import extremes, map_numbers, numbers_in
from warpfold._calls.call import NEW, Call, Input, Ranks, outputs, row, take_together
from warpfold._calls.operands import Count, as_output, flag, leading
from warpfold._iterators import IteratorBase
from warpfold._native import Array, Iter
from warpfold._runtime.tuples import NamedTuple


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


def _ranges(call: Call, samples: Input, given: Any) -> Sequence[Any]:
    if given is None:
        return [(0, 1) if low > high else (low, high) for low, high in _typed_extremes(call, samples)]
    ranges = _per_channel(given, samples.type, "range")
    if not all(_is_sequence(each) and len(each) == 2 for each in ranges):
        raise TypeError(f"range must be the pair (low, high), not {given!r}")
    return ranges


def _typed_extremes(call: Call, samples: Input) -> list[tuple[Any, Any]]:
    """In the samples' own dtype, since NumPy computes the edges in that of the range."""
    found = zip(numbers_in(samples.type), extremes(call, samples), strict=True)
    return [
        (np.float16(low), np.float16(high)) if kind is item_types.F16 else (low, high) for kind, (low, high) in found
    ]


def _copied(call: Call, host: np.ndarray[Any, Any]) -> Any:
    made, _ = call.allocate(host.shape, item_types.from_dtype(host.dtype))
    Array(made).write(host.tobytes())
    return made


class _Rule(NamedTuple):
    """The arguments of the C function that say which bin: bounds, or edges."""

    lower: Iter | None = None
    upper: Iter | None = None
    edges: Iter | None = None
    f32_edges: bool = False
    is_open: bool = False  # whatever `closed` says


def _joined(item: Type, members: Sequence[Any], join: Callable[[Any], Any] = _native.zip) -> Any:
    return join(members) if item.fields else members[0]


def _exact_rule(call: Call, sample: Type, edges: Sequence[Any]) -> _Rule:
    """For edges that no dtype holds."""
    hosts, join, is_open = comparable_edges(sample, edges)
    columns = [Input(_copied(call, host)).items for host in hosts]
    return _Rule(edges=columns[0] if join is None else _native.zip(columns).map(join), is_open=is_open)


def _given_edges(call: Call, sample: Type, edges: Any) -> tuple[Any, _Rule | None]:
    """Edges in a list or a NumPy array are checked, and copied to where the samples are. If that rounds one, the
    samples are counted by a rule apart."""
    if not isinstance(edges, (tuple, list, range, np.ndarray)):
        return edges, None
    host, numbers = np.asarray(edges), None
    if host.ndim == 1 and host.dtype.kind in "fO" and (host is not edges or host.dtype.kind == "O"):
        numbers = [edge.item() if isinstance(edge, np.generic) else edge for edge in edges]
        if all(type(edge) is int and 0 <= edge < 1 << 64 for edge in numbers):
            host = np.array(numbers, np.uint64)  # NumPy would round those on both sides of 2^63
        elif host.dtype.kind == "O":
            host = host.astype(np.float64)
    is_rounded = numbers is not None and host.tolist() != numbers
    exact = np.array(numbers, object) if is_rounded else host
    if host.ndim != 1 or not (exact[:-1] <= exact[1:]).all():
        raise ValueError("bins must be a number, or 1-D edges that ascend")
    return _copied(call, host), _exact_rule(call, sample, exact.tolist()) if is_rounded else None


def _even_rule(call: Call, sample: Type, even: EvenBins) -> _Rule:
    if even.bound is not None:
        lower, upper = (promotion.value_of(end, even.bound, "range") for end in (even.low, even.high))
        return _Rule(lower, upper, None, even.edge is item_types.F32)
    if even.is_exact:
        return _exact_rule(call, sample, even.exact_edges())
    _, edges = call.allocate((even.bins + 1,), even.edge)
    call.run(_native.TRANSFORM, even.edges(), edges)
    return _Rule(edges=edges)


def _shared_rule(item: Type, rules: Sequence[_Rule], limits: Sequence[Type | None]) -> _Rule | None:
    """For all channels in one pass. That converts them to one type, which must not round any."""
    if not item.fields:
        return rules[0]
    samples = numbers_in(item)
    if None in limits or len({rule.f32_edges for rule in rules}) > 1:
        return None
    if len({*zip(samples, limits, strict=True)}) > 1 and not all(map(_is_signed_or_narrow, (*samples, *limits))):
        return None
    lower, upper, edges, f32_edges, _ = zip(*rules, strict=True)
    if edges[0] is not None:
        return _Rule(edges=_native.zip(edges))
    return _Rule(_native.zip(lower), _native.zip(upper), None, f32_edges[0])


def _is_signed_or_narrow(kind: Any) -> bool:
    return promotion.is_integral(kind) and kind is not item_types.U64


def _channel(samples: Input, position: int) -> Iter:
    kinds = numbers_in(samples.type)
    return map_numbers(samples.items, samples.type, _getter(position), kinds, kinds[position])


@cache
def _getter(position: int) -> Any:
    """Spelled out, because a captured index cannot choose among members of different types."""
    return eval(f"lambda numbers: numbers[{position}]", {})


def _total_type(weights: Input | None) -> Type:
    """That of a sum."""
    return I64 if weights is None else accumulators.named_fold("add", weights.type, None, None, None, None)[2]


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
    call = open_call(x, weights, count, device, stream)
    return count_inputs(call, bins, range, closed=closed, out=out, dtype=dtype)


def open_call(x: Any, weights: Any, count: Count, device: object, stream: object, ranks: Ranks | None = None) -> Call:
    samples, scales = Input(x), None if weights is None else Input(weights)
    take_together(count, samples=samples, weights=scales)
    return Call([samples, scales], None, device, stream, ranks)


def count_inputs(call: Call, bins: Any, range: Any, *, closed: bool, out: Any, dtype: Any) -> tuple[Any, Any]:
    closed = flag(closed, "closed")
    samples, scales = call.inputs[0], call.inputs[1] if len(call.inputs) > 1 else None
    item, channels = samples.type, numbers_in(samples.type)
    out_counts, out_edges = outputs(out, "counts", "edges")

    limits: list[Type | None]
    if _is_sequence(bins):
        if range is not None:
            raise TypeError("range is for a number of bins, not for edges")
        each_bins = zip(channels, _per_channel(bins, item, "bins"), strict=True)
        arrays, exact = zip(*(_given_edges(call, kind, each) for kind, each in each_bins), strict=True)
        edges = _joined(item, arrays, tuple)
        given = row(edges, "bins")
        if not 2 <= given.items.length < _native.ENDLESS:
            raise ValueError("bins must have an end, and at least two edges")
        bins, edge_items, edge_type = given.items.length - 1, given.items, given.type
        rows = [row(each, "bins") for each in arrays] if item.fields else [given]
        rules = [rule or _Rule(edges=each.items) for rule, each in zip(exact, rows, strict=True)]
        limits = [None if rule else each.type for rule, each in zip(exact, rows, strict=True)]
    else:
        if isinstance(bins, str) or (bins := operator.index(bins)) < 1:
            raise ValueError(f"bins must be a positive number, or the edges, not {bins!r}")
        ranges = zip(channels, _ranges(call, samples, range), strict=True)
        evens = [even_bins(kind, bins, *ends) for kind, ends in ranges]
        edges, edge_type = None, _joined(item, [each.edge for each in evens], item_types.tuple_of)
        edge_items = _joined(item, [each.edges() for each in evens])
        rules = [_even_rule(call, kind, each) for kind, each in zip(channels, evens, strict=True)]
        limits = [each.bound for each in evens]

    def add_up(items: Iter, totals: Iter, rule: _Rule) -> None:
        is_closed = closed and not rule.is_open
        call.run_on_all(_native.HISTOGRAM, items, totals, *rule[:3], scales and scales.items, is_closed, rule.f32_edges)

    total = _total_type(scales)
    if dtype is not None and not isinstance(dtype, tuple):
        dtype = _joined(item, [dtype] * len(channels), tuple)
    if scales is not None and dtype is None:
        totals = _joined(item, [total] * len(channels), item_types.tuple_of)
        dtype = casting.for_library(totals, scales.type, samples.source)
    if scales is not None and out_counts is not NEW:
        casting.check_out(as_output(out_counts), promotion.named_type(dtype), (scales.type,))
    counts, sink = call.output(
        out_counts, (bins,), _joined(item, [total] * len(channels), item_types.tuple_of), samples, dtype
    )
    sink = leading(sink or _native.discard(), bins, "the number of bins")
    if rule := _shared_rule(item, rules, limits):
        add_up(samples.items, sink, rule)
    else:
        apart = [call.allocate((bins,), total)[1] for _ in channels]
        for position, (totals, rule) in enumerate(zip(apart, rules, strict=True)):
            add_up(_channel(samples, position), totals, rule)
        call.run(_native.TRANSFORM, _native.zip(apart), sink)
    if edges is None or out_edges is not NEW:
        call.check_out(out_edges, edge_type)
        edges, sink = call.output(out_edges, (bins + 1,), edge_type, samples)
        if sink is not None:
            call.run(_native.TRANSFORM, edge_items, sink)
    return counts, edges
