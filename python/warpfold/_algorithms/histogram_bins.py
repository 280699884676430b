"""Where the edges of a histogram lie: where NumPy 2 puts them, except that integers are never rounded."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import BF16, F16, F32, F64, I64, I128, U64, Type
from warpfold._arrays.layout import POSITIONS
from warpfold._calls import promotion
from warpfold._calls.limits import limits
from warpfold._native import Array, Iter, Op
from warpfold._runtime import forks
from warpfold._runtime.tracing import recorded
from warpfold._runtime.tuples import NamedTuple

if TYPE_CHECKING:
    from fractions import Fraction

_LINSPACE = item_types.struct([("low", F64, 0), ("high", F64, 0), ("bins", I64, 0)], "Linspace")
# An operation in f64 that is then rounded to a narrower real equals the operation in that real.
_EDGE = """
double edge(const {state} *s, int64_t b) {{
    const double step = {round}({round}(s->high - s->low) / {round}((double)s->bins));
    return b == s->bins ? s->high : {round}({round}({round}((double)b) * step) + s->low);
}}
"""
_ROUNDING = {F64: "", F32: "(double)(float)", F16: "to_half"}
_TO_HALF = "static double to_half(double x) { return wf_f16_to_f32(wf_f32_to_f16(wf_f64_to_odd_f32(x))); }"
_WORDS = "wf_i128 join(uint64_t low, int64_t high) { return (wf_i128)((wf_u128)high << 64 | low); }"
_pack_linspace = recorded(struct.Struct("=ddq").pack)
_BEYOND = 1 << 65  # further from 0 than any sample


@cache
def _edge_function(step: Type) -> Op:
    source = _EDGE.format(state=_LINSPACE.c_name, round=_ROUNDING[step])
    return _native.function(F64, "edge", [I64], _TO_HALF + source if step is F16 else source)


def _fraction(number: Any) -> Fraction:
    with forks.lock:
        from fractions import Fraction  # which few calls need, and would be a tenth of our import

    return Fraction(number)


class EvenBins(NamedTuple):
    bins: int
    low: Any
    high: Any
    step: Type = F64  # in which the edges are computed
    edge: Type = F64  # to which they are rounded
    bound: Type | None = F64  # of the bounds from which the C library finds these bins; None if it needs the edges
    is_exact: bool = False  # the samples are counted between `exact_edges`

    def edges(self) -> Iter:
        state = _pack_linspace(self.low, self.high, self.bins)
        return POSITIONS.take(self.bins + 1).map(_edge_function(self.step).with_state(_LINSPACE, state, ()))

    def exact_edges(self) -> list[Fraction]:
        low, step = _fraction(self.low), (_fraction(self.high) - _fraction(self.low)) / self.bins
        return [low + b * step for b in range(self.bins + 1)]


@recorded
def _scalar(end: Any) -> Any:
    """A Python number, or a NumPy scalar for one that has a dtype."""
    if not hasattr(end, "item"):
        return end
    dtype = Array(end).type.dtype if _native.is_array(end) else None
    return end.item() if dtype is None else dtype.type(end.item())


def _promoted(kinds: Sequence[Any]) -> Type:
    """The real type that NumPy computes in, given dtypes and None for Python's own numbers."""
    dtypes = [kind for kind in kinds if kind is not None]
    common = np.result_type(*dtypes) if dtypes else np.dtype(np.float64)
    return item_types.from_dtype(common) if common.kind == "f" and common.itemsize < 8 else F64


def _has_room(even: EvenBins) -> bool:
    """Whether its narrow edges are finite and all differ. NumPy refuses any others."""
    assert even.step.dtype is not None and even.edge.dtype is not None
    coarsest = np.finfo(min(even.step.dtype, even.edge.dtype, key=lambda each: each.itemsize))
    largest, step = max(-even.low, even.high), (even.high - even.low) / even.bins
    if float(coarsest.max) / 2 > largest and step > max(8 * largest * float(coarsest.eps), float(coarsest.tiny)):
        return True
    real = even.step.dtype.type
    with np.errstate(all="ignore"):
        low, high = real(even.low), real(even.high)
        inner = np.arange(even.bins).astype(real) * ((high - low) / real(even.bins)) + low
        edges = np.append(inner, high).astype(even.edge.dtype)
    return bool(np.isfinite(edges).all() and (edges[:-1] < edges[1:]).all())


def _narrow_bins(sample: Type, bins: int, low: Any, high: Any) -> EvenBins | None:
    """Those of NumPy, where it uses a real narrower than float64."""
    dtypes = [getattr(end, "dtype", None) for end in (low, high)]
    step, edge = _promoted(dtypes), _promoted([*dtypes, sample.dtype])
    if step is F64 and edge is F64:
        return None
    assert step.dtype is not None
    with np.errstate(over="ignore"):
        ends = (low - 0.5, high + 0.5) if low == high else (low, high)
        low, high = (float(step.dtype.type(end)) for end in ends)
    in_c = sample is edge is F32 and step is not F16
    even = EvenBins(bins, low, high, step, edge, step if in_c else None)
    return even if _has_room(even) else None


def _integer_bins(bins: int, low: Any, high: Any) -> EvenBins | None:
    """Integers are binned exactly between whole numbers, and wherever float64 cannot tell the edges apart."""
    if low == high and abs(low) < 1 << 52:
        low, high = low - 0.5, high + 0.5
    elif low == high:
        low, high = _fraction(low) - _fraction(0.5), _fraction(high) + _fraction(0.5)
    if low == int(low) and high == int(high):
        for kind in (I64, U64):
            if limits(kind)[0] <= low and high <= limits(kind)[1]:
                return EvenBins(bins, low, high, bound=kind)
        if low >= -(1 << 64) and high <= 1 << 64:
            return EvenBins(bins, low, high, bound=I128)
    if float(low) != low or float(high) != high or (high - low) / bins < max(-low, high) * 2**-48:
        return EvenBins(bins, low, high, bound=None, is_exact=True)
    return None


@lru_cache(maxsize=64, typed=True)
def _even_bins(sample: Type, bins: int, low: Any, high: Any) -> EvenBins:
    first, last = (end.item() if isinstance(end, np.generic) else end for end in (low, high))
    if not (math.isfinite(first) and math.isfinite(last)) or first > last:
        raise ValueError(f"the range [{first}, {last}] is not finite, or ends before it starts")
    found = _integer_bins(bins, first, last) if promotion.is_integral(sample) else None
    if found is None and sample is not BF16 and sample.dtype is not None:
        found = _narrow_bins(sample, bins, low, high)
    if found is not None:
        return found
    if first == last:
        return EvenBins(bins, first - 0.5, last + 0.5)
    is_typed = isinstance(low, np.generic) or isinstance(high, np.generic)
    return EvenBins(bins, first, last) if is_typed else EvenBins(bins, *_within_samples(sample, first, last))


def _within_samples(sample: Type, low: Any, high: Any) -> tuple[Any, Any]:
    """As NumPy has it, a narrow real that was clipped to an end of the range is in it."""
    if sample is not F32 and sample is not F16:
        return low, high
    with np.errstate(over="ignore"):
        first, last = (float(np.float32(end) if sample is F32 else np.float16(end)) for end in (low, high))
    return (first, last) if -math.inf < first < last < math.inf else (low, high)


def even_bins(sample: Type, bins: int, low: Any, high: Any) -> EvenBins:
    low, high = (end if isinstance(end, (int, float, np.generic)) else _scalar(end) for end in (low, high))
    return recorded(_even_bins)(sample, bins, low, high)


def _real_at_least(edge: Any) -> float:
    near = float(edge)
    return near if near >= edge else math.nextafter(near, math.inf)


def _integer_at_least(edge: Any) -> int:
    return math.ceil(max(-_BEYOND, min(edge, _BEYOND)))


@cache
def _words_joined() -> Op:
    return _native.function(I128, "join", [U64, I64], _WORDS)


def comparable_edges(sample: Type, edges: Sequence[Any]) -> tuple[list[np.ndarray[Any, Any]], Op | None, bool]:
    """Edges of one type that every sample compares with as it does with these: as columns, and what joins those.

    Also whether the last was changed. No sample can then equal the given one, so the last bin must be open.
    """
    integral = promotion.is_integral(sample)
    at_least = _integer_at_least if integral else _real_at_least
    rounded = [*map(at_least, edges)]
    is_open = rounded[-1] != edges[-1]
    if not integral:
        return [np.array(rounded)], None, is_open
    highs, lows = zip(*(divmod(edge, 1 << 64) for edge in rounded), strict=True)
    return [np.array(lows, np.uint64), np.array(highs, np.int64)], _words_joined(), is_open
