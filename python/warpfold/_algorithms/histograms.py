"""Histograms, with NumPy's arguments and results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._algorithms.histogram_bins import EvenBins, comparable_edges, even_bins
from warpfold._arrays import item_types
from warpfold._arrays.item_types import I64, Type
from warpfold._calls import accumulators, arguments, casting, promotion
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    Bins,
    Count,
    Device,
    DType,
    Range,
    Result,
    Sink,
    Source,
    Stream,
)
from warpfold._calls.arguments import flag
from warpfold._calls.call import NEW, Call, outputs
from warpfold._calls.inputs import Input, row, take_together
from warpfold._calls.limits import extremes, map_numbers, numbers_in, read_extremes
from warpfold._iterators import IteratorBase, operands
from warpfold._native import ENDLESS, Array, Iter
from warpfold._runtime.tracing import index, recorded
from warpfold._runtime.tuples import NamedTuple


def _is_sequence(value: Any) -> bool:
    if isinstance(value, (tuple, list, range, IteratorBase)):
        return True
    return not isinstance(value, int) and _native.is_array(value) and Array(value).shape != ()


def _per_channel(given: Any, item: Type, name: str) -> Sequence[Any]:
    """A sequence of numbers serves every channel, and a tuple of such sequences one each."""
    if not (item.fields and isinstance(given, (tuple, list)) and any(map(_is_sequence, given))):
        return [given] * len(numbers_in(item))
    if len(given) != len(item.fields):
        raise ValueError(f"{name} has {len(given)} members, for {len(item.fields)} channels")
    return given


def _ranges(given: Any, item: Type) -> Sequence[Any]:
    ranges = _per_channel(given, item, "range")
    if not all(_is_sequence(each) and len(each) == 2 for each in ranges):
        raise TypeError(f"range must be the pair (low, high), not {given!r}")
    return ranges


def _found_range(found: tuple[Array, ...], item: Type) -> Any:
    """The argument `range`, in the samples' own dtype, since NumPy computes the edges in that of the range."""
    ranges = []
    for kind, (low, high) in zip(numbers_in(item), read_extremes(found), strict=True):
        ends = (np.float16(low), np.float16(high)) if kind is item_types.F16 else (low, high)
        ranges.append((0, 1) if low > high else ends)
    return _joined(item, ranges, tuple)


class _Rule(NamedTuple):
    """The arguments of the C function that say which bin: bounds, or edges."""

    lower: Iter | None = None
    upper: Iter | None = None
    edges: Iter | None = None
    f32_edges: bool = False
    is_open: bool = False  # whatever `closed` says


def _joined(
    item: Type, members: Sequence[Any], join: Callable[[Any], Any] = lambda members: _native.zip(*members)
) -> Any:
    return join(members) if item.fields else members[0]


def _exact_rule(call: Call, sample: Type, edges: Sequence[Any]) -> _Rule:
    """For edges that no dtype holds."""
    hosts, join, is_open = recorded(comparable_edges)(sample, edges)
    columns = [call.copied(host).items() for host in hosts]
    return _Rule(edges=columns[0] if join is None else _native.zip(*columns).map(join), is_open=is_open)


@recorded
def _checked_edges(edges: Any) -> tuple[np.ndarray[Any, Any], list[Any] | None]:
    """As an array, and as they were given if that rounds one."""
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
    return host, exact.tolist() if is_rounded else None


def _given_edges(call: Call, sample: Type, edges: Any) -> tuple[Any, _Rule | None]:
    """Edges in a list or a NumPy array are checked, and copied to where the samples are. If that rounds one, the
    samples are counted by a rule apart."""
    if not isinstance(edges, (tuple, list, range, np.ndarray)):
        return edges, None
    host, exact = _checked_edges(edges)
    return call.copied(host), None if exact is None else _exact_rule(call, sample, exact)


def _even_rule(call: Call, sample: Type, even: EvenBins) -> _Rule:
    if even.bound is not None:
        lower, upper = (promotion.one_value(end, even.bound, "range") for end in (even.low, even.high))
        return _Rule(lower, upper, None, even.edge is item_types.F32)
    if even.is_exact:
        return _exact_rule(call, sample, recorded(EvenBins.exact_edges)(even))
    _, edges = call.allocate((even.bins + 1,), even.edge)
    call.run(_native.TRANSFORM, in_=even.edges(), out=edges)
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
        return _Rule(edges=_native.zip(*edges))
    return _Rule(_native.zip(*lower), _native.zip(*upper), None, f32_edges[0])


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
    return I64 if weights is None else accumulators.fold("add", weights.type, None, None, None, None)[2]


class _Bins(NamedTuple):
    number: int
    rules: list[_Rule]  # for each channel
    limits: list[Type | None]  # likewise the type of the bounds or edges, unless the rule is an exact one
    edges: Iter
    edge_type: Type
    array: Any = None  # that holds the edges already


def _between_edges(call: Call, item: Type, bins: Any) -> _Bins:
    each_bins = zip(numbers_in(item), _per_channel(bins, item, "bins"), strict=True)
    arrays, exact = zip(*(_given_edges(call, kind, each) for kind, each in each_bins), strict=True)
    given = row(_joined(item, arrays, tuple), "bins")
    if not 2 <= given.items.length < ENDLESS:
        raise ValueError("bins must have an end, and at least two edges")
    rows = [row(each, "bins") for each in arrays]
    rules = [rule or _Rule(edges=each.items) for rule, each in zip(exact, rows, strict=True)]
    limits = [None if rule else each.type for rule, each in zip(exact, rows, strict=True)]
    owners = [each.owner if isinstance(each, Array) else each for each in arrays]
    return _Bins(given.items.length - 1, rules, limits, given.items, given.type, _joined(item, owners, tuple))


def _in_range(call: Call, item: Type, number: int, range: Any) -> _Bins:
    channels = numbers_in(item)
    evens = [even_bins(kind, number, *ends) for kind, ends in zip(channels, _ranges(range, item), strict=True)]
    return _Bins(
        number,
        [_even_rule(call, kind, each) for kind, each in zip(channels, evens, strict=True)],
        [each.bound for each in evens],
        _joined(item, [each.edges() for each in evens]),
        _joined(item, [each.edge for each in evens], item_types.tuple_of),
    )


def _count(call: Call, bins: _Bins, closed: bool, out: Any, dtype: Any) -> Any:
    samples, scales = call.inputs[0], call.inputs[1] if len(call.inputs) > 1 else None
    item, channels = samples.type, numbers_in(samples.type)

    def add_up(items: Iter, sink: Iter, rule: _Rule) -> None:
        call.run_on_all(
            _native.HISTOGRAM,
            in_=items,
            weights=scales and scales.items,
            lower=rule.lower,
            upper=rule.upper,
            edges=rule.edges,
            f32_edges=rule.f32_edges,
            closed=closed and not rule.is_open,
            out=sink,
        )

    total = _total_type(scales)
    totals = _joined(item, [total] * len(channels), item_types.tuple_of)
    if dtype is not None and not isinstance(dtype, tuple):
        dtype = _joined(item, [dtype] * len(channels), tuple)
    if scales is not None and dtype is None:
        dtype = casting.for_library(totals, scales.type, samples.source)
    if scales is not None and out is not NEW:
        casting.check_out(operands.as_output(out), promotion.named_type(dtype), (scales.type,))
    counts, sink = call.output(out, (bins.number,), totals, samples, dtype)
    if sink is None or out is not NEW:
        sink = arguments.leading(sink or _native.discard(), bins.number, "the number of bins")
    if rule := _shared_rule(item, bins.rules, bins.limits):
        add_up(samples.items, sink, rule)
        return counts
    apart = [call.allocate((bins.number,), total)[1] for _ in channels]
    for position, (own, rule) in enumerate(zip(apart, bins.rules, strict=True)):
        add_up(_channel(samples, position), own, rule)
    call.run(_native.TRANSFORM, in_=_native.zip(*apart), out=sink)
    return counts


def _edges(call: Call, bins: _Bins, out: Any) -> Any:
    if bins.array is not None and out is NEW:
        return bins.array
    call.check_out(out, bins.edge_type)
    edges, sink = call.output(out, (bins.number + 1,), bins.edge_type, call.inputs[0])
    if sink is not None:
        call.run(_native.TRANSFORM, in_=bins.edges, out=sink)
    return edges


@algorithm
def _with_found_range(call: Call, ranks: Any, x: Any, bins: int, range: Any, *options: Any) -> Any:
    call.ranks = ranks
    names = "weights", "closed", "out", "dtype", "count", "device", "stream"
    return histogram.rule(call, x, bins, range, **dict(zip(names, options, strict=True)))


@algorithm
def histogram(
    call: Call,
    x: Source,
    bins: Bins = 10,
    range: Range | None = None,
    *,
    weights: Source | None = None,
    closed: bool = True,
    out: Sink | None = None,
    dtype: DType | None = None,
    count: Count | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> tuple[Result, Result]:
    """`(counts, edges)`, as `numpy.histogram` gives. `bins` is a number of even bins over `range`, or the edges.

    The last bin holds its upper edge unless `closed` is false. A tuple `x` has a channel for each member, and gives a
    tuple of counts and one of edges. Waits to find a missing `range`, and to copy edges from the host.
    """
    closed = flag(closed, "closed")
    samples, scales = Input(x), None if weights is None else Input(weights)
    take_together(count, samples=samples, weights=scales)
    call.open([samples, scales], None, device, stream)
    out_counts, out_edges = outputs(out, "counts", "edges")
    if _is_sequence(bins):
        if range is not None:
            raise TypeError("range is for a number of bins, not for edges")
        layout = _between_edges(call, samples.type, bins)
    elif isinstance(bins, str) or (number := index(bins)) < 1:
        raise ValueError(f"bins must be a positive number, or the edges, not {bins!r}")
    elif range is None:
        found = call.trace.effect(_found_range, extremes(call, samples), samples.type, stand_in=(0, 1))
        options = weights, closed, out, dtype, count, device, stream
        result: tuple[Result, Result] = call.continue_with(_with_found_range, call.ranks, x, number, found, *options)
        return result
    else:
        layout = _in_range(call, samples.type, number, range)
    return _count(call, layout, closed, out_counts, dtype), _edges(call, layout, out_edges)
